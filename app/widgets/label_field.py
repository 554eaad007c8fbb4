"""The field in which labels are typed."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QLineEdit

from app import drops, theme
from app.state.labels import Labels
from app.widgets.controls import share_keys
from clipcore.zeroshot.labels import quoted, split_typed


class LabelField(QLineEdit):
    """A comma or Enter turns what is before it into a chip."""

    def __init__(self, labels: Labels, paste_images: Callable[[], None]) -> None:
        super().__init__(maxLength=2**23)
        self.setObjectName("labels")
        self.setAccessibleName("Add labels")
        self._labels, self._paste_images = labels, paste_images
        self.setPlaceholderText("Type labels, such as: cat, dog, bird")
        self.addAction(theme.icon("tag-outline"), QLineEdit.ActionPosition.LeadingPosition)
        self.setAcceptDrops(False)  # The window takes every drop.
        share_keys(self, undo=lambda: not self.text())
        labels.cleared.connect(self.clear)
        self.textEdited.connect(self._take)
        self.returnPressed.connect(lambda: self._take(f"{self.text()}\n"))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Paste):
            self._paste()
        elif event.key() == Qt.Key.Key_Backspace and not self.text() and self._labels.chips:
            if not event.isAutoRepeat():  # Holding the key stops at the end of a label.
                self._reopen_last()
        else:
            super().keyPressEvent(event)

    def _paste(self) -> None:
        if drops.is_text(data := drops.on_clipboard()):
            # A pasted list is finished to its last label; a lone word may be typed on.
            self.insert(f"\n{data.text()}\n" if split_typed(data.text())[0] else data.text())
        else:
            self._paste_images()

    def _take(self, typed: str) -> None:
        finished, draft = split_typed(typed)
        if self._labels.enter(finished, draft) and (finished or draft.isspace()):
            self.setText(draft.lstrip())

    def _reopen_last(self) -> None:
        self.setText(quoted(self._labels.reopen_last()))
