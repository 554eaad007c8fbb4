"""Runs the jobs that act on results, each with progress and a way to stop it."""

import contextlib
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypeVar

from app.state.overview import Overview
from app.state.worker import Post, Steps, Worker
from clipcore.errors import Cancelled
from clipcore.organize import applying
from clipcore.organize.plan import Plan, Report
from clipcore.organize.selection import Result
from clipcore.steps import Progress

T = TypeVar("T")
# Gives a scope's results, on the organizer's worker.
Results = Callable[[Progress], Iterable[Result]]

_SECONDS_BETWEEN_UPDATES = 0.05


@dataclass(frozen=True)
class Scope:
    """Some of a page's photos, as they were when the user asked."""

    title: str  # Such as "All 12 matches".
    # Calls back on the GUI thread. The flag asks for every score, as an export needs.
    load: Callable[[bool, Callable[[Results], object]], None]
    model: str = ""
    query: str | None = None  # None for classified photos, which have labels of their own.
    labels: Sequence[str] = ()


class Job:
    def __init__(self) -> None:
        self._stop = threading.Event()

    @property
    def stopped(self) -> bool:
        return self._stop.is_set()

    def stop(self) -> None:
        """It ends at its next report of progress. A sort still tells what it had done by then."""
        self._stop.set()


class Organizer:
    def __init__(self, post: Post, overview: Overview) -> None:
        self._post, self._overview = post, overview
        self._worker = Worker("organize", post)
        self._jobs: set[Job] = set()
        self._moved: dict[str, str] = {}

    def run(
        self,
        work: Callable[[Progress], T],
        on_result: Callable[[T], object],
        *,
        on_progress: Progress,
        on_error: Callable[[str], object],
        on_end: Callable[[], object],
    ) -> Job:
        job, told = Job(), 0.0

        def progress(done: int, total: int) -> None:
            nonlocal told
            if job.stopped:
                raise Cancelled("It was stopped.")
            if time.monotonic() - told > _SECONDS_BETWEEN_UPDATES:
                told = time.monotonic()
                self._post(partial(on_progress, done, total))

        def steps() -> Steps[T]:
            with contextlib.suppress(Cancelled):
                progress(0, 0)
                yield work(progress)

        def end() -> None:
            self._jobs.discard(job)
            self._overview.poll()
            on_end()

        self._jobs.add(job)
        self._worker.submit(job, steps(), on_result, on_error=on_error, on_end=end)
        return job

    def apply(self, plan: Plan, progress: Progress) -> Report:
        """For a job to call."""
        report = applying.apply(plan, progress=progress)
        self._moved |= {s.path: s.destination for s in report.done if s.action == "move"}
        return report

    def place_of(self, path: str) -> str:
        """For a job to call. Where a photo is now, if this window has moved it."""
        seen = set()
        while path in self._moved and path not in seen and not Path(path).exists():
            seen.add(path)
            path = self._moved[path]
        return path

    def close(self) -> None:
        """An operation stops between two photos, and can be undone after a restart."""
        for job in self._jobs:
            job.stop()
        self._worker.stop()
        self._worker.join()
