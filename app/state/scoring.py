"""The jobs that run on the model's worker."""

import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field

import numpy as np

from app.state.photos import Photo
from app.state.worker import Steps
from clipcore.inputs.files import Unreadable
from clipcore.runtime.model import Model
from clipcore.zeroshot.labels import distinct_labels
from clipcore.zeroshot.scoreboard import Ranking, Scoreboard

_SECONDS_BETWEEN_UPDATES = 0.3
_LABELS_PER_STEP = 16


@dataclass
class Batch:
    thumbnails: dict[int, bytes] = field(default_factory=dict)
    failed: list[tuple[Photo, str]] = field(default_factory=list)


@dataclass(frozen=True)
class LabelProgress:
    done: int
    total: int


def encode(photos: Sequence[Photo], model: Model, board: Scoreboard) -> Steps[Batch]:
    todo = [photo for photo in photos if not board.has(photo.id)]
    size = model.info.interactive_batch_size
    stream = model.stream_images(
        (p.source for p in todo), thumbnails=True, use_library=True, batch_size=size
    )
    waiting, batch, reported = iter(todo), Batch(), 0.0
    with closing(stream):
        for results in stream:
            for result, photo in zip(results, waiting, strict=False):
                if isinstance(result, Unreadable):
                    batch.failed.append((photo, result.error))
                else:
                    board.add(photo.id, result.vector)
                    batch.thumbnails[photo.id] = result.thumbnail or b""
            due = time.monotonic() - reported > _SECONDS_BETWEEN_UPDATES
            if due and (batch.thumbnails or batch.failed):
                yield batch
                batch, reported = Batch(), time.monotonic()
            else:
                yield None
    yield batch


def rank(
    ids: Sequence[int], labels: Sequence[str], model: Model | None, board: Scoreboard
) -> Steps[Ranking | LabelProgress]:
    images = np.array(ids, np.intp)
    if model:
        labels = distinct_labels(labels)
        unknown = board.unknown(labels)
        slow = len(unknown) > _LABELS_PER_STEP
        if slow:  # Show the images meanwhile, without the scores for labels that are gone.
            board.use_labels([], model.info.scale)
            yield board.rank(images)
        for start in range(0, len(unknown), _LABELS_PER_STEP):
            if slow:
                yield LabelProgress(len(labels) - len(unknown) + start, len(labels))
            board.learn(unknown[start : start + _LABELS_PER_STEP], model)
        board.use_labels(labels, model.info.scale)
    yield board.rank(images)
