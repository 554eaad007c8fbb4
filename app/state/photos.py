"""The images that the user has given to the window."""

import hashlib
import time
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from app.state.worker import Steps
from clipcore.errors import ImageError, describe
from clipcore.inputs.files import PassedOver, Unreadable, find_images
from clipcore.runtime.options import LARGE_BATCH
from clipcore.store.files import stamp_of
from clipcore.store.lookup import LibraryPhoto
from clipcore.zeroshot.evidence import Known
from clipcore.zeroshot.examples import content_id
from clipcore.zeroshot.labelled import TABLE_SUFFIXES, looks_labelled, read_labelled
from clipcore.zeroshot.labels import read_labels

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
    labels: list[str] = field(default_factory=list)
    known: dict[int, Known] = field(default_factory=dict)  # By photo id.


class PhotoFinder:
    """Gives a file that comes a second time its old id. Use it from one thread."""

    def __init__(self) -> None:
        self._known: dict[Hashable, Photo] = {}
        self._pasted = 0

    def scan(self, paths: Sequence[Path]) -> Steps[Found]:
        return self._steps((file, None) for file in find_images(p.absolute() for p in paths))

    def scan_labelled(self, paths: Sequence[Path]) -> Steps[Found]:
        """Read labels from the paths that have them. Another text file is a list of labels."""
        for path in paths:
            if looks_labelled(path):
                pairs = read_labelled(path.absolute())
                yield Found(labels=list(dict.fromkeys(label for _, label in pairs)))
                yield from self._steps(pairs)
            elif path.suffix.lower() in TABLE_SUFFIXES:
                yield Found(labels=read_labels(path))
            else:
                yield from self.scan([path])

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

    def _steps(
        self, files: Iterable[tuple[Path | Unreadable | PassedOver, str | None]]
    ) -> Steps[Found]:
        found, started, count = Found(), time.monotonic(), 0
        for file, label in files:
            if isinstance(file, PassedOver):
                found.passed_over += 1
            elif isinstance(file, Unreadable):
                found.unreadable.append(file)
            else:
                try:
                    photo = self._from_file(file)
                    if label is not None:
                        found.known[photo.id] = Known(label, content_id(file))
                    found.photos.append(photo)
                    count += 1
                except (OSError, ValueError, ImageError) as error:
                    found.unreadable.append(Unreadable(str(file), describe(error).lower()))
            late = time.monotonic() - started > _SECONDS_PER_STEP
            if late and count < LARGE_BATCH:  # Their precision depends on how many more come.
                yield None
            elif late or len(found.photos) == _FILES_PER_STEP:
                yield found
                found, started = Found(), time.monotonic()
        yield found

    def _from_file(self, path: Path) -> Photo:
        name = str(path)
        key = (name, stamp_of(path.stat()))
        return self._known.setdefault(key, Photo(len(self._known), name, path))
