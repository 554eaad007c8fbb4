"""Keeps the library up to date in the background."""

import logging
import time
from collections.abc import Callable, Iterable
from contextlib import closing
from functools import partial
from queue import SimpleQueue

from app.state.events import Event
from app.state.handle import Handle, until_replaced
from app.state.models import Models
from app.state.worker import Post, Steps, Worker, once
from clipcore.folders import cache_folder, data_folder
from clipcore.library.indexing import IndexProgress, drained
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
        self._changes: SimpleQueue[str] = SimpleQueue()
        models.switched.connect(self.start_over)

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
            self._watch_worker.submit("watch", once(partial(self._watcher.run, self._hear)))
        self.rescan(new)

    def rescan(self, places: Iterable[str] | None = None) -> None:
        """A run in progress takes these in. Starting it again could starve a slow file."""
        if self.paused:
            self.changed_library.emit()  # A drive may have come or gone, which shows even now.
        elif self._models.model:
            for place in self._drives if places is None else places:
                self._changes.put(place)
            if not self._worker.has("index"):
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
        self._show(None)

    def resume(self) -> None:
        self.paused = False
        self.start_over()
        self.progressed.emit()

    def start_over(self) -> None:
        self._worker.cancel("index")
        self.rescan()

    def stop_workers(self) -> None:
        self._worker.stop()
        self._watch_worker.stop()
        if self._watcher:
            self._watcher.close()

    def join_workers(self) -> None:
        self._worker.join()
        self._watch_worker.join()
        self._handle.close()

    def _hear(self, places: list[str]) -> None:
        self._post(partial(self.rescan, places))

    def _start(self) -> None:
        if (model := self._models.model) and not self._changes.empty():
            steps = until_replaced(self._steps(model))
            self._worker.submit("index", steps, self._show, on_error=self._fail, on_end=self._end)

    def _steps(self, model: Model) -> Steps[IndexProgress]:
        run, told = self._handle.open(model).indexing(drained(self._changes)), time.monotonic()
        with closing(run.steps(model.info.interactive_batch_size, self._changes)) as steps:
            for step in steps:
                due = time.monotonic() - told > _SECONDS_BETWEEN_UPDATES
                told = time.monotonic() if due else told
                yield step if due else None
                while step.total and self._must_wait():
                    time.sleep(0.02)
                    yield None

    def _fail(self, error: str) -> None:
        log.error("Indexing has paused. %s", error)
        self.pause()

    def _end(self) -> None:
        self._show(None)
        self.changed_library.emit()
        self._start()

    def _show(self, progress: IndexProgress | None) -> None:
        self.progress = progress
        self.progressed.emit()
