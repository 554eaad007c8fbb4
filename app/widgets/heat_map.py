"""What each template makes of the selected image."""

import numpy as np
from PySide6.QtWidgets import QHeaderView

from app.state.session import Session
from app.widgets.shaded_table import Cell, ShadedTable
from clipcore.units import percent_text
from clipcore.zeroshot.templates import SLOT

_LABELS_SHOWN, _MOST_ROWS_SHOWN = 4, 6


class HeatMap(ShadedTable):
    """Its columns are the image's best labels, with its true one."""

    def __init__(self, session: Session) -> None:
        super().__init__("What each template makes of the selected image", 190)
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self._session = session
        self._cosines = self._shares = np.zeros((0, 0), np.float32)

    def cell(self, row: int, column: int) -> Cell:
        cosine, share = float(self._cosines[row, column]), float(self._shares[row, column])
        meaning = (
            f"“{self.row_names[row]}” alone gives “{self.column_names[column]}” a cosine of "
            f"{cosine:.3f}, and {percent_text(share)} among these labels"
        )
        return Cell(f"{cosine:.3f}", meaning, share)

    def refresh(self) -> None:
        photo, ranking = self._session.selected, self._session.ranking
        vector, scorer = ranking.vector_of(photo.id) if photo else None, ranking.scorer
        if not photo or not scorer or vector is None:
            self.show_names([], [])
        else:
            labels = scorer.scores(vector).order[:_LABELS_SHOWN].tolist()
            known = self._session.known.get(photo.id)
            truth = scorer.definition.index_of(known.label) if known else None
            if truth is not None and truth not in labels:
                labels[-1] = truth
            self._cosines, self._shares = scorer.by_each_template(vector, labels)
            self.show_names(
                [each.text.replace(SLOT, "[label]") for each in scorer.definition.active_templates],
                [f"{'✓ ' * (label == truth)}{scorer.labels[label]}" for label in labels],
            )
        rows = min(len(self.row_names), _MOST_ROWS_SHOWN)
        self.setFixedHeight(self.fontMetrics().height() + 8 + rows * self.rowHeight(0))
