"""Renders images for the screen, as JPEG bytes."""

import io
import math
from pathlib import Path

from PIL import Image

from clipcore.inputs.images import open_image
from clipcore.inputs.picture import Picture

_PREVIEW_LONG_SIDE = 1800
_THUMBNAIL_PIXELS = 300 * 200
_THUMBNAIL_BYTES = 11_500  # Which keeps a photo's whole cost in a library under 16 kB.


def thumbnail(source: Path | bytes) -> bytes:
    """Call it through `Decoders`."""
    return thumbnail_of(open_image(source, 200, reduced=True))


def preview(source: Path | bytes) -> bytes:
    """Call it through `Decoders`."""
    picture = open_image(source, _PREVIEW_LONG_SIDE // 2, reduced=True)
    return _jpeg(picture.fitted(_PREVIEW_LONG_SIDE), quality=92)


def thumbnail_of(picture: Picture) -> bytes:
    short, long = sorted(picture.image.size)
    image = picture.fitted(round(math.sqrt(_THUMBNAIL_PIXELS * min(long / short, 16))))
    for quality in (78, 62, 45, 30, 15):
        if len(data := _jpeg(image, quality=quality, optimize=True)) <= _THUMBNAIL_BYTES:
            break
    return data


def _jpeg(image: Image.Image, **options: int) -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, "JPEG", comment=b"", **options)
    return buffer.getvalue()
