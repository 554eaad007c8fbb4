"""Takes the user's word for what images show."""

import logging
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from app.state import scoring
from app.state.document import Document
from app.state.model_jobs import SELECTED
from app.state.photos import Photo
from app.state.session import Session
from app.state.worker import Steps
from clipcore.errors import ClipError, ImageError
from clipcore.inputs.files import Unreadable
from clipcore.runtime.model import Model
from clipcore.zeroshot.definition import MAX_EXAMPLES, Definition
from clipcore.zeroshot.examples import Example
from clipcore.zeroshot.preparer import Reading
from clipcore.zeroshot.scoreboard import Scoreboard

log = logging.getLogger(__name__)

_Answered = list[tuple[Photo, Example]]


class Teacher:
    """A label is given by name, and None is "None of these"."""

    def __init__(self, session: Session, document: Document) -> None:
        self.pending: set[int] = set()  # The photos whose answer is on its way.
        self._session, self._document = session, document

    def answer(self, photos: Sequence[Photo], label: str | None, *, teach: bool = True) -> None:
        """Without `teach`, the answer counts towards the accuracy instead."""
        ids = {photo.id for photo in photos}

        def take(result: _Answered | Reading) -> None:
            self._session.jobs.show_reading(
                "answer", result if isinstance(result, Reading) else None
            )
            if isinstance(result, list):
                self._session.by_content.update((each.content, photo) for photo, each in result)
                self._document.edit(partial(_with_answer, [e for _, e in result], label, teach))

        def end() -> None:
            self.pending -= ids
            self._session.jobs.show_reading("answer", None)

        if not photos:
            log.warning("No images were found there.")
        elif len(photos) > MAX_EXAMPLES:
            log.error(f"These are more examples than the limit of {MAX_EXAMPLES:,}.")
        elif self._session.jobs.run(
            object(), partial(_examples, photos), take, SELECTED, on_end=end
        ):
            self.pending |= ids
        else:
            log.warning("Examples can be given once the model is ready.")

    def teach_files(self, paths: Sequence[Path], label: str | None) -> None:
        self._session.intake.find(paths, partial(self.answer, label=label))

    def teach_data(self, make_file: Callable[[], bytes], label: str | None) -> None:
        self._session.intake.find(make_file, partial(self.answer, label=label))


def _with_answer(
    examples: list[Example], label: str | None, teach: bool, definition: Definition
) -> Definition:
    if label is None:
        return definition.with_answer(examples, None, teach=teach)
    definition = definition.including([label])  # It may still have been a draft.
    if (index := definition.index_of(label)) is None:
        raise ClipError(f"“{label}” is no longer a label.")
    return definition.with_answer(examples, index, teach=teach)


def _examples(
    photos: Sequence[Photo], model: Model, board: Scoreboard
) -> Steps[_Answered | Reading]:
    for batch in scoring.encode(photos, (), model, board):
        for photo, reason in batch.failed if batch else ():
            log.warning("%s", Unreadable(photo.name, reason))
        done = sum(board.has(photo.id) for photo in photos) if batch else 0
        yield Reading("examples", done, len(photos)) if batch and len(photos) > 1 else None
    answered = []
    for photo in photos:
        if board.has(photo.id):
            try:
                example = Example.of(photo.source)
            except ImageError as error:
                log.warning("%s", Unreadable(photo.name, str(error)))
                continue
            example.remember(model, board.vectors[photo.id])
            answered.append((photo, example))
            yield None
    yield answered
