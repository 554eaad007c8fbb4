"""Compares image vectors with label vectors."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from clipcore.runtime.model import Vectors

# Scores are computed this many at a time, so memory doesn't grow with images times labels.
_SCORES_AT_ONCE = 2**22


@dataclass(frozen=True)
class Score:
    label: str
    cosine: float
    probability: float  # The softmax over all labels.


@dataclass(frozen=True, eq=False)
class LabelVectors:
    """Labels as one model reads them."""

    labels: tuple[str, ...]
    vectors: Vectors  # (labels, dim)
    scale: float
    too_long: frozenset[str]  # Labels with a prompt that was cut to fit the model's context.

    def measure(self, vector: Vectors) -> tuple[Vectors, Vectors]:
        """One image's cosine and probability for each label."""
        # einsum keeps BLAS out of it, whose threads would spin on the cores that the model needs.
        cosines = np.einsum("ld,d->l", self.vectors, vector)
        weights = np.exp(self.scale * (cosines - cosines.max()))
        return cosines, weights / weights.sum()

    def scores(self, vector: Vectors, top: int | None = None) -> list[Score]:
        """Best first. Of labels that tie, the earlier wins."""
        cosines, probabilities = self.measure(vector)
        order = np.argsort(-cosines, kind="stable")[:top]
        return [Score(self.labels[i], float(cosines[i]), float(probabilities[i])) for i in order]

    def best(self, vectors: Vectors) -> tuple[NDArray[np.intp], Vectors]:
        """For (images, dim): the index of each image's best label, and how sure that is.

        Sureness is the probability, or the cosine where one label leaves nothing to compare.
        """
        best, sureness = np.empty(len(vectors), np.intp), np.empty(len(vectors), np.float32)
        step = max(1, _SCORES_AT_ONCE // len(self.labels))
        for start in range(0, len(vectors), step):
            rows = slice(start, start + step)
            small = len(vectors) * len(self.labels) <= 2**15
            cosines = np.einsum("id,ld->il", vectors[rows], self.vectors, optimize=not small)
            best[rows], sureness[rows] = cosines.argmax(axis=1), cosines.max(axis=1)
            if len(self.labels) > 1:
                sureness[rows] = 1 / np.exp(self.scale * (cosines - sureness[rows, None])).sum(
                    axis=1
                )
        return best, sureness
