"""The library's SQLite file."""

import contextlib
import os
import sqlite3
import threading
import time
from array import array
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from clipcore.errors import LibraryError, describe
from clipcore.folders import data_folder
from clipcore.store.schema import APPLICATION_ID, MIGRATIONS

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
    """Threads may share one. Other connections, in any process, may be at work meanwhile."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = threading.RLock()
        with self._explained():
            path.parent.mkdir(parents=True, exist_ok=True)
            self._connection = sqlite3.connect(
                path, timeout=_SECONDS_TO_WAIT, isolation_level=None, check_same_thread=False
            )
        try:
            self._prepare()
        except LibraryError:
            self.close()
            raise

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
        with self._transaction():
            if not quietly:
                self.run("UPDATE counters SET revision = revision + 1")
            yield

    def shrink(self) -> None:
        """Give freed pages back to the disk, and empty the log that holds copies of them."""
        with self._lock, self._explained():
            self._connection.executescript("PRAGMA incremental_vacuum")
        self.run("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    def _prepare(self) -> None:
        self.run("PRAGMA foreign_keys = ON")
        self.run("PRAGMA secure_delete = ON")  # An erased thumbnail must not linger in the file.
        self.run("PRAGMA synchronous = NORMAL")  # With WAL, no crash can corrupt it.
        if self._version() == len(MIGRATIONS):
            return
        self.run("PRAGMA auto_vacuum = INCREMENTAL")
        self._use_wal()
        with self._transaction():
            for step in MIGRATIONS[self._version() :]:  # Another process may have been first.
                for statement in step:
                    self.run(statement)
            self.run(f"PRAGMA user_version = {len(MIGRATIONS)}")

    def _version(self) -> int:
        [(version, application, tables)] = self.run(
            "SELECT *, (SELECT count(*) FROM sqlite_master)"
            " FROM pragma_user_version, pragma_application_id"
        )
        if tables and application != APPLICATION_ID:
            raise LibraryError(f"{self.path} is not a ClipDesk library. Move it elsewhere.")
        if version > len(MIGRATIONS):
            raise LibraryError(f"{self.path} is from a newer ClipDesk. Upgrade to open it.")
        return version

    def _use_wal(self) -> None:
        # SQLite does not wait for this one when two processes create a library at once.
        for _ in range(100):
            with contextlib.suppress(LibraryError):
                self.run("PRAGMA journal_mode = WAL")
                return
            time.sleep(0.01)
        self.run("PRAGMA journal_mode = WAL")

    @contextlib.contextmanager
    def _transaction(self) -> Iterator[None]:
        with self._lock:
            self.run("BEGIN IMMEDIATE")
            try:
                yield
                self.run("COMMIT")
            finally:
                if self._connection.in_transaction:
                    self.run("ROLLBACK")

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                advice = "Move it elsewhere and index your folders again; no photo is affected"
            elif code == sqlite3.SQLITE_BUSY:
                advice = "Another program is holding it; try again"
            else:
                advice = "Check that its disk has space and may be written; finished work is kept"
            raise LibraryError(
                f"The library {self.path} can't be used: {describe(error)}. {advice}."
            ) from error
