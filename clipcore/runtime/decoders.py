"""Decodes image files in child processes, so that no file can crash or hang the caller."""

import atexit
import contextlib
import faulthandler
import os
import threading
import time
from collections.abc import Callable
from typing import Any, TypeVar

from clipcore.child import Child, ChildDied
from clipcore.errors import Cancelled, ImageError

T = TypeVar("T")

SECONDS_PER_FILE = 120.0
# glibc would hand each photo's buffers back, and faulting them in again takes a tenth of the time.
# With an arena for each of libheif's threads, a child would hold twice the memory.
_ALLOCATOR = {
    "MALLOC_MMAP_THRESHOLD_": str(2**24),
    "MALLOC_TRIM_THRESHOLD_": str(2**25),
    "MALLOC_ARENA_MAX": "1",
}

# Starting a child takes 0.1 s, so idle ones wait here for the next caller.
_idle: list[Child] = []


class Decoders:
    """Runs calls from any number of threads, each in a child of its own."""

    def __init__(self) -> None:
        self._busy: set[Child] = set()
        self._closed = False
        self._lock = threading.Lock()

    def call(self, function: Callable[..., T], *args: Any) -> T:
        # An idle child may have been killed by the system, so a file is blamed only for the
        # death of one that was started for it.
        for fresh in (False, True):
            started = time.monotonic()
            with contextlib.suppress(ChildDied):
                return self._call(fresh, function, args)
            if time.monotonic() - started >= SECONDS_PER_FILE:
                raise ImageError(f"decoding it took more than {SECONDS_PER_FILE:g} seconds")
        raise ImageError("it crashed the decoder")

    def close(self) -> None:
        """Make every call in progress raise `Cancelled` now."""
        with self._lock:
            self._closed = True
            busy, self._busy = self._busy, set()
        for child in busy:
            child.close()

    def _call(self, fresh: bool, function: Callable[..., T], args: tuple[Any, ...]) -> T:
        with self._lock:
            if self._closed:
                raise Cancelled("Decoding was stopped.")
            child = (None if fresh else _take_idle()) or Child(**_ALLOCATOR)
            self._busy.add(child)
        alive = True
        try:
            return child.call(_with_time_limit, SECONDS_PER_FILE, function, args)
        except ChildDied:
            alive = False
            child.close()
            raise
        finally:
            with self._lock:
                if child in self._busy:
                    self._busy.remove(child)
                    if alive:
                        _idle.append(child)


def _take_idle() -> Child | None:
    try:
        return _idle.pop()
    except IndexError:
        return None


@atexit.register
def stop_idle() -> None:
    while child := _take_idle():
        child.close()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle.clear)  # Two parents can't share one pipe.


def _with_time_limit(seconds: float, function: Callable[..., T], args: tuple[Any, ...]) -> T:
    # faulthandler's timer is native, so it ends a decoder that is stuck holding the GIL.
    faulthandler.dump_traceback_later(seconds, exit=True)
    try:
        return function(*args)
    finally:
        faulthandler.cancel_dump_traceback_later()
