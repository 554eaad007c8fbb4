"""Tells a photo's score for a text from the scores that it gives any text by chance.

This needs no calibration of the model's own, so one rule serves CLIP and SigLIP. A model that was
trained from scratch knows no everyday subjects, so it brings a line of its own.
"""

from collections.abc import Iterator
from importlib.resources import files
from typing import Protocol

import numpy as np

from clipcore.arrays import Vectors
from clipcore.runtime.model import Model
from clipcore.zeroshot.labels import parse_labels

# The default model's vectors of the prompts, which take 4 s to encode on a CPU.
SHIPPED = "background.npy"
_SAME_TOWER = 0.999
_TEXTS_PER_STEP = 8
# A photo's chance scores deviate by about this share of the vectors' own spread.
_USUAL_DEVIATION = 0.048
_BROAD_PERCENTILES, _BROAD_ALLOWANCE = (60, 90), 1.25
_DEVIATIONS_ABOVE_LINE = 4  # Up to a cosine of 1, which is then the top of the window's slider.


def background_prompts() -> list[str]:
    _, subjects = (
        files("clipcore.resources").joinpath("background.txt").read_text("utf-8").split("\n", 1)
    )
    return [as_prompt(subject) for subject in parse_labels(subjects)]


def as_prompt(subject: str) -> str:
    return f"a photo of a {subject}"


def warm_up(model: Model) -> Iterator[None]:
    """Encode the prompts in small steps, which `background_of` would do in one."""
    needed = model.info.match_cosine is None and _shipped(model) is None
    prompts = background_prompts() if needed else []
    for start in range(0, len(prompts), _TEXTS_PER_STEP):
        model.encode_texts(prompts[start : start + _TEXTS_PER_STEP])
        yield


def _shipped(model: Model) -> Vectors | None:
    prompts = background_prompts()
    with files("clipcore.resources").joinpath(SHIPPED).open("rb") as stream:
        vectors = np.load(stream).astype(np.float32)
    if vectors.shape != (len(prompts), model.info.dim):
        return None
    return vectors if model.encode_texts(prompts[:1])[0] @ vectors[0] > _SAME_TOWER else None


class Background(Protocol):
    def bar(self, images: Vectors, deviations: float) -> Vectors:
        """For each of (images, dim), the cosine from which a text matches it."""

    def chance(self, images: Vectors) -> Vectors:
        """(images, 2): a cosine to measure from, and the size of one deviation."""

    def origin(self, usual: float) -> float:
        """Where that cosine stands, given the usual threshold."""

    def allowance(self, labels: Vectors) -> Vectors:
        """For each of (labels, dim), the deviations that it is spared for being broad."""


def background_of(model: Model) -> Background:
    line = model.info.match_cosine
    return _Subjects(model) if line is None else _Line(line)


class _Line:
    def __init__(self, cosine: float) -> None:
        self._cosine = cosine

    def bar(self, images: Vectors, deviations: float) -> Vectors:
        return np.full(len(images), self._cosine, np.float32)

    def chance(self, images: Vectors) -> Vectors:
        deviation = max(1 - self._cosine, 0.01) / _DEVIATIONS_ABOVE_LINE
        return np.full((len(images), 2), (self._cosine, deviation), np.float32)

    def origin(self, usual: float) -> float:
        return usual

    def allowance(self, labels: Vectors) -> Vectors:
        return np.zeros(len(labels), np.float32)


class _Subjects:
    def __init__(self, model: Model) -> None:
        shipped = _shipped(model)
        self._vectors = model.encode_texts(background_prompts()) if shipped is None else shipped
        self._usual = np.float32(_USUAL_DEVIATION * np.sqrt(self._vectors.var(axis=0).sum()))
        self._centre = self._vectors.mean(axis=0)
        self._broad = np.percentile(np.vecdot(self._vectors, self._centre), _BROAD_PERCENTILES)

    def bar(self, images: Vectors, deviations: float) -> Vectors:
        """The cosine that stands this far above each image's chance scores."""
        scores = self._scores(images)
        return scores.mean(axis=1) + deviations * scores.std(axis=1)

    def chance(self, images: Vectors) -> Vectors:
        """The mean of each image's chance scores, and their deviation.

        A busy scene fits many subjects a little, and its own deviation would hide the main one.
        So that is drawn halfway to the usual deviation.
        """
        scores = self._scores(images)
        deviation = np.sqrt(scores.std(axis=1) * self._usual) + np.float32(1e-9)
        return np.column_stack([scores.mean(axis=1), deviation])

    def origin(self, usual: float) -> float:
        return 0

    def allowance(self, labels: Vectors) -> Vectors:
        """A broad word like "animal" lies near the subjects' centre and never stands out far."""
        allowances = np.interp(np.vecdot(labels, self._centre), self._broad, (0, _BROAD_ALLOWANCE))
        return np.asarray(allowances, np.float32)

    def _scores(self, images: Vectors) -> Vectors:
        # A matrix product's threads would go on spinning on the cores that the model needs, and
        # simsimd sets OpenMP's number of threads, which is torch's too.
        return np.vecdot(images[:, None], self._vectors)
