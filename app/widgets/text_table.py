"""A read-only table of plain text, which costs only the rows on screen."""

from collections.abc import Callable, Sequence
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QHeaderView, QTableView

from app import theme
from app.widgets.painting import Index
from app.widgets.plain_text import showable, tooltip
from clipcore.organize.plan import Left

_Role = Qt.ItemDataRole


class _Rows(QAbstractTableModel):
    headings: Sequence[str] = ()
    count = alerts = 0
    row: Callable[[int], Sequence[str]]

    def rowCount(self, parent: Index = QModelIndex()) -> int:  # noqa: B008
        return self.count

    def columnCount(self, parent: Index = QModelIndex()) -> int:  # noqa: B008
        return len(self.headings)

    def headerData(self, at: int, side: Qt.Orientation, role: int = _Role.DisplayRole) -> Any:
        shown = role == _Role.DisplayRole and side == Qt.Orientation.Horizontal
        return showable(self.headings[at]) if shown else None

    def data(self, index: Index, role: int = _Role.DisplayRole) -> Any:
        if role in (_Role.DisplayRole, _Role.ToolTipRole):
            words = self.row(index.row())[index.column()]
            return showable(words) if role == _Role.DisplayRole else tooltip(words)
        if role == _Role.ForegroundRole and index.row() < self.alerts:
            return QColor(theme.colours().warning)
        return None


class TextTable(QTableView):
    def __init__(self, name: str) -> None:
        super().__init__(showGrid=False, wordWrap=False)
        self.setObjectName("rows")
        self.setAccessibleName(name)
        self.setTabKeyNavigation(False)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 10)
        header = self.horizontalHeader()
        header.setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        header.setHighlightSections(False)
        self.rows = _Rows(self)
        self.setModel(self.rows)

    def show_rows(
        self,
        headings: Sequence[str],
        count: int,
        row: Callable[[int], Sequence[str]],
        alerts: int = 0,
    ) -> None:
        """The first `alerts` rows stand out."""
        rows = self.rows
        rows.beginResetModel()
        rows.headings, rows.count, rows.row, rows.alerts = headings, count, row, alerts
        rows.endResetModel()

    def show_left(self, left: Sequence[Left]) -> None:
        self.show_rows(
            ("Left alone", "Why"), len(left), lambda at: (left[at].path, left[at].reason), len(left)
        )
