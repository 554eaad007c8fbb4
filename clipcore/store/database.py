"""The library's SQLite file."""

import contextlib
import logging
import os
import sqlite3
import threading
from array import array
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from filelock import Timeout

from clipcore.errors import LibraryError, LibraryReplaced, describe
from clipcore.folders import data_folder, why_unwritable
from clipcore.store import rescue, schema

log = logging.getLogger(__name__)

Parameters = Sequence[object] | Mapping[str, object]

# Matches a directory and all below it, with the parameters from `subtree`.
IN_SUBTREE = "({0} >= :top AND {0} < :beyond AND ({0} = :top OR {0} >= :inside))"
SEPARATOR = os.fsencode(os.sep)
_SECONDS_TO_WAIT = 60


def library_file(folder: Path | None = None) -> Path:
    return (folder or data_folder()) / "library.sqlite"


def subtree(top: bytes) -> dict[str, bytes]:
    """A range of bytes, since LIKE would take % and _ in a name for wildcards."""
    stem = top.rstrip(SEPARATOR)
    return {"top": top, "inside": stem + SEPARATOR, "beyond": stem + bytes([SEPARATOR[0] + 1])}


def is_within(path: bytes, top: bytes) -> bool:
    return path == top or path.startswith(top.rstrip(SEPARATOR) + SEPARATOR)


class Database:
    """Threads may share one. Other connections, in any process, may be at work meanwhile.

    With `mend`, a file that proves to be damaged is set aside, and a new one takes its place.
    """

    def __init__(self, path: Path, *, mend: bool = False) -> None:
        self.path, self._mend = path, mend
        self.identity: object = None  # Of the file that is open.
        self._lock = threading.RLock()
        try:
            self._open()
        except LibraryReplaced:
            self._open()

    @property
    def is_replaced(self) -> bool:
        return self.identity not in (None, _identity(self.path))

    def run(self, statement: str, parameters: Parameters = ()) -> list[Any]:
        with self._lock, self._explained():
            return self._connection.execute(statement, parameters).fetchall()

    def run_many(self, statement: str, rows: Sequence[Parameters]) -> None:
        with self._lock, self._explained():
            self._connection.executemany(statement, rows)

    def column(self, statement: str, parameters: Parameters = ()) -> list[Any]:
        return [row[0] for row in self.run(statement, parameters)]

    def value(self, statement: str, parameters: Parameters = ()) -> Any:
        return next(iter(self.column(statement, parameters)), None)

    def ids(self, statement: str, parameters: Parameters = ()) -> "array[int]":
        """A column of integers, at 8 bytes each."""
        with self._lock, self._explained():
            return array("q", (row[0] for row in self._connection.execute(statement, parameters)))

    @contextlib.contextmanager
    def writing(self, *, quietly: bool = False) -> Iterator[None]:
        """All of the block's changes, or none. `quietly` is for those that no view shows."""
        with self._lock:
            self._refuse_if_replaced()
            self.run("BEGIN IMMEDIATE")
            try:
                if not quietly:
                    self.run("UPDATE counters SET revision = revision + 1")
                yield
                self.run("COMMIT")
            finally:
                with contextlib.suppress(sqlite3.ProgrammingError):  # Closed, for its damage.
                    self._connection.rollback()

    def shrink(self) -> None:
        """Give freed pages back to the disk, and empty the log that holds copies of them."""
        with self._lock, self._explained():
            self._connection.executescript("PRAGMA incremental_vacuum")
        self.run("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    def _open(self) -> None:
        self.identity = None
        with self._explained():
            self.path.parent.mkdir(parents=True, exist_ok=True)
            if os.access(self.path.parent, os.W_OK):
                with rescue.one_at_a_time(self.path, _SECONDS_TO_WAIT):
                    self._connect("")
            else:  # Reading would otherwise have to make the log's files.
                self._connect("?mode=ro" if os.path.exists(f"{self.path}-wal") else "?immutable=1")

    def _connect(self, options: str) -> None:
        self._connection = connection = sqlite3.connect(
            self.path.absolute().as_uri() + options,
            uri=True,
            timeout=_SECONDS_TO_WAIT,
            isolation_level=None,
            check_same_thread=False,
        )
        self.identity = _identity(self.path)
        try:
            connection.execute("PRAGMA foreign_keys = ON")
            connection.execute("PRAGMA secure_delete = ON")  # An erased thumbnail must not linger.
            connection.execute("PRAGMA synchronous = NORMAL")  # With WAL, no crash can corrupt it.
            if (version := self._version()) < len(schema.MIGRATIONS):
                schema.upgrade(connection, version)
        except (sqlite3.Error, LibraryError):
            connection.close()
            raise

    def _version(self) -> int:
        [(version, application, tables)] = self._connection.execute(
            "SELECT *, (SELECT count(*) FROM sqlite_master)"
            " FROM pragma_user_version, pragma_application_id"
        )
        if tables and application != schema.APPLICATION_ID:
            raise LibraryError(f"{self.path} is not a ClipDesk library. Move it elsewhere.")
        if version > len(schema.MIGRATIONS):
            raise LibraryError(f"{self.path} is from a newer ClipDesk. Upgrade to open it.")
        return version

    def _refuse_if_replaced(self) -> None:
        if self.is_replaced:
            raise LibraryReplaced(
                f"The library {self.path} was replaced while in use. "
                "Open it again, or repeat the command."
            )

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            if rescue.is_damage(error) and self._mend:
                self._start_afresh()
            self._refuse_if_replaced()
            raise LibraryError(f"The library {self.path} {self._trouble(error)}") from error

    def _start_afresh(self) -> None:
        try:
            with rescue.one_at_a_time(self.path, _SECONDS_TO_WAIT):
                if not self.is_replaced:  # Another connection may have been first.
                    self.close()
                    self.identity = "closed"
                    log.warning("%s", rescue.start_afresh(self.path))
        except (sqlite3.Error, OSError) as error:
            advice = why_unwritable(self.path.parent) or "Close ClipDesk, and move it elsewhere."
            raise LibraryError(
                f"The library {self.path} is damaged, and can't be set aside. {advice}"
            ) from error

    def _trouble(self, error: sqlite3.Error | OSError) -> str:
        if rescue.is_damage(error):
            return "is damaged. The window or `clipcore index` sets it aside and starts afresh."
        busy = getattr(error, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_BUSY
        if busy or isinstance(error, Timeout):
            return "is held by another program. Try again."
        if advice := why_unwritable(self.path.parent):
            return f"can't be written. {advice} Finished work is kept."
        return (
            f"can't be used: {describe(error)}. "
            "Check that its disk has space and may be written; finished work is kept."
        )


def _identity(path: Path) -> object:
    """Differs once the file is another, or its folder no longer is or has become read-only."""
    try:
        return path.stat().st_ino, os.access(path.parent, os.W_OK)
    except OSError:
        return "none"
