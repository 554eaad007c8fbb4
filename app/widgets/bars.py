"""One image's similarity to each label, as bars."""

import math
from typing import Any

from PySide6.QtCore import QAbstractListModel, QModelIndex, QRect, Qt
from PySide6.QtGui import QFont, QPainter
from PySide6.QtWidgets import (
    QHeaderView,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
)

from app import theme
from app.widgets.chips import TOO_LONG
from app.widgets.painting import Index, draw_rounded, draw_text
from app.widgets.plain_text import showable, tooltip
from clipcore.arrays import Vectors
from clipcore.units import percent_text
from clipcore.zeroshot.scores import Score, Scorer, Scores

ROW_HEIGHT = 48
_TICK, _LEAST_SPAN = 0.05, 0.1


def axis_for(lowest: float, highest: float) -> tuple[float, float]:
    """The cosines at the two ends of a bar.

    A model uses only a narrow band of -1 to 1, so the axis follows the scores. It is never so
    short that a trifle looks like a gulf.
    """
    end = math.ceil(highest / _TICK) * _TICK
    start = math.floor((lowest - _TICK / 10) / _TICK) * _TICK
    return min(start, end - _LEAST_SPAN), end


class _Scores(QAbstractListModel):
    """Makes only the scores that are on screen."""

    scorer: Scorer | None = None
    scores: Scores

    def replace(self, scorer: Scorer | None, vector: Vectors | None) -> None:
        self.beginResetModel()
        self.scorer = scorer if vector is not None else None
        if scorer and vector is not None:
            self.scores = scorer.scores(vector)
            self.axis = axis_for(self.scores.cosines.min(), self.scores.cosines.max())
        self.endResetModel()

    def score(self, row: int) -> Score:
        return self.scores[row]

    def rowCount(self, parent: Index = QModelIndex()) -> int:  # noqa: B008
        return len(self.scores) if self.scorer else 0

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role not in (Qt.ItemDataRole.AccessibleTextRole, Qt.ItemDataRole.ToolTipRole):
            return None
        score = self.score(index.row())
        words = f"{showable(score.label)}: cosine {score.cosine:.3f}"
        assert self.scorer
        if self.scorer.definition.has_odds:
            words += f", probability {percent_text(score.probability)}"
        words += ", fits" if score.match else ""
        if score.label in self.scorer.too_long:
            words += f". {TOO_LONG}"
        return tooltip(words) if role == Qt.ItemDataRole.ToolTipRole else words


class Bars(QTableView):
    """A table, since a list view visits every row to lay itself out."""

    def __init__(self) -> None:
        super().__init__(showGrid=False)
        self.setAccessibleName("Scores")
        self.setTabKeyNavigation(False)
        self.scores = _Scores(self)
        self.setModel(self.scores)
        self.setItemDelegate(_BarDelegate(self.scores))
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.verticalHeader().setDefaultSectionSize(ROW_HEIGHT)
        self.horizontalHeader().hide()
        self.verticalHeader().hide()
        self.setSelectionMode(QTableView.SelectionMode.NoSelection)
        self.setVerticalScrollMode(QTableView.ScrollMode.ScrollPerPixel)


class _BarDelegate(QStyledItemDelegate):
    def __init__(self, scores: _Scores) -> None:
        super().__init__(scores)
        self._scores = scores

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        scores, colours, right = self._scores, theme.colours(), Qt.AlignmentFlag.AlignRight
        assert scores.scorer
        score = scores.score(index.row())
        if option.state & QStyle.StateFlag.State_HasFocus:
            draw_rounded(painter, option.rect, colours.tint, 6)
        area = option.rect.adjusted(4, 3, -4, -5)
        upper, lower = area.adjusted(0, 0, 0, -18), area.adjusted(0, 22, 0, 0)
        figures = option.fontMetrics.horizontalAdvance("cos -0.000") + 10

        font = QFont(option.font)
        font.setBold(score.match)
        painter.setFont(font)
        cut = score.label in scores.scorer.too_long
        name = showable(f"(cut to fit) {score.label}" if cut else score.label)
        name = f"✓ {name}" if score.match else name
        ink = colours.warning if cut else colours.text
        draw_text(painter, upper.adjusted(0, 0, -figures, 0), name, ink)
        if scores.scorer.definition.has_odds:
            draw_text(painter, upper, percent_text(score.probability), colours.text, right)
        painter.setFont(option.font)
        draw_text(painter, lower, f"cos {score.cosine:.3f}", colours.muted, right)

        track = QRect(lower.left(), lower.center().y() - 4, lower.width() - figures, 10)
        draw_rounded(painter, track, colours.border, 5)
        start, end = scores.axis
        track.setWidth(max(10, round(track.width() * (score.cosine - start) / (end - start))))
        fill = theme.label_colour(int(scores.scores.order[index.row()]))
        if not scores.scores.match or (scores.scorer.definition.multi_label and not score.match):
            fill.setAlpha(110)
        draw_rounded(painter, track, fill, 5)
