"""Renders image files for the screen, as JPEG bytes."""

from pathlib import Path

from clipcore.inputs.images import open_image
from clipcore.runtime.pipeline import THUMBNAIL_SIDE, jpeg_of, thumbnail_of

_PREVIEW_LONG_SIDE = 1400


def thumbnail(source: Path | bytes) -> bytes:
    """Call it through `Decoders`."""
    return thumbnail_of(open_image(source, THUMBNAIL_SIDE, reduced=True))


def preview(source: Path | bytes) -> bytes:
    """Call it through `Decoders`."""
    picture = open_image(source, _PREVIEW_LONG_SIDE // 3, reduced=True)
    return jpeg_of(picture.fitted(_PREVIEW_LONG_SIDE), quality=92)
