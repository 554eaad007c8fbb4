"""Paints the headings and thumbnails of a grid."""

from collections.abc import Hashable
from dataclasses import dataclass

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QColor, QFont, QPainter, QPixmap, QPixmapCache

from app import theme
from app.widgets.painting import draw_rounded, draw_text
from app.widgets.plain_text import showable

CAPTION_HEIGHT = 22
_PADDING, _RADIUS = 5, 7


@dataclass(frozen=True)
class Heading:
    title: str
    count: int | None
    colour: QColor | None = None
    ruled: bool = False


@dataclass(frozen=True)
class Tile:
    key: Hashable = None  # Equal for the same thumbnail.
    thumbnail: bytes = b""
    name: str = ""
    figure: str = ""
    badge: str = ""
    selected: bool = False


def paint_heading(painter: QPainter, row: QRect, heading: Heading) -> None:
    colours, plain = theme.colours(), painter.font()
    area = QRect(_PADDING, row.bottom() - 26, row.width() - 2 * _PADDING, 24)
    if heading.colour:
        draw_rounded(painter, QRect(area.left(), area.center().y() - 4, 10, 10), heading.colour, 5)
        area.adjust(18, 0, 0, 0)
    bold = QFont(plain)
    bold.setBold(True)
    painter.setFont(bold)
    name = area.adjusted(0, 0, -60, 0)
    draw_text(painter, name, heading.title, colours.text)
    area.adjust(
        min(painter.fontMetrics().horizontalAdvance(heading.title), name.width()) + 8, 0, 0, 0
    )
    painter.setFont(plain)
    if heading.count is not None:
        draw_text(painter, area, f"{heading.count:,}", colours.muted)
    if heading.ruled:
        painter.fillRect(area.left() + 4, area.center().y(), area.width() - 4, 2, colours.accent)


def paint_tile(painter: QPainter, cell: QRect, tile: Tile, *, focused: bool) -> None:
    colours = theme.colours()
    if tile.selected or focused:
        edge = 2 if focused else 1
        draw_rounded(painter, cell, colours.accent, _RADIUS + 4)
        fill = colours.tint if tile.selected else colours.window
        draw_rounded(painter, cell.adjusted(edge, edge, -edge, -edge), fill, _RADIUS + 3)
    side = cell.width() - 2 * _PADDING
    square = QRect(cell.left() + _PADDING, cell.top() + _PADDING, side, side)
    if tile.thumbnail:
        painter.drawPixmap(square, _rounded(tile, side, painter.device().devicePixelRatio()))
    else:
        draw_rounded(painter, square, colours.hover, _RADIUS)
    metrics = painter.fontMetrics()
    if tile.badge:
        width = metrics.horizontalAdvance(tile.badge) + 14
        badge = QRect(square.left() + 5, square.top() + 5, width, 20)
        draw_rounded(painter, badge, colours.warning_tint, 10)
        draw_text(painter, badge, tile.badge, colours.warning, Qt.AlignmentFlag.AlignHCenter)
    caption = QRect(square.left() + 2, square.bottom() + 3, side - 4, CAPTION_HEIGHT - 2)
    draw_text(painter, caption, tile.figure, colours.text, Qt.AlignmentFlag.AlignRight)
    caption.adjust(0, 0, -metrics.horizontalAdvance(f" {tile.figure}"), 0)
    draw_text(
        painter, caption, showable(tile.name), colours.muted, cut=Qt.TextElideMode.ElideMiddle
    )


def _rounded(tile: Tile, side: int, ratio: float) -> QPixmap:
    """The thumbnail's central square, with round corners."""
    pixels = round(side * ratio)
    key, result = f"{tile.key} {pixels}", QPixmap()
    if QPixmapCache.find(key, result):
        return result
    whole = QPixmap()
    whole.loadFromData(tile.thumbnail)
    cover = whole.scaled(
        pixels,
        pixels,
        Qt.AspectRatioMode.KeepAspectRatioByExpanding,
        Qt.TransformationMode.SmoothTransformation,
    )
    result = QPixmap(pixels, pixels)
    result.fill(Qt.GlobalColor.transparent)
    with QPainter(result) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(cover)
        painter.setBrushOrigin((pixels - cover.width()) // 2, (pixels - cover.height()) // 2)
        painter.drawRoundedRect(result.rect(), _RADIUS * ratio, _RADIUS * ratio)
    QPixmapCache.insert(key, result)
    return result
