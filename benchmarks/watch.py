"""Measures how long the GUI thread fails to answer."""

import sys
import time
from pathlib import Path

from PySide6.QtCore import QEventLoop, Qt, QTimer


def stolen_seconds():
    """For each core, the time for which a virtual machine's host has taken it away."""
    lines = Path("/proc/stat").read_text().splitlines()[1:] if sys.platform == "linux" else []
    return [int(line.split()[8]) / 100 for line in lines if line.startswith("cpu")]


class Watch:
    """Runs the event loop, and notes how late a 2 ms timer gets."""

    def __init__(self):
        self._longest = self._longest_own = 0
        self.restart()

    def restart(self):
        """What has happened since the last tick is no stall."""
        self._last, self._stolen = time.perf_counter(), stolen_seconds()

    def until(self, condition):
        loop, timer = QEventLoop(), QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer)

        def tick():
            self._note_stall()
            if condition():
                loop.quit()

        timer.timeout.connect(tick)
        timer.start()
        loop.exec()
        timer.stop()

    def rest(self, seconds):
        end = time.perf_counter() + seconds
        self.until(lambda: time.perf_counter() > end)

    def report(self, title):
        longest, own = self._longest * 1000, self._longest_own * 1000
        print(f"{title}; longest stall {longest:.0f} ms, {own:.0f} without the host's", flush=True)
        self._longest = self._longest_own = 0
        self.restart()

    def _note_stall(self):
        last, before = self._last, self._stolen
        self.restart()
        stolen = max(
            (now - then for now, then in zip(self._stolen, before, strict=True)), default=0
        )
        self._longest = max(self._longest, self._last - last)
        self._longest_own = max(self._longest_own, self._last - last - stolen)
