"""The jobs that run on the model's worker."""

import time
from collections.abc import Container, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from itertools import groupby

import numpy as np

from app.state.photos import Photo
from app.state.worker import Steps
from clipcore.errors import ClipError
from clipcore.inputs.files import Unreadable
from clipcore.runtime.model import Model
from clipcore.zeroshot.definition import Definition
from clipcore.zeroshot.evidence import Evidence, Known
from clipcore.zeroshot.preparer import Reading
from clipcore.zeroshot.scoreboard import Ranking, Scoreboard

_SECONDS_BETWEEN_UPDATES = 0.3


@dataclass
class Batch:
    thumbnails: dict[int, bytes] = field(default_factory=dict)
    failed: list[tuple[Photo, str]] = field(default_factory=list)


@dataclass(frozen=True)
class Ranked:
    ranking: Ranking
    evidence: Evidence | None


def encode(
    photos: Sequence[Photo], in_bulk: Container[int], model: Model, board: Scoreboard
) -> Steps[Batch]:
    """Photos that came in bulk get the precision that a command would give all of them."""
    todo = [photo for photo in photos if not board.has(photo.id)]
    for many, run in groupby(todo, lambda photo: photo.id in in_bulk):
        yield from _encode(list(run), many, model, board)


def _encode(todo: list[Photo], many: bool, model: Model, board: Scoreboard) -> Steps[Batch]:
    size = model.info.interactive_batch_size
    stream = model.stream_images(
        [photo.source for photo in todo],
        thumbnails=True,
        use_library=True,
        batch_size=size,
        in_bulk=many,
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
    ids: Sequence[int],
    definition: Definition,
    known: Mapping[int, Known],
    model: Model | None,
    board: Scoreboard,
) -> Steps[Ranked | Reading]:
    images = np.array(ids, np.intp)

    def ranked() -> Ranked:
        ranking = board.rank(images)
        return Ranked(ranking, Evidence.gather(ranking, known))

    def show_meanwhile() -> Iterator[Ranked]:
        """The images, without scores for labels that are gone."""
        if board.scorer and board.scorer.labels != definition.names:
            board.use(None)
        yield ranked()

    if not model or not definition.labels:
        board.use(None)
    elif not board.scorer or board.scorer.definition is not definition:
        meanwhile = show_meanwhile()
        steps = board.preparer.steps(definition, model, forgiving=True)
        try:
            while True:
                reading = next(steps)
                yield from meanwhile
                yield reading
        except StopIteration as end:
            board.use(end.value)
        except ClipError:
            board.use(None)
            yield ranked()
            raise
        finally:
            steps.close()
    yield ranked()
