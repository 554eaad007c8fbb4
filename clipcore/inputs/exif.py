"""Finds a photo's EXIF tags, wherever its format keeps them."""

import contextlib
import re
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

from PIL import Image
from PIL.ExifTags import IFD, Base

from clipcore.inputs.picture import Picture

CAPTURE_TAGS = (Base.DateTimeOriginal, Base.DateTimeDigitized)
_HEADER_BYTES = 2**20


def tags_of(picture: Picture, path: Path) -> dict[int, Any]:
    tags: dict[int, Any] = {}
    # Pillow raises all kinds of errors on malformed EXIF. What was read before that is kept.
    with contextlib.suppress(Exception):
        for directory in _directories(picture, path):
            tags = directory | tags
    return tags


def text_in(value: object) -> str:
    return " ".join(value.partition("\0")[0].split())[:80] if isinstance(value, str) else ""


def date_in(value: object) -> datetime | None:
    with contextlib.suppress(ValueError, TypeError, OverflowError):
        year, month, day, *time = map(int, re.findall(r"\d+", text_in(value))[:6])
        if year > 1800:
            return datetime(year, month, day, *time)  # type: ignore[arg-type]
    return None


def _directories(picture: Picture, path: Path) -> Iterator[dict[int, Any]]:
    if picture.format in ("TIFF", "RAW"):
        with path.open("rb") as stream:
            head = stream.read(_HEADER_BYTES)
            if head[:2] in (b"II", b"MM") and head[2:4] in (b"*\0", b"\0*", b"+\0"):
                stream.seek(0)
                exif = Image.Exif()
                exif.load_from_fp(stream)
                yield from (dict(exif), exif.get_ifd(IFD.Exif))
            elif head[:4] in (b"IIRO", b"IIRS", b"IIU\0"):  # A TIFF but for its first bytes.
                yield from _parsed(b"II*\0" + head[4:])
            else:  # Canon's CR3 holds small TIFFs in boxes with these names.
                for box in re.finditer(rb"CMT[12](?=II\*\0)", head):
                    yield from _parsed(head[box.end() :])
    exif = picture.image.getexif()
    yield dict(exif)
    yield exif.get_ifd(IFD.Exif)


def _parsed(data: bytes) -> Iterator[dict[int, Any]]:
    exif = Image.Exif()
    exif.load(data)
    yield from (dict(exif), exif.get_ifd(IFD.Exif))
