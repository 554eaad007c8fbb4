"""Brings work to the one thread that may touch widgets."""

import contextlib
import gc
import socket
from collections import deque
from collections.abc import Callable

from PySide6.QtCore import QObject, QSocketNotifier, QTimer


class Mailbox(QObject):
    """Runs the functions that any thread posts, in order.

    Posting makes no call into Qt, so a worker never holds one of Qt's locks while it waits for
    the GIL. A byte on a local socket pair wakes the event loop instead.
    """

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._waiting: deque[Callable[[], object]] = deque()
        self._bell, self._ear = socket.socketpair()
        self._bell.setblocking(False)
        self._ear.setblocking(False)
        self._notifier = QSocketNotifier(self._ear.fileno(), QSocketNotifier.Type.Read, self)
        self._notifier.activated.connect(self._run)

    def post(self, function: Callable[[], object]) -> None:
        self._waiting.append(function)
        self._ring()

    def close(self) -> None:
        """Call it once the workers have been joined. What is still waiting is dropped."""
        self._notifier.setEnabled(False)
        self._waiting.clear()
        self._bell.close()
        self._ear.close()

    def _ring(self) -> None:
        with contextlib.suppress(OSError):  # Full, and so ringing already; or closed.
            self._bell.send(b"!")

    def _run(self) -> None:
        with contextlib.suppress(OSError):
            self._ear.recv(4096)
        if len(self._waiting) > 1:  # One at a turn, so that painting and keys come in between.
            self._ring()
        if self._waiting:
            self._waiting.popleft()()


def collect_garbage_here(parent: QObject) -> None:
    """Python collects on whichever thread is running, and would destroy Qt objects there."""
    gc.freeze()  # What is loaded by now stays, and need not be looked through.
    gc.disable()
    timer = QTimer(parent, interval=500)
    timer.timeout.connect(_collect)
    timer.start()


def _collect() -> None:
    due = [at for at, limit in enumerate(gc.get_threshold()) if gc.get_count()[at] > limit]
    if due:
        gc.collect(max(due))
