"""A table of figures, each on a shade that shows its size."""

from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, Qt
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem, QTableView

from app import theme
from app.widgets.painting import Index, draw_rounded
from app.widgets.plain_text import showable, tooltip

_Role = Qt.ItemDataRole


@dataclass(frozen=True)
class Cell:
    figure: str = ""
    meaning: str = ""  # For its tooltip, and for a screen reader.
    shade: float = 0.0  # From 0 to 1.
    bad: bool = False


class ShadedTable(QTableView):
    """A subclass says what each cell holds, and is asked only for those on screen."""

    def __init__(self, name: str, heading_width: int) -> None:
        super().__init__(showGrid=False, cornerButtonEnabled=False)
        self.setAccessibleName(name)
        self.setTabKeyNavigation(False)
        self.row_names: list[str] = []
        self.column_names: list[str] = []
        self.setModel(_Cells(self))
        self.setItemDelegate(_Delegate(self))
        self.setSelectionMode(QTableView.SelectionMode.NoSelection)
        self.verticalHeader().setFixedWidth(heading_width)
        self.verticalHeader().setDefaultSectionSize(28)
        self.horizontalHeader().setMinimumSectionSize(24)
        for header in (self.horizontalHeader(), self.verticalHeader()):
            header.setSectionsClickable(False)
            header.setTextElideMode(Qt.TextElideMode.ElideRight)
            header.setSectionResizeMode(header.ResizeMode.Fixed)

    def cell(self, row: int, column: int) -> Cell:
        raise NotImplementedError

    def show_names(self, rows: list[str], columns: list[str]) -> None:
        """Repaint. The user keeps their place unless the names have changed."""
        if (rows, columns) != (self.row_names, self.column_names):
            model = self.model()
            model.beginResetModel()
            self.row_names, self.column_names = rows, columns
            model.endResetModel()
        self.viewport().update()


class _Cells(QAbstractTableModel):
    def __init__(self, table: ShadedTable) -> None:
        super().__init__(table)
        self._table = table

    def rowCount(self, parent: Index = QModelIndex()) -> int:  # noqa: B008
        return len(self._table.row_names)

    def columnCount(self, parent: Index = QModelIndex()) -> int:  # noqa: B008
        return len(self._table.column_names)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        if role not in (_Role.DisplayRole, _Role.ToolTipRole):
            return None
        across = orientation == Qt.Orientation.Horizontal
        name = (self._table.column_names if across else self._table.row_names)[section]
        return tooltip(name) if role == _Role.ToolTipRole else showable(name)

    def data(self, index: Index, role: int = 0) -> Any:
        if role not in (_Role.AccessibleTextRole, _Role.ToolTipRole):
            return None
        meaning = self._table.cell(index.row(), index.column()).meaning
        return tooltip(meaning) if role == _Role.ToolTipRole else showable(meaning)


class _Delegate(QStyledItemDelegate):
    def __init__(self, table: ShadedTable) -> None:
        super().__init__(table)
        self._table = table

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        cell, colours = self._table.cell(index.row(), index.column()), theme.colours()
        area = option.rect.adjusted(1, 1, -1, -1)
        if option.state & QStyle.StateFlag.State_HasFocus:
            draw_rounded(painter, option.rect, colours.text, 6)
        draw_rounded(painter, area, colours.surface, 5)
        if cell.shade:
            shade = theme.label_colour(1 if cell.bad else 0)
            shade.setAlphaF(0.1 + 0.6 * cell.shade)
            draw_rounded(painter, area, shade, 5)
        painter.setPen(QColor(colours.text))
        painter.drawText(option.rect, Qt.AlignmentFlag.AlignCenter, cell.figure)
