"""Reads when a photo was taken, and with what camera."""

import contextlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from PIL import Image
from PIL.ExifTags import IFD, Base

from clipcore.inputs.picture import Picture

_CAPTURE_TAGS = (Base.DateTimeOriginal, Base.DateTimeDigitized)
_HEADER_BYTES = 2**20


@dataclass(frozen=True)
class Details:
    taken: datetime  # By the camera's clock, with no time zone.
    camera: str
    format: str
    width: int
    height: int


def details_of(picture: Picture, path: Path) -> Details:
    """Where EXIF has no valid date, the file's own stands in."""
    tags: dict[int, Any] = {}
    # Pillow raises all kinds of errors on malformed EXIF. What was read before that is kept.
    with contextlib.suppress(Exception):
        for directory in _directories(picture, path):
            tags = directory | tags
    # The time of the last edit serves only a file that claims no time of capture at all.
    written = [tags[tag] for tag in _CAPTURE_TAGS if tag in tags] or [tags.get(Base.DateTime)]
    dates = filter(None, map(_date, written))
    width, height = picture.full_size or picture.image.size
    if (width > height) != (picture.image.width > picture.image.height):
        width, height = height, width
    return Details(
        next(dates, None) or _file_date(path),
        _camera(_text(tags.get(Base.Make)), _text(tags.get(Base.Model))),
        picture.format,
        width,
        height,
    )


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


def _text(value: object) -> str:
    return " ".join(value.partition("\0")[0].split())[:80] if isinstance(value, str) else ""


def _date(value: object) -> datetime | None:
    with contextlib.suppress(ValueError, TypeError, OverflowError):
        year, month, day, *time = map(int, re.findall(r"\d+", _text(value))[:6])
        if year > 1800:
            return datetime(year, month, day, *time)  # type: ignore[arg-type]
    return None


def _file_date(path: Path) -> datetime:
    with contextlib.suppress(OSError, ValueError, OverflowError):
        return datetime.fromtimestamp(int(path.stat().st_mtime))
    return datetime(1970, 1, 1)


def _camera(make: str, model: str) -> str:
    """Some makers repeat their name in the model, as in "Canon" and "Canon EOS 7D"."""
    brand = make.partition(" ")[0]
    return model if model.lower().startswith(brand.lower()) else f"{brand} {model}".strip()
