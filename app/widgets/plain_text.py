"""Shows users' text as text, whatever it holds."""

import html

from PySide6.QtCore import Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QLabel,
    QSizePolicy,
)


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
    """Plain text that is shortened in the middle instead of widening its layout."""

    def __init__(self, role: str = "") -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText)
        self.setProperty("role", role)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def paintEvent(self, event: QPaintEvent) -> None:
        short = self.fontMetrics().elidedText(
            self.text(), Qt.TextElideMode.ElideMiddle, self.width()
        )
        with QPainter(self) as painter:
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignVCenter, short)
