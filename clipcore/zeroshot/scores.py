"""Scores image vectors with a classifier that one model has read."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from clipcore.arrays import Vectors
from clipcore.zeroshot.background import Background
from clipcore.zeroshot.definition import Definition
from clipcore.zeroshot.lessons import Lessons

# For few scores BLAS gains nothing, and its threads go on spinning on the model's cores.
_FEW_SCORES = 2**13
# The odds that a label is in a photo, fitted to captioned photos: even at the usual threshold, and
# growing by this much for each further deviation.
_LOGITS_PER_DEVIATION = 2.0
_VETOED = -10.0


@dataclass(frozen=True)
class Score:
    label: str
    cosine: float  # To the label's words.
    probability: float  # The softmax over all labels or, in multi-label mode, the label's own.
    match: bool  # Whether the label applies. Outside multi-label mode, only the best one can.


@dataclass(frozen=True, eq=False)
class Measures:
    """Each is (images, labels)."""

    cosines: Vectors
    logits: Vectors  # They set the order.
    standing: Vectors  # Deviations above chance, which the threshold is compared with.


@dataclass(frozen=True, eq=False)
class Scorer:
    definition: Definition
    by_template: Vectors  # (active templates, labels, dim)
    tokens: NDArray[np.int_]  # (active templates, labels): of the longest wording.
    context: int
    scale: float
    background: Background
    lessons: Lessons | None
    taught: list[int]  # The labels that `lessons` knows, in its order.

    @property
    def labels(self) -> tuple[str, ...]:
        return self.definition.names

    @cached_property
    def vectors(self) -> Vectors:
        """(labels, dim): the direction of the weighted mean of each label's prompts."""
        weights = np.array([each.weight for each in self.definition.active_templates], np.float32)
        total = np.einsum("t,tld->ld", weights, self.by_template)
        return total / np.linalg.norm(total, axis=1, keepdims=True)

    @cached_property
    def _allowance(self) -> Vectors:
        return self.background.allowance(self.vectors)

    @cached_property
    def too_long(self) -> frozenset[str]:
        """Labels with a prompt that was cut to fit the model's context."""
        cut = np.flatnonzero(self.tokens.max(axis=0) > self.context)
        return frozenset(self.labels[index] for index in cut)

    def with_only(self, rows: list[int]) -> Self:
        """The same, with only these of the active templates."""
        kept = tuple(self.definition.active_templates[row] for row in rows)
        definition = replace(self.definition, templates=kept)
        return replace(
            self,
            definition=definition,
            by_template=self.by_template[rows],
            tokens=self.tokens[rows],
        )

    def notes(self, images: Vectors) -> Vectors:
        """What `measure` needs of (images, dim), and stays true until the examples change."""
        lessons = [self.lessons.notes(images)] if self.lessons else []
        return np.hstack([self.background.chance(images), *lessons])

    def measure(self, images: Vectors, notes: Vectors | None = None) -> Measures:
        notes = self.notes(images) if notes is None else notes
        few = len(images) * len(self.labels) <= _FEW_SCORES
        cosines = np.einsum("id,ld->il", images, self.vectors) if few else images @ self.vectors.T
        logits = self.scale * cosines
        standing: Vectors = np.divide(cosines - notes[:, :1], notes[:, 1:2])
        alone, taught, learned = self.definition.multi_label, self.taught, notes[:, 2:]
        usual = self.definition.usual_bar
        standing += self.background.origin(usual)
        if not alone:  # The lower threshold of multi-label mode lets broad labels in already.
            standing += self._allowance
        if self.lessons:
            if taught:
                logits[:, taught] = self.lessons.logits(logits[:, taught], learned)
                like = usual + self.lessons.resemblance(learned, strict=alone)
                standing[:, taught] = np.maximum(standing[:, taught], like)
            standing[self.lessons.vetoes(learned, taught, len(self.labels))] += _VETOED
        if alone:
            logits = _LOGITS_PER_DEVIATION * (standing - usual)
        return Measures(cosines, logits, standing)

    def probabilities(self, logits: Vectors) -> Vectors:
        if self.definition.multi_label:
            return np.exp(-np.logaddexp(0, -logits))
        return softmax(logits)

    def by_each_template(self, vector: Vectors, labels: list[int]) -> tuple[Vectors, Vectors]:
        """(active templates, `labels`): cosines, and shares among these labels, by one template."""
        prompts = self.by_template[:, labels]
        cosines = np.einsum("tld,d->tl", prompts, vector) / np.linalg.norm(prompts, axis=2)
        return cosines, softmax(self.scale * cosines)

    def scores(self, vector: Vectors) -> "Scores":
        return Scores(self, vector)


def softmax(logits: Vectors) -> Vectors:
    weights = np.exp(logits - logits.max(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True)


class Scores:
    """One image's scores, best first, made as they are asked for. In a tie the earlier wins."""

    def __init__(self, scorer: Scorer, vector: Vectors) -> None:
        measures = scorer.measure(vector[None])
        self._labels, self.cosines = scorer.labels, measures.cosines[0]
        self._probabilities = scorer.probabilities(measures.logits)[0]
        self.order = np.argsort(-measures.logits[0], kind="stable")
        self._matches = measures.standing[0] >= scorer.definition.bar
        if not scorer.definition.multi_label:
            self._matches[self.order[1:]] = False
        self.match = bool(self._matches.any())

    def __len__(self) -> int:
        return len(self.order)

    def __getitem__(self, rank: int) -> Score:
        at = self.order[rank]
        cosine, probability = float(self.cosines[at]), float(self._probabilities[at])
        return Score(self._labels[at], cosine, probability, bool(self._matches[at]))

    def top(self, count: int | None) -> list[Score]:
        return [self[rank] for rank in range(len(self))[:count]]

    @property
    def matching(self) -> list[str]:
        return [self._labels[at] for at in self.order[self._matches[self.order]]]
