"""Brings the library's record of a folder's files up to date, without opening any of them."""

import os
from collections import Counter
from collections.abc import Iterator

from clipcore.errors import describe
from clipcore.library.listing import Listing, has_content, list_directory
from clipcore.library.route import Route, Stop
from clipcore.store import files, folders
from clipcore.store.database import Database, is_within
from clipcore.store.files import DRIVE, LINK, Directory

_UNPLUGGED = "it is missing or empty, as when its drive is unplugged"


class Scan:
    """A file is forgotten only on proof: a whole listing without it, from a live drive."""

    def __init__(self, db: Database) -> None:
        self.files_seen = 0
        self.gone: Counter[int] = Counter()  # The files that have gone, by their photo.
        self._db = db
        # Of the scan in progress:
        self._drives: list[bytes] = []  # The root comes first.
        self._unseen: dict[bytes, Directory] = {}
        self._offline: list[bytes] = []

    def steps(self, top: bytes) -> Iterator[None]:
        """Scan a root, or a directory inside one. Yields after each directory."""
        db, root = self._db, folders.root_of(self._db, top)
        if not root or not folders.is_wanted(db, top):
            return
        self._drives = [root, *(mount for mount in files.mounts(db) if is_within(mount, root))]
        self._offline = []
        if drive := self._unplugged_above(top):
            self._keep_offline(drive, _UNPLUGGED)
            return
        self._unseen = files.directories(db, top)
        route = Route(db, root, top, self._unseen)
        for stop in route:
            if self._visit(stop, route):
                yield
        self._forget_unseen()

    def _visit(self, stop: Stop, route: Route) -> bool:
        try:
            about = os.stat(stop.path)
            if not route.admits(stop.path, about):
                return False
            listing = list_directory(stop.path)
        except OSError as error:
            self._keep_offline(stop.path, describe(error).lower())
            return False
        if not self._record(stop, listing, about.st_dev):
            self._keep_offline(stop.path, _UNPLUGGED)
            return False
        for link in listing.dead_links:
            if link in self._unseen:
                self._keep_offline(link, _UNPLUGGED)
        route.go_into(listing, about.st_dev)
        self.files_seen += len(listing.files)
        return True

    def _record(self, stop: Stop, listing: Listing, device: int) -> bool:
        """Returns False if the listing can't be trusted, for want of its drive."""
        path, known = stop.path, self._unseen.get(stop.path)
        was_drive = known and known.mount == (LINK if stop.linked else DRIVE)
        if listing.is_empty and (was_drive or path == self._drives[0]):
            return False
        self._unseen.pop(path, None)
        mount = LINK if stop.linked else DRIVE * (device != stop.device_above)
        if (now := Directory(listing.digest, mount, None)) != known:
            if known and self._unplugged_above(path):  # The listing may have been left short.
                return False
            self.gone.update(files.apply_listing(self._db, path, now, listing.files))
        return True

    def _forget_unseen(self) -> None:
        unseen = self._unseen
        for drive in self._drives if unseen else ():
            if drive in unseen and unseen[drive].mount == LINK and not os.path.lexists(drive):
                continue  # The link itself was deleted.
            # Desktops delete a mount point when its drive is unplugged.
            if not self._is_offline(drive) and not has_content(drive):
                self._keep_offline(drive, _UNPLUGGED)
        if gone := [path for path in unseen if not self._is_offline(path)]:
            self.gone.update(files.remove_directories(self._db, gone))

    def _unplugged_above(self, path: bytes) -> bytes | None:
        above = (drive for drive in self._drives if is_within(path, drive))
        return min((drive for drive in above if not has_content(drive)), key=len, default=None)

    def _is_offline(self, path: bytes) -> bool:
        return any(is_within(path, top) for top in self._offline)

    def _keep_offline(self, path: bytes, problem: str) -> None:
        self._offline.append(path)
        if (path, problem) not in files.offline_directories(self._db):
            files.mark_offline(self._db, path, problem)
