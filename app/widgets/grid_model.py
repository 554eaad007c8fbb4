"""Lays groups of photos out as a table: a heading row, then rows of thumbnails."""

import math
from bisect import bisect_right
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QObject, Qt

from app.state.photos import Photo
from app.state.session import Session
from app.widgets.basics import showable, tooltip
from app.widgets.chips import Index
from clipcore.units import percent_text
from clipcore.zeroshot.scoreboard import Group, Ranking

_USABLE = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable


def title_of(group: Group, ranking: Ranking) -> str:
    if not ranking.labels:
        return "All images"
    return "Not scored yet" if group.label is None else showable(ranking.labels.labels[group.label])


class GridModel(QAbstractTableModel):
    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self._session, self.ranking = session, session.ranking
        self._groups: list[Group] = []
        self._columns = 1
        self._starts = [0]  # Each group's heading row, then the number of rows.

    @property
    def heading_rows(self) -> list[int]:
        return self._starts[:-1]

    def arrange(self, groups: list[Group], columns: int) -> None:
        self.beginResetModel()
        self.ranking, self._groups, self._columns = self._session.ranking, groups, columns
        heights = (1 + math.ceil(len(group.ids) / columns) for group in groups)
        self._starts = [0, *accumulate(heights)]
        self.endResetModel()

    def group_at(self, index: Index) -> tuple[Group, int]:
        """The group, and the cell's place in it. That is negative in the heading row."""
        at = bisect_right(self._starts, index.row()) - 1
        row = index.row() - self._starts[at] - 1
        return self._groups[at], row * self._columns + index.column()

    def photo_at(self, index: Index) -> Photo | None:
        if not index.isValid():
            return None
        group, place = self.group_at(index)
        inside = 0 <= place < len(group.ids)
        return self._session.photos.get(int(group.ids[place])) if inside else None

    def index_of(self, photo: Photo | None) -> QModelIndex:
        if photo and self._groups:
            places = np.flatnonzero(np.concatenate([g.ids for g in self._groups]) == photo.id)
            if len(places):
                firsts = [0, *accumulate(len(group.ids) for group in self._groups)]
                at = bisect_right(firsts, places[0]) - 1
                row, column = divmod(int(places[0]) - firsts[at], self._columns)
                return self.index(self._starts[at] + 1 + row, column)
        return QModelIndex()

    def figure_at(self, index: Index) -> str:
        """How sure the photo's best label is."""
        group, place = self.group_at(index)
        if group.label is None or not self.ranking.labels:
            return ""
        sureness = float(self.ranking.sureness[group.ids[place]])
        return percent_text(sureness) if len(self.ranking.labels.labels) > 1 else f"{sureness:.3f}"

    def rowCount(self, parent: Index = QModelIndex()) -> int:  # noqa: B008
        return self._starts[-1]

    def columnCount(self, parent: Index = QModelIndex()) -> int:  # noqa: B008
        return self._columns

    def flags(self, index: Index) -> Qt.ItemFlag:
        return _USABLE if self.photo_at(index) else Qt.ItemFlag.NoItemFlags

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role == Qt.ItemDataRole.ToolTipRole and (photo := self.photo_at(index)):
            return tooltip(photo.name)
        if role == Qt.ItemDataRole.AccessibleTextRole and (photo := self.photo_at(index)):
            title = title_of(self.group_at(index)[0], self.ranking)
            return f"{showable(Path(photo.name).name)}, {title} {self.figure_at(index)}"
        return None
