"""Reads camera RAW files."""

import contextlib
import io
from dataclasses import replace
from functools import partial
from typing import BinaryIO

from PIL import Image

from clipcore.errors import ImageError
from clipcore.inputs.formats import pillow
from clipcore.inputs.picture import Picture, check_size

_ORIENTATION_OF_FLIP = {3: 3, 5: 8, 6: 6}  # From LibRaw's numbers to EXIF's.


class UnknownRaw(ImageError):
    """LibRaw does not know the file."""


def read(stream: BinaryIO, short_side: int, reduce_to: int | None) -> Picture:
    """The camera's own preview if it reaches `short_side`, or else the sensor's data."""
    import rawpy

    stream.seek(0)
    try:
        raw = rawpy.imread(stream)
    except rawpy.LibRawFileUnsupportedError as error:
        raise UnknownRaw("this camera's RAW format is not supported; export a JPEG") from error
    with raw:
        sizes = raw.sizes
        check_size(sizes.raw_width, sizes.raw_height)
        as_raw = partial(replace, format="RAW", full_size=(sizes.width, sizes.height))
        with contextlib.suppress(rawpy.LibRawError, OSError, ImageError):  # No usable preview.
            data = raw.extract_thumb().data
            if isinstance(data, bytes):
                preview = pillow.load(io.BytesIO(data), "JPEG", reduce_to)
            else:
                preview = Image.fromarray(data.squeeze())
            if min(preview.size) >= min(short_side, sizes.width, sizes.height):
                # Sensors are wider than tall, so a tall preview has been turned already.
                turned = preview.height > preview.width
                orientation = None if turned else _ORIENTATION_OF_FLIP.get(sizes.flip)
                return as_raw(pillow.picture_of(preview, orientation))
        half = min(sizes.width, sizes.height) >= 2 * short_side
        developed = raw.postprocess(use_camera_wb=True, half_size=half)
        return as_raw(Picture.of(Image.fromarray(developed)))
