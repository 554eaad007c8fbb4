"""Paints the grid's headings and thumbnails."""

from pathlib import Path

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QBrush, QFont, QPainter, QPixmap, QPixmapCache
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem, QTableView

from app import theme
from app.state.photos import Photo
from app.state.pictures import Pictures
from app.widgets.basics import draw_rounded, draw_text, showable
from app.widgets.chips import Index
from app.widgets.grid_model import GridModel, title_of
from clipcore.zeroshot.scoreboard import Group

PADDING, CAPTION_HEIGHT = 5, 22
_RADIUS = 7


class GridDelegate(QStyledItemDelegate):
    def __init__(self, view: QTableView, model: GridModel, pictures: Pictures) -> None:
        super().__init__(view)
        self._view, self._model, self._pictures = view, model, pictures

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        group, place = self._model.group_at(index)
        painter.save()
        if place < 0:
            self._paint_heading(painter, option, group)
        elif photo := self._model.photo_at(index):
            self._paint_photo(painter, option, photo, self._model.figure_at(index))
        painter.restore()

    def _paint_heading(self, painter: QPainter, option: QStyleOptionViewItem, group: Group) -> None:
        # Each cell paints its slice of the row, since thousands of Qt's spans are slow.
        painter.setClipRect(option.rect)
        colours, width = theme.colours(), self._view.viewport().width()
        area = QRect(PADDING, option.rect.bottom() - 26, width - 2 * PADDING, 24)
        if group.label is not None:
            dot = QRect(area.left(), area.center().y() - 4, 10, 10)
            draw_rounded(painter, dot, theme.label_colour(group.label), 5)
            area.adjust(18, 0, 0, 0)
        font = QFont(option.font)
        font.setBold(True)
        painter.setFont(font)
        title, name = title_of(group, self._model.ranking), area.adjusted(0, 0, -60, 0)
        draw_text(painter, name, title, colours.text)
        area.adjust(min(painter.fontMetrics().horizontalAdvance(title), name.width()) + 8, 0, 0, 0)
        painter.setFont(option.font)
        draw_text(painter, area, f"{len(group.ids):,}", colours.muted)

    def _paint_photo(
        self, painter: QPainter, option: QStyleOptionViewItem, photo: Photo, figure: str
    ) -> None:
        colours, cell = theme.colours(), option.rect
        if option.state & QStyle.StateFlag.State_Selected:
            edge = 2 if self._view.hasFocus() else 1
            draw_rounded(painter, cell, colours.accent, _RADIUS + 4)
            draw_rounded(
                painter, cell.adjusted(edge, edge, -edge, -edge), colours.tint, _RADIUS + 3
            )
        side = cell.width() - 2 * PADDING
        square = QRect(cell.left() + PADDING, cell.top() + PADDING, side, side)
        if tile := self._tile(photo, side):
            painter.drawPixmap(square, tile)
        else:
            draw_rounded(painter, square, colours.hover, _RADIUS)
        caption = QRect(square.left() + 2, square.bottom() + 3, side - 4, CAPTION_HEIGHT - 2)
        draw_text(painter, caption, figure, colours.text, Qt.AlignmentFlag.AlignRight)
        caption.adjust(0, 0, -option.fontMetrics.horizontalAdvance(f" {figure}"), 0)
        draw_text(painter, caption, showable(Path(photo.name).name), colours.muted)

    def _tile(self, photo: Photo, side: int) -> QPixmap | None:
        pixels = round(side * self._view.devicePixelRatio())
        key, tile = f"{id(self)} {photo.id} {pixels}", QPixmap()
        if QPixmapCache.find(key, tile):
            return tile
        thumbnail = QPixmap()
        if not thumbnail.loadFromData(self._pictures.thumbnails.get(photo.id, b"")):
            return None
        tile = QPixmap(pixels, pixels)
        tile.fill(Qt.GlobalColor.transparent)
        with QPainter(tile) as painter:
            smooth = Qt.TransformationMode.SmoothTransformation
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            cover = thumbnail.scaled(
                tile.size(), Qt.AspectRatioMode.KeepAspectRatioByExpanding, smooth
            )
            painter.setBrush(QBrush(cover))
            radius = _RADIUS * pixels / side
            painter.drawRoundedRect(tile.rect(), radius, radius)
        QPixmapCache.insert(key, tile)
        return tile
