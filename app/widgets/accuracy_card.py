"""The accuracy, with what the last edit did to it."""

from collections.abc import Callable

from PySide6.QtWidgets import QFrame

from app.state.desk import Desk
from app.widgets.controls import button
from app.widgets.layouts import column, row
from app.widgets.plain_text import OneLine, text
from clipcore.units import count_text
from clipcore.zeroshot.evidence import Evidence


class AccuracyCard(QFrame):
    def __init__(self, desk: Desk, show_change: Callable[[], object]) -> None:
        super().__init__()
        self.setObjectName("card")
        self._desk = desk
        self.figure = text(role="figure")
        self.basis, self.change, self.threshold = OneLine("strong"), OneLine(), OneLine("muted")
        self.show_change = button("Show", show_change, role="link")
        self.show_change.setAccessibleName("Show the images that the last edit fixed and broke")
        policy = self.show_change.sizePolicy()
        policy.setRetainSizeWhenHidden(True)
        self.show_change.setSizePolicy(policy)
        change = row(self.change, self.show_change)
        change.setStretch(0, 1)
        layout = row(self.figure, column(self.basis, change, self.threshold, gap=0), gap=16)
        layout.setContentsMargins(16, 10, 10, 10)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        desk.study.measured.connect(self._refresh)
        desk.session.progressed.connect(self._dim_while_outdated)
        self._refresh()

    def _dim_while_outdated(self) -> None:
        reading = self._desk.session.reading
        self.figure.setEnabled(not reading or reading.what == "templates")

    def _refresh(self) -> None:
        evidence, change = self._desk.session.evidence, self._desk.study.change
        accuracy = evidence.accuracy if evidence else None
        self.figure.setText("–" if accuracy is None else f"{accuracy:.1%}")
        self.threshold.setText(self._threshold_effect(evidence))
        fixed, broken = (len(change.fixed), len(change.broken)) if change else (0, 0)
        self.show_change.setVisible(bool(fixed + broken))
        if not evidence or accuracy is None:
            used_up = evidence and evidence.left_out
            self.basis.setText(
                "Every labelled image is an example" if used_up else "No accuracy yet"
            )
            self.change.setText("Drop a folder with a subfolder for each label.")
            return
        unseen = f" ({evidence.left_out:,} used for teaching or tuning)" * bool(evidence.left_out)
        self.basis.setText(f"right on {count_text(len(evidence.ids), 'image')}{unseen}")
        if change and fixed + broken:
            chance = "beyond chance" if change.beyond_chance else "could be chance"
            self.change.setText(f"Last edit fixed {fixed:,} and broke {broken:,}: {chance}")
        else:
            self.change.setText("The last edit changed no answer." if change else "")

    def _threshold_effect(self, evidence: Evidence | None) -> str:
        if evidence and len(evidence.ids):
            hidden, others = int((evidence.right & ~evidence.kept).sum()), evidence.others_let_in
            let_in = f", and lets in {others.sum():,} of {len(others):,} others" * bool(len(others))
            return f"The threshold hides {count_text(hidden, 'right answer')}{let_in}."
        ranking = self._desk.session.ranking
        unmatched = ranking.unmatched
        total = count_text(len(ranking.scored), "image")
        if unmatched:
            return f"{unmatched:,} of {total} fit none of the labels."
        return "Every image fits a label." if len(ranking.scored) else ""
