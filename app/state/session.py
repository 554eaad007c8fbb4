"""The photos that the user has added, kept scored by the classifier."""

import logging
from collections.abc import Sequence

import numpy as np

from app.state import scoring
from app.state.events import Event
from app.state.intake import Arrival, Intake
from app.state.labels import Labels
from app.state.model_jobs import IMAGES, RANK, SELECTED, ModelJobs
from app.state.models import Models
from app.state.photos import Found, Photo
from app.state.pictures import Pictures
from app.state.rerun import Rerun
from app.state.worker import Post
from clipcore.runtime.options import LARGE_BATCH
from clipcore.zeroshot.evidence import Evidence, Known
from clipcore.zeroshot.examples import Example
from clipcore.zeroshot.preparer import Reading
from clipcore.zeroshot.scoreboard import Ranking

log = logging.getLogger(__name__)

MAX_PHOTOS = 100_000


class Session:
    def __init__(self, post: Post, models: Models, labels: Labels, pictures: Pictures) -> None:
        self.ranked: Event[[]] = Event()
        self.restarted: Event[[]] = Event()  # With another model, or with no photos.
        self.selection_changed: Event[[]] = Event()
        self.progressed: Event[[]] = Event()

        self.jobs = ModelJobs(post, models, self.progressed)
        self.intake = intake = Intake(post)
        self.add_paths, self.add_labelled = intake.add_paths, intake.add_labelled
        self.add_data, self.add_indexed = intake.add_data, intake.add_indexed
        self.unscanned = intake.unfinished

        self.photos: dict[int, Photo] = {}
        self.unreadable: dict[str, str] = {}  # The reason, by name.
        self.passed_over = 0
        self.selected: Photo | None = None
        self.stopped = False
        self.known: dict[int, Known] = {}  # The labels that came with photos, by id.
        self.by_content: dict[str, Photo] = {}  # The photos that the user has answered for.
        self.evidence: Evidence | None = None
        self.ranking: Ranking = self.jobs.board.rank(np.zeros(0, np.intp))

        self._models, self._labels, self._pictures = models, labels, pictures
        self._scorer = self.jobs.worker
        self._by_name: dict[str, Photo] = {}
        self._in_bulk: set[int] = set()
        # A ranking that is still reading prompts is far from its answer, and is not waited for.
        self._rank = Rerun(
            self._start_rank, lambda: self._scorer.has("rank") and "rank" not in self.jobs.readings
        )
        intake.started.connect(self.progressed.emit)
        intake.found.connect(self._take_found)
        intake.ended.connect(self._end_arrival)
        models.switched.connect(self._use_new_model)
        labels.changed.connect(self._rank.now)
        pictures.failed.connect(self._fail)

    @property
    def scanning(self) -> bool:
        return bool(self.intake.running)

    @property
    def encoding(self) -> bool:
        return self._scorer.has("images")

    @property
    def reading(self) -> Reading | None:
        """Slow work on the classifier, if there is any."""
        return next(iter(self.jobs.readings.values()), None)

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

    def select(self, photo: Photo | None) -> None:
        if photo is not self.selected:
            self.selected = photo
            self.selection_changed.emit()
            self._encode_selected()

    def remove(self, photo: Photo) -> None:
        """Take a photo off the page. Its file is not touched."""
        self._forget(photo)
        self._rank.now()

    def clear(self) -> None:
        self.stop()
        self._scorer.cancel("selected")
        self.unscanned.clear()
        self.photos, self._by_name, self.unreadable, self.passed_over = {}, {}, {}, 0
        self.known, self._in_bulk = {}, set()
        self.select(None)
        self._rank.now()
        self.restarted.emit()

    def dismiss_unreadable(self) -> None:
        self.unreadable = {}
        self.progressed.emit()

    def stop(self) -> None:
        """Stop looking for photos and encoding them. What is done stays."""
        self.intake.stop()
        self._scorer.cancel("images")
        self.stopped = True
        self._rank.soon()
        self.progressed.emit()

    def resume(self) -> None:
        self.intake.resume()
        self._encode()

    def stop_workers(self) -> None:
        self._scorer.stop()
        self.intake.worker.stop()

    def join_workers(self) -> None:
        self._scorer.join()
        self.intake.worker.join()

    def _take_found(self, arrival: Arrival, found: Found) -> None:
        before, is_first = (len(self.unreadable), self._labels.chips), not arrival.added
        self.unreadable.update((str(file.path), file.error) for file in found.unreadable)
        self.passed_over += found.passed_over
        if found.labels:
            self._labels.document.edit(lambda now: now.including(found.labels))
        arrival.brought_news |= (len(self.unreadable), self._labels.chips) != before
        for photo in found.photos:
            if len(self.photos) == MAX_PHOTOS and photo.name not in self._by_name:
                log.warning(f"The window holds {MAX_PHOTOS:,} images, and the rest were left out.")
                arrival.brought_news = True
                self.intake.end(arrival)
                break
            self._put(photo, found.known.get(photo.id))
            arrival.added.append(photo)
        if len(arrival.added) >= LARGE_BATCH:
            self._in_bulk.update(photo.id for photo in found.photos)
        if is_first and arrival.added:
            self.select(arrival.added[0])
        self._rank.soon()
        self.progressed.emit()

    def _put(self, photo: Photo, known: Known | None) -> None:
        if earlier := self._by_name.get(photo.name):  # The file may have been edited since.
            del self.photos[earlier.id]
            if earlier is not photo:
                self.known.pop(earlier.id, None)
            if earlier is self.selected:
                self.select(photo)
        self.photos[photo.id] = self._by_name[photo.name] = photo
        self.unreadable.pop(photo.name, None)
        if known:
            self.known[photo.id] = known

    def _end_arrival(self, arrival: Arrival) -> None:
        if not arrival.added and not arrival.brought_news:
            log.warning("No new images were found there.")
        self._encode(arrival.added)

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
            self._rank.soon()

    def _use_new_model(self) -> None:
        self._scorer.cancel("selected")
        self._rank.now()
        self.restarted.emit()
        self._encode_selected()
        if not self.stopped:
            self._encode()

    def _encode(self, first: Sequence[Photo] = ()) -> None:
        self.stopped = False
        if model := self._models.model:
            order = {photo.id: photo for photo in first if photo.id in self.photos} | self.photos
            self._scorer.submit(
                "images",
                scoring.encode(list(order.values()), self._in_bulk, model, self.jobs.board),
                self._take_batch,
                priority=IMAGES,
                on_error=self._stop_for,
                on_end=self._end_encoding,
            )
        self.progressed.emit()

    def _end_encoding(self) -> None:
        if self.ranking.waiting:  # A job that this one replaced may have encoded the last, untold.
            self._rank.soon()
        self.progressed.emit()

    def _encode_selected(self) -> None:
        if self.selected and (model := self._models.model):
            steps = scoring.encode([self.selected], self._in_bulk, model, self.jobs.board)
            self._scorer.submit("selected", steps, self._take_batch, priority=SELECTED)

    def _take_batch(self, batch: scoring.Batch) -> None:
        self._pictures.thumbnails.update(batch.thumbnails)
        for photo, reason in batch.failed:
            self._fail(photo, reason)
        if batch.thumbnails:
            self._rank.soon()

    def _start_rank(self) -> None:
        steps = scoring.rank(
            list(self.photos),
            self._labels.scored,
            self.known_now(),
            self._models.model,
            self.jobs.board,
        )
        self._scorer.submit("rank", steps, self._take_rank, priority=RANK, on_end=self._end_rank)

    def _take_rank(self, result: scoring.Ranked | Reading) -> None:
        if isinstance(result, scoring.Ranked):
            self.ranking, self.evidence = result.ranking, result.evidence
            self.jobs.readings.pop("rank", None)
            self.ranked.emit()
        self.jobs.show_reading("rank", result if isinstance(result, Reading) else None)

    def _end_rank(self) -> None:
        self.jobs.show_reading("rank", None)
        self._rank.job_ended()
