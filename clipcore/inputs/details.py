"""Reads when a photo was taken, and with what camera."""

import contextlib
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from PIL.ExifTags import Base

from clipcore.inputs.exif import CAPTURE_TAGS, date_in, tags_of, text_in
from clipcore.inputs.picture import Picture


@dataclass(frozen=True)
class Details:
    taken: datetime  # By the camera's clock, with no time zone.
    camera: str
    format: str
    width: int
    height: int


def details_of(picture: Picture, path: Path) -> Details:
    """Where EXIF has no valid date, the file's own stands in."""
    tags = tags_of(picture, path)
    # The time of the last edit serves only a file that claims no time of capture at all.
    written = [tags[tag] for tag in CAPTURE_TAGS if tag in tags] or [tags.get(Base.DateTime)]
    dates = filter(None, map(date_in, written))
    width, height = picture.full_size or picture.image.size
    if (width > height) != (picture.image.width > picture.image.height):
        width, height = height, width
    return Details(
        next(dates, None) or _file_date(path),
        _camera(text_in(tags.get(Base.Make)), text_in(tags.get(Base.Model))),
        picture.format,
        width,
        height,
    )


def _file_date(path: Path) -> datetime:
    with contextlib.suppress(OSError, ValueError, OverflowError):
        return datetime.fromtimestamp(int(path.stat().st_mtime))
    return datetime(1970, 1, 1)


def _camera(make: str, model: str) -> str:
    """Some makers repeat their name in the model, as in "Canon" and "Canon EOS 7D"."""
    brand = make.partition(" ")[0]
    return model if model.lower().startswith(brand.lower()) else f"{brand} {model}".strip()
