"""The confusion matrix, with each label's recall and precision."""

import math

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent, QResizeEvent

from app.widgets.painting import Index
from app.widgets.shaded_table import Cell, ShadedTable
from clipcore.units import count_text
from clipcore.zeroshot.evidence import Evidence

_FIGURES = ["Recall", "Precision"]


class Confusion(ShadedTable):
    opened = Signal(int, int)  # The true label, and the answer.

    def __init__(self) -> None:
        super().__init__("Confusion matrix", 150)
        self.setAccessibleDescription("Enter shows a cell's images.")
        self._evidence: Evidence | None = None
        self.clicked.connect(self._open)

    def show_evidence(self, evidence: Evidence | None) -> None:
        self._evidence, labels = evidence, evidence.labels if evidence else ()
        numbers = [str(number) for number in range(1, len(labels) + 1)]
        rows = [f"{number}  {label}" for number, label in zip(numbers, labels, strict=True)]
        self.show_names(rows, [*_FIGURES, *numbers] if labels else [])
        self._fit()

    def cell(self, row: int, column: int) -> Cell:
        evidence = self._evidence
        assert evidence
        name, answer = evidence.labels[row], column - len(_FIGURES)
        if answer < 0:
            share = (evidence.recall, evidence.precision)[column][row]
            if math.isnan(share):
                return Cell("–", f"There is no image to give a {_FIGURES[column].lower()}.")
            ends = (f"of the “{name}” images are found", f"of the answers “{name}” are right")
            return Cell(f"{share:.0%}", f"{share:.1%} {ends[column]}")
        count = evidence.confusion.get((row, answer), 0)
        meaning = f"{count_text(count, 'image')} of “{name}” taken for “{evidence.labels[answer]}”"
        figure = f"{count / 1000:.0f}k" if count >= 10_000 else str(count or "")
        return Cell(figure, meaning, count and count / evidence.sizes[row], row != answer)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space):
            self._open(self.currentIndex())
        else:
            super().keyPressEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def _open(self, index: Index) -> None:
        cell = index.row(), index.column() - len(_FIGURES)
        if self._evidence and cell in self._evidence.confusion:
            self.opened.emit(*cell)

    def _fit(self) -> None:
        if not self._evidence:
            return
        width = self.fontMetrics().horizontalAdvance
        figures = [width(name) + 12 for name in _FIGURES]
        longest = max(len(self.row_names), min(int(self._evidence.sizes.max()), 9999))
        even = (self.viewport().width() - sum(figures)) // len(self.row_names)
        size = max(width(str(longest)) + 10, min(even, 48))
        if size != self.horizontalHeader().defaultSectionSize():
            self.horizontalHeader().setDefaultSectionSize(size)
        for column, figure in enumerate(figures):
            self.setColumnWidth(column, figure)
