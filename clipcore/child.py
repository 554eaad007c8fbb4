"""Calls functions in a child process that can crash or be killed without harming its parent.

`multiprocessing` is not used because it imports the caller's main script again, which runs a
script that has no `__main__` guard twice.
"""

import contextlib
import logging
import os
import pickle
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any, TypeVar

from clipcore.errors import ClipError, describe

T = TypeVar("T")

# The argument that makes the self-contained app's `clipcore` program a child.
AS_CHILD = "--as-child"

_to_parent: IO[bytes]


class ChildDied(ClipError):
    """The child ended before it answered."""


class Child:
    """One process, which answers one call at a time until it is closed or its parent ends."""

    def __init__(self, **environment: str) -> None:
        search_path = [str(Path(__file__).parents[1]), *filter(None, map(str, sys.path))]
        environment["PYTHONPATH"] = os.pathsep.join(search_path)
        # No child multiplies matrices in NumPy, whose idle threads would spin on every core.
        environment["OPENBLAS_NUM_THREADS"] = "1"
        self._lock = threading.Lock()
        self._process = subprocess.Popen(
            _command(),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | environment,
            start_new_session=True,  # Ctrl+C is for the parent to handle.
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )

    @property
    def pid(self) -> int:
        return self._process.pid

    def call(
        self, function: Callable[..., T], *args: Any, on_report: Callable[[Any], None] | None = None
    ) -> T:
        """Return or raise what `function(*args)` does. `on_report` gets what it `report`s."""
        request = pickle.dumps((function, args), pickle.HIGHEST_PROTOCOL)
        requests, answers = self._process.stdin, self._process.stdout
        assert requests and answers
        with self._lock:
            with _child_may_die():
                requests.write(request)
                requests.flush()
            while True:
                with _child_may_die():
                    kind, value = pickle.load(answers)
                if kind == "return":
                    return value
                if kind == "raise":
                    raise value
                if kind == "log":
                    logging.getLogger("clipcore").log(*value)
                elif on_report:
                    on_report(value)

    def close(self) -> None:
        """End the process now. A call in progress on another thread raises `ChildDied`."""
        self._process.kill()
        self._process.wait()
        with self._lock:
            for pipe in filter(None, (self._process.stdin, self._process.stdout)):
                with contextlib.suppress(OSError):
                    pipe.close()


def _command() -> list[str]:
    if getattr(sys, "frozen", False):  # Not the window's program, which loads Qt at once.
        return [str(Path(sys.executable).with_stem("clipcore")), AS_CHILD]
    # -P keeps the working folder, which may be anybody's, off the import path.
    return [sys.executable, "-P", "-c", "from clipcore.child import serve; serve()"]


@contextlib.contextmanager
def _child_may_die() -> Iterator[None]:
    try:
        yield
    except (EOFError, OSError, ValueError, pickle.UnpicklingError) as error:
        raise ChildDied("A background process stopped unexpectedly. Try again.") from error


def report(value: object) -> None:
    """In a child: pass `value` to the caller before the call ends."""
    _send("report", value)


def serve() -> None:
    """The child's main loop."""
    global _to_parent
    _to_parent = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # What a library prints must not end up among the answers.
    logging.getLogger("clipcore").addHandler(_ForwardLog())
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        try:
            function, args = pickle.load(sys.stdin.buffer)
            _send("return", function(*args))
        except ClipError as error:
            _send("raise", error)
        except Exception as error:
            # A library's own exception may not survive pickling, or would import it in the parent.
            failure = RuntimeError(describe(error))
            failure.add_note(traceback.format_exc())
            _send("raise", failure)


def _send(kind: str, value: object) -> None:
    _to_parent.write(pickle.dumps((kind, value), pickle.HIGHEST_PROTOCOL))
    _to_parent.flush()


class _ForwardLog(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        _send("log", (record.levelno, record.getMessage()))
