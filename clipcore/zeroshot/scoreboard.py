"""Keeps a growing set of images grouped by best label while the labels change."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from clipcore.runtime.model import Model, Vectors
from clipcore.zeroshot.classifier import Classifier
from clipcore.zeroshot.scores import LabelVectors

T = TypeVar("T", bound=np.generic)
Ids = NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class Group:
    label: int | None  # An index into the labels. None for images with no score yet.
    ids: Ids  # The surest first.


@dataclass(frozen=True, eq=False)
class Ranking:
    """A snapshot that another thread may read while the scoreboard goes on."""

    groups: list[Group]
    labels: LabelVectors | None
    waiting: int  # Images that have no vector yet.
    sureness: Vectors  # By image id, as are the next two. See `LabelVectors.best`.
    encoded: NDArray[np.bool_]
    vectors: Vectors

    def vector_of(self, image: int) -> Vectors | None:
        return self.vectors[image] if image < len(self.encoded) and self.encoded[image] else None


class Scoreboard:
    """One model's vectors, by image ids that count up from zero. Use it from one thread."""

    def __init__(self, dim: int) -> None:
        self._vectors = np.zeros((0, dim), np.float32)
        self._encoded = np.zeros(0, np.bool_)
        self._best = np.zeros(0, np.intp)  # One more than the label's index; 0 until scored.
        self._sureness = np.zeros(0, np.float32)
        self._learned: dict[str, tuple[Vectors, bool]] = {}
        self._labels: LabelVectors | None = None

    def has(self, image: int) -> bool:
        return image < len(self._encoded) and bool(self._encoded[image])

    def add(self, image: int, vector: Vectors) -> None:
        """A vector is written once, which is what lets a `Ranking` share the table."""
        self._make_room(image + 1)
        if not self._encoded[image]:
            self._vectors[image], self._encoded[image] = vector, True

    def unknown(self, labels: Sequence[str]) -> list[str]:
        return [label for label in labels if label not in self._learned]

    def learn(self, labels: Sequence[str], model: Model) -> None:
        encoded = Classifier(labels).encode(model)
        for label, vector in zip(encoded.labels, encoded.vectors, strict=True):
            self._learned[label] = vector, label in encoded.too_long

    def use_labels(self, labels: Sequence[str], scale: float) -> None:
        """Rank by these from now on. They must have been learned."""
        if tuple(labels) == (self._labels.labels if self._labels else ()):
            return
        self._best[:] = 0
        self._labels = None
        if labels:
            self._learned = {label: self._learned[label] for label in labels}
            vectors = np.array([vector for vector, _ in self._learned.values()])
            too_long = frozenset(label for label, (_, cut) in self._learned.items() if cut)
            self._labels = LabelVectors(tuple(labels), vectors, scale, too_long)

    def rank(self, ids: Ids) -> Ranking:
        """Groups come in the labels' order, with the images that have no score last."""
        self._make_room(int(ids.max(initial=-1)) + 1)
        encoded = self._encoded[ids]
        groups, rest = [], ids
        if self._labels:
            scored, rest = ids[encoded], ids[~encoded]
            fresh = scored[self._best[scored] == 0]
            best, self._sureness[fresh] = self._labels.best(self._vectors, fresh)
            self._best[fresh] = best + 1
            scored = scored[np.lexsort((-self._sureness[scored], self._best[scored]))]
            labels, starts = np.unique(self._best[scored] - 1, return_index=True)
            groups = list(map(Group, labels.tolist(), np.split(scored, starts[1:])))
        if len(rest):
            groups.append(Group(None, rest))
        waiting = int((~encoded).sum())
        sureness, have = self._sureness.copy(), self._encoded.copy()
        return Ranking(groups, self._labels, waiting, sureness, have, self._vectors)

    def _make_room(self, count: int) -> None:
        if count > len(self._encoded):
            size = max(count, 2 * len(self._encoded))
            self._vectors, self._encoded = grown(self._vectors, size), grown(self._encoded, size)
            self._best, self._sureness = grown(self._best, size), grown(self._sureness, size)


def grown(array: NDArray[T], rows: int) -> NDArray[T]:
    larger = np.zeros((rows, *array.shape[1:]), array.dtype)  # Takes memory only once written.
    larger[: len(array)] = array
    return larger
