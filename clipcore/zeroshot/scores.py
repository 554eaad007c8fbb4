"""Compares image vectors with label vectors."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from clipcore.runtime.model import Vectors

_IMAGES_AT_ONCE = 256  # So that memory doesn't grow with images times labels.
# For few scores BLAS gains nothing, and its threads go on spinning on the model's cores.
_FEW_SCORES = 2**16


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
        cosines = np.einsum("ld,d->l", self.vectors, vector)
        weights = np.exp(self.scale * (cosines - cosines.max()))
        return cosines, weights / weights.sum()

    def scores(self, vector: Vectors, top: int | None = None) -> list[Score]:
        """Best first. Of labels that tie, the earlier wins."""
        cosines, probabilities = self.measure(vector)
        order = np.argsort(-cosines, kind="stable")[:top]
        return [Score(self.labels[i], float(cosines[i]), float(probabilities[i])) for i in order]

    def best(self, table: Vectors, rows: NDArray[np.intp]) -> tuple[NDArray[np.intp], Vectors]:
        """For these rows of an (images, dim) table: the best label's index, and how sure it is.

        Sureness is the probability, or the cosine where one label leaves nothing to compare.
        """
        best, sureness = np.empty(len(rows), np.intp), np.empty(len(rows), np.float32)
        use_blas = len(rows) * len(self.labels) > _FEW_SCORES
        for start in range(0, len(rows), _IMAGES_AT_ONCE):
            part = slice(start, start + _IMAGES_AT_ONCE)
            cosines = np.einsum("id,ld->il", table[rows[part]], self.vectors, optimize=use_blas)
            best[part], top = cosines.argmax(axis=1), cosines.max(axis=1)
            weights = np.exp(self.scale * (cosines - top[:, None]))
            sureness[part] = 1 / weights.sum(axis=1) if len(self.labels) > 1 else top
        return best, sureness
