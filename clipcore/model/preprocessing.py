"""How a model expects its inputs to be prepared."""

from dataclasses import dataclass
from typing import Literal

TextCleaning = Literal["clip", "siglip"]


@dataclass(frozen=True)
class Preprocessing:
    """An image is resized, cut to a central square of `size`, then normalised per channel."""

    size: int
    # One number is the short side, with the shape kept. Two are the width and the height.
    resize: int | tuple[int, int]
    resample: int  # A value of `PIL.Image.Resampling`.
    mean: tuple[float, ...]  # On the scale of 0 to 255, as is `std`.
    std: tuple[float, ...]
    text_cleaning: TextCleaning
