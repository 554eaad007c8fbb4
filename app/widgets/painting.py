"""What the views that paint their own cells share."""

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRect, Qt
from PySide6.QtGui import QColor, QPainter

Index = QModelIndex | QPersistentModelIndex


def draw_text(
    painter: QPainter,
    area: QRect,
    content: str,
    colour: str,
    align: Qt.AlignmentFlag = Qt.AlignmentFlag.AlignLeft,
    cut: Qt.TextElideMode = Qt.TextElideMode.ElideRight,
) -> None:
    short = painter.fontMetrics().elidedText(content, cut, area.width())
    painter.setPen(QColor(colour))
    painter.drawText(area, align | Qt.AlignmentFlag.AlignVCenter, short)


def draw_rounded(painter: QPainter, area: QRect, colour: QColor | str, radius: float) -> None:
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(colour))
    painter.drawRoundedRect(area, radius, radius)
