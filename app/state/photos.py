"""The images that the user has given to the window."""

import hashlib
import time
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from app.state.worker import Steps
from clipcore.errors import describe
from clipcore.inputs.files import PassedOver, Unreadable, find_images
from clipcore.store.files import stamp_of
from clipcore.store.lookup import LibraryPhoto

_SECONDS_PER_STEP = 0.05
_FILES_PER_STEP = 1000


@dataclass(frozen=True, slots=True)
class Photo:
    id: int  # Stays the same for as long as the file does, and indexes its vector.
    name: str  # Its path, or a title for pasted data.
    source: Path | bytes | LibraryPhoto


@dataclass
class Found:
    photos: list[Photo] = field(default_factory=list)
    unreadable: list[Unreadable] = field(default_factory=list)
    passed_over: int = 0


class PhotoFinder:
    """Gives a file that comes a second time its old id. Use it from one thread."""

    def __init__(self) -> None:
        self._known: dict[Hashable, Photo] = {}
        self._pasted = 0

    def scan(self, paths: Sequence[Path]) -> Steps[Found]:
        found, started = Found(), time.monotonic()
        for file in find_images(path.absolute() for path in paths):
            if isinstance(file, PassedOver):
                found.passed_over += 1
            elif isinstance(file, Unreadable):
                found.unreadable.append(file)
            else:
                try:
                    found.photos.append(self._from_file(file))
                except (OSError, ValueError) as error:
                    found.unreadable.append(Unreadable(str(file), describe(error).lower()))
            late = time.monotonic() - started > _SECONDS_PER_STEP
            if late or len(found.photos) == _FILES_PER_STEP:
                yield found
                found, started = Found(), time.monotonic()
        yield found

    def from_data(self, data: bytes) -> Found:
        key = hashlib.sha256(data).digest()
        if key not in self._known:
            self._pasted += 1
            self._known[key] = Photo(len(self._known), f"Pasted image {self._pasted}", data)
        return Found([self._known[key]])

    def from_library(self, photos: Sequence[LibraryPhoto]) -> Steps[Found]:
        known = self._known
        for start in range(0, len(photos), _FILES_PER_STEP):
            part = photos[start : start + _FILES_PER_STEP]
            yield Found([known.setdefault(p, Photo(len(known), p.path, p)) for p in part])

    def _from_file(self, path: Path) -> Photo:
        name = str(path)
        key = (name, stamp_of(path.stat()))
        return self._known.setdefault(key, Photo(len(self._known), name, path))
