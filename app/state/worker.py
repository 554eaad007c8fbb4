"""The one way to run a job off the GUI thread."""

import logging
import threading
from collections.abc import Callable, Generator, Hashable
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from clipcore import faults
from clipcore.errors import ClipError, describe

log = logging.getLogger(__name__)

T = TypeVar("T")
# Has the GUI thread call a function. Any thread may use it.
Post = Callable[[Callable[[], object]], None]
# A job yields after each small step: a result for the GUI thread, or None.
Steps = Generator[T | None, None, None]


def once(function: Callable[[], T]) -> Steps[T]:
    """A job of one step."""
    yield function()


@dataclass(eq=False)
class _Job:
    kind: Hashable
    steps: Steps[Any]
    priority: int
    on_result: Callable[[Any], object] | None
    on_error: Callable[[str], object]
    on_end: Callable[[], object] | None
    cancelled: bool = False


class Worker:
    """A thread that always takes the next step of its most urgent job.

    A job replaces the earlier one of its kind, and nothing from a replaced job is delivered.
    Call its methods from the GUI thread, which is also where the callbacks run.
    """

    def __init__(self, name: str, post: Post) -> None:
        self._post = post
        self._newest: dict[Hashable, _Job] = {}
        self._queue: list[_Job] = []
        self._wake = threading.Condition()
        self._stopping = False
        self._thread = threading.Thread(target=self._run, name=name, daemon=True)
        self._thread.start()

    def submit(
        self,
        kind: Hashable,
        steps: Steps[T],
        on_result: Callable[[T], object] | None = None,
        *,
        priority: int = 0,
        on_error: Callable[[str], object] = log.error,
        on_end: Callable[[], object] | None = None,
    ) -> None:
        """`on_end` follows the last result, or the error."""
        if self._stopping:
            return
        self.cancel(kind)
        self._newest[kind] = job = _Job(kind, steps, priority, on_result, on_error, on_end)
        with self._wake:
            self._queue.append(job)
            self._wake.notify()

    def has(self, kind: Hashable) -> bool:
        return kind in self._newest

    def cancel(self, kind: Hashable) -> None:
        if job := self._newest.pop(kind, None):
            job.cancelled = True

    def stop(self) -> None:
        """Cancel every job. Interrupt whatever a step may be waiting for before `join`."""
        for kind in list(self._newest):
            self.cancel(kind)
        self._take_no_more()

    def join(self) -> None:
        self._thread.join()

    def finish(self) -> None:
        """Wait for the jobs that it has, and end."""
        self._take_no_more()
        self.join()

    def _take_no_more(self) -> None:
        with self._wake:
            self._stopping = True
            self._wake.notify()

    def _run(self) -> None:
        while True:
            with self._wake:
                self._wake.wait_for(lambda: self._queue or self._stopping)
                if not self._queue:
                    return
                job = max(self._queue, key=lambda job: (job.cancelled, job.priority))
            if not self._step(job):
                with self._wake:
                    self._queue.remove(job)

    def _step(self, job: _Job) -> bool:
        """Return whether the job goes on."""
        try:
            if job.cancelled:
                job.steps.close()
                return False
            result = next(job.steps)
            if result is not None and job.on_result:
                self._deliver(job, partial(job.on_result, result))
            return True
        except StopIteration:
            pass
        except ClipError as error:
            self._deliver(job, partial(job.on_error, str(error)))
        except Exception as error:
            faults.report(error, quietly=job.cancelled)
            self._deliver(job, partial(job.on_error, f"Something went wrong: {describe(error)}."))
        self._deliver(job, partial(self._end, job))
        return False

    def _deliver(self, job: _Job, callback: Callable[[], object]) -> None:
        self._post(lambda: job.cancelled or callback())

    def _end(self, job: _Job) -> None:
        del self._newest[job.kind]
        if job.on_end:
            job.on_end()
