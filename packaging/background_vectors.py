"""Writes resources/background.npy again, after background.txt or the default model changes."""

from pathlib import Path

import numpy as np

import clipcore
from clipcore.zeroshot.background import SHIPPED, background_prompts

vectors = clipcore.load(precision="float32").encode_texts(background_prompts())
np.save(Path(__file__).parents[1] / "resources" / SHIPPED, vectors.astype("<f2"))
