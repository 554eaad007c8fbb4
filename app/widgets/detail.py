"""The selected photo, large, with its bars."""

from pathlib import Path

from PySide6.QtCore import QPoint, QRect, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QPixmap, QResizeEvent
from PySide6.QtWidgets import QBoxLayout, QFrame, QWidget

from app import theme
from app.state.desk import Desk
from app.state.models import Loading
from app.state.photos import Photo
from app.widgets.bars import Bars
from app.widgets.correct_button import correct_button
from app.widgets.layouts import column, panel, row
from app.widgets.painting import draw_rounded
from app.widgets.plain_text import OneLine, showable, text, tooltip

_SIDE_BY_SIDE_WIDTH = 640


class Preview(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Selected image")
        self.picture, self._scaled = QPixmap(), QPixmap()
        self.setMinimumSize(160, 100)

    def show_picture(self, jpeg: bytes) -> None:
        self.picture, self._scaled = QPixmap(), QPixmap()
        self.picture.loadFromData(jpeg)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            draw_rounded(painter, self.rect(), theme.colours().window, 8)
            if self.picture.isNull():
                return
            size = self.picture.size().scaled(self.size(), Qt.AspectRatioMode.KeepAspectRatio)
            if self._scaled.size() != (pixels := size * self.devicePixelRatio()):
                self._scaled = self.picture.scaled(
                    pixels,
                    Qt.AspectRatioMode.IgnoreAspectRatio,
                    Qt.TransformationMode.SmoothTransformation,
                )
            area = QRect(QPoint(), size)
            area.moveCenter(self.rect().center())
            painter.drawPixmap(area, self._scaled)


class Detail(QFrame):
    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self.setObjectName("card")
        self.setMinimumWidth(300)
        self._desk = desk
        self.preview, self.bars = Preview(), Bars()
        self.title, self.caption = OneLine("heading"), text(role="muted", wrap=True)
        self.verdict = text(role="warning")
        self.correct = correct_button(desk)
        heading = row(self.title, self.correct)
        heading.setStretch(0, 1)
        words = column(heading, self.verdict, self.caption, gap=4)
        words.setContentsMargins(4, 0, 4, 4)
        self._layout = column(
            self.preview, panel(column(words, self.bars, gap=4)), margin=12, gap=14
        )
        self.setLayout(self._layout)
        self._scored: object = None
        self.bars.doubleClicked.connect(lambda bar: self._teach(bar.row()))
        desk.session.selection_changed.connect(self._show_photo)
        desk.session.ranked.connect(self._show_scores)
        desk.models.status_changed.connect(self._show_scores)
        desk.pictures.preview_ready.connect(self._take_preview)

    def resizeEvent(self, event: QResizeEvent) -> None:
        wide = self.width() > max(_SIDE_BY_SIDE_WIDTH, self.height())
        directions = QBoxLayout.Direction
        self._layout.setDirection(directions.LeftToRight if wide else directions.TopToBottom)
        self._layout.setStretch(0, 6 if wide else 3)
        self._layout.setStretch(1, 4)

    def _teach(self, bar: int) -> None:
        if photo := self._desk.session.selected:
            self._desk.teacher.answer([photo], self.bars.scores.score(bar).label)

    def _show_photo(self) -> None:
        if photo := self._desk.session.selected:
            self.title.setText(showable(Path(photo.name).name))
            self.title.setToolTip(tooltip(photo.name))
            self._desk.pictures.want_preview(photo)
        self.preview.show_picture(
            self._desk.pictures.thumbnails.get(photo.id, b"") if photo else b""
        )
        self._show_scores()

    def _take_preview(self, photo: Photo, jpeg: bytes) -> None:
        if photo is self._desk.session.selected:
            self.preview.show_picture(jpeg)

    def _show_scores(self) -> None:
        photo, ranking = self._desk.session.selected, self._desk.session.ranking
        vector = ranking.vector_of(photo.id) if photo else None
        # Progress on other photos leaves the bars, and their scroll position, alone.
        if (scored := (photo, ranking.scorer, vector is None)) != self._scored:
            self._scored = scored
            self.bars.scores.replace(ranking.scorer, vector)
        self.caption.setText(self._explanation())
        self.verdict.setText(verdict := self._verdict())
        self.verdict.setVisible(bool(verdict))
        self.correct.setVisible(bool(self.bars.scores.scorer))
        if photo and self.preview.picture.isNull():  # An offline photo has only its thumbnail.
            self.preview.show_picture(self._desk.pictures.thumbnails.get(photo.id, b""))

    def _verdict(self) -> str:
        scores, session = self.bars.scores, self._desk.session
        if not scores.scorer or scores.scores.match:
            return ""
        refused = map(session.photo_of, scores.scorer.definition.none_of_these.examples)
        if any(photo is session.selected for photo in refused):
            return "You marked this as none of these."
        return "None of these labels fits."

    def _explanation(self) -> str:
        scores, models = self.bars.scores, self._desk.models
        if scores.scorer:
            start, end = (f"{round(cosine, 2) + 0:.2f}".replace("-", "−") for cosine in scores.axis)
            compare = " Add a label to compare." if not scores.scorer.definition.has_odds else ""
            taught = " Examples set the order too." if scores.scorer.taught else ""
            return f"Bars show cosine similarity, from {start} to {end}.{compare or taught}"
        if not self._desk.labels.scored.labels:
            return "Type some labels above to see how well each one fits."
        if models.model:
            return "Scoring…"
        loading = isinstance(models.status, Loading)
        return "The bars appear when the model is ready." if loading else "No model is loaded."
