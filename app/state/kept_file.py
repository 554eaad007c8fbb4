"""A file in which the window keeps something between runs."""

import logging
import time
from collections.abc import Callable
from pathlib import Path
from typing import Generic, TypeVar

from clipcore.errors import ClipError, describe

log = logging.getLogger(__name__)

T = TypeVar("T")


class KeptFile(Generic[T]):
    """One that can't be understood is set aside, never overwritten."""

    def __init__(
        self, path: Path, what: str, read: Callable[[Path], T], write: Callable[[T, Path], None]
    ) -> None:
        self._path, self._what, self._read, self._write = path, what, read, write
        self._writable = True

    def load(self) -> T | None:
        try:
            self._path.open("rb").close()
            return self._read(self._path)
        except FileNotFoundError:
            pass
        except OSError as error:
            self._give_up(error)
        except (ValueError, RecursionError, ClipError) as error:
            self._set_aside(error.__cause__ or error)
        return None

    def save(self, value: T) -> None:
        if not self._writable:
            return
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._write(value, self._path)
        except (OSError, ClipError) as error:
            cause = describe(error.__cause__ or error)
            log.warning("%s can't be saved to %s: %s.", self._what, self._path, cause)

    def _set_aside(self, cause: BaseException) -> None:
        kept = self._path.with_stem(f"{self._path.stem}-unreadable-{time.time_ns()}")
        try:
            self._path.rename(kept)
        except OSError as error:
            self._give_up(error)
        else:
            log.warning(
                "%s could not be read (%s), so the defaults apply. The file is now %s.",
                self._what,
                describe(cause),
                kept,
            )

    def _give_up(self, error: OSError) -> None:
        self._writable = False
        log.warning("%s can't be used (%s), so nothing is remembered.", self._path, describe(error))
