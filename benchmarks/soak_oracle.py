"""Computes afresh what the soak's window shows, in a process with a model and home of its own."""

from functools import cache

import numpy as np

import clipcore
from clipcore.steps import finish
from clipcore.zeroshot.preparer import Preparer


@cache
def _model(name, precision="auto"):
    return clipcore.load(name, device="cpu", precision=precision)


def encode(name, files):
    return _model(name).encode_images(files)


def score(name, definition, vectors):
    """(images, labels): the cosines, then the logits."""
    measures = finish(Preparer().steps(definition, _model(name))).measure(np.array(vectors))
    return measures.cosines, measures.logits


def search(name, precision, data_folder, query):
    """The cosine of every photo that passes the filters, by id, and what each is called."""
    # The precision decides which of the stored vectors count.
    with clipcore.Library(_model(name, precision), folder=data_folder) as library:
        results = library.searcher.run_exactly(query, None, include_others=True)
        ids = results.ids.tolist()
        cosines = [0] * len(ids) if results.cosines is None else results.cosines.tolist()
        photos = library.photos(ids, query.folder)
        return dict(zip(ids, cosines, strict=True)), dict(zip(ids, photos, strict=True))
