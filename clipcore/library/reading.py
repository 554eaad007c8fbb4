"""Reads one file for the library."""

import calendar
import os
import time
from dataclasses import dataclass
from pathlib import Path

from clipcore.errors import FileAccessError, ImageError
from clipcore.inputs.details import details_of
from clipcore.inputs.images import open_file, open_image
from clipcore.inputs.picture import Pixels
from clipcore.model.preprocessing import Preprocessing
from clipcore.runtime.decoders import Decoders
from clipcore.runtime.previews import thumbnail_of
from clipcore.store import photos
from clipcore.store.database import Database
from clipcore.store.files import File, stamp_of

# A file that lacks this much, and was written this lately, is taken to be still arriving.
_UNFINISHED_SHARE, _UNFINISHED_SECONDS = 0.1, 60
_LARGEST_HELD = 100 * 2**20  # A larger file is hashed in a pass of its own, to spare memory.


@dataclass(frozen=True)
class NewPhoto:
    facts: photos.Facts
    thumbnail: bytes
    pixels: Pixels
    exact: bool


@dataclass(frozen=True)
class Reading:
    """With neither `content` nor `error`, the file is changing or gone, and stays pending."""

    file: File
    content: bytes | None = None
    new: NewPhoto | None = None  # May be None if the library has this content's vector.
    error: ImageError | None = None


def read_file(
    db: Database, kind: photos.VectorKind, steps: Preprocessing, decoders: Decoders, file: File
) -> Reading:
    path = Path(os.fsdecode(file.path))
    try:
        before = _stamp(path)
        try:
            # Only a file of a known size can be a copy or a move, which needs no decoding.
            content = decoders.call(_content, path) if photos.any_of_size(db, before[0]) else None
            if content and photos.has_vector(db, content, kind):
                reading = Reading(file, content)
            else:
                fresh = abs(time.time() - before[1] / 1e9) < _UNFINISHED_SECONDS
                reduced = not kind.only_exact
                found = decoders.call(_read, path, content, before[0], fresh, steps, reduced)
                reading = Reading(file, *found)
        except ImageError as error:
            reading = Reading(file, error=error)
        return reading if _stamp(path) == before else Reading(file)
    except (FileNotFoundError, NotADirectoryError):
        return Reading(file)
    except OSError as error:
        return Reading(file, error=FileAccessError(str(error.strerror).lower()))


def _stamp(path: Path) -> tuple[int, int, int]:
    return stamp_of(path.stat())


def _content(source: Path | bytes) -> bytes:
    with open_file(source) as (stream, _):  # Which refuses a video after its first bytes.
        return photos.content_of(stream)


def _read(
    path: Path, content: bytes | None, size: int, fresh: bool, steps: Preprocessing, reduced: bool
) -> tuple[bytes, NewPhoto] | tuple[()]:
    source: Path | bytes = path
    if size <= _LARGEST_HELD:
        with open_file(path) as (stream, _):
            source = stream.read()
    picture = open_image(source, steps.size, reduced=reduced)
    if picture.missing > _UNFINISHED_SHARE and fresh:
        return ()
    details = details_of(picture, path)
    taken = calendar.timegm(details.taken.timetuple())
    facts = photos.Facts(size, taken, details.camera, details.format, details.width, details.height)
    new = NewPhoto(facts, thumbnail_of(picture), picture.pixels(steps), not picture.reduced)
    return content or _content(source), new
