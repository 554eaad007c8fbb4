"""Asks about the least certain images, one key for each answer."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent, QShowEvent
from PySide6.QtWidgets import QPushButton, QScrollArea, QWidget

from app.state.desk import Desk
from app.state.photos import Photo
from app.state.review import KEYS, Review
from app.widgets.controls import button, restyle, switch
from app.widgets.detail import Preview
from app.widgets.layouts import column, panel, row
from app.widgets.plain_text import OneLine, showable, text
from clipcore.zeroshot.definition import NONE_OF_THESE

_ANSWER_WIDTH = 180


class ReviewPanel(QWidget):
    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleName("Review")
        self._desk, self.queue = desk, Review(desk.session, desk.document, desk.teacher)
        self._shown: Photo | None = None
        self.preview, self.title = Preview(), OneLine("muted")
        self.answers = [self._key("", partial(self.queue.answer, n)) for n in range(len(KEYS))]
        none = self._key(f"0   {NONE_OF_THESE}", partial(self.queue.answer, None))
        skip = self._key("→   Skip", self.queue.skip)
        self.teach = switch("Teach with my answers", lambda on: setattr(self.queue, "teach", on))
        self.teach.setChecked(True)
        self.teach.setToolTip("Switched off, your answers measure the accuracy instead.")
        scroll = QScrollArea(widgetResizable=True)
        scroll.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        scroll.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        scroll.setWidget(panel(column(*self.answers, None, gap=3), "scrolled"))
        keys = panel(column(scroll, none, skip, gap=3), "answers")
        keys.setFixedWidth(_ANSWER_WIDTH)
        picture = column(self.preview, self.title, self.teach)
        picture.setStretch(0, 1)
        self._question = panel(row(picture, keys, gap=12))
        self.done = text(role="muted", wrap=True)
        self.done.setAlignment(Qt.AlignmentFlag.AlignCenter)
        layout = column(self._question, self.done)
        layout.setContentsMargins(0, 10, 0, 0)
        self.setLayout(layout)
        self.queue.changed.connect(self._refresh)
        desk.session.ranked.connect(self._advance)
        desk.pictures.preview_ready.connect(self._take_preview)

    def showEvent(self, event: QShowEvent) -> None:
        self._advance()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = event.key()
        if event.isAutoRepeat():  # A held key must not answer for images that nobody saw.
            return
        if len(event.text()) == 1 and event.text().upper() in KEYS:
            self.queue.answer(KEYS.index(event.text().upper()))
        elif key == Qt.Key.Key_0:
            self.queue.answer(None)
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.queue.answer(self.queue.suggested)
        elif key in (Qt.Key.Key_Right, Qt.Key.Key_Space):
            self.queue.skip()
        else:
            super().keyPressEvent(event)

    def _key(self, title: str, action: Callable[[], object]) -> QPushButton:
        control = button(title, lambda: (action(), self.setFocus()))
        control.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        return control

    def _advance(self) -> None:
        if self.isVisible():
            self.queue.refresh()

    def _take_preview(self, photo: Photo, jpeg: bytes) -> None:
        if photo is self._shown:
            self.preview.show_picture(jpeg)

    def _refresh(self) -> None:
        photo, pictures, labels = self.queue.photo, self._desk.pictures, self.queue.labels
        self._question.setVisible(bool(photo))
        self.done.setVisible(not photo)
        self.done.setText(
            "Nothing is left to review.\n"
            "Images that came with a label are kept for measuring, so add some that have none."
            if self._desk.session.ranking.scorer
            else "Add some labels, and the least certain images are shown here first."
        )
        if photo and photo is not self._shown:
            self.preview.show_picture(pictures.thumbnails.get(photo.id, b""))
            pictures.want_preview(photo)
            self.title.setText(showable(Path(photo.name).name))
        self._shown = photo
        for number, control in enumerate(self.answers):
            control.setVisible(number < len(labels))
            if number < len(labels):
                title = self.fontMetrics().elidedText(
                    showable(labels[number]), Qt.TextElideMode.ElideRight, _ANSWER_WIDTH - 60
                )
                control.setText(f"{KEYS[number]}   {title.replace('&', '&&')}")
                restyle(control, "suggested", number == self.queue.suggested)
        keys = ", ".join(f"{key} {label}" for key, label in zip(KEYS, labels, strict=False))
        self.setAccessibleDescription(showable(f"Press {keys}, or 0 for none of these."))
