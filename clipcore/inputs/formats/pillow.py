"""Reads the formats that Pillow decodes.

Pillow's limits are global, so this runs in a decoder process, never in a caller's own.
"""

from typing import BinaryIO

import numpy as np
from PIL import Image, ImageFile

from clipcore.errors import ImageError
from clipcore.inputs.picture import MAX_PIXELS, Picture, check_missing, check_size, orientation_of
from clipcore.inputs.tones import image_from_samples

# A JPEG past this size is always decoded at a fraction of it, which no model can tell.
_HUGE_PIXELS = 100_000_000
_HUGE_SHORT_SIDE = 2048


def read(stream: BinaryIO, kind: str, reduce_to: int | None = None) -> Picture:
    return Picture.of(load(stream, kind, reduce_to))


def read_png(stream: BinaryIO) -> Picture:
    depth, colour_type = stream.read(26)[24:]
    image = load(stream, "PNG")
    if depth < 16 or colour_type == 0:
        return Picture.of(image)
    # Pillow keeps only the high byte of 16-bit colour, which leaves 12-bit data nearly black.
    import imagecodecs

    stream.seek(0)
    try:
        deep = image_from_samples(imagecodecs.png_decode(stream.read()))
    except imagecodecs.PngError:  # Cut short, which Pillow has already coped with.
        return Picture.of(image)
    profile = image.info.get("icc_profile")
    return Picture.of(deep, orientation=orientation_of(image), profile=profile)


def load(stream: BinaryIO, kind: str, reduce_to: int | None = None) -> Image.Image:
    """Decode the first frame. A JPEG may come out smaller, down to a short side of `reduce_to`."""
    try:
        return _load(stream, kind, reduce_to, forgiving=False)
    except (OSError, SyntaxError, ValueError):
        image = _load(stream, kind, reduce_to, forgiving=True)
    check_missing(_blank_share(image))
    return image


def _load(stream: BinaryIO, kind: str, reduce_to: int | None, *, forgiving: bool) -> Image.Image:
    Image.MAX_IMAGE_PIXELS = MAX_PIXELS
    ImageFile.LOAD_TRUNCATED_IMAGES = forgiving
    stream.seek(0)
    try:
        image = Image.open(stream, formats=[kind])
    except Image.DecompressionBombError as error:
        raise ImageError(
            f"it is over the limit of {MAX_PIXELS // 10**6} megapixels; use a smaller copy"
        ) from error
    except Image.UnidentifiedImageError as error:
        raise OSError("its header is not valid") from error
    check_size(*image.size)
    if not reduce_to and image.width * image.height > _HUGE_PIXELS:
        reduce_to = _HUGE_SHORT_SIDE
    if reduce_to:
        image.draft(None, (reduce_to, reduce_to))
    try:
        image.load()
    except OSError:
        if image.tile or not forgiving:  # With no tile left, only metadata after them is cut.
            raise
    return image


def _blank_share(image: Image.Image) -> float:
    """The share of rows in the flat colour that stands in for missing data."""
    rows = np.atleast_3d(np.asarray(image.resize((64, image.height), Image.Resampling.NEAREST)))
    if image.format == "GIF":  # Its rows may be interlaced.
        return float((rows == 0).all(axis=(1, 2)).mean())
    last_first = rows if image.format == "BMP" else rows[::-1]  # A BMP is stored bottom up.
    return float((last_first == last_first[0, -1]).all(axis=(1, 2)).cumprod().mean())
