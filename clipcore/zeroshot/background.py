"""Tells a photo's score for a text from the scores that it gives any text by chance.

This needs no calibration of the model's own, so one rule serves CLIP and SigLIP.
"""

from collections.abc import Iterator
from importlib.resources import files

import numpy as np

from clipcore.runtime.model import Model, Vectors
from clipcore.zeroshot.labels import parse_labels

# The default model's vectors of the prompts, which take 4 s to encode on a CPU.
SHIPPED = "background.npy"
_SAME_TOWER = 0.999
_TEXTS_PER_STEP = 8
# A photo's chance scores deviate by about this share of the vectors' own spread.
_USUAL_DEVIATION = 0.048


def background_prompts() -> list[str]:
    _, subjects = (
        files("clipcore.resources").joinpath("background.txt").read_text("utf-8").split("\n", 1)
    )
    return [f"a photo of a {subject}" for subject in parse_labels(subjects)]


def warm_up(model: Model) -> Iterator[None]:
    """Encode the prompts in small steps, which a first `Background` would do in one."""
    prompts = background_prompts() if _shipped(model) is None else []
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


class Background:
    def __init__(self, model: Model) -> None:
        shipped = _shipped(model)
        self._vectors = model.encode_texts(background_prompts()) if shipped is None else shipped
        self._usual = np.float32(_USUAL_DEVIATION * np.sqrt(self._vectors.var(axis=0).sum()))

    def bar(self, images: Vectors, deviations: float) -> Vectors:
        """For each of (images, dim), the cosine that stands this far above its chance scores."""
        scores = self._scores(images)
        return scores.mean(axis=1) + deviations * scores.std(axis=1)

    def chance(self, images: Vectors) -> Vectors:
        """(images, 2): the mean of each image's chance scores, and their deviation.

        A busy scene fits many subjects a little, and its own deviation would hide the main one.
        So that is drawn halfway to the usual deviation.
        """
        scores = self._scores(images)
        deviation = np.sqrt(scores.std(axis=1) * self._usual) + np.float32(1e-9)
        return np.column_stack([scores.mean(axis=1), deviation])

    def _scores(self, images: Vectors) -> Vectors:
        # A matrix product's threads would go on spinning on the cores that the model needs, and
        # simsimd sets OpenMP's number of threads, which is torch's too.
        return np.vecdot(images[:, None], self._vectors)
