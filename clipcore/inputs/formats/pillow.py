"""Reads the formats that Pillow decodes.

Pillow's limits are global, so this runs in a decoder process, never in a caller's own.
"""

from dataclasses import replace
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFile

from clipcore.errors import ImageError
from clipcore.inputs.picture import MAX_PIXELS, Picture, check_missing, check_size, orientation_of
from clipcore.inputs.tones import image_from_samples

# A JPEG past this size is always decoded at a fraction of it, which no model can tell.
_HUGE_PIXELS = 100_000_000
_HUGE_SHORT_SIDE = 2048
_NOTES = "clipcore"


def read(stream: BinaryIO, kind: str, reduce_to: int | None = None) -> Picture:
    return picture_of(load(stream, kind, reduce_to))


def picture_of(image: Image.Image, orientation: int | None = None) -> Picture:
    """For an image from `load`, which notes in its `info` how it was decoded."""
    return replace(Picture.of(image, orientation=orientation), **image.info.get(_NOTES, {}))


def read_png(stream: BinaryIO) -> Picture:
    depth, colour_type = stream.read(26)[24:]
    image = load(stream, "PNG")
    if depth < 16 or colour_type == 0:
        return picture_of(image)
    # Pillow keeps only the high byte of 16-bit colour, which leaves 12-bit data nearly black.
    import imagecodecs

    stream.seek(0)
    try:
        deep = image_from_samples(imagecodecs.png_decode(stream.read()))
    except imagecodecs.PngError:  # Cut short, which Pillow has already coped with.
        return picture_of(image)
    profile = image.info.get("icc_profile")
    return Picture.of(deep, orientation=orientation_of(image), profile=profile)


def load(stream: BinaryIO, kind: str, reduce_to: int | None = None) -> Image.Image:
    """Decode the first frame. A JPEG may come out smaller, down to a short side of `reduce_to`."""
    try:
        return _load(stream, kind, reduce_to, forgiving=False)
    except (OSError, SyntaxError, ValueError):
        image = _load(stream, kind, reduce_to, forgiving=True)
    image.info[_NOTES]["missing"] = missing = _missing_share(image, stream, kind, reduce_to)
    check_missing(missing)
    return image


def _load(
    stream: BinaryIO, kind: str, reduce_to: int | None, *, forgiving: bool, canvas: int = 0
) -> Image.Image:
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
    size = image.size
    if side := reduce_to or (image.width * image.height > _HUGE_PIXELS and _HUGE_SHORT_SIDE):
        image.draft(None, (side, side))
    image.info[_NOTES] = {"full_size": size, "reduced": bool(reduce_to) and image.size != size}
    if canvas:
        image.im = Image.new(image.mode, image.size, canvas).im
    try:
        image.load()
    except OSError:
        if image.tile or not forgiving:  # With no tile left, only metadata after them is cut.
            raise
    return image


def _missing_share(image: Image.Image, stream: BinaryIO, kind: str, reduce_to: int | None) -> float:
    rows = _samples(image)
    if kind == "JPEG":  # libjpeg fills the rest with mid grey.
        grey = (np.abs(rows[::-1] - 128) <= 1).all(axis=(1, 2))
        return float(grey.cumprod().mean())
    # The others leave the canvas as it was, so a second canvas shows what they did not reach.
    again = _samples(_load(stream, kind, reduce_to, forgiving=True, canvas=170))
    return float((rows != again).any(axis=2).mean())


def _samples(image: Image.Image) -> NDArray[np.int64]:
    """(height, 61, channels). A prime width does not keep step with interlacing."""
    narrow = image.resize((61, image.height), Image.Resampling.NEAREST)
    return np.atleast_3d(np.asarray(narrow)).astype(np.int64)
