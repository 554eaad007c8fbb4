"""The photos on the Classify page, kept scored against the labels."""

import logging
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from app.state import scoring
from app.state.events import Event
from app.state.labels import Labels
from app.state.models import Models
from app.state.photos import Found, Photo, PhotoFinder
from app.state.pictures import Pictures
from app.state.worker import Post, Steps, Worker, once
from clipcore.store.lookup import LibraryPhoto
from clipcore.zeroshot.scoreboard import Ranking, Scoreboard

log = logging.getLogger(__name__)

MAX_PHOTOS = 100_000
_RANK, _SELECTED, _IMAGES = 2, 1, 0  # Priorities.


class Session:
    def __init__(self, post: Post, models: Models, labels: Labels, pictures: Pictures) -> None:
        self.photos: dict[int, Photo] = {}
        self.unreadable: dict[str, str] = {}  # The reason, by name.
        self.passed_over = 0
        self.selected: Photo | None = None
        self.stopped = False
        self.label_progress: scoring.LabelProgress | None = None
        self._board = Scoreboard(0)
        self.ranking: Ranking = self._board.rank(np.zeros(0, np.intp))

        self.ranked: Event[[]] = Event()
        self.selection_changed: Event[[]] = Event()
        self.progressed: Event[[]] = Event()

        self._models, self._labels, self._pictures = models, labels, pictures
        self._scorer, self._scanner = Worker("model", post), Worker("scan", post)
        self._finder = PhotoFinder()
        self._by_name: dict[str, Photo] = {}
        self._boards: dict[str, Scoreboard] = {}  # Going back to a model encodes nothing again.
        self._scans: dict[object, Sequence[Path]] = {}
        self.unscanned: list[Path] = []  # What a stop cut short.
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

    def add_paths(self, paths: Sequence[Path]) -> None:
        self._add(self._finder.scan(paths), paths)

    def add_data(self, make_file: Callable[[], bytes]) -> None:
        """Add an image that has no file. `make_file` may be slow."""
        self._add(once(lambda: self._finder.from_data(make_file())))

    def add_indexed(self, photos: Sequence[LibraryPhoto]) -> None:
        self._add(self._finder.from_library(photos))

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
        self.select(None)
        self._rank()

    def dismiss_unreadable(self) -> None:
        self.unreadable = {}
        self.progressed.emit()

    def stop(self) -> None:
        """Stop looking for photos and encoding them. What is done stays."""
        while self._scans:
            scan, paths = self._scans.popitem()
            self._scanner.cancel(scan)
            self.unscanned += paths
        self._scorer.cancel("images")
        self.stopped = True
        self._rank_soon()
        self.progressed.emit()

    def resume(self) -> None:
        paths, self.unscanned = self.unscanned, []
        if paths:
            self.add_paths(paths)
        self._encode()

    def _encode(self, first: Sequence[Photo] = ()) -> None:
        self.stopped = False
        if model := self._models.model:
            order = {photo.id: photo for photo in first if photo.id in self.photos} | self.photos
            self._scorer.submit(
                "images",
                scoring.encode(list(order.values()), model, self._board),
                self._take_batch,
                priority=_IMAGES,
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

    def _add(self, steps: Steps[Found], paths: Sequence[Path] = ()) -> None:
        scan, added = object(), list[Photo]()
        before = len(self.unreadable)

        def end() -> None:
            self._scans.pop(scan, None)
            if not added and len(self.unreadable) == before:
                log.warning("No new images were found there.")
            self._encode(added)

        self._scans[scan] = paths
        self._scanner.submit(scan, steps, partial(self._take_found, scan, added), on_end=end)
        self.progressed.emit()

    def _take_found(self, scan: object, added: list[Photo], found: Found) -> None:
        self.unreadable.update((str(file.path), file.error) for file in found.unreadable)
        self.passed_over += found.passed_over
        is_first = not added
        for photo in found.photos:
            if earlier := self._by_name.get(photo.name):  # The file may have been edited since.
                del self.photos[earlier.id]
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
        self._encode_selected()
        if not self.stopped:
            self._encode()

    def _encode_selected(self) -> None:
        if self.selected and (model := self._models.model):
            steps = scoring.encode([self.selected], model, self._board)
            self._scorer.submit("selected", steps, self._take_batch, priority=_SELECTED)

    def _take_batch(self, batch: scoring.Batch) -> None:
        self._pictures.thumbnails.update(batch.thumbnails)
        for photo, reason in batch.failed:
            self._fail(photo, reason)
        if batch.thumbnails:
            self._rank_soon()

    def _rank(self) -> None:
        """Rank now, discarding any answer that is on its way."""
        self._outdated = False
        steps = scoring.rank(list(self.photos), self._labels.all, self._models.model, self._board)
        self._scorer.submit("rank", steps, self._take_rank, priority=_RANK, on_end=self._end_rank)

    def _rank_soon(self) -> None:
        """Let an answer that is on its way arrive first, or a steady stream would starve it."""
        if self._scorer.has("rank") and not self.label_progress:
            self._outdated = True
        else:
            self._rank()

    def _take_rank(self, result: Ranking | scoring.LabelProgress) -> None:
        if isinstance(result, Ranking):
            self.ranking, self.label_progress = result, None
            self.ranked.emit()
        else:
            self.label_progress = result
        self.progressed.emit()

    def _end_rank(self) -> None:
        self.label_progress = None
        if self._outdated:
            self._rank()
