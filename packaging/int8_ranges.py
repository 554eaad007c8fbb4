"""Writes the default model's int8 ranges into resources/, from scikit-image's sample photos."""

from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path

import numpy as np
import torch
from PIL import Image, ImageEnhance

from clipcore.checkpoints import hub
from clipcore.checkpoints.checkpoint import Checkpoint
from clipcore.inputs.picture import Picture
from clipcore.runtime import devices, ranges
from clipcore.runtime.backend import Backend

PHOTOS = ["astronaut.png", "chelsea.png", "coffee.png", "motorcycle_left.png", "rocket.jpg"]
OTHERS = ["camera.png", "coins.png", "grass.png", "hubble_deep_field.jpg", "ihc.png", "page.png"]
OTHERS += ["horse.png", "logo.png", "moon.png", "retina.jpg"]


def views() -> Iterator[Image.Image]:
    """Crops in other lights, which stand in for a larger set."""
    random = np.random.default_rng(0)
    for name in random.permutation(8 * PHOTOS + 2 * OTHERS):
        image = Image.open(str(files("skimage.data") / name)).convert("RGB")
        size = np.array(image.size) * random.uniform(0.35, 1)
        corner = (image.size - size) * random.random(2)
        image = image.crop((*corner, *(corner + size)))
        for kind in (ImageEnhance.Color, ImageEnhance.Brightness, ImageEnhance.Contrast):
            image = kind(image).enhance(random.uniform(0.7, 1.3))
        yield image


folder = hub.find(hub.DEFAULT_MODEL)
assert folder, "Download the default model first."
checkpoint, seen = Checkpoint(folder), ranges.Ranges()
backend = Backend(checkpoint, devices.cpu(), torch.float32)
with ranges.watching(backend.network.image.blocks, seen):
    backend.encode_pixels(
        np.stack([Picture.of(v).pixels(checkpoint.preprocessing) for v in views()])
    )
name = ranges.file_name(checkpoint.image_fingerprint())
(Path(__file__).parents[1] / "resources" / name).write_bytes(ranges.as_bytes(seen))
