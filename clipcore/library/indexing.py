"""Takes files from the disk to vectors in the library."""

import os
import time
from array import array
from collections import Counter, deque
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from queue import SimpleQueue

import numpy as np

from clipcore.errors import FileAccessError
from clipcore.library.reading import Reading, read_file
from clipcore.library.scan import Scan
from clipcore.runtime.model import Model
from clipcore.runtime.pipeline import run_ahead
from clipcore.store import files, photos
from clipcore.store.database import Database, is_within

_SECONDS_IN_RATE = 20


@dataclass(frozen=True)
class IndexProgress:
    done: int  # Files found while scanning, then files read.
    total: int | None = None  # None while scanning.
    rate: float | None = None  # Files a second, lately.

    @property
    def seconds_left(self) -> float | None:
        return (self.total - self.done) / self.rate if self.total and self.rate else None


@dataclass(frozen=True)
class IndexReport:
    """Files in the whole library. An edited one is `added`; `skipped` includes earlier runs'."""

    added: int
    moved: int
    removed: int
    unchanged: int
    skipped: int
    encoded: int


class Indexing:
    """One run. Each batch is saved whole, so it can be stopped or killed at any step."""

    def __init__(self, db: Database, model: Model, tops: Sequence[bytes]) -> None:
        self._db, self._model, self._tops = db, model, tops
        self._scan = Scan(db)
        self._counts: Counter[str] = Counter()
        self._queue = array("q")  # The next file is the last.
        self._reading: set[files.File] = set()
        self._done, self._next_scan = 0, 0.0
        self._marks = deque([(time.monotonic(), 0)])

    def steps(
        self, batch_size: int | None = None, changes: SimpleQueue[str] | None = None
    ) -> Generator[IndexProgress, None, None]:
        """Scan the folders, then read what is pending anywhere in the library.

        Directories that another thread puts in `changes` are scanned between two batches.
        """
        for top in _outermost(self._tops):
            for _ in self._scan.steps(top):
                yield IndexProgress(self._scan.files_seen)
        photos.forget_long_vanished(self._db)
        kind = self._model.vector_kind()
        self._queue = files.to_read(self._db, kind)[::-1]
        yield self._progress()
        while self._queue:
            info = self._model.info
            read = partial(read_file, self._db, kind, info.preprocessing)
            fast = info.is_fast_for(len(self._queue))
            self._marks = deque([(time.monotonic(), self._done)])
            with closing(
                run_ahead(read, self._waiting(), batch_size or info.batch_size)
            ) as batches:
                for batch in batches:
                    if batch:
                        self._save(batch, kind, fast)
                        self._reading.difference_update(reading.file for reading in batch)
                        self._done += len(batch)
                        self._marks.append((time.monotonic(), self._done))
                    yield self._progress()
                    if changes and not changes.empty() and time.monotonic() > self._next_scan:
                        yield from self._rescan(changes, kind)

    def _rescan(
        self, changes: SimpleQueue[str], kind: photos.VectorKind
    ) -> Iterator[IndexProgress]:
        started = time.monotonic()
        for top in _outermost(map(os.fsencode, drained(changes))):
            for _ in self._scan.steps(top):
                yield self._progress()
        self._queue = files.to_read(self._db, kind)[::-1]
        # A folder that never stops changing may take only a tenth of the time.
        self._next_scan = started + 10 * (time.monotonic() - started)

    def _waiting(self) -> Iterator[files.File]:
        while self._queue:
            file = files.file_by_id(self._db, self._queue.pop())
            if file and file not in self._reading:
                self._reading.add(file)
                yield file

    def _progress(self) -> IndexProgress:
        total = self._done + len(self._reading) + len(self._queue)
        return IndexProgress(self._done, total, _rate(self._marks))

    def report(self) -> IndexReport:
        added, moved = self._counts["added"], self._counts["moved"]
        return IndexReport(
            added=added,
            moved=moved,
            removed=self._scan.gone.total(),
            unchanged=max(0, files.count_indexed(self._db) - added - moved),
            skipped=files.count_skipped(self._db).total(),
            encoded=self._counts["encoded"],
        )

    def _save(self, batch: list[Reading], kind: photos.VectorKind, fast: bool) -> None:
        db = self._db
        # A copy, or another process, may have been saved since these were read.
        pixels = {
            reading.content: reading.new.pixels
            for reading in batch
            if reading.content and reading.new and not photos.has_vector(db, reading.content, kind)
        }
        encoded = self._model.encode_pixels(np.stack(list(pixels.values())), fast) if pixels else ()
        vectors = dict(zip(pixels, encoded, strict=True))
        rounded = fast and self._model.info.has_int8
        self._counts["encoded"] += len(vectors)
        with db.writing():
            for reading in batch:
                file, content, new = reading.file, reading.content, reading.new
                if not files.is_current(db, file):
                    continue
                if isinstance(reading.error, FileAccessError):
                    files.postpone(db, file, str(reading.error))
                elif reading.error:
                    files.settle(db, file, None, str(reading.error))
                elif content and new and content in vectors:
                    photo = photos.add(db, content, new.facts, new.thumbnail)
                    photos.add_vector(
                        db, photo, kind, vectors[content], exact=new.exact and not rounded
                    )
                    self._link(file, photo)
                elif content and (known := photos.with_content(db, content)):
                    self._link(file, known)

    def _link(self, file: files.File, photo: int) -> None:
        files.settle(self._db, file, photo)
        if photo != file.photo:
            moved = self._scan.gone[photo] > 0
            self._counts["moved" if moved else "added"] += 1
            if moved:
                self._scan.gone[photo] -= 1


def drained(changes: SimpleQueue[str]) -> list[str]:
    return [changes.get_nowait() for _ in range(changes.qsize())]


def _outermost(places: Iterable[bytes]) -> list[bytes]:
    paths = set(places)
    return sorted(p for p in paths if not any(p != top and is_within(p, top) for top in paths))


def _rate(marks: deque[tuple[float, int]]) -> float | None:
    while len(marks) > 2 and marks[-1][0] - marks[0][0] > _SECONDS_IN_RATE:
        marks.popleft()
    (start, first), (end, last) = marks[0], marks[-1]
    return (last - first) / (end - start) if end - start > 1 else None
