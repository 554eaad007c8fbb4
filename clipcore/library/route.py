"""Decides which directories a scan visits, and in what order."""

import os
from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from clipcore.inputs.files import is_system_name
from clipcore.library.listing import Listing
from clipcore.store import folders
from clipcore.store.database import Database, is_within


@dataclass(frozen=True)
class Stop:
    path: bytes
    device_above: int | None
    linked: bool


class Route:
    """Links come last, so that a directory is known by its real path if it has one here."""

    def __init__(self, db: Database, root: bytes, top: bytes, unseen: Mapping[bytes, object]):
        """`unseen` holds the known directories, and the scan takes out those that it lists."""
        self._db, self._root, self._unseen = db, root, unseen
        self._left_out = {*folders.exclusions(db), os.fsencode(db.path.parent.resolve())} - {root}
        self._strayed = folders.strayed_exclusions(db)
        self._waiting = deque([_stop_at(top)])
        self._visited: set[tuple[int, int]] = set()

    def __iter__(self) -> Iterator[Stop]:
        yield from self._queued()
        for path in sorted(self._unseen):
            if path in self._unseen and self._is_hidden(path):
                self._waiting.append(_stop_at(path))
                yield from self._queued()

    def admits(self, path: bytes, about: os.stat_result) -> bool:
        """False for a directory met before by another path, or an excluded one that has moved."""
        if about.st_ino and (about.st_dev, about.st_ino) in self._visited:
            return False
        self._visited.add((about.st_dev, about.st_ino))
        return path in self._unseen or not self._follow_exclusion(path, about)

    def go_into(self, listing: Listing, device: int) -> None:
        self._waiting.extend(Stop(path, device, False) for path in listing.directories)
        links = sorted(listing.linked_directories)
        self._waiting.extendleft(Stop(path, device, True) for path in links)

    def _queued(self) -> Iterator[Stop]:
        while self._waiting:
            stop = self._waiting.pop()
            if stop.path not in self._left_out and not self._leads_back(stop):
                yield stop

    def _leads_back(self, stop: Stop) -> bool:
        """Whether it is a link into the root, above it, or to what the user has excluded."""
        if not stop.linked or stop.path == self._root:
            return False
        target, tops = os.path.realpath(stop.path), (self._root, *self._left_out)
        return is_within(self._root, target) or any(is_within(target, top) for top in tops)

    def _is_hidden(self, path: bytes) -> bool:
        """No listing leads to a hidden folder, which was added by its name."""
        names = os.fsdecode(os.path.relpath(path, self._root)).split(os.sep)
        return path != self._root and any(map(is_system_name, names)) and os.path.isdir(path)

    def _follow_exclusion(self, path: bytes, about: os.stat_result) -> bool:
        """Inodes are reused, so one is not proof that this is the excluded folder."""
        old, modified = self._strayed.get(str(about.st_ino), (b"", ""))
        same = os.path.basename(old) == os.path.basename(path) or modified == str(about.st_mtime_ns)
        if old and same:
            folders.move_exclusion(self._db, old, path)
        return bool(old and same)


def _stop_at(path: bytes) -> Stop:
    try:
        device = os.stat(os.path.dirname(path)).st_dev
    except OSError:
        device = None
    return Stop(path, device, os.path.islink(path))
