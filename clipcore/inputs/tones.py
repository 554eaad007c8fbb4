"""Brings 16-bit and floating-point samples down to the 8 bits that a screen shows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

# Sensors and scanners often fill only the low bits of a 16-bit sample.
_BIT_DEPTHS = (8, 10, 12, 14, 16)
_SAMPLE_SIDE = 512


def image_from_samples(samples: NDArray[Any]) -> Image.Image:
    """(height, width) or (height, width, 1 to 4) samples. An even channel count ends in alpha."""
    samples = np.atleast_3d(samples)
    channels = samples.shape[2]
    if channels % 2:
        tones = to_8_bits(samples)
    else:
        tones = np.dstack([to_8_bits(samples[..., :-1]), to_8_bits(samples[..., -1:])])
    return Image.fromarray(tones[..., 0] if channels == 1 else tones)


def to_8_bits(samples: NDArray[Any]) -> NDArray[np.uint8]:
    if samples.dtype == np.uint8:
        return samples
    if samples.dtype.kind in "iu" and samples.min() >= 0 and int(samples.max()) < 2**16:
        # A stuck pixel at full scale does not mean that the others use all 16 bits.
        top = int(samples.max(initial=0, where=samples < 2**16 - 1))
        depth = next(depth for depth in _BIT_DEPTHS if top < 2**depth)
        return (samples >> (depth - 8)).clip(max=255).astype(np.uint8)
    black, white, linear = _range_of(samples)
    with np.errstate(over="ignore", invalid="ignore"):
        tones = samples.astype(np.float32)
        tones -= black
        tones /= white - black
        if linear:
            tones = tones.clip(0, 1) ** (1 / 2.2)
        tones *= 255
    tones += 0.5
    return np.nan_to_num(tones, copy=False).clip(0, 255, out=tones).astype(np.uint8)


def _range_of(samples: NDArray[Any]) -> tuple[float, float, bool]:
    """Black, white, and whether the values are linear light, as in an HDR photo."""
    rows, columns = (max(1, side // _SAMPLE_SIDE) for side in samples.shape[:2])
    some = samples[::rows, ::columns].astype(np.float64)
    some = some[np.abs(some) < 1e30]  # Maps mark missing data with NaN or the largest float.
    low, middle, high = np.percentile(some if some.size else [0], (0.1, 50, 99.9)).tolist()
    if low >= -0.1 and 0.05 < high <= 1.5:
        return 0, 1, False
    if low >= -0.1 and 0 < middle < 1 < high and samples.shape[2:] == (3,):
        return 0, 1, True
    if (low >= 0 and 32 < high <= 255) or low == high:
        return 0, 255, False
    return low, high, False
