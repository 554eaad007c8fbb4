"""Holds in memory what a search needs to know about every photo."""

import calendar
from collections.abc import Iterator
from datetime import date

import numpy as np
from numpy.typing import NDArray

from clipcore.arrays import Ids, grown
from clipcore.library.query import Query
from clipcore.library.scoring import ByteVectors
from clipcore.store import photos
from clipcore.store.database import Database

_ROWS_PER_STEP = 2048
_SECONDS_A_DAY = 86_400


class Shelf:
    """Arrays by photo id, which follow the library by reading only what changed."""

    def __init__(self, db: Database, kind: photos.VectorKind) -> None:
        self._db, self.kind = db, kind
        self._generation = -1

    def catch_up(self) -> Iterator[None]:
        """Yields between steps, and can be left and called again."""
        generation = photos.counters(self._db)[1]
        if generation != self._generation:
            self._empty(generation)
        while rows := photos.changed_after(self._db, self._mark, self.kind, _ROWS_PER_STEP):
            self._take(rows)
            yield

    def select(self, query: Query, folder: bytes | None) -> Ids:
        """The photos that pass the query's filters and, unless it only browses, have a vector."""
        chosen = self._present.copy() if query.is_browsing else self._present & self._encoded
        if folder:
            chosen &= self._in_folder(folder)
        if query.since:
            chosen &= self.taken >= _seconds(query.since)
        if query.until:
            chosen &= self.taken < _seconds(query.until) + _SECONDS_A_DAY
        if query.camera:
            words = query.camera.casefold()
            exact = [code for name, code in self._names.items() if name.casefold() == words]
            partly = [code for name, code in self._names.items() if words in name.casefold()]
            chosen &= np.isin(self._camera, exact or partly)
        if query.format:
            chosen &= self._format == self._names.get(query.format, -1)
        return np.flatnonzero(chosen)

    def cameras(self) -> list[str]:
        return self._names_in(self._camera)

    def formats(self) -> list[str]:
        return self._names_in(self._format)

    def years(self) -> list[int]:
        days = self.taken[self._present] // _SECONDS_A_DAY
        first = days.min(initial=0)
        used = (first + np.flatnonzero(np.bincount(days - first))).astype("datetime64[D]")
        return (np.unique(used.astype("datetime64[Y]").astype(int)) + 1970).tolist()

    def _names_in(self, codes: NDArray[np.int32]) -> list[str]:
        used = np.bincount(codes[self._present], minlength=len(self._names))
        return sorted(
            (name for name, code in self._names.items() if name and used[code]), key=str.lower
        )

    def _empty(self, generation: int) -> None:
        self._generation, self._mark = generation, (0, 0)
        self.vectors = ByteVectors()
        self.taken = np.zeros(0, np.int64)
        self._present, self._encoded = np.zeros(0, np.bool_), np.zeros(0, np.bool_)
        self._camera, self._format = np.zeros(0, np.int32), np.zeros(0, np.int32)
        self._revision = np.zeros(0, np.int64)
        self._names: dict[str, int] = {}
        self._folder: tuple[bytes, int, NDArray[np.bool_]] | None = None

    def _take(self, rows: list[tuple[int, int, bool, int, str, str, bytes | None]]) -> None:
        revisions, id_list, present, taken, cameras, formats, vectors = zip(*rows, strict=True)
        ids = np.array(id_list)
        if ids.max() >= len(self.taken):
            size = int(ids.max() * 1.1) + 1
            for name in ("taken", "_present", "_encoded", "_camera", "_format", "_revision"):
                setattr(self, name, grown(getattr(self, name), size))
        self._revision[ids], self._present[ids], self.taken[ids] = revisions, present, taken
        self._camera[ids] = [self._names.setdefault(name, len(self._names)) for name in cameras]
        self._format[ids] = [self._names.setdefault(name, len(self._names)) for name in formats]
        self._encoded[ids] = encoded = np.array([vector is not None for vector in vectors])
        if encoded.any():
            self.vectors.put(ids[encoded], photos.unpacked(list(filter(None, vectors))))
        self._mark = rows[-1][:2]

    def _in_folder(self, folder: bytes) -> NDArray[np.bool_]:
        """The last folder's photos are kept, so typing within it asks only what has changed."""
        since, inside = None, np.zeros(len(self.taken), np.bool_)
        if self._folder and self._folder[0] == folder:
            since = self._folder[1] + 1
            inside = grown(self._folder[2], len(self.taken)) & (self._revision < since)
        ids = np.array(photos.in_folder(self._db, folder, since), np.intp)
        inside[ids[ids < len(inside)]] = True
        self._folder = folder, self._mark[0], inside
        return inside


def _seconds(day: date) -> int:
    return calendar.timegm((day.year, day.month, day.day, 0, 0, 0))
