"""Reads files with a TIFF header, which may turn out to be camera RAW."""

import contextlib
from typing import Any, BinaryIO

import numpy as np
from PIL import Image, ImageOps

from clipcore.errors import ImageError
from clipcore.inputs.formats import pillow, raw
from clipcore.inputs.picture import MAX_PIXELS, Picture, check_size
from clipcore.inputs.tones import image_from_samples, to_8_bits

# Photometric interpretations.
_WHITE_IS_ZERO, _BLACK_IS_ZERO, _RGB, _CMYK, _SENSOR_MOSAIC = 0, 1, 2, 5, 32803
_UNSIGNED = 1  # A sample format.
# Kinds of extra sample.
_PREMULTIPLIED_ALPHA, _ALPHA = 1, 2


def read(stream: BinaryIO, short_side: int, reduce_to: int | None) -> Picture:
    import tifffile

    with tifffile.TiffFile(stream, name="image") as file:
        if not file.pages:
            raise ImageError("it is cut short, and the part that describes the picture is missing")
        page = file.pages.first
        if page.is_dng or page.photometric == _SENSOR_MOSAIC:
            return raw.read(stream, short_side, reduce_to)
        # A camera puts a thumbnail first and its data below. So do some tiled scans.
        if page.subifds and "Make" in page.tags:
            with contextlib.suppress(raw.UnknownRaw):
                return raw.read(stream, short_side, reduce_to)
        check_size(page.imagewidth, page.imagelength)
        known = page.photometric in (_WHITE_IS_ZERO, _BLACK_IS_ZERO, _RGB, _CMYK)
        if not known or (page.bitspersample in (1, 2, 4, 8) and page.sampleformat == _UNSIGNED):
            try:
                return pillow.read(stream, "TIFF")
            except (OSError, ValueError):  # Pillow lacks some layouts and codecs.
                if not known:
                    raise
        return _read_deep(page)


def _read_deep(page: Any) -> Picture:
    """Samples that Pillow would cut to their high byte, or can't read at all."""
    if page.size > 4 * MAX_PIXELS:
        raise ImageError("it has too many bands for its size; export the visible ones")
    planes = page.asarray(squeeze=False, maxworkers=1)[:, 0]
    samples = np.moveaxis(planes[..., 0], 0, -1) if len(planes) > 1 else planes[0]
    colours = {_RGB: 3, _CMYK: 4}.get(page.photometric, 1)
    if page.bitspersample < 8:
        samples = samples * np.uint8(255 // (2**page.bitspersample - 1))
    # Other extra samples are further bands, such as infrared.
    alpha = page.extrasamples[:1] in ((_PREMULTIPLIED_ALPHA,), (_ALPHA,))
    if page.photometric == _CMYK:
        inks = to_8_bits(samples[..., :4])
        image = Image.frombytes("CMYK", (page.imagewidth, page.imagelength), inks.tobytes())
    else:
        image = image_from_samples(samples[..., : colours + alpha])
    if page.photometric == _WHITE_IS_ZERO and not alpha:
        image = ImageOps.invert(image)
    if page.extrasamples[:1] == (_PREMULTIPLIED_ALPHA,) and colours == 3:
        image = Image.frombytes("RGBa", image.size, image.tobytes()).convert("RGBA")
    return Picture.of(image, orientation=page.tags.valueof("Orientation"), profile=page.iccprofile)
