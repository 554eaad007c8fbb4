"""Answers queries about one library."""

import contextlib
import os
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from clipcore.arrays import Ids, Vectors
from clipcore.errors import LibraryError, UsageError
from clipcore.folders import user_path
from clipcore.library import ranking
from clipcore.library.places import stored_path
from clipcore.library.query import Query
from clipcore.library.ranking import Ranking, Results, Wanted
from clipcore.library.shelf import Shelf
from clipcore.runtime.model import Model
from clipcore.runtime.pipeline import ImageSource
from clipcore.store import folders, photos
from clipcore.store.database import Database, is_within
from clipcore.store.lookup import LibraryPhoto, identify
from clipcore.zeroshot import background
from clipcore.zeroshot.background import Background
from clipcore.zeroshot.classifier import warn_too_long

FORMATS = ("JPEG", "PNG", "WEBP", "HEIC", "AVIF", "JXL", "TIFF", "GIF", "BMP", "RAW")
_OTHER_SPELLINGS = {"JPG": "JPEG", "TIF": "TIFF", "HEIF": "HEIC"}
_EXACT_AT_ONCE = 4096


class Searcher:
    """Use it from one thread at a time."""

    def __init__(self, db: Database, model: Model | None) -> None:
        self._db, self._model = db, model
        self.shelf = Shelf(db, model.vector_kind() if model else photos.NO_VECTORS)
        self._background: Background | None = None
        self._warming = background.warm_up(model) if model else iter(())
        self._examples: dict[object, Vectors] = {}

    def catch_up(self) -> Iterator[None]:
        return self.shelf.catch_up()

    def warm_up(self) -> Iterator[None]:
        """Encode the background texts in small steps, which the first search would do in one."""
        for _ in self._warming:  # Not `yield from`, which would end it with a cancelled search.
            yield

    def run(self, query: Query, others: int | None = ranking.RESCORED) -> Results:
        """Every match, then the nearest `others`. Cosines past the best few hundred are rough."""
        return self._run(query, others)[0]

    def run_exactly(self, query: Query, top: int | None, include_others: bool) -> Results:
        """The first `top` results, all with cosines from their stored vectors."""
        results, wanted = self._run(query, top if include_others else 0)
        ids, matches = results.ids[:top], min(results.matches, top or results.matches)
        if not wanted or not len(ids):
            return Results(ids, matches)
        cosines = self._exact_cosines(wanted, ids)
        order = np.lexsort((-cosines, np.arange(len(ids)) >= matches))
        return Results(ids[order], matches, cosines[order])

    def cosines(self, query: Query, ids: Sequence[int]) -> Sequence[float | None]:
        """From these photos' stored vectors. A query that only browses has none."""
        if query.is_browsing or not self._model:
            return [None] * len(ids)
        return self._exact_cosines(self._encode(query, self._model), np.array(ids)).tolist()

    def _exact_cosines(self, wanted: Wanted, ids: Ids) -> Vectors:
        direction, kind = wanted.direction, self.shelf.kind
        parts = np.split(ids, range(_EXACT_AT_ONCE, len(ids), _EXACT_AT_ONCE))
        stored = (ranking.stored_vectors(self._db, kind, part, len(direction)) for part in parts)
        return np.concatenate([np.einsum("id,d->i", vectors, direction) for vectors in stored])

    def _run(self, query: Query, others: int | None) -> tuple[Results, Wanted | None]:
        for _ in self.catch_up():
            pass
        query = replace(query, format=query.format and _format(query.format))
        ids = self.shelf.select(query, self._folder(query.folder) if query.folder else None)
        if query.is_browsing:
            return ranking.newest_first(self.shelf, ids), None
        if not self._model:
            raise LibraryError("Searching needs a model. Without one, a library can be browsed.")
        if not len(ids):
            return Results(ids, 0, np.zeros(0, np.float32)), None
        wanted = self._encode(query, self._model)
        return Ranking(self._db, self.shelf, ids).results(wanted, others), wanted

    def _folder(self, folder: str) -> bytes:
        path = stored_path(self._db, folder)
        if any(is_within(path, top) or is_within(top, path) for top in folders.roots(self._db)):
            return path
        raise LibraryError(f"{folder} is not in the library. Index it first.")

    def _encode(self, query: Query, model: Model) -> Wanted:
        text = query.text.strip()
        texts = [text, *query.avoid] if text else list(query.avoid)
        counts, context = model.count_tokens(texts), model.info.context
        warn_too_long([t for t, count in zip(texts, counts, strict=True) if count > context], model)
        # How broad a word is shows only when it is worded as the background's subjects are.
        is_subject = bool(text) and counts[0] <= ranking.TOKENS_OF_A_SUBJECT
        vectors = list(model.encode_texts(texts + [background.as_prompt(text)] * is_subject))
        allowance = 0.0
        if texts:
            self._background = self._background or background.background_of(model)
            if is_subject:
                allowance = float(self._background.allowance(vectors.pop()[None])[0])
        example = None
        if query.like:
            example = np.sum(self._example_vectors(query.like, model), axis=0)
            example /= np.linalg.norm(example)
        first = vectors.pop(0) if text else None
        return Wanted(
            first, counts[0] if text else 0, allowance, example, vectors, self._background
        )

    def _example_vectors(self, images: tuple[ImageSource, ...], model: Model) -> list[Vectors]:
        """The last query's are kept, since typing beside an example asks for them again."""
        keys = [_identity(image) for image in images]
        self._examples = {
            key: self._examples[key] if key in self._examples else self._vector_of(image, model)
            for key, image in zip(keys, images, strict=True)
        }
        return [self._examples[key] for key in keys]

    def _vector_of(self, image: ImageSource, model: Model) -> Vectors:
        with contextlib.suppress(OSError, ValueError):
            if isinstance(image, str | os.PathLike):
                file = image if isinstance(image, LibraryPhoto) else user_path(image)
                photo = identify(self._db, file) or 0
                if (vector := photos.vector_of(self._db, photo, self.shelf.kind)) is not None:
                    return vector
        return model.encode_images([image])[0]


def _identity(image: ImageSource) -> object:
    """Equal only for what is surely the same picture."""
    if isinstance(image, bytes | LibraryPhoto):
        return image
    with contextlib.suppress(OSError, ValueError):
        if isinstance(image, str | os.PathLike):
            about = user_path(image).stat()
            return user_path(image).resolve(), about.st_mtime_ns, about.st_ctime_ns
    return object()


def _format(name: str) -> str:
    name = name.upper().lstrip(".")
    if (name := _OTHER_SPELLINGS.get(name, name)) not in FORMATS:
        raise UsageError(f"Unknown file type {name!r}. Use one of {', '.join(FORMATS)}.")
    return name
