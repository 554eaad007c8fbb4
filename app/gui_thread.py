"""Brings work to the one thread that may touch widgets."""

import gc
from collections.abc import Callable

from PySide6.QtCore import QObject, Qt, QTimer, Signal


class Mailbox(QObject):
    """Runs the functions that any thread posts, in order."""

    _posted = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._open = True
        self._posted.connect(self._run, Qt.ConnectionType.QueuedConnection)

    def post(self, function: Callable[[], object]) -> None:
        self._posted.emit(function)

    def close(self) -> None:
        self._open = False

    def _run(self, function: Callable[[], object]) -> None:
        if self._open:
            function()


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
