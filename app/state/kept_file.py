"""A file in which the window keeps something between runs."""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import Generic, TypeVar

from clipcore.atomic import set_aside
from clipcore.errors import ClipError, describe
from clipcore.folders import why_unwritable
from clipcore.store.files import stamp_of

log = logging.getLogger(__name__)

T = TypeVar("T")


class KeptFile(Generic[T]):
    """One that can't be understood is set aside, never overwritten."""

    def __init__(
        self,
        path: Path,
        what: str,
        read: Callable[[Path], T],
        write: Callable[[T, Path], None],
        advice: str = "",
    ) -> None:
        self._path, self._what, self._read, self._write = path, what, read, write
        self._advice = advice  # For when it can't be saved.
        self._unread = False  # It may be sound, and hold what the user has not seen.
        self.failure: str | None = None  # Why the last save failed.
        self._stamp: object = None  # Of the file when it was last understood.

    def load(self) -> T | None:
        try:
            return self._read_or_set_aside()
        except OSError as error:
            self._unread = True
            self._fail("can't be read from", error)
        return None

    def save(self, value: T) -> None:
        if self._unread:
            return
        try:
            if self._stamp_now() != self._stamp:
                self._read_or_set_aside()
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._write(value, self._path)
            self.failure, self._stamp = None, self._stamp_now()
        except (OSError, ClipError) as error:
            self._fail("can't be saved to", error.__cause__ or error)

    def _read_or_set_aside(self) -> T | None:
        try:
            self._path.open("rb").close()
            value, self._stamp = self._read(self._path), self._stamp_now()
            return value
        except FileNotFoundError:
            pass
        except (ValueError, RecursionError, ClipError) as error:
            log.warning(
                "%s could not be read (%s). The file is set aside as %s, and a new one is begun.",
                self._what,
                describe(error.__cause__ or error),
                set_aside(self._path),
            )
        return None

    def _stamp_now(self) -> object:
        return stamp_of(self._path.stat()) if self._path.exists() else None

    def _fail(self, what_fails: str, error: BaseException) -> None:
        cause = why_unwritable(self._path.parent) or f"{describe(error)}."
        failure = f"{self._what} {what_fails} {self._path}. {cause} {self._advice}".strip()
        if failure != self.failure:  # Saving is tried again and again.
            log.warning("%s", failure)
        self.failure = failure
