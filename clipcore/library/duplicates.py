"""Groups the library's files that hold one photo."""

import contextlib
import os
import re
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

import numpy as np

from clipcore.errors import ImageError
from clipcore.inputs.capture import SEQUENCE, capture_of
from clipcore.inputs.companions import Families
from clipcore.library.likeness import SKETCH_SIDE, same_picture, sketch_of
from clipcore.library.listing import has_content
from clipcore.library.neighbours import distances, near_pairs
from clipcore.runtime.decoders import Decoders
from clipcore.steps import Progress
from clipcore.store import files, photos, sketches
from clipcore.store.database import Database

_SKETCHES_IN_BATCH = 1000
_THREADS = 2  # Pillow holds the GIL for about half of a small picture's time.
_MOST_COMPARISONS = 3  # In full, for each photo.
_MOST_STRETCH = 0.02
_LOSSLESS = {"PNG", "BMP", "GIF", "TIFF"}
_SIMILAR_SIZE = 0.9
_NAMED_AS_A_COPY = re.compile(r"\b(copy|kopie|copie|copia)\b|\(\d+\)", re.IGNORECASE)


@dataclass(frozen=True)
class Copy:
    path: str
    online: bool
    photo: int  # For `Library.thumbnail`.
    sha256: str
    format: str
    width: int
    height: int
    size: int
    companions: int  # The sidecars, RAW files and clips beside it.


@dataclass(frozen=True)
class Duplicates:
    """One group, the best copy first."""

    paths: list[str]
    identical: bool  # Whether all have the same bytes.
    copies: list[Copy]


def find_duplicates(db: Database, progress: Progress) -> list[Duplicates]:
    """The groups that would free the most space come first."""
    _add_sketches(db, progress)
    with closing(Decoders()) as decoders:
        finder = _Finder(db, decoders)
        groups = finder.alike(progress)
    grouped = {photo for group in groups for photo in group}
    groups += [[photo] for photo in sketches.in_several_files(db) if photo not in grouped]
    found = []
    for done, group in enumerate(groups):
        progress(done, len(groups))
        if len(copies := [copy for photo in group for copy in finder.copies(photo)]) > 1:
            identical = len({copy.sha256 for copy in copies}) == 1
            found.append(Duplicates([copy.path for copy in copies], identical, copies))
    return sorted(found, key=lambda g: (-sum(copy.size for copy in g.copies[1:]), g.paths))


def _add_sketches(db: Database, progress: Progress) -> None:
    def draw(part: Sequence[int]) -> list[tuple[int, bytes]]:
        return [(photo, sketch_of(jpeg)) for photo, jpeg in photos.thumbnails_of(db, part)]

    lacking = sketches.lacking(db)
    with ThreadPoolExecutor(_THREADS, "sketch") as threads:
        for start in range(0, len(lacking), _SKETCHES_IN_BATCH):
            progress(start, len(lacking))
            batch = lacking[start : start + _SKETCHES_IN_BATCH].tolist()
            parts = threads.map(draw, (batch[at::_THREADS] for at in range(_THREADS)))
            sketches.add(db, [sketch for part in parts for sketch in part])


class _Finder:
    def __init__(self, db: Database, decoders: Decoders) -> None:
        self._db, self._decoders = db, decoders
        self._families = Families()
        self._is_live = cache(has_content)
        self._captured = cache(self._read_captured)
        self._facts = lru_cache(4096)(lambda photo: photos.facts_of(db, photo))

    def alike(self, progress: Progress) -> list[list[int]]:
        """Photos with different bytes. Each is like its group's best, so likeness never chains."""
        rows = sketches.best_first(self._db)
        if len(rows) < 2:
            return []
        ids, drawn, *numbers = zip(*rows, strict=True)
        table = np.frombuffer(b"".join(drawn), np.uint8).reshape(-1, SKETCH_SIDE**2)
        width, height, taken, has_camera = map(np.array, numbers)
        better, worse = near_pairs(table).T
        # Rounding to whole pixels stretches a small copy.
        slack = _MOST_STRETCH + 1 / np.minimum(width, height)[worse]
        shape = np.log(width / height)
        possible = np.abs(shape[better] - shape[worse]) <= slack
        # This spares reading the files of a time-lapse. Without a camera, `taken` is a file's date.
        possible &= (has_camera[better] + has_camera[worse] < 2) | (taken[better] == taken[worse])
        order = np.argsort(worse[possible], kind="stable")
        better, worse = better[possible][order], worse[possible][order]
        candidates, starts = np.unique(worse, return_index=True)

        best_of = np.arange(len(ids))
        groups: dict[int, _Group] = {}
        for done, (row, near) in enumerate(
            zip(candidates, np.split(better, starts[1:]), strict=False)
        ):
            progress(done, len(candidates))
            bests = np.unique(best_of[near])
            for best in bests[np.argsort(distances(table[bests], table[row]))][:_MOST_COMPARISONS]:
                group = groups.get(best) or _Group([ids[best]])
                if self._same(ids[best], ids[row]) and group.take(ids[row], self._captured):
                    groups[best], best_of[row] = group, best
                    break
        return [sorted(group.photos, key=self._worth, reverse=True) for group in groups.values()]

    def copies(self, photo: int) -> list[Copy]:
        """Its files, best first. Links to one file count once."""
        if not (known := self._facts(photo)):
            return []
        content, facts = known
        ranked = []
        for path, online, modified in self._files(photo):
            companions = 0
            with contextlib.suppress(OSError):
                companions = online and len(self._families.of(*os.path.split(path)).names) - 1
            picture = facts.format, facts.width, facts.height, facts.size
            copy = Copy(path, online, photo, content.hex(), *picture, int(companions))
            is_named_copy = bool(_NAMED_AS_A_COPY.search(os.path.basename(path)))
            ranked.append(
                ((not online, -companions, is_named_copy, modified, len(path), path), copy)
            )
        return [copy for _, copy in sorted(ranked, key=lambda pair: pair[0])]

    def _files(self, photo: int) -> Iterator[tuple[str, bool, int]]:
        """The path, whether it is online, and the time modified, of those that are as indexed."""
        seen: set[object] = set()
        offline = []
        for path, stamp in files.stamped_places_of(self._db, photo):
            try:
                about = os.lstat(path)
            except OSError:
                if not self._is_live(os.path.dirname(path)):
                    offline.append((path, stamp))
                continue
            file = (about.st_dev, about.st_ino) if about.st_ino else os.path.realpath(path)
            if file not in seen and not os.path.islink(path):
                seen |= {file, stamp}
                if files.stamp_of(about)[:2] == stamp[:2]:
                    yield os.fsdecode(path), True, stamp[1]
        for path, stamp in offline:  # Where only equal stamps can show links to one file.
            if stamp not in seen:
                seen.add(stamp)
                yield os.fsdecode(path), False, stamp[1]

    def _same(self, best: int, photo: int) -> bool:
        first, second = (photos.thumbnail_of(self._db, each) for each in (best, photo))
        if not (first and second and self._facts(best) and self._facts(photo)):
            return False
        one, other = self._facts(best)[1], self._facts(photo)[1]  # type: ignore[index]
        strict = False
        if (one.width, one.height) == (other.width, other.height) and first != second:
            # Neither was resized, and if neither was compressed harder then any difference is real:
            # a word in a screenshot, or a later frame from a tripod.
            if {one.format, other.format} <= _LOSSLESS:
                return False
            sizes = sorted((one.size, other.size))
            strict = one.format == other.format and sizes[0] > _SIMILAR_SIZE * sizes[1]
        return same_picture(first, second, strict=strict)

    def _read_captured(self, photo: int) -> str:
        """Empty if the photo claims no time of capture."""
        if (moment := sketches.captured(self._db, photo)) is not None:
            return moment
        for path, online, _ in self._files(photo):
            with contextlib.suppress(ImageError):
                if online:
                    moment = self._decoders.call(capture_of, Path(path))
                    sketches.set_captured(self._db, photo, moment)
                    return moment
        if (known := self._facts(photo)) and known[1].camera:
            return known[1].moment.isoformat()
        return ""

    def _worth(self, photo: int) -> tuple[object, ...]:
        if not (known := self._facts(photo)):
            return ()
        facts = known[1]
        return (
            facts.width * facts.height,
            bool(facts.camera),
            bool(self._captured(photo)),
            facts.size,
        )


@dataclass
class _Group:
    photos: list[int]
    moment: str | None = None  # The most exact time of capture that any of them claims.

    def take(self, photo: int, captured: Callable[[int], str]) -> bool:
        """Unless it was captured at another time. A copy may lack the time, or its fraction."""
        if self.moment is None:
            self.moment = captured(self.photos[0])
        short, long = sorted((self.moment, captured(photo)), key=len)
        # Equal first frames say nothing about the rest of an animation, or of a scan's pages.
        if SEQUENCE in (short, long) or short not in ("", long, long.partition(".")[0]):
            return False
        self.photos.append(photo)
        self.moment = long
        return True
