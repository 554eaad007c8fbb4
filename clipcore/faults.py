"""Keeps the errors that nobody expected in a rotating log, which never leaves this computer."""

import contextlib
import faulthandler
import logging
import platform
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from logging.handlers import RotatingFileHandler
from pathlib import Path

from clipcore.errors import describe
from clipcore.folders import cache_folder

LOG_BYTES, OLD_LOGS = 500_000, 2
# The same error is news again only after it has stayed away for this long.
QUIET_SECONDS = 60.0


@dataclass(frozen=True)
class Fault:
    cause: str  # One line.
    details: str
    log: Path | None  # None if it could not be written.


_tell: Callable[[Fault], object] | None = None
_last_seen: dict[object, float] = {}
_lock = threading.RLock()


def log_file() -> Path:
    return cache_folder() / "logs" / "clipdesk.log"


def watch(tell: Callable[[Fault], object]) -> None:
    """Report what no code catches. `tell` is called on the thread that failed."""
    global _tell
    _tell = tell
    sys.excepthook = lambda _kind, error, _trace: report(error)
    threading.excepthook = lambda event: report(event.exc_value)
    sys.unraisablehook = lambda event: report(event.exc_value, quietly=True)


def report(error: BaseException | None, *, quietly: bool = False) -> None:
    """Log it and, unless `quietly`, tell the user. A repeat does neither."""
    if not error or isinstance(error, KeyboardInterrupt | SystemExit):
        return
    stack = tuple((frame.f_code, line) for frame, line in traceback.walk_tb(error.__traceback__))
    key, now = (type(error), stack, quietly), time.monotonic()
    with _lock:
        before, _last_seen[key] = _last_seen.get(key), now
        if before is not None and now - before < QUIET_SECONDS:
            return
        details = "".join(traceback.format_exception(error))
        fault = Fault(describe(error), details, _write(details))
    if _tell and not quietly:
        _tell(fault)


@contextlib.contextmanager
def noting_crashes() -> Iterator[None]:
    """Native code that crashes leaves no time to report it, so the next run does. One at a time."""
    note = log_file().with_name("crash.txt")
    with contextlib.ExitStack() as stack:
        with contextlib.suppress(OSError):
            note.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            stream = stack.enter_context(note.open("a+", encoding="utf-8", errors="replace"))
            stream.seek(0)
            if (details := stream.read()) and _tell:
                _tell(Fault("it crashed the last time that it ran", details, _write(details)))
            stream.truncate(0)
            stack.callback(stream.truncate, 0)  # Windows also notes faults that are then handled.
            faulthandler.enable(stream)
            stack.callback(faulthandler.disable)
        yield


def _write(details: str) -> Path | None:
    from importlib.metadata import version  # Slow to import, and seldom needed.

    entry = (
        f"{time.strftime('%Y-%m-%d %H:%M:%S')}  ClipDesk {version('clipdesk')}, "
        f"Python {platform.python_version()}, {platform.system()} {platform.release()}, "
        f"{threading.current_thread().name}\n{details}"
    )
    try:
        log_file().parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        # It is open for one entry only, since a window and any number of commands share it.
        handler = _Log(log_file(), "a", LOG_BYTES, OLD_LOGS, "utf-8", errors="backslashreplace")
        try:
            handler.emit(logging.makeLogRecord({"msg": entry}))
        finally:
            handler.close()
    except OSError:
        return None
    return log_file()


class _Log(RotatingFileHandler):
    def handleError(self, record: logging.LogRecord) -> None:
        raise  # The base class would print it, and go on as if the entry were saved.
