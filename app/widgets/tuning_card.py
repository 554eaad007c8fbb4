"""The search for the best templates, and what it found."""

from PySide6.QtWidgets import QFrame

from app.state.study import Study
from app.widgets.controls import button, restyle
from app.widgets.layouts import column, row
from app.widgets.plain_text import showable, text
from clipcore.zeroshot.templates import SLOT


class TuningCard(QFrame):
    def __init__(self, study: Study) -> None:
        super().__init__()
        self.setObjectName("banner")
        self.setVisible(False)
        self._study = study
        self.result, self.templates = text(role="strong", wrap=True), text(wrap=True)
        self.use = button("Use them", study.use_tuning, role="primary")
        self.dismiss = button("Cancel", study.drop_tuning)
        actions = row(None, self.dismiss, self.use)
        self.setLayout(column(self.result, self.templates, actions, margin=12, gap=6))
        study.tuned.connect(self._refresh)

    def _refresh(self) -> None:
        tuning = self._study.tuning
        self.setVisible(bool(tuning) or self._study.searching)
        self.use.setVisible(bool(tuning and tuning.is_new))
        self.dismiss.setText("Keep mine" if tuning else "Cancel")
        if not tuning:
            self.result.setText("Trying the presets on half of the labelled images…")
            self.templates.setText("The other half is kept unseen, to measure the result.")
        elif not tuning.is_new:
            self.result.setText("No preset did better than your templates.")
            self.templates.setText(f"They score {tuning.before:.1%} on the unseen half.")
        else:
            chance = "beyond chance" if tuning.change.beyond_chance else "which could be chance"
            self.result.setText(
                f"From {tuning.before:.1%} to {tuning.after:.1%} on {tuning.images:,} unseen "
                f"images, {chance}."
            )
            lines = (f"• {each.text.replace(SLOT, '[label]')}" for each in tuning.templates)
            self.templates.setText(showable("\n".join(lines)))
        if tuning and self.isVisible():
            best = self.use if tuning.after > tuning.before else self.dismiss
            for control in (self.use, self.dismiss):
                restyle(control, "role", "primary" if control is best else "")
            best.setFocus()
