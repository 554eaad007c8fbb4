"""Lays sections of photos out as a table: a heading row, then rows of tiles."""

import math
from bisect import bisect_right
from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QObject, Qt

from app.widgets.painting import Index
from app.widgets.plain_text import tooltip

_USABLE = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable


class SectionModel(QAbstractTableModel):
    """A photo's position counts through all sections. Nothing is stored for each photo."""

    def __init__(self, describe: Callable[[int], str], parent: QObject) -> None:
        super().__init__(parent)
        self._describe = describe
        self._columns = 1
        self._rows = [0]  # Each section's heading row, then the number of rows.
        self._firsts = [0]  # Each section's first position, then the number of photos.

    @property
    def heading_rows(self) -> list[int]:
        return self._rows[:-1]

    @property
    def count(self) -> int:
        return self._firsts[-1]

    def arrange(self, sizes: Sequence[int], columns: int) -> None:
        self.beginResetModel()
        self._columns, self._firsts = columns, [0, *accumulate(sizes)]
        self._rows = [0, *accumulate(1 + math.ceil(size / columns) for size in sizes)]
        self.endResetModel()

    def heading_at(self, index: Index) -> int | None:
        """The section that this cell's row heads."""
        section = bisect_right(self._rows, index.row()) - 1
        return section if self._rows[section] == index.row() else None

    def position_at(self, index: Index) -> int | None:
        section = bisect_right(self._rows, index.row()) - 1
        if not index.isValid() or section == len(self._rows) - 1:
            return None
        place = (index.row() - self._rows[section] - 1) * self._columns + index.column()
        position = self._firsts[section] + place
        return position if place >= 0 and position < self._firsts[section + 1] else None

    def section_of(self, position: int) -> int:
        return bisect_right(self._firsts, position) - 1

    def index_of(self, position: int | None) -> QModelIndex:
        if position is None or not 0 <= position < self.count:
            return QModelIndex()
        section = self.section_of(position)
        row, column = divmod(position - self._firsts[section], self._columns)
        return self.index(self._rows[section] + 1 + row, column)

    def rowCount(self, parent: Index = QModelIndex()) -> int:  # noqa: B008
        return self._rows[-1]

    def columnCount(self, parent: Index = QModelIndex()) -> int:  # noqa: B008
        return self._columns

    def flags(self, index: Index) -> Qt.ItemFlag:
        return Qt.ItemFlag.NoItemFlags if self.position_at(index) is None else _USABLE

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role in (Qt.ItemDataRole.ToolTipRole, Qt.ItemDataRole.AccessibleTextRole):
            position = self.position_at(index)
            words = "" if position is None else self._describe(position)
            return tooltip(words) if words and role == Qt.ItemDataRole.ToolTipRole else words
        return None
