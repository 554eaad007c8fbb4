"""Tells from two thumbnails whether they show the very same picture.

The model's vectors can't: they are made to be alike for different photos of one subject.
"""

import io
import math

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from PIL.JpegImagePlugin import JpegImageFile

SKETCH_SIDE = 8
_DECODED_SIDE, _COMPARED_SIDE = 40, 96

# In levels out of 255. Resizing and compression stay below these; edits and crops don't.
_MOST_SHIFT = 3.5  # Of the whole picture's brightness or colour.
_MOST_TINT = 8.0  # Of the colour in any one place.
_LEAST_DETAIL = 0.5  # Two blank frames are no proof of a copy.
_NOISE = 4.0
# Compression errs at edges, so these two are measured against the picture's own detail.
_MOST_ERROR = 0.3
_MOST_ERROR_IN_A_PLACE, _MOST_IF_STRICT = 1.2, 0.5


def sketch_of(thumbnail: bytes) -> bytes:
    """The picture at 8 by 8 pixels of grey, which resizing and compression hardly change."""
    image = JpegImageFile(io.BytesIO(thumbnail))
    reduced = image.draft("L", (_DECODED_SIDE,) * 2)
    box = reduced[1] if reduced else None
    return image.resize((SKETCH_SIDE,) * 2, Image.Resampling.BILINEAR, box).tobytes()


def same_picture(first: bytes, second: bytes, *, strict: bool = False) -> bool:
    """Every place must agree, so that a bird on a branch is not a copy of the bare branch."""
    images = [JpegImageFile(io.BytesIO(data)) for data in (first, second)]
    width, height = min(image.size for image in images)
    scale = min(0.5, _COMPARED_SIDE / math.sqrt(width * height))
    size = round(width * scale), round(height * scale)
    if min(size) < SKETCH_SIDE:
        return False
    one, other = (_samples(image, size) for image in images)
    difference = one - other
    error = difference[0] ** 2
    detail = np.square(np.gradient((one[0] + other[0]) / 2)).sum(axis=0)
    in_places = np.sqrt(_means(error, 4)) / (_NOISE + np.sqrt(_means(detail, 4)) / 2)
    return bool(
        detail.mean() >= _LEAST_DETAIL**2
        and error.mean() <= _MOST_ERROR**2 * detail.mean()
        and in_places.max() <= (_MOST_IF_STRICT if strict else _MOST_ERROR_IN_A_PLACE)
        and np.abs(difference.mean(axis=(1, 2))).max() <= _MOST_SHIFT
        and np.abs(_means(difference[1:], 8)).max() <= _MOST_TINT
    )


def _samples(image: Image.Image, size: tuple[int, int]) -> NDArray[np.float32]:
    """(3, height, width): brightness, then two of colour."""
    image.draft("YCbCr", None)  # As a JPEG holds it.
    small = image.resize(size, Image.Resampling.BILINEAR).convert("YCbCr")
    return np.ascontiguousarray(np.asarray(small).transpose(2, 0, 1), np.float32)


def _means(values: NDArray[np.float32], side: int) -> NDArray[np.float32]:
    """Over every square in the last two axes. `side` is a power of two."""
    for step in (2**power for power in range(side.bit_length() - 1)):
        values = values[..., step:, :] + values[..., :-step, :]
        values = values[..., step:] + values[..., :-step]
    return values / np.float32(side**2)
