"""Reads how a photo was captured from its file's header, without decoding its picture."""

import contextlib
from pathlib import Path

from PIL import Image
from PIL.ExifTags import Base

from clipcore.inputs.details import Details, details_of
from clipcore.inputs.exif import CAPTURE_TAGS, date_in, tags_of, text_in
from clipcore.inputs.images import open_file, open_image
from clipcore.inputs.picture import MAX_PIXELS, Picture

SEQUENCE = "sequence"


def capture_of(path: Path) -> str:
    """Such as "2024-05-01T10:00:00.25", with whatever fraction the camera wrote; or nothing.

    The fraction tells the frames of a burst apart. A file with several frames or pages gives
    `SEQUENCE`. Call it through `Decoders`.
    """
    header = _header(path)
    if header.format in ("GIF", "PNG", "WEBP", "AVIF", "TIFF"):
        with contextlib.suppress(Exception), Image.open(path, formats=[header.format]) as image:
            if getattr(image, "is_animated", False):
                return SEQUENCE
    tags = tags_of(header, path)
    moment = next(filter(None, (date_in(tags.get(tag)) for tag in CAPTURE_TAGS)), None)
    fraction = text_in(tags.get(Base.SubsecTimeOriginal))
    if not moment:
        return ""
    return moment.isoformat() + (f".{fraction.rstrip('0') or 0}" if fraction.isdecimal() else "")


def details_from_header(path: Path) -> Details:
    """As the library has them, but for the size in pixels. Call it through `Decoders`."""
    return details_of(_header(path), path)


def _header(path: Path) -> Picture:
    """A picture of one pixel, with the file's EXIF."""
    Image.MAX_IMAGE_PIXELS = MAX_PIXELS
    blank = Image.new("L", (1, 1))
    with open_file(path) as (stream, kind):
        if kind == "HEIC":
            import pi_heif

            blank.info["exif"] = pi_heif.open_heif(stream).info.get("exif") or b""
        elif kind == "JXL" or (kind == "RAW" and stream.read(8) == b"FUJIFILM"):
            return open_image(path, 1, reduced=True)  # Their EXIF is in a JPEG inside them.
        elif kind not in ("RAW", "TIFF"):  # Whose EXIF is read from the file itself.
            with contextlib.suppress(Exception):
                image = Image.open(stream, formats=[kind])
                if "exif" not in image.info:
                    image.getexif()  # A PNG may have it after its pixels.
                blank.info |= image.info
    return Picture(blank, None, kind)
