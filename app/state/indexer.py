"""Keeps the library up to date in the background."""

import logging
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from functools import partial

from app.state.events import Event
from app.state.handle import Handle
from app.state.models import Models
from app.state.worker import Post, Steps, Worker, once
from clipcore.folders import cache_folder, data_folder
from clipcore.library.indexing import IndexProgress
from clipcore.library.library import Library
from clipcore.library.watch import Watcher
from clipcore.runtime.model import Model

log = logging.getLogger(__name__)

_SECONDS_BETWEEN_UPDATES = 0.25


class Indexer:
    def __init__(self, post: Post, models: Models, must_wait: Callable[[], bool]) -> None:
        """`must_wait` is asked from the worker, and holds indexing back for more urgent work."""
        self.progress: IndexProgress | None = None
        self.paused = False
        self.progressed: Event[[]] = Event()
        self.changed_library: Event[[]] = Event()
        self._post, self._models, self._must_wait = post, models, must_wait
        self._worker, self._watch_worker = Worker("index", post), Worker("watch", post)
        self._handle = Handle()
        self._drives: list[str] = []
        self._watcher: Watcher | None = None
        self._to_scan: set[str] = set()
        self._scanning: set[str] = set()
        models.switched.connect(self._start)

    def follow(self, drives: list[str]) -> None:
        """Watch these places, and scan those that are new."""
        if drives == self._drives:
            return
        new, self._drives = set(drives) - set(self._drives), drives
        if self._watcher:
            self._watcher.close()
        self._watcher = (
            Watcher(drives, [str(data_folder()), str(cache_folder())]) if drives else None
        )
        if self._watcher:
            hear = lambda places: self._post(partial(self.rescan, places))  # noqa: E731
            self._watch_worker.submit("watch", once(partial(self._watcher.run, hear)))
        self.rescan(new)

    def rescan(self, places: Iterable[str] | None = None) -> None:
        self._to_scan.update(self._drives if places is None else places)
        if not self._scanning:  # Or a folder that keeps changing would never be scanned to its end.
            self._start()

    def change(self, edit: Callable[[Library], object]) -> None:
        """Change the library's folders between two steps of indexing."""

        def apply() -> None:
            with Library() as library:
                edit(library)

        def end() -> None:
            self.changed_library.emit()
            self.rescan()

        self._worker.submit(apply, once(apply), priority=1, on_end=end)

    def add_folder(self, path: str) -> None:
        self.change(lambda library: library.add_folder(path))

    def pause(self) -> None:
        self.paused = True
        self._worker.cancel("index")
        self._to_scan |= self._scanning
        self._scanning = set()
        self._show(None)

    def resume(self) -> None:
        self.paused = False
        self._start()
        self.progressed.emit()

    def stop_workers(self) -> None:
        self._worker.stop()
        self._watch_worker.stop()
        if self._watcher:
            self._watcher.close()

    def join_workers(self) -> None:
        self._worker.join()
        self._watch_worker.join()
        self._handle.close()

    def _start(self) -> None:
        model = self._models.model
        if model and self._drives and not self.paused:
            self._scanning, self._to_scan = self._scanning | self._to_scan, set()
            steps = self._steps(model, sorted(self._scanning))
            self._worker.submit("index", steps, self._take, on_error=self._fail, on_end=self._end)

    def _steps(self, model: Model, places: Sequence[str]) -> Steps[IndexProgress]:
        run, told = self._handle.open(model).indexing(places), time.monotonic()
        # A search waits for the batch in progress, and a CPU gains little from a larger one.
        with closing(run.steps(1 if model.info.device.device == "cpu" else None)) as steps:
            scanned = False
            for step in steps:
                just_scanned = step.total is not None and not scanned
                scanned |= just_scanned
                if just_scanned or time.monotonic() - told > _SECONDS_BETWEEN_UPDATES:
                    told = time.monotonic()
                    yield step
                else:
                    yield None
                while scanned and self._must_wait():
                    time.sleep(0.02)
                    yield None

    def _take(self, progress: IndexProgress) -> None:
        self._show(progress if progress.total != 0 else None)
        if progress.total is not None and self._scanning:
            self._scanning = set()
            if self._to_scan:
                self._start()

    def _fail(self, error: str) -> None:
        log.error("Indexing has paused. %s", error)
        self.pause()

    def _end(self) -> None:
        self._show(None)
        self.changed_library.emit()

    def _show(self, progress: IndexProgress | None) -> None:
        self.progress = progress
        self.progressed.emit()
