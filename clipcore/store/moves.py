"""Records where ClipDesk itself has put files, so that they need not be read again."""

import contextlib
import os
from collections.abc import Iterable
from functools import cache

from clipcore.store import files, folders, photos
from clipcore.store.database import Database

# A path that is gone, where its file is now if anywhere, and that file's SHA-256.
Move = tuple[bytes, bytes | None, bytes]


def follow(db: Database, moves: Iterable[Move], *, adopt: bool) -> None:
    """With `adopt`, an outside folder that receives the library's photos joins the library."""

    @cache
    def stored(directory: bytes) -> bytes:
        """Its real path, except that a link inside a folder is stored under its own name."""
        parent, name = os.path.split(directory)
        if files.has_directory(db, directory) or not name:
            return directory
        is_link = os.path.islink(directory)
        return os.path.realpath(directory) if is_link else os.path.join(stored(parent), name)

    def place(path: bytes) -> tuple[bytes, bytes]:
        return stored(os.path.dirname(path)), os.path.basename(path)

    listed = [(old, new, photos.with_content(db, content)) for old, new, content in moves]
    if adopt:
        routes = {(place(old)[0], place(new)[0]) for old, new, photo in listed if new and photo}
        for source, destination in sorted(routes):
            if folders.is_wanted(db, source) and not folders.root_of(db, destination):
                folders.add(db, destination, [])
    wanted = cache(lambda directory: folders.is_wanted(db, directory))
    with db.writing():
        for old, new, photo in listed:
            if new and photo and wanted(place(new)[0]):
                with contextlib.suppress(OSError):  # It has gone again.
                    _add(db, *place(new), files.stamp_of(os.stat(new)), photo)
            if old and not os.path.lexists(old):
                _remove(db, *place(old))


def _add(db: Database, path: bytes, name: bytes, stamp: tuple[int, int, int], photo: int) -> None:
    # With no hash of its listing, the next scan compares the directory file by file.
    directory = db.value(
        "INSERT INTO directories (path, mount) VALUES (?, 0) ON CONFLICT (path)"
        " DO UPDATE SET listing = NULL, problem = NULL RETURNING id",
        [path],
    )
    db.run("DELETE FROM files WHERE directory = ? AND name = ?", [directory, name])
    file = db.value(
        "INSERT INTO files (directory, name, size, modified, changed, checked)"
        " VALUES (?, ?, ?, ?, ?, 0) RETURNING id",
        [directory, name, *stamp],
    )
    files.settle(db, files.File(file, os.path.join(path, name), stamp, None), photo)


def _remove(db: Database, path: bytes, name: bytes) -> None:
    directory = db.value(
        "UPDATE directories SET listing = NULL WHERE path = ? RETURNING id", [path]
    )
    db.run("DELETE FROM files WHERE directory = ? AND name = ?", [directory, name])
