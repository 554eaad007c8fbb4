"""Compares a classifier's answers with the labels that a person gave."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from clipcore.arrays import Ids
from clipcore.zeroshot.definition import Definition
from clipcore.zeroshot.scoreboard import NO_LABEL, Ranking, Scoreboard
from clipcore.zeroshot.scores import Scorer

SIGNIFICANCE = 0.05


class Known(NamedTuple):
    label: str  # As its folder or table names it.
    content: str


@dataclass(frozen=True, eq=False)
class Change:
    """The images that one classifier gets right and another doesn't."""

    fixed: Ids
    broken: Ids

    @classmethod
    def between(cls, ids: Ids, before: NDArray[np.bool_], after: NDArray[np.bool_]) -> Self:
        return cls(ids[after & ~before], ids[before & ~after])

    @cached_property
    def p_value(self) -> float:
        """How often a coin would split them this unevenly (McNemar's exact test)."""
        count, fewer = len(self.fixed) + len(self.broken), min(len(self.fixed), len(self.broken))
        ways = np.arange(1, fewer + 1)
        log_ways = np.concatenate([[0], np.cumsum(np.log((count + 1 - ways) / ways))])
        return min(1.0, 2 * float(np.exp(log_ways - count * math.log(2)).sum()))

    @property
    def beyond_chance(self) -> bool:
        return self.p_value < SIGNIFICANCE


@dataclass(frozen=True, eq=False)
class Evidence:
    """It holds no image that was an example or chose the templates: those are `left_out`."""

    labels: tuple[str, ...]
    ids: Ids  # Of the images that have one of the labels, in order. The next three go with it.
    truth: Ids
    predicted: Ids  # The best label, whether or not it passes the threshold.
    kept: NDArray[np.bool_]  # Whether it does.
    others_let_in: NDArray[np.bool_]  # The same, for the images that have none of the labels.
    left_out: int

    @classmethod
    def gather(cls, ranking: Ranking, known: Mapping[int, Known]) -> Self | None:
        if not ranking.scorer or not known:
            return None
        definition = ranking.scorer.definition
        ids, truth = truth_of(definition, known)
        scored = np.isin(ids, ranking.scored)
        ids, truth = ids[scored], truth[scored]
        verdicts, own = ranking.verdicts[ids], truth != NO_LABEL
        kept = verdicts["standing"] >= definition.bar
        return cls(
            definition.names,
            ids[own],
            truth[own],
            verdicts["best"][own],
            kept[own],
            kept[~own],
            len(known) - len(scored),
        )

    @cached_property
    def right(self) -> NDArray[np.bool_]:
        return self.truth == self.predicted

    @property
    def accuracy(self) -> float | None:
        return float(self.right.mean()) if len(self.ids) else None

    @cached_property
    def precision(self) -> NDArray[np.float64]:
        """For each label, as is `recall`. NaN where there is no image to go by."""
        return self._share_right(self.predicted)

    @cached_property
    def recall(self) -> NDArray[np.float64]:
        return self._share_right(self.truth)

    @cached_property
    def sizes(self) -> Ids:
        return np.bincount(self.truth, minlength=len(self.labels))

    @cached_property
    def confusion(self) -> dict[tuple[int, int], int]:
        """Counts by true label and answer, without the zeros."""
        cells, counts = np.unique(
            self.truth * len(self.labels) + self.predicted, return_counts=True
        )
        pairs = (divmod(cell, len(self.labels)) for cell in cells.tolist())
        return dict(zip(pairs, counts.tolist(), strict=True))

    def images_in(self, truth: int, predicted: int) -> Ids:
        return self.ids[(self.truth == truth) & (self.predicted == predicted)]

    def change_since(self, before: "Evidence") -> Change:
        """On the images that both count."""
        ids, there, here = np.intersect1d(before.ids, self.ids, True, return_indices=True)
        return Change.between(ids, before.right[there], self.right[here])

    def without_template(self, row: int, scorer: Scorer, board: Scoreboard) -> Change:
        """What removing one of the active templates would do. There must be another."""
        others = [other for other in range(len(scorer.by_template)) if other != row]
        answers = board.judge(scorer.with_only(others), self.ids)["best"]
        return Change.between(self.ids, self.right, answers == self.truth)

    def _share_right(self, labels: Ids) -> NDArray[np.float64]:
        count = len(self.labels)
        with np.errstate(invalid="ignore"):
            return np.bincount(labels, self.right, count) / np.bincount(labels, minlength=count)


def truth_of(definition: Definition, known: Mapping[int, Known]) -> tuple[Ids, Ids]:
    """The ids that an accuracy may count, in order, with their labels' indices or `NO_LABEL`."""
    seen = definition.seen
    ids = sorted([image for image, (_, content) in known.items() if content not in seen])
    names = [known[image][0] for image in ids]
    found = {name: definition.index_of(name) for name in set(names)}
    index = {name: NO_LABEL if at is None else at for name, at in found.items()}
    return np.array(ids, np.intp), np.array([index[name] for name in names], np.intp)
