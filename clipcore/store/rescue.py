"""Puts a new library in the place of a damaged one."""

import contextlib
import sqlite3
from pathlib import Path
from typing import Any

from filelock import FileLock

from clipcore.atomic import set_aside
from clipcore.store import schema
from clipcore.units import count_text

_BYTES_SEARCHED = 16 * 2**20


def is_damage(error: BaseException | None) -> bool:
    """A file that is locked, unreadable or on a full disk has other codes."""
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def one_at_a_time(library: Path, seconds: float) -> FileLock:
    """Keeps every other thread and process from opening or replacing the library meanwhile."""
    return FileLock(library.with_suffix(".lock"), timeout=seconds, poll_interval=0.005)


def start_afresh(library: Path) -> str:
    """Returns what to tell the user. The old one moves only once the new one is whole."""
    draft = library.with_suffix(".new")
    try:
        draft.unlink(missing_ok=True)
        with contextlib.closing(sqlite3.connect(draft, isolation_level=None)) as new:
            schema.upgrade(new, 0)
            folders, exclusions = _choices(library)
            new.executemany("INSERT INTO folders VALUES (?)", folders)
            new.executemany("INSERT INTO exclusions VALUES (?, ?, ?)", exclusions)
        kept = set_aside(library, "-wal", "-shm")
        draft.rename(library)
    finally:
        for part in library.parent.glob(f"{draft.name}*"):
            part.unlink()
    way_on = (
        f"The new one has its {count_text(len(folders), 'folder')}, to be indexed again by the "
        "window or by `clipcore index`"
        if folders
        else "Its list of folders could not be saved, so add your folders again"
    )
    return f"The library was damaged, and is set aside as {kept}. {way_on}. No photo is affected."


def _choices(library: Path) -> tuple[list[Any], list[Any]]:
    """Both or neither, since a folder without its exclusions would show what was kept out."""
    for connect in (_as_it_is, _with_new_first_page):
        with contextlib.suppress(sqlite3.Error), contextlib.closing(connect(library)) as old:
            folders = old.execute("SELECT path FROM folders NOT INDEXED").fetchall()
            exclusions = old.execute("SELECT * FROM exclusions NOT INDEXED").fetchall()
            if all(isinstance(row[0], bytes) for row in folders + exclusions):
                return folders, exclusions
    return [], []


def _as_it_is(library: Path) -> sqlite3.Connection:
    return sqlite3.connect(f"{library.absolute().as_uri()}?mode=ro", uri=True)


def _with_new_first_page(library: Path) -> sqlite3.Connection:
    """SQLite reads nothing of a file that is cut short, or has lost its header or its schema.

    The first tables start on the same pages in every library, so a new first page leads to them.
    """
    copy = sqlite3.connect(":memory:", isolation_level=None)
    for statement in ("PRAGMA auto_vacuum = INCREMENTAL", *schema.FIRST_TABLES):
        copy.execute(statement)
    [(size,)] = copy.execute("PRAGMA page_size")
    first = bytearray(copy.serialize()[:size])
    first[28:32] = bytes(4)  # The number of pages, which is then taken from the length.
    with library.open("rb") as stream:
        copy.deserialize(first + stream.read(_BYTES_SEARCHED)[size:])
    return copy
