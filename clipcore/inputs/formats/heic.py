"""Reads HEIC and HEIF files."""

from dataclasses import replace
from typing import BinaryIO

from clipcore.inputs.formats import containers
from clipcore.inputs.picture import Picture, check_size

_TURNS = (b"\0\0\0\x09irot", b"\0\0\0\x09imir")


def read(stream: BinaryIO, reduce_to: int | None) -> Picture:
    import pi_heif

    _, metadata = containers.content(stream, b"meta", limit=2**24)
    stream.seek(0)
    heif = pi_heif.open_heif(stream)
    check_size(*heif.size)
    # libheif applies the container's own rotation. EXIF counts only where there is none.
    exif_orientation = pi_heif.set_orientation(heif.info)
    turned = any(box in metadata for box in _TURNS)
    image, orientation = heif.to_pillow(), 1 if turned else exif_orientation
    # A phone's own thumbnail would be far quicker, but its vector has a cosine of only 0.95.
    if reduce_to and (factor := min(heif.size) // (2 * reduce_to)) > 1:
        picture = Picture.of(image.reduce(factor), orientation=orientation)
        return replace(picture, full_size=heif.size, reduced=True)
    return Picture.of(image, orientation=orientation)
