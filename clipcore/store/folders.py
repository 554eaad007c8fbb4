"""The folders that the user has put in the library."""

import os

from clipcore.errors import LibraryError
from clipcore.store.database import IN_SUBTREE, SEPARATOR, Database, is_within, subtree

_PATH_IN_SUBTREE = IN_SUBTREE.format("path")


def roots(db: Database) -> list[bytes]:
    return db.column("SELECT path FROM folders ORDER BY path")


def exclusions(db: Database) -> list[bytes]:
    return db.column("SELECT path FROM exclusions ORDER BY path")


def root_of(db: Database, path: bytes) -> bytes | None:
    return next((root for root in roots(db) if is_within(path, root)), None)


def is_wanted(db: Database, path: bytes) -> bool:
    return bool(root_of(db, path)) and not any(is_within(path, out) for out in exclusions(db))


def add(db: Database, path: bytes, offline: list[bytes]) -> None:
    """Roots inside it become part of it. Those that are `offline` are kept as other drives."""
    with db.writing():
        if not root_of(db, path):
            db.run(f"DELETE FROM folders WHERE {_PATH_IN_SUBTREE}", subtree(path))
            db.run("INSERT INTO folders VALUES (?)", [path])
            inside = [[root] for root in offline if is_within(root, path)]
            db.run_many("UPDATE directories SET mount = 1 WHERE path = ?", inside)
        db.run("DELETE FROM exclusions WHERE path = ?", [path])
        if not is_wanted(db, path):
            raise LibraryError(f"{os.fsdecode(path)} is inside an excluded folder. Add that one.")


def remove(db: Database, path: bytes) -> None:
    """Erase a root, or exclude a folder inside one, with the photos that are nowhere else."""
    with db.writing():
        root, scope = root_of(db, path), subtree(path)
        if not root:
            raise LibraryError(f"{os.fsdecode(path)} is not in the library.")
        db.run(f"DELETE FROM exclusions WHERE {_PATH_IN_SUBTREE}", scope)
        if root == path:
            db.run("DELETE FROM folders WHERE path = ?", [path])
        elif is_wanted(db, path):
            db.run("INSERT INTO exclusions VALUES (?, ?, ?)", [path, *_identity(path)])
        inside = f"FROM directories WHERE {_PATH_IN_SUBTREE}"
        db.run(f"DELETE FROM files WHERE directory IN (SELECT id {inside})", scope)
        db.run(f"DELETE {inside}", scope)
        gone = f"vanished IS NOT NULL AND {IN_SUBTREE.format('last_seen_in')}"
        db.run(f"DELETE FROM photos WHERE {gone}", scope)
        db.run("UPDATE counters SET generation = generation + 1")
    db.shrink()


def relocate(db: Database, old: bytes, new: bytes) -> None:
    """Carry a root's paths over. What the library already knows at the new place wins."""
    with db.writing():
        if old not in roots(db):
            raise LibraryError(f"{os.fsdecode(old)} is not one of the library's folders.")
        if old == new:
            return
        if root_of(db, new) and not is_wanted(db, new):
            raise LibraryError(f"{os.fsdecode(new)} is excluded. Add it to the library first.")
        db.run("DELETE FROM folders WHERE path = ?", [old])
        if not root_of(db, new):
            db.run(f"DELETE FROM folders WHERE {_PATH_IN_SUBTREE}", subtree(new))
            db.run("INSERT INTO folders VALUES (?)", [new])

        def moved(path: bytes) -> bytes:
            rest = path[len(old) :].lstrip(SEPARATOR)
            return os.path.join(new, rest) if rest else new

        for path in [path for path in exclusions(db) if is_within(path, old)]:
            db.run("UPDATE OR REPLACE exclusions SET path = ? WHERE path = ?", [moved(path), path])
        rows = db.run(f"SELECT id, path FROM directories WHERE {_PATH_IN_SUBTREE}", subtree(old))
        # Aside first, since one of the two places may be inside the other.
        db.run_many("UPDATE directories SET path = id WHERE id = ?", [row[:1] for row in rows])
        for directory, path in rows:
            db.run(
                "UPDATE OR IGNORE directories SET path = ? WHERE id = ?", [moved(path), directory]
            )
        clashed = "FROM directories WHERE typeof(path) != 'blob'"
        db.run(f"DELETE FROM files WHERE directory IN (SELECT id {clashed})")
        db.run(f"DELETE {clashed}")
        vanished = "SELECT id, last_seen_in FROM photos WHERE vanished IS NOT NULL"
        for photo, path in db.run(vanished):
            if not isinstance(path, bytes) or is_within(path, old):
                place = moved(path) if isinstance(path, bytes) else new
                db.run("UPDATE photos SET last_seen_in = ? WHERE id = ?", [place, photo])
        db.run("UPDATE counters SET generation = generation + 1")


def strayed_exclusions(db: Database) -> dict[str, tuple[bytes, str]]:
    """The path and time modified of each excluded folder that is no longer there, by its inode."""
    rows = db.run("SELECT inode, path, modified FROM exclusions WHERE inode != '0'")
    return {inode: (path, modified) for inode, path, modified in rows if not os.path.exists(path)}


def move_exclusion(db: Database, old: bytes, new: bytes) -> None:
    with db.writing():
        db.run("UPDATE OR REPLACE exclusions SET path = ? WHERE path = ?", [new, old])


def _identity(path: bytes) -> tuple[str, str]:
    """As text, since an inode may not fit SQLite's integers."""
    try:
        about = os.stat(path)
    except OSError:
        return "0", ""
    return str(about.st_ino), str(about.st_mtime_ns)
