"""The photos that the user has added, kept scored by the classifier."""

import logging
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from pathlib import Path
from typing import TypeVar

import numpy as np

from app.state import scoring
from app.state.events import Event
from app.state.labels import Labels
from app.state.models import Models
from app.state.photos import Found, Photo, PhotoFinder
from app.state.pictures import Pictures
from app.state.worker import Post, Steps, Worker, once
from clipcore.runtime.model import Model
from clipcore.store.lookup import LibraryPhoto
from clipcore.zeroshot.evidence import Evidence, Known
from clipcore.zeroshot.examples import Example
from clipcore.zeroshot.preparer import Reading
from clipcore.zeroshot.scoreboard import Ranking, Scoreboard

log = logging.getLogger(__name__)

T = TypeVar("T")

MAX_PHOTOS = 100_000
RANK, SELECTED, IMAGES = 2, 1, 0  # Priorities.


class Session:
    def __init__(self, post: Post, models: Models, labels: Labels, pictures: Pictures) -> None:
        self.photos: dict[int, Photo] = {}
        self.unreadable: dict[str, str] = {}  # The reason, by name.
        self.passed_over = 0
        self.selected: Photo | None = None
        self.stopped = False
        self.known: dict[int, Known] = {}  # The labels that came with photos, by id.
        self.by_content: dict[str, Photo] = {}  # The photos that the user has answered for.
        self.evidence: Evidence | None = None
        self._readings: dict[str, Reading] = {}
        self._board = Scoreboard(0)
        self.ranking: Ranking = self._board.rank(np.zeros(0, np.intp))

        self.ranked: Event[[]] = Event()
        self.restarted: Event[[]] = Event()  # With another model, or with no photos.
        self.selection_changed: Event[[]] = Event()
        self.progressed: Event[[]] = Event()

        self._models, self._labels, self._pictures = models, labels, pictures
        self._scorer, self._scanner = Worker("model", post), Worker("scan", post)
        self._finder = PhotoFinder()
        self._by_name: dict[str, Photo] = {}
        self._boards: dict[str, Scoreboard] = {}  # Going back to a model encodes nothing again.
        self._scans: dict[object, Callable[[], None]] = {}  # How to start each again.
        self.unscanned: list[Callable[[], None]] = []  # What a stop cut short.
        self._outdated = False
        models.switched.connect(self._use_new_model)
        labels.changed.connect(self._rank)
        pictures.failed.connect(self._fail)

    @property
    def scanning(self) -> bool:
        return bool(self._scans)

    @property
    def encoding(self) -> bool:
        return self._scorer.has("images")

    @property
    def reading(self) -> Reading | None:
        """Slow work on the classifier, if there is any."""
        return next(iter(self._readings.values()), None)

    def add_paths(self, paths: Sequence[Path]) -> None:
        self._add(partial(self._finder.scan, paths))

    def add_labelled(self, paths: Sequence[Path]) -> None:
        self._add(partial(self._finder.scan_labelled, paths))

    def add_data(self, make_file: Callable[[], bytes]) -> None:
        """Add an image that has no file. `make_file` may be slow."""
        self._add(partial(self._from_data, make_file))

    def add_indexed(self, photos: Sequence[LibraryPhoto]) -> None:
        self._add(partial(self._finder.from_library, photos))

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
        self._scanner.submit(object(), steps, take, on_end=lambda: use(photos))

    def photo_of(self, example: Example) -> Photo | None:
        return self.by_content.get(example.content) or self._by_name.get(example.path or "")

    def known_now(self) -> dict[int, Known]:
        """The labels that came with the photos, under those that the user has given since."""
        known, definition = dict(self.known), self._labels.scored
        for label in (*definition.labels, definition.none_of_these):
            for check in label.checks:
                if (photo := self.photo_of(check)) and photo.id in self.photos:
                    known[photo.id] = Known(label.name, check.content)
        return known

    def run(
        self,
        kind: Hashable,
        steps: Callable[[Model, Scoreboard], Steps[T]],
        on_result: Callable[[T], object],
        priority: int,
        on_end: Callable[[], object] | None = None,
    ) -> bool:
        """Run a job on the model's worker. Return False if there is no model."""
        if model := self._models.model:
            job = steps(model, self._board)
            self._scorer.submit(kind, job, on_result, priority=priority, on_end=on_end)
        return bool(model)

    def cancel(self, kind: Hashable) -> None:
        self._scorer.cancel(kind)

    def show_reading(self, job: str, reading: Reading | None) -> None:
        if reading:
            self._readings[job] = reading
        else:
            self._readings.pop(job, None)
        self.progressed.emit()

    def select(self, photo: Photo | None) -> None:
        if photo is not self.selected:
            self.selected = photo
            self.selection_changed.emit()
            self._encode_selected()

    def remove(self, photo: Photo) -> None:
        """Take a photo off the page. Its file is not touched."""
        self._forget(photo)
        self._rank()

    def clear(self) -> None:
        self.stop()
        self._scorer.cancel("selected")
        self.unscanned = []
        self.photos, self._by_name, self.unreadable, self.passed_over = {}, {}, {}, 0
        self.known = {}
        self.select(None)
        self._rank()
        self.restarted.emit()

    def dismiss_unreadable(self) -> None:
        self.unreadable = {}
        self.progressed.emit()

    def stop(self) -> None:
        """Stop looking for photos and encoding them. What is done stays."""
        while self._scans:
            scan, start_again = self._scans.popitem()
            self._scanner.cancel(scan)
            self.unscanned.append(start_again)
        self._scorer.cancel("images")
        self.stopped = True
        self._rank_soon()
        self.progressed.emit()

    def resume(self) -> None:
        while self.unscanned:
            self.unscanned.pop()()
        self._encode()

    def _encode(self, first: Sequence[Photo] = ()) -> None:
        self.stopped = False
        if model := self._models.model:
            order = {photo.id: photo for photo in first if photo.id in self.photos} | self.photos
            self._scorer.submit(
                "images",
                scoring.encode(list(order.values()), model, self._board),
                self._take_batch,
                priority=IMAGES,
                on_error=self._stop_for,
                on_end=self.progressed.emit,
            )
        self.progressed.emit()

    def stop_workers(self) -> None:
        self._scorer.stop()
        self._scanner.stop()

    def join_workers(self) -> None:
        self._scorer.join()
        self._scanner.join()

    def _from_data(self, make_file: Callable[[], bytes]) -> Steps[Found]:
        return once(lambda: self._finder.from_data(make_file()))

    def _add(self, steps: Callable[[], Steps[Found]]) -> None:
        scan, added = object(), list[Photo]()
        before = len(self.unreadable), self._labels.chips

        def end() -> None:
            self._scans.pop(scan, None)
            if not added and (len(self.unreadable), self._labels.chips) == before:
                log.warning("No new images were found there.")
            self._encode(added)

        self._scans[scan] = partial(self._add, steps)
        self._scanner.submit(scan, steps(), partial(self._take_found, scan, added), on_end=end)
        self.progressed.emit()

    def _take_found(self, scan: object, added: list[Photo], found: Found) -> None:
        self.unreadable.update((str(file.path), file.error) for file in found.unreadable)
        self.passed_over += found.passed_over
        is_first = not added
        if found.labels:
            self._labels.document.edit(lambda now: now.including(found.labels))
        for photo in found.photos:
            if earlier := self._by_name.get(photo.name):  # The file may have been edited since.
                del self.photos[earlier.id]
                if earlier is not photo:
                    self.known.pop(earlier.id, None)
                if earlier is self.selected:
                    self.select(photo)
            elif len(self.photos) == MAX_PHOTOS:
                log.warning(f"The window holds {MAX_PHOTOS:,} images, and the rest were left out.")
                self._scanner.cancel(scan)
                self._scans.pop(scan, None)
                self._encode(added)
                break
            self.photos[photo.id] = self._by_name[photo.name] = photo
            self.unreadable.pop(photo.name, None)
            if photo.id in found.known:
                self.known[photo.id] = found.known[photo.id]
            added.append(photo)
        if is_first and added:
            self.select(added[0])
        self._rank_soon()
        self.progressed.emit()

    def _stop_for(self, error: str) -> None:
        log.error(error)
        self.stop()

    def _forget(self, photo: Photo) -> None:
        if self.photos.pop(photo.id, None):
            del self._by_name[photo.name]
            self.known.pop(photo.id, None)
        if photo is self.selected:
            later = (other for other in self.photos.values() if other.id > photo.id)
            self.select(next(later, None) or next(iter(self.photos.values()), None))

    def _fail(self, photo: Photo, reason: str) -> None:
        if photo.id in self.photos:
            self.unreadable[photo.name] = reason
            self._forget(photo)
            self._rank_soon()

    def _use_new_model(self) -> None:
        assert self._models.model
        info = self._models.model.info
        self._board = self._boards.setdefault(info.vector_space, Scoreboard(info.dim))
        self._scorer.cancel("selected")
        self._rank()
        self.restarted.emit()
        self._encode_selected()
        if not self.stopped:
            self._encode()

    def _encode_selected(self) -> None:
        if self.selected and (model := self._models.model):
            steps = scoring.encode([self.selected], model, self._board)
            self._scorer.submit("selected", steps, self._take_batch, priority=SELECTED)

    def _take_batch(self, batch: scoring.Batch) -> None:
        self._pictures.thumbnails.update(batch.thumbnails)
        for photo, reason in batch.failed:
            self._fail(photo, reason)
        if batch.thumbnails:
            self._rank_soon()

    def _rank(self) -> None:
        """Rank now, discarding any answer that is on its way."""
        self._outdated = False
        steps = scoring.rank(
            list(self.photos),
            self._labels.scored,
            self.known_now(),
            self._models.model,
            self._board,
        )
        self._scorer.submit("rank", steps, self._take_rank, priority=RANK, on_end=self._end_rank)

    def _rank_soon(self) -> None:
        """Let an answer that is on its way arrive first, or a steady stream would starve it."""
        if self._scorer.has("rank") and "rank" not in self._readings:
            self._outdated = True
        else:
            self._rank()

    def _take_rank(self, result: scoring.Ranked | Reading) -> None:
        if isinstance(result, scoring.Ranked):
            self.ranking, self.evidence = result.ranking, result.evidence
            self._readings.pop("rank", None)
            self.ranked.emit()
        self.show_reading("rank", result if isinstance(result, Reading) else None)

    def _end_rank(self) -> None:
        self.show_reading("rank", None)
        if self._outdated:
            self._rank()
