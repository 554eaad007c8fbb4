"""Reads HEIC and HEIF files."""

from typing import BinaryIO

from clipcore.inputs.formats import containers
from clipcore.inputs.picture import Picture, check_size

_TURNS = (b"\0\0\0\x09irot", b"\0\0\0\x09imir")


def read(stream: BinaryIO) -> Picture:
    import pi_heif

    _, metadata = containers.content(stream, b"meta", limit=2**24)
    stream.seek(0)
    heif = pi_heif.open_heif(stream)
    check_size(*heif.size)
    # libheif applies the container's own rotation. EXIF counts only where there is none.
    exif_orientation = pi_heif.set_orientation(heif.info)
    turned = any(box in metadata for box in _TURNS)
    return Picture.of(heif.to_pillow(), orientation=1 if turned else exif_orientation)
