"""Orders photos for a query, and finds where its matches end."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from clipcore.arrays import Ids, Vectors
from clipcore.library.shelf import Shelf
from clipcore.store import photos
from clipcore.store.database import Database
from clipcore.zeroshot.background import Background

RESCORED = 300  # The best by the byte vectors are scored again from the stored ones.

# Deviations above chance for a match, by the text's tokens. A sentence's own photo stands out
# less than a word's, and so does a wrong one.
_TOKENS, _DEVIATIONS = (5, 9), (4.5, 4.0)
TOKENS_OF_A_SUBJECT = _TOKENS[0]
_SHARE_OF_ALLOWANCE = 0.8  # A query, unlike a label, has no rivals to take its look-alikes.
_AVOIDED_DEVIATIONS = 3.0  # What is avoided is often not the photo's subject.
# An example matches from this far between a typical photo's likeness to it and identity.
_LIKENESS, _MOST_TYPICAL = 0.4, 0.65
# Cosines between images spread three times as wide as those between images and texts.
_EXAMPLE_WEIGHT, _AVOID_WEIGHT = 1 / 3, 0.7


@dataclass(frozen=True)
class Wanted:
    """A query as unit vectors."""

    text: Vectors | None
    tokens: int
    allowance: float  # The deviations that a label this broad is spared.
    example: Vectors | None
    avoid: Sequence[Vectors]
    background: Background | None  # Needed with a text or something to avoid.

    @property
    def direction(self) -> Vectors:
        parts = [-_AVOID_WEIGHT / len(self.avoid) ** 0.5 * vector for vector in self.avoid]
        parts += [] if self.text is None else [self.text]
        parts += [] if self.example is None else [_EXAMPLE_WEIGHT * self.example]
        total: Vectors = np.array(parts, np.float32).sum(axis=0)
        return total / np.float32(np.linalg.norm(total))


@dataclass(frozen=True, eq=False)
class Results:
    """Photo ids: the matches, best first, then the nearest of the others."""

    ids: Ids
    matches: int
    cosines: Vectors | None = None  # None when browsing, where `taken` gives the order.
    taken: NDArray[np.int64] | None = None


@dataclass(frozen=True, eq=False)
class _Scored:
    cosines: Vectors  # For each candidate.
    best: Ids  # Places among the candidates, best first.
    vectors: Vectors  # Of those.


def newest_first(shelf: Shelf, ids: Ids) -> Results:
    # One sort of packed integers is several times as fast as a stable argsort.
    earliest = shelf.taken[ids].min(initial=0)
    bits = int(ids.max(initial=0)).bit_length()
    ids = np.sort((shelf.taken[ids] - earliest) << bits | ids)[::-1] & (1 << bits) - 1
    return Results(ids, len(ids), taken=shelf.taken[ids])


class Ranking:
    def __init__(self, db: Database, shelf: Shelf, candidates: Ids) -> None:
        self._db, self._shelf, self._ids = db, shelf, candidates

    def results(self, wanted: Wanted, others: int | None) -> Results:
        """Every match, then the nearest `others`, or all of them for None."""
        mixed = bool(wanted.avoid) or (wanted.text is not None and wanted.example is not None)
        main = self._score(wanted.direction)
        match = np.ones(len(self._ids), np.bool_)
        if wanted.text is not None:  # An example beside a text only orders its matches.
            text = self._score(wanted.text) if mixed else main
            match = text.cosines >= _line(text, wanted)
        elif wanted.example is not None:
            cosines = (self._score(wanted.example) if mixed else main).cosines
            typical = min(float(np.median(cosines[:: len(cosines) // 5000 + 1])), _MOST_TYPICAL)
            match = cosines >= typical + _LIKENESS * (1 - typical)
        for vector in wanted.avoid:
            assert wanted.background
            avoided = self._score(vector)
            match &= (
                avoided.cosines < wanted.background.bar(avoided.vectors, _AVOIDED_DEVIATIONS).mean()
            )
        first = _best_first(main.cosines, np.flatnonzero(match), None)
        order = np.concatenate([first, _best_first(main.cosines, np.flatnonzero(~match), others)])
        return Results(self._ids[order], len(first), main.cosines[order])

    def _score(self, query: Vectors) -> _Scored:
        cosines = self._shelf.vectors.cosines(query, int(self._ids[-1]) + 1)[self._ids]
        best = _best_first(cosines, None, RESCORED)
        vectors = stored_vectors(self._db, self._shelf.kind, self._ids[best], len(query))
        cosines[best] = np.einsum("id,d->i", vectors, query)
        order = np.argsort(-cosines[best], kind="stable")
        return _Scored(cosines, best[order], vectors[order])


def stored_vectors(db: Database, kind: photos.VectorKind, ids: Ids, dim: int) -> Vectors:
    """Zeros for a photo that another process has just erased."""
    found = photos.vectors_of(db, ids.tolist(), kind)
    return photos.unpacked([found.get(photo) or bytes(2 * dim) for photo in ids.tolist()])


def _line(scored: _Scored, wanted: Wanted) -> float:
    """The least cosine that matches.

    Each photo has a bar of its own, so passes and failures mingle near the line. It goes where
    the photos above it have the most passes over failures.
    """
    assert wanted.background
    cosines = scored.cosines[scored.best]
    usual = np.interp(wanted.tokens, _TOKENS, _DEVIATIONS)
    bars = wanted.background.bar(scored.vectors, usual - _SHARE_OF_ALLOWANCE * wanted.allowance)
    lead = np.cumsum(np.where(cosines > bars, 1, -1))
    count = len(lead) - int(lead[::-1].argmax())
    if lead.max() < 0:
        return np.inf
    if count > 0.9 * RESCORED:  # The matches go on past the photos whose bars are known.
        return min(float(np.median(bars)), float(cosines[count - 1]))
    return float(cosines[count - 1])


def _best_first(cosines: Vectors, among: Ids | None, most: int | None) -> Ids:
    values = cosines if among is None else cosines[among]
    if most is not None and most < len(values):
        # Sampling gives a floor that few pass, which is far cheaper than partitioning them all.
        sample = np.sort(values[:: max(1, len(values) // (50 * most + 1))])
        near = np.flatnonzero(values >= sample[-max(1, most)])
        places = near[np.argsort(-values[near], kind="stable")[:most]]
    else:
        places = np.argsort(-values)
    return places if among is None else among[places]
