"""Looks for the photos in whatever the user hands over."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from app.state.events import Event
from app.state.photos import Found, Photo, PhotoFinder
from app.state.worker import Post, Steps, Worker, once
from clipcore.store.lookup import LibraryPhoto

log = logging.getLogger(__name__)


@dataclass(eq=False)
class Arrival:
    """One drop, paste or choice of files."""

    steps: Callable[[], Steps[Found]]
    added: list[Photo] = field(default_factory=list)
    brought_news: bool = False  # Such as labels, or files that can't be read.


class Intake:
    def __init__(self, post: Post) -> None:
        self.worker = Worker("scan", post)
        self.running: list[Arrival] = []
        self.unfinished: list[Arrival] = []  # What a stop cut short.
        self.started: Event[[]] = Event()
        self.found: Event[[Arrival, Found]] = Event()
        self.ended: Event[[Arrival]] = Event()
        self._finder = PhotoFinder()

    def add_paths(self, paths: Sequence[Path]) -> None:
        self._start(partial(self._finder.scan, paths))

    def add_labelled(self, paths: Sequence[Path]) -> None:
        self._start(partial(self._finder.scan_labelled, paths))

    def add_data(self, make_file: Callable[[], bytes]) -> None:
        """Add an image that has no file. `make_file` may be slow."""
        self._start(partial(self._from_data, make_file))

    def add_indexed(self, photos: Sequence[LibraryPhoto]) -> None:
        self._start(partial(self._finder.from_library, photos))

    def find(
        self, source: Sequence[Path] | Callable[[], bytes], use: Callable[[list[Photo]], object]
    ) -> None:
        """Make photos of files or of image data, without putting them on the page."""
        photos: list[Photo] = []

        def take(found: Found) -> None:
            photos.extend(found.photos)
            for file in found.unreadable:
                log.warning("%s", file)

        steps = self._from_data(source) if callable(source) else self._finder.scan(source)
        self.worker.submit(object(), steps, take, on_end=lambda: use(photos))

    def end(self, arrival: Arrival) -> None:
        self.worker.cancel(arrival)
        self.running.remove(arrival)
        self.ended.emit(arrival)

    def stop(self) -> None:
        while self.running:
            self.unfinished.append(arrival := self.running.pop())
            self.worker.cancel(arrival)

    def resume(self) -> None:
        while self.unfinished:
            self._start(self.unfinished.pop().steps)

    def _start(self, steps: Callable[[], Steps[Found]]) -> None:
        self.running.append(arrival := Arrival(steps))
        take, end = partial(self.found.emit, arrival), partial(self.end, arrival)
        self.worker.submit(arrival, steps(), take, on_end=end)
        self.started.emit()

    def _from_data(self, make_file: Callable[[], bytes]) -> Steps[Found]:
        return once(lambda: self._finder.from_data(make_file()))
