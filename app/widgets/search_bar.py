"""The words, examples and things to avoid that make up a search."""

import logging
from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QLineEdit, QWidget

from app import drops, theme
from app.state.search import Search
from app.widgets.controls import button, share_keys
from app.widgets.layouts import column, panel, row
from app.widgets.plain_text import showable
from clipcore.library.query import split_negation
from clipcore.runtime.pipeline import ImageSource
from clipcore.zeroshot.labels import MAX_LABEL_LENGTH, parse_labels

log = logging.getLogger(__name__)

MOST_EXAMPLES = 20


class _Field(QLineEdit):
    def __init__(self, name: str, hint: str, icon: str, paste_image: Callable[[], None]) -> None:
        super().__init__(placeholderText=hint, clearButtonEnabled=True, maxLength=MAX_LABEL_LENGTH)
        self.setObjectName("labels")
        self.setAccessibleName(name)
        self.setAcceptDrops(False)
        self.addAction(theme.icon(icon), QLineEdit.ActionPosition.LeadingPosition)
        self._paste_image = paste_image
        share_keys(self, undo=lambda: False)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Paste) and not drops.is_text(
            drops.on_clipboard()
        ):
            self._paste_image()
        else:
            super().keyPressEvent(event)


class SearchBar(QWidget):
    def __init__(self, search: Search, paste_image: Callable[[], None], *buttons: QWidget) -> None:
        super().__init__()
        self._search = search
        hint = "Describe a photo, or drop one to find more like it"
        self.words = _Field("Search", hint, "magnify", paste_image)
        self.avoid = _Field("Things to avoid", "Avoid…", "minus-circle-outline", paste_image)
        self.examples = button("", partial(self.set_examples, [], ""), "close")
        self.suggestion = button("", self._avoid_instead, "lightbulb-on-outline")
        top = row(self.words, self.avoid, *buttons)
        top.setStretch(0, 3)
        top.setStretch(1, 1)
        self._extras = panel(row(self.examples, self.suggestion, None))
        self.setLayout(column(top, self._extras))
        self.setFocusProxy(self.words)
        self.words.textChanged.connect(self._change)
        self.avoid.textChanged.connect(self._change)
        self._show_extras()

    def set_examples(self, images: Sequence[ImageSource], name: str) -> None:
        """Search by these images, beside whatever is typed. `name` is that of the first."""
        if len(images) > MOST_EXAMPLES:
            log.warning(f"Only the first {MOST_EXAMPLES} of the {len(images):,} images are used.")
        images = images[:MOST_EXAMPLES]
        more = f" and {len(images) - 1} more" if len(images) > 1 else ""
        self.examples.setText(f" Like {_on_button(name)}{more}")
        self.examples.setAccessibleName(f"Remove the example {showable(name)}{more}")
        self._search.change(like=tuple(images))
        self._show_extras()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.words.clear()
            self.avoid.clear()
            self.set_examples([], "")
        else:
            super().keyPressEvent(event)

    def _change(self) -> None:
        self._search.change(text=self.words.text(), avoid=tuple(parse_labels(self.avoid.text())))
        self._show_extras()

    def _show_extras(self) -> None:
        negation, like = split_negation(self.words.text()), self._search.query.like
        if negation:
            self.suggestion.setText(
                f" The model overlooks negation. Avoid: {_on_button(negation[1])}"
            )
        self.suggestion.setVisible(bool(negation))
        self.examples.setVisible(bool(like))
        self._extras.setVisible(bool(negation or like))

    def _avoid_instead(self) -> None:
        if negation := split_negation(self.words.text()):
            self.avoid.setText(", ".join(filter(None, (self.avoid.text().strip(), negation[1]))))
            self.words.setText(negation[0])


def _on_button(words: str) -> str:
    """A button takes & for the mark of its shortcut."""
    return showable(words if len(words) <= 40 else f"{words[:39]}…").replace("&", "&&")
