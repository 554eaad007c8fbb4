"""The labels that the user has entered."""

import logging
from collections.abc import Iterable

from app.state.events import Event
from clipcore.errors import ClipError
from clipcore.zeroshot.labels import distinct_labels, parse_labels

log = logging.getLogger(__name__)


class Labels:
    """Finished labels are chips. The draft, still being typed, is scored as well."""

    def __init__(self, chips: Iterable[str]) -> None:
        self.chips: list[str] = []
        self._draft = ""
        self.changed: Event[[]] = Event()
        self.cleared: Event[[]] = Event()
        self.set(chips)

    @property
    def all(self) -> list[str]:
        """May repeat a label, since the draft may."""
        return self.chips + ([self._draft] if self._draft else [])

    def set(self, labels: Iterable[str]) -> bool:
        try:
            self.chips = distinct_labels(labels)
        except ClipError as error:
            log.error("%s", error)
            return False
        self.changed.emit()
        return True

    def enter(self, finished: str, draft: str | None = None) -> bool:
        """Add the labels in `finished`, and replace the draft. Return False if that is refused."""
        try:
            labels = parse_labels(finished)
            if draft is not None:
                self._draft = ", ".join(parse_labels(draft))
        except ClipError as error:
            log.error("%s", error)
            return False
        if labels:
            return self.set(self.chips + labels)
        self.changed.emit()
        return True

    def clear(self) -> None:
        self._draft = ""
        self.cleared.emit()
        self.set([])

    def replace(self, index: int, labels: Iterable[str]) -> None:
        self.set([*self.chips[:index], *labels, *self.chips[index + 1 :]])
