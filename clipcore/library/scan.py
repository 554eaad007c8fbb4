"""Brings the library's record of a folder's files up to date, without opening any of them."""

import os
from collections import Counter, deque
from collections.abc import Iterator

from clipcore.errors import describe
from clipcore.inputs.files import is_system_name
from clipcore.library.listing import has_content, list_directory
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
        self._offline: list[bytes] = []  # What the scan in progress could not reach.

    def steps(self, top: bytes) -> Iterator[None]:
        """Scan a root, or a directory inside one. Yields after each directory."""
        self._offline = []
        db, root = self._db, folders.root_of(self._db, top)
        if not root or not folders.is_wanted(db, top):
            return
        drives = [root, *(mount for mount in files.mounts(db) if is_within(mount, root))]
        if unplugged := [d for d in drives if is_within(top, d) and not has_content(d)]:
            self._keep_offline(min(unplugged, key=len), _UNPLUGGED)
            return
        unseen = files.directories(db, top)
        left_out = {*folders.exclusions(db), os.fsencode(db.path.parent.resolve())} - {root}
        # Links come last, so that a directory is known by its real path if it has one here.
        waiting, visited = deque([(top, _device_above(top), os.path.islink(top))]), set()
        tried: set[bytes] = set()
        strayed = folders.strayed_exclusions(db)
        while waiting or _add_hidden(waiting, unseen, root, tried):
            path, device_above, linked = waiting.pop()
            if path in left_out or (linked and path != root and _leads_back(path, root, left_out)):
                continue
            known = unseen.get(path)
            try:
                about = os.stat(path)
                if about.st_ino and (about.st_dev, about.st_ino) in visited:
                    continue
                visited.add((about.st_dev, about.st_ino))
                if strayed and not known and self._is_excluded_folder(path, about, strayed):
                    continue
                listing = list_directory(path)
            except OSError as error:
                self._keep_offline(path, describe(error).lower())
                continue
            if listing.is_empty and (
                path == root or (known and known.mount == (LINK if linked else DRIVE))
            ):
                self._keep_offline(path, _UNPLUGGED)
                continue
            unseen.pop(path, None)
            now = Directory(
                listing.digest, LINK if linked else DRIVE * (about.st_dev != device_above), None
            )
            if now != known:
                # A drive pulled out during the listing may have left it short.
                if known and not all(has_content(d) for d in drives if is_within(path, d)):
                    self._keep_offline(path, _UNPLUGGED)
                    continue
                self.gone.update(files.apply_listing(db, path, now, listing.files))
            for link in listing.dead_links:
                if link in unseen:
                    self._keep_offline(link, _UNPLUGGED)
            waiting.extend((below, about.st_dev, False) for below in listing.directories)
            waiting.extendleft(
                (link, about.st_dev, True) for link in sorted(listing.linked_directories)
            )
            self.files_seen += len(listing.files)
            yield
        self._forget(unseen, drives)

    def _forget(self, unseen: dict[bytes, Directory], drives: list[bytes]) -> None:
        offline = self._offline
        for drive in drives if unseen else ():
            if drive in unseen and unseen[drive].mount == LINK and not os.path.lexists(drive):
                continue  # The link itself was deleted.
            # Desktops delete a mount point when its drive is unplugged.
            if not any(is_within(drive, path) for path in offline) and not has_content(drive):
                self._keep_offline(drive, _UNPLUGGED)
        if gone := [path for path in unseen if not any(is_within(path, top) for top in offline)]:
            self.gone.update(files.remove_directories(self._db, gone))

    def _is_excluded_folder(
        self, path: bytes, about: os.stat_result, strayed: dict[str, tuple[bytes, str]]
    ) -> bool:
        """Follow an excluded folder to its new path. Inodes are reused, so one is not proof."""
        old, modified = strayed.get(str(about.st_ino), (b"", ""))
        same = os.path.basename(old) == os.path.basename(path) or modified == str(about.st_mtime_ns)
        if old and same:
            folders.move_exclusion(self._db, old, path)
        return bool(old and same)

    def _keep_offline(self, path: bytes, problem: str) -> None:
        self._offline.append(path)
        if (path, problem) not in files.offline_directories(self._db):
            files.mark_offline(self._db, path, problem)


def _add_hidden(
    waiting: deque[tuple[bytes, int | None, bool]],
    unseen: dict[bytes, Directory],
    root: bytes,
    tried: set[bytes],
) -> bool:
    """Queue a hidden folder that was added by name, which no listing leads to."""
    for path in sorted(unseen.keys() - tried):
        tried.add(path)
        names = os.fsdecode(os.path.relpath(path, root)).split(os.sep)
        if path != root and any(map(is_system_name, names)) and os.path.isdir(path):
            waiting.append((path, _device_above(path), os.path.islink(path)))
            return True
    return False


def _device_above(path: bytes) -> int | None:
    try:
        return os.stat(os.path.dirname(path)).st_dev
    except OSError:
        return None


def _leads_back(link: bytes, root: bytes, left_out: set[bytes]) -> bool:
    """Whether a link leads into the root, above it, or to what the user has excluded."""
    target = os.path.realpath(link)
    return is_within(root, target) or any(is_within(target, top) for top in (root, *left_out))
