"""The window's one classifier, with the history of its edits."""

import logging
import time
from collections import deque
from collections.abc import Callable, Hashable
from functools import partial
from pathlib import Path

from app.state.events import Event
from app.state.kept_file import KeptFile
from app.state.worker import Worker, once
from clipcore.errors import ClipError
from clipcore.folders import data_folder
from clipcore.zeroshot.classifier_file import read_definition, write_definition
from clipcore.zeroshot.definition import Definition

log = logging.getLogger(__name__)

_UNDO_STEPS = 500
_PAUSE_THAT_ENDS_A_RUN = 2.0


class Document:
    def __init__(self, files: Worker) -> None:
        path = data_folder() / "classifier.json"
        advice = "To keep them meanwhile, use File > Save the classifier as."
        self._kept = KeptFile(path, "Your labels", read_definition, write_definition, advice)
        self.definition = self._remembered = self._kept.load() or Definition()
        self.file: Path | None = None
        self.step = 0  # Goes up with each edit that is undone on its own, and with each undo.
        self.changed: Event[[]] = Event()
        self.filed: Event[[]] = Event()
        self._files = files
        self._saved: Definition | None = None
        self._earlier: deque[Definition] = deque(maxlen=_UNDO_STEPS)
        self._later: deque[Definition] = deque(maxlen=_UNDO_STEPS)
        self._run: Hashable = None
        self._edited_at = 0.0

    @property
    def can_undo(self) -> bool:
        return bool(self._earlier)

    @property
    def can_redo(self) -> bool:
        return bool(self._later)

    @property
    def is_saved(self) -> bool:
        return self.definition is self._saved

    def edit(self, change: Callable[[Definition], Definition], run: Hashable = None) -> bool:
        """Return False if it is refused. Quick edits of one `run`, like typing, undo together."""
        try:
            edited = change(self.definition)
        except ClipError as error:
            log.error("%s", error)
            return False
        if edited != self.definition:
            paused = time.monotonic() - self._edited_at > _PAUSE_THAT_ENDS_A_RUN
            if run is None or run != self._run or paused:
                self._earlier.append(self.definition)
                self.step += 1
            self._later.clear()
            self.definition, self._run, self._edited_at = edited, run, time.monotonic()
            self.changed.emit()
        return True

    def undo(self) -> None:
        self._move(self._earlier, self._later)

    def redo(self) -> None:
        self._move(self._later, self._earlier)

    def open(self, path: Path) -> None:
        """It is an edit like any other, so the classifier before it is one undo away."""

        def show(definition: Definition) -> None:
            self.edit(lambda _: definition)
            self._file_as(path, self.definition)

        self._files.submit("open", once(partial(read_definition, path)), show)

    def save(self, path: Path) -> None:
        definition = self.definition

        def write() -> Path:
            write_definition(definition.finished(), path)
            return path

        self._files.submit(("save", path), once(write), lambda _: self._file_as(path, definition))

    def remember(self) -> None:
        """Keep it for the next start. Call this now and then."""
        retry = self.step and self._kept.failure and not self._files.has("remember")
        if retry or self.definition is not self._remembered:
            self._remembered = self.definition
            self._files.submit("remember", once(partial(self._kept.save, self.definition)))

    def remember_now(self, definition: Definition) -> None:
        if self.step or definition is not self._remembered:
            self._kept.save(definition)

    def _file_as(self, path: Path, definition: Definition) -> None:
        self.file, self._saved = path, definition
        self.filed.emit()

    def _move(self, source: deque[Definition], target: deque[Definition]) -> None:
        if source:
            target.append(self.definition)
            self.definition, self._run = source.pop(), None
            self.step += 1
            self.changed.emit()
