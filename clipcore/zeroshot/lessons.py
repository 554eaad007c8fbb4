"""What a classifier learns from its examples. docs/prompts.md has the method and its figures."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from clipcore.arrays import Vectors

_RIDGE = 0.15  # As a share of the examples' mean squared distance from their centre.
_RIDGE_LOGITS, _WORDS_SHARE = 9.0, 0.6
# Distances are one minus the cosine. A label's spacing is the usual one between an example and
# its nearest fellow.
_LONE_SPACING, _MOST_SPACING, _SPACING_SAMPLE = 0.07, 0.2, 500
_HALF_TRUSTED_COUNT, _CLAIM_LOGITS = 4, 20.0
_SAME_IMAGE, _SAME_IMAGE_LOGITS = 0.002, 200.0
_FURTHER_REACH, _DISTANCE_PER_DEVIATION = 0.06, 0.03


class Lessons:
    """`groups` holds each taught label's (examples, dim). `rejected` fit no label."""

    def __init__(self, groups: Sequence[Vectors], rejected: Vectors | None) -> None:
        self._count, self._has_rejected = len(groups), rejected is not None
        every = [_unit(group) for group in (*groups, rejected) if group is not None]
        sizes = np.array([len(group) for group in every])
        self._vectors, self._starts = np.concatenate(every), np.cumsum(sizes) - sizes
        spacings = np.array([_spacing(group) for group in every], np.float32)
        self._spacing = spacings[: self._count]
        # Examples can't show how near the images of a label that has none come. So they claim an
        # image from such a label only well inside their own spacing, and less so while few.
        self._claim = spacings * (sizes / (sizes + _HALF_TRUSTED_COUNT)).astype(np.float32)
        self._centre, self._weights = _ridge(every[: self._count], self._vectors.shape[1])

    def notes(self, images: Vectors) -> Vectors:
        """(images, dim) -> all that the other methods need, which no change of words outdates."""
        nearest = np.maximum.reduceat(images @ self._vectors.T, self._starts, axis=1)
        return np.hstack([(images - self._centre) @ self._weights, 1 - nearest])

    def logits(self, words: Vectors, notes: Vectors) -> Vectors:
        """(images, taught labels) logits from words -> those with the examples as well.

        The examples choose among the taught labels. The best of these keeps the height that words
        gave the group, so a label without examples keeps its images.
        """
        distance = self._distances(notes)
        same = _SAME_IMAGE_LOGITS * _nearness(distance, np.float32(_SAME_IMAGE))
        within = _RIDGE_LOGITS * notes[:, : self._count] + _WORDS_SHARE * words + same
        claims = _CLAIM_LOGITS * _nearness(distance, self._claim[: self._count]) + same
        claim = np.take_along_axis(claims, within.argmax(axis=1, keepdims=True), axis=1)
        return within - within.max(axis=1, keepdims=True) + words.max(axis=1, keepdims=True) + claim

    def resemblance(self, notes: Vectors, *, strict: bool) -> Vectors:
        """(images, taught labels), above zero for an image that looks like a label's examples."""
        reach = self._spacing + (0 if strict else _FURTHER_REACH)
        return np.divide(reach - self._distances(notes), _DISTANCE_PER_DEVIATION)

    def vetoes(self, notes: Vectors, taught: Sequence[int], labels: int) -> NDArray[np.bool_]:
        """(images, labels): whether an image is more like a rejected one than like the label."""
        if not self._has_rejected:
            return np.zeros((len(notes), labels), np.bool_)
        limits = np.full((len(notes), labels), self._claim[-1])
        limits[:, taught] = np.minimum(self._distances(notes), self._spacing + _FURTHER_REACH)
        return notes[:, -1:] < limits

    def _distances(self, notes: Vectors) -> Vectors:
        return notes[:, self._count : 2 * self._count]


def _unit(vectors: Vectors) -> Vectors:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def _nearness(distance: Vectors, limit: Vectors | np.float32) -> Vectors:
    return np.clip(1 - distance / limit, 0, 1)


def _spacing(group: Vectors) -> float:
    cosines = group[:_SPACING_SAMPLE] @ group.T
    cosines[cosines > 1 - _SAME_IMAGE] = -1  # Itself, and its copies.
    nearest = cosines.max(axis=1)
    if not (nearest > -1).any():
        return _LONE_SPACING
    return min(1 - float(np.median(nearest[nearest > -1])), _MOST_SPACING)


def _ridge(groups: Sequence[Vectors], dim: int) -> tuple[Vectors, Vectors]:
    """The centre, and (dim, labels) weights. Each label counts alike, whatever its size."""
    if len(groups) < 2:
        return np.zeros(dim, np.float32), np.zeros((dim, len(groups)), np.float32)
    means = np.array([group.mean(axis=0, dtype=np.float64) for group in groups])
    centre, count = means.mean(axis=0), sum(map(len, groups))
    rows = np.concatenate([(group - centre) / np.sqrt(len(group)) for group in groups])
    scatter = rows.T @ rows
    scatter[np.diag_indices(dim)] += _RIDGE * np.trace(scatter) / count + 1e-9
    weights = np.linalg.solve(scatter, (means - centre).T)
    return centre.astype(np.float32), weights.astype(np.float32)
