"""Tells a photo's score for a text from the scores that it gives any text by chance.

This needs no calibration of the model's own, so one rule serves CLIP and SigLIP.
"""

from importlib.resources import files

import numpy as np
import simsimd

from clipcore.runtime.model import Model, Vectors
from clipcore.zeroshot.labels import parse_labels


def background_prompts() -> list[str]:
    _, subjects = (
        files("clipcore.resources").joinpath("background.txt").read_text("utf-8").split("\n", 1)
    )
    return [f"a photo of a {subject}" for subject in parse_labels(subjects)]


class Background:
    def __init__(self, model: Model) -> None:
        self._vectors = model.encode_texts(background_prompts())

    def bar(self, images: Vectors, deviations: float) -> Vectors:
        """For each of (images, dim), the cosine that stands this far above its chance scores."""
        # Outside BLAS, whose threads would go on spinning on the cores that the next search needs.
        scores = np.asarray(simsimd.cdist(images, self._vectors, "dot", out_dtype="float32"))
        return scores.mean(axis=1) + deviations * scores.std(axis=1)
