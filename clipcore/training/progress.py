"""Tells how far a run is."""

import time
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class TrainingProgress:
    stage: str  # "Reading images", "Reading texts" or "Training".
    done: int
    total: int
    seconds_left: float  # In this stage.
    loss: float | None = None


Progress = Callable[[TrainingProgress], None]


class Stage:
    """Call it with the amount done and the total. `first` is what an earlier run had done."""

    def __init__(self, name: str, progress: Progress | None, first: int = 0) -> None:
        self._name, self._progress = name, progress
        self._first, self._started, self._warm = first, time.monotonic(), False

    def __call__(self, done: int, total: int, loss: float | None = None) -> None:
        now = time.monotonic()
        left = (now - self._started) * (total - done) / (done - self._first)
        if not self._warm:  # The first piece of work also pays for starting up.
            self._first, self._started, self._warm = done, now, True
        if self._progress:
            self._progress(TrainingProgress(self._name, done, total, left, loss))
