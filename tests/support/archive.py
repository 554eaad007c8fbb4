"""Small generated photos, and ways to look at a library that has indexed them."""

import numpy as np
from PIL import Image


def put(path, seed, **options):
    """The same seed gives the same bytes."""
    path.parent.mkdir(parents=True, exist_ok=True)
    colours = np.random.default_rng(seed).integers(256, size=(4, 5, 3), dtype=np.uint8)
    Image.fromarray(colours).resize((60, 48)).save(path, **{"format": "JPEG"} | options)
    return path


def counts(report):
    return {name: count for name, count in vars(report).items() if count}


def shown(library, **query):
    """Whether each photo is online, by its file's name."""
    return {hit.path.rpartition("/")[2]: hit.online for hit in library.search(**query)}


def contents(library):
    """All that a user can tell apart, with cosines to be compared separately."""
    hits = sorted(library.search("cat", all=True), key=lambda hit: hit.sha256)
    photos = [
        (hit.path, hit.sha256, hit.online, hit.copies, library.thumbnail(hit.id)) for hit in hits
    ]
    return photos, library.status(), [hit.cosine for hit in hits]
