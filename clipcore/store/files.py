"""Where files were last seen, and what became of each."""

import os
from array import array
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from clipcore.store import folders
from clipcore.store.database import IN_SUBTREE, Database, subtree
from clipcore.store.photos import HAS_VECTOR, VectorKind

# A file's name, then its stamp: size, time modified and time changed.
Entry = tuple[bytes, int, int, int]

PLACEHOLDER = -1  # As the time changed.
DRIVE, LINK = 1, 2
NOT_DOWNLOADED = "it is a cloud placeholder, and is not downloaded"
_WITH_DIRECTORY = "files JOIN directories ON directories.id = directory"
_IN_SCOPE = IN_SUBTREE.format("path")


@dataclass(frozen=True)
class Directory:
    listing: bytes | None
    mount: int  # 0, DRIVE or LINK.
    problem: str | None


@dataclass(frozen=True)
class File:
    id: int
    path: bytes
    stamp: tuple[int, int, int]
    photo: int | None


def stamp_of(stat: os.stat_result) -> tuple[int, int, int]:
    # The time changed gives away an edit that kept the size and put the date back.
    return stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns


def directories(db: Database, top: bytes) -> dict[bytes, Directory]:
    rows = db.run(
        f"SELECT path, listing, mount, problem FROM directories WHERE {_IN_SCOPE}", subtree(top)
    )
    return {path: Directory(listing, mount, problem) for path, listing, mount, problem in rows}


def apply_listing(
    db: Database, path: bytes, directory: Directory, entries: Iterable[Entry]
) -> list[int]:
    """Make the directory's files these. Return the photo of each file that has gone."""
    with db.writing():
        if not folders.is_wanted(db, path):  # It was removed during the scan.
            return []
        row = [path, directory.listing, directory.mount]
        at = db.value(
            "INSERT INTO directories (path, listing, mount) VALUES (?, ?, ?) ON CONFLICT (path)"
            " DO UPDATE SET listing = excluded.listing, mount = excluded.mount, problem = NULL"
            " RETURNING id",
            row,
        )
        known = db.run(
            "SELECT name, size, modified, changed, photo FROM files WHERE directory = ?", [at]
        )
        before = {file[0]: file for file in known}
        fresh = [entry for entry in entries if before.pop(entry[0], ())[:4] != entry]
        # A changed file keeps its photo until it has been read, so it stays searchable.
        db.run_many(
            "INSERT INTO files (directory, name, size, modified, changed, checked, skipped)"
            " VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT (directory, name) DO UPDATE SET"
            " size = excluded.size, modified = excluded.modified, changed = excluded.changed,"
            " checked = excluded.checked, skipped = excluded.skipped",
            [(at, *e, *((1, NOT_DOWNLOADED) if e[3] == PLACEHOLDER else (0, None))) for e in fresh],
        )
        db.run_many("DELETE FROM files WHERE directory = ? AND name = ?", [(at, n) for n in before])
        return [file[4] for file in before.values() if file[4]]


def mark_offline(db: Database, top: bytes, problem: str) -> None:
    """`top` gets the reason, and what is below it an empty one."""
    with db.writing():
        if folders.is_wanted(db, top):
            db.run("INSERT OR IGNORE INTO directories (path, mount) VALUES (?, 0)", [top])
            db.run(
                "UPDATE directories SET problem = iif(path = :top, :problem, '')"
                f" WHERE {_IN_SCOPE}",
                subtree(top) | {"problem": problem},
            )


def remove_directories(db: Database, paths: Sequence[bytes]) -> list[int]:
    """Return the photo of each file that they held."""
    photos = []
    inside = "directory = (SELECT id FROM directories WHERE path = ?)"
    with db.writing():
        for path in paths:
            photos += db.column(f"DELETE FROM files WHERE {inside} RETURNING photo", [path])
            db.run("DELETE FROM directories WHERE path = ?", [path])
    return list(filter(None, photos))


def to_read(db: Database, kind: VectorKind) -> "array[int]":
    """The ids of the online files that are unread or lack a vector, in the order to take them.

    First come those whose size suggests a known photo, which cost no encoding. Then the newest.
    """
    return db.ids(
        f"""SELECT files.id FROM {_WITH_DIRECTORY}
        WHERE problem IS NULL AND changed != {PLACEHOLDER} AND (
            NOT checked OR photo IS NOT NULL AND NOT {HAS_VECTOR.format("files.photo")})
        ORDER BY checked OR NOT EXISTS (SELECT 1 FROM photos WHERE size = files.size),
            modified DESC""",
        kind.parameters,
    )


def file_by_id(db: Database, file: int) -> File | None:
    columns = "path, name, size, modified, changed, photo"
    for row in db.run(f"SELECT {columns} FROM {_WITH_DIRECTORY} WHERE files.id = ?", [file]):
        if row[4] != PLACEHOLDER:
            return File(file, os.path.join(*row[:2]), row[2:5], row[5])
    return None


def is_current(db: Database, file: File) -> bool:
    """Whether nobody has removed or rescanned it since it was looked up."""
    return [file.stamp] == db.run(
        "SELECT size, modified, changed FROM files WHERE id = ?", [file.id]
    )


def settle(db: Database, file: File, photo: int | None, skipped: str | None = None) -> None:
    update = "UPDATE files SET checked = 1, photo = ?, skipped = ? WHERE id = ?"
    db.run(update, [photo, skipped, file.id])


def postpone(db: Database, file: File, reason: str) -> None:
    """Skip it for now. It keeps its photo, and every run tries it again."""
    db.run("UPDATE files SET checked = 0, skipped = ? WHERE id = ?", [reason, file.id])


def retry_skipped(db: Database) -> None:
    with db.writing():
        db.run(
            f"UPDATE files SET checked = 0 WHERE skipped IS NOT NULL AND changed != {PLACEHOLDER}"
        )


def skipped(db: Database) -> list[tuple[bytes, str]]:
    rows = db.run(f"SELECT path, name, skipped FROM {_WITH_DIRECTORY} WHERE skipped IS NOT NULL")
    return sorted((os.path.join(path, name), why) for path, name, why in rows)


def offline_directories(db: Database) -> list[tuple[bytes, str]]:
    return db.run("SELECT path, problem FROM directories WHERE problem != '' ORDER BY path")


def mounts(db: Database) -> list[bytes]:
    return db.column("SELECT path FROM directories WHERE mount")


def count_unread(db: Database) -> int:
    return db.value("SELECT count(*) FROM files WHERE NOT checked AND skipped IS NULL")


def count_skipped(db: Database) -> Counter[str]:
    """By reason."""
    rows = db.run("SELECT skipped, count(*) FROM files WHERE skipped IS NOT NULL GROUP BY +skipped")
    return Counter(dict(rows))


def places_of(db: Database, photo: int) -> list[tuple[bytes, bool]]:
    """Each path of a photo, and whether it is a cloud placeholder."""
    rows = db.run(f"SELECT path, name, changed FROM {_WITH_DIRECTORY} WHERE photo = ?", [photo])
    return [(os.path.join(path, name), c == PLACEHOLDER) for path, name, c in rows]


def stamped_places_of(db: Database, photo: int) -> list[tuple[bytes, tuple[int, int, int]]]:
    """The files that are known to hold a photo, with their stamps when they were read."""
    rows = db.run(
        f"SELECT path, name, size, modified, changed FROM {_WITH_DIRECTORY}"
        f" WHERE photo = ? AND checked AND changed != {PLACEHOLDER} ORDER BY path, name",
        [photo],
    )
    return [(os.path.join(*row[:2]), row[2:]) for row in rows]


def photo_at(db: Database, path: bytes, stamp: tuple[int, int, int]) -> int | None:
    return db.value(
        f"SELECT photo FROM {_WITH_DIRECTORY} WHERE path = ? AND name = ? AND checked"
        " AND (size, modified, changed) = (?, ?, ?)",
        [*os.path.split(path), *stamp],
    )


def count_indexed(db: Database) -> int:
    return db.value("SELECT count(*) FROM files WHERE checked AND skipped IS NULL")


def has_directory(db: Database, path: bytes) -> bool:
    return bool(db.run("SELECT 1 FROM directories WHERE path = ?", [path]))


def some_paths(db: Database, top: bytes) -> list[bytes]:
    """Up to 200 photos' paths, from all over a folder."""
    rows = db.run(
        f"SELECT path, name FROM {_WITH_DIRECTORY} WHERE {_IN_SCOPE} AND photo NOT NULL"
        " ORDER BY random() LIMIT 200",
        subtree(top),
    )
    return [os.path.join(path, name) for path, name in rows]
