"""Keeps a growing set of images grouped by best label while the classifier changes."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from clipcore.arrays import Ids, Vectors, grown
from clipcore.zeroshot.preparer import Preparer
from clipcore.zeroshot.scores import Scorer

NO_LABEL = -1  # In place of a label's index: none of them fits.
_SCORES_AT_ONCE, _MOST_IMAGES_AT_ONCE = 2**20, 2048  # Memory must not grow with images x labels.

# What is decided about one image. Sureness is the best label's probability, or its cosine where
# one label leaves nothing to compare. Standing is as in `Measures`.
VERDICT = np.dtype([("best", np.intp), ("sureness", np.float32), ("standing", np.float32)])
Verdicts = NDArray[np.void]


@dataclass(frozen=True, eq=False)
class Group:
    label: int | None  # An index into the labels, or `NO_LABEL`. None for images with no score.
    ids: Ids  # The surest first.


@dataclass(frozen=True, eq=False)
class Ranking:
    """A snapshot that another thread may read while the scoreboard goes on."""

    groups: list[Group]
    scorer: Scorer | None
    scored: Ids
    waiting: int  # Images that have no vector yet.
    verdicts: Verdicts  # By image id, as are the next two.
    encoded: NDArray[np.bool_]
    vectors: Vectors

    def vector_of(self, image: int) -> Vectors | None:
        return self.vectors[image] if image < len(self.encoded) and self.encoded[image] else None

    @property
    def unmatched(self) -> int:
        """How many images fit none of the labels."""
        return sum(len(group.ids) for group in self.groups if group.label == NO_LABEL)

    def least_certain(self) -> Ids:
        """The scored images, those that a person's answer would help most first."""
        if not self.scorer:
            return self.scored
        definition, verdicts = self.scorer.definition, self.verdicts[self.scored]
        # Both run from 0, a toss-up, to 1. An image far below the threshold is no less of a
        # question than its best label is, since words fit some kinds of image badly.
        certainty = np.tanh(np.abs(verdicts["standing"] - definition.bar))
        if len(definition.labels) > 1 and not definition.multi_label:
            certainty = np.minimum(0.5 + certainty / 2, verdicts["sureness"])
        return self.scored[np.argsort(certainty, kind="stable")]


class Scoreboard:
    """One model's vectors, by image ids that count up from zero. Use it from one thread."""

    def __init__(self, dim: int) -> None:
        self.preparer = Preparer()
        self.vectors = np.zeros((0, dim), np.float32)
        self._encoded = self._judged = self._noted = np.zeros(0, np.bool_)
        self._verdicts = np.zeros(0, VERDICT)
        self._notes = np.zeros((0, 0), np.float32)
        self._noted_for: object = ()
        self.scorer: Scorer | None = None

    @classmethod
    def of(cls, vectors: Vectors) -> "Scoreboard":
        board = cls(vectors.shape[1])
        board._make_room(len(vectors))
        board.vectors, board._encoded[:] = vectors, True
        return board

    def has(self, image: int) -> bool:
        return image < len(self._encoded) and bool(self._encoded[image])

    def add(self, image: int, vector: Vectors) -> None:
        """A vector is written once, which is what lets a `Ranking` share the table."""
        self._make_room(image + 1)
        if not self._encoded[image]:
            self.vectors[image], self._encoded[image] = vector, True

    def use(self, scorer: Scorer | None) -> None:
        """Rank by this from now on."""
        if scorer is not self.scorer:
            self.scorer, self._judged[:] = scorer, False

    def judge(self, scorer: Scorer, ids: Ids) -> Verdicts:
        """For images that have vectors. It leaves the ranking as it is."""
        self._take_notes(scorer, ids)
        verdicts = np.empty(len(ids), VERDICT)
        has_odds = scorer.definition.has_odds
        for part, rows in _parts(ids, len(scorer.labels)):
            measures = scorer.measure(self.vectors[rows], self._notes[rows])
            best = measures.logits.argmax(axis=1)
            at = np.arange(len(best)), best
            sureness = scorer.probabilities(measures.logits) if has_odds else measures.cosines
            verdicts["best"][part], verdicts["sureness"][part] = best, sureness[at]
            verdicts["standing"][part] = measures.standing[at]
        return verdicts

    def rank(self, ids: Ids) -> Ranking:
        """Groups come in the labels' order, then the images that fit none, then the unscored."""
        self._make_room(int(ids.max(initial=-1)) + 1)
        encoded = self._encoded[ids]
        groups, scored, rest = [], ids[:0], ids
        if scorer := self.scorer:
            scored, rest = ids[encoded], ids[~encoded]
            fresh = np.sort(scored[~self._judged[scored]])
            self._verdicts[fresh], self._judged[fresh] = self.judge(scorer, fresh), True
            verdicts, count = self._verdicts[scored], len(scorer.labels)
            fits = verdicts["standing"] >= scorer.definition.bar
            places = np.where(fits, verdicts["best"], count)
            # Of those that fit no label, the near misses come first.
            order = np.lexsort(
                (-np.where(fits, verdicts["sureness"], verdicts["standing"]), places)
            )
            found, starts = np.unique(places[order], return_index=True)
            labels = np.where(found == count, NO_LABEL, found).tolist()
            groups = list(map(Group, labels, np.split(scored[order], starts[1:])))
        if len(rest):
            groups.append(Group(None, rest))
        waiting, have = int((~encoded).sum()), self._encoded.copy()
        return Ranking(groups, scorer, scored, waiting, self._verdicts.copy(), have, self.vectors)

    def _take_notes(self, scorer: Scorer, ids: Ids) -> None:
        if self._noted_for is not scorer.lessons:
            self._noted_for, self._noted[:] = scorer.lessons, False
            width = scorer.notes(np.zeros((1, self.vectors.shape[1]), np.float32)).shape[1]
            self._notes = np.zeros((len(self.vectors), width), np.float32)
        for _, rows in _parts(ids[~self._noted[ids]], len(scorer.definition.examples)):
            self._notes[rows], self._noted[rows] = scorer.notes(self.vectors[rows]), True

    def _make_room(self, count: int) -> None:
        if count > len(self._encoded):
            size = max(count, 2 * len(self._encoded))
            for name in ("vectors", "_encoded", "_judged", "_noted", "_verdicts", "_notes"):
                setattr(self, name, grown(getattr(self, name), size))


def _parts(ids: Ids, scores_each: int) -> Iterator[tuple[slice, slice | Ids]]:
    """Places in `ids`, with their rows. A run of rows is a slice, which saves copying them."""
    size = min(_MOST_IMAGES_AT_ONCE, _SCORES_AT_ONCE // (scores_each + 1) + 1)
    for start in range(0, len(ids), size):
        rows = ids[start : start + size]
        is_run = bool((np.diff(rows) == 1).all())
        yield slice(start, start + size), slice(rows[0], rows[-1] + 1) if is_run else rows
