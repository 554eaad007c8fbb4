"""The classifier's labels, as the user types them."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import replace

from app.state.document import Document
from app.state.events import Event
from clipcore.errors import ClipError
from clipcore.zeroshot.definition import NONE_OF_THESE, Definition, Label
from clipcore.zeroshot.labels import MAX_LABELS, label_key, parse_labels

log = logging.getLogger(__name__)


class Labels:
    """Finished labels are chips. The draft, still being typed, is scored as well."""

    def __init__(self, document: Document) -> None:
        self.document = document
        self.scored = document.definition  # With the draft.
        self.changed: Event[[]] = Event()
        self.cleared: Event[[]] = Event()
        self._draft = ""
        self._reopened: Label | None = None
        document.changed.connect(self._refresh)

    @property
    def chips(self) -> tuple[str, ...]:
        return self.document.definition.names

    def add(self, names: Iterable[str]) -> bool:
        return self.document.edit(lambda now: self._with(now, names))

    def enter(self, finished: str, draft: str | None = None) -> bool:
        """Add the labels in `finished`, and replace the draft. Return False if that is refused."""
        try:
            names = parse_labels(finished)
            if draft is not None:
                self._draft = ", ".join(parse_labels(draft))
        except ClipError as error:
            log.error("%s", error)
            return False
        before = self.document.definition
        accepted = not names or self.add(names)
        if self.document.definition is before:
            self._refresh()
        return accepted

    def reopen_last(self) -> str:
        """Make the last chip the draft. Entered again as it was, it still has its examples."""
        self._reopened = self.document.definition.labels[-1]
        self._draft = self._reopened.name
        self.replace(len(self.chips) - 1, [])
        return self._draft

    def clear(self) -> None:
        self._draft, self._reopened = "", None
        self.cleared.emit()
        self.document.edit(lambda now: replace(now, labels=(), none_of_these=Label(NONE_OF_THESE)))
        self._refresh()

    def replace(self, index: int, names: Sequence[str]) -> bool:
        """The first of `names` is the label's new name. With none, the label goes."""

        def change(now: Definition) -> Definition:
            if names:
                now = now.with_label(index, now.labels[index].renamed(names[0]))
            return now.with_names([*now.names[:index], *names, *now.names[index + 1 :]])

        return self.document.edit(change)

    def _with(self, definition: Definition, names: Iterable[str]) -> Definition:
        longer, reopened = definition.with_names([*definition.names, *names]), self._reopened
        for index in range(len(definition.labels), len(longer.labels)) if reopened else ():
            if reopened and label_key(longer.names[index]) == label_key(reopened.name):
                return longer.with_label(index, replace(reopened, name=longer.names[index]))
        return longer

    def _refresh(self) -> None:
        self.scored = self.document.definition
        if self._draft and len(self.chips) < MAX_LABELS:
            self.scored = self._with(self.scored, [self._draft])
        self.changed.emit()
