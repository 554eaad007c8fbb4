"""The controls that decide when a label applies."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QSlider, QWidget

from app.state.desk import Desk
from app.state.document import Document
from app.widgets.controls import button, close_button, switch
from app.widgets.layouts import row
from app.widgets.plain_text import text

_STEPS_PER_UNIT, _LOWEST, _HIGHEST = 10, 0, 8
_OFF = -1_000.0  # No image stands this low.


class Strictness(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self.multi_label = switch("Several labels per image", self._use_mode)
        self.multi_label.setToolTip("Judge each label on its own, so that several can apply.")
        self.slider = slider = QSlider(Qt.Orientation.Horizontal)
        slider.setPageStep(5)
        slider.setRange(_LOWEST * _STEPS_PER_UNIT, _HIGHEST * _STEPS_PER_UNIT)
        slider.setFixedWidth(110)
        slider.setAccessibleName("Threshold")
        slider.setToolTip("How well a label must fit. Further right, more images fit none.")
        slider.valueChanged.connect(self._use_threshold)
        self._value = text(role="muted")
        self._value.setFixedWidth(self.fontMetrics().horizontalAdvance("00.0"))
        self._reset = close_button("Use the usual threshold", self._use_usual, "restore")
        threshold = row(text("Threshold"), slider, self._value, self._reset, gap=6)
        self.setLayout(row(self.multi_label, threshold, gap=18))
        document.changed.connect(self._refresh)
        self._refresh()

    def _use_mode(self, several: bool) -> None:
        self._document.edit(lambda now: replace(now, multi_label=several, threshold=None))

    def _use_threshold(self, steps: int) -> None:
        threshold = _OFF if steps == self.slider.minimum() else steps / _STEPS_PER_UNIT
        self._document.edit(lambda now: replace(now, threshold=threshold), "threshold")

    def _use_usual(self) -> None:
        self._document.edit(lambda now: replace(now, threshold=None))

    def _refresh(self) -> None:
        definition = self._document.definition
        self.multi_label.setChecked(definition.multi_label)
        self.slider.blockSignals(True)
        self.slider.setValue(round(min(max(definition.bar, _LOWEST), _HIGHEST) * _STEPS_PER_UNIT))
        self.slider.blockSignals(False)
        self._value.setText("off" if definition.bar <= _OFF else f"{definition.bar:.1f}")
        self._reset.setEnabled(definition.threshold is not None)


class HiddenAnswers(QFrame):
    """Speaks up when most images fit no label, which may be the threshold's fault."""

    def __init__(self, desk: Desk, review: Callable[[], object]) -> None:
        super().__init__()
        self.setObjectName("banner")
        self.setVisible(False)
        self._desk, self._dismissed = desk, False
        self.message = text(wrap=True)
        edit = desk.document.edit
        self.show_all = button(
            "Use the best label anyway", lambda: edit(lambda now: replace(now, threshold=_OFF))
        )
        actions = (button("Give examples", review), self.show_all)
        layout = row(self.message, *actions, close_button("Dismiss", self._dismiss))
        layout.setContentsMargins(14, 6, 6, 6)
        layout.setStretch(0, 1)
        self.setLayout(layout)
        desk.session.ranked.connect(self._refresh)
        desk.session.restarted.connect(lambda: setattr(self, "_dismissed", False))

    def _dismiss(self) -> None:
        self._dismissed = True
        self.hide()

    def _refresh(self) -> None:
        ranking = self._desk.session.ranking
        unmatched = ranking.unmatched
        total, scorer = len(ranking.scored), ranking.scorer
        typing = self._desk.labels.scored is not self._desk.document.definition
        if not typing:  # Half a word fits nothing.
            hides = bool(scorer and scorer.definition.hides_most(unmatched, total))
            self.setVisible(hides and not self._dismissed)
        self.message.setText(
            f"{unmatched:,} of {total:,} images fit none of the labels. "
            "If they should, a few examples of each label help most."
        )
