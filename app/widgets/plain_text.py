"""Shows users' text as text, whatever it holds."""

import html
import os

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QCursor, QPainter, QPaintEvent
from PySide6.QtWidgets import QLabel, QSizePolicy, QToolTip


def showable(content: str) -> str:
    """Qt drops a string with the surrogates that stand for a file name's invalid bytes."""
    return content.encode(errors="replace").decode()


def text(content: str = "", role: str = "", *, wrap: bool = False) -> QLabel:
    """A label that never takes its content for HTML. `role` picks a style in style.qss."""
    label = QLabel(showable(content), textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    label.setProperty("role", role)
    return label


def tooltip(content: str) -> str:
    """Tooltips can't be told to be plain text."""
    return f"<p style='white-space: pre-wrap'>{html.escape(showable(content))}</p>"


class OneLine(QLabel):
    """Plain text that is shortened instead of widening its layout. A tooltip gives it whole."""

    def __init__(self, role: str = "") -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText)
        self.setProperty("role", role)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def event(self, event: QEvent) -> bool:
        asked = event.type() == QEvent.Type.ToolTip and not self.toolTip()
        if asked and self.fontMetrics().horizontalAdvance(self.text()) > self.width():
            QToolTip.showText(QCursor.pos(), tooltip(self.text()), self)
            return True
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        # A name or a path is told by its two ends, and a sentence by its start.
        is_sentence = " " in self.text() and os.sep not in self.text()
        cut = Qt.TextElideMode.ElideRight if is_sentence else Qt.TextElideMode.ElideMiddle
        short = self.fontMetrics().elidedText(self.text(), cut, self.width())
        with QPainter(self) as painter:
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignVCenter, short)
