"""Says how far the work on the photos is."""

from PySide6.QtWidgets import QWidget

from app.state.desk import Desk
from app.widgets.controls import Progress, button
from app.widgets.layouts import row
from app.widgets.plain_text import OneLine
from clipcore.units import count_text

_DOING = {
    "prompts": "Reading prompts",
    "examples": "Reading examples",
    "templates": "Trying templates",
}


class Activity(QWidget):
    def __init__(self, desk: Desk) -> None:
        super().__init__(minimumHeight=32)
        self._desk = desk
        self.summary, self._progress = OneLine("muted"), Progress("Progress")
        self._progress.setFixedWidth(80)
        self.cancel = button("Stop", desk.session.stop)
        self.resume = button("Resume", desk.session.resume)
        layout = row(self.summary, self._progress, self.cancel, self.resume, gap=8)
        layout.setStretch(0, 1)
        self.setLayout(layout)
        desk.session.progressed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        session = self._desk.session
        total = len(session.photos)
        done = max(0, sum(len(g.ids) for g in session.ranking.groups) - session.ranking.waiting)
        working = session.scanning or (session.encoding and done < total)
        unfinished = not working and done < total and bool(self._desk.models.model)
        words, share = count_text(total, "image") if total else "", (done, total)
        if session.scanning:
            words, share = f"Looking for images: {total:,} so far", (0, 0)
        elif reading := session.reading:
            words = f"{_DOING[reading.what]}: {reading.done:,} of {reading.total:,}"
            share = (reading.done, reading.total)
        elif working or (unfinished and session.stopped):
            words = f"{'Scoring' if working else 'Stopped at'} {done:,} of {words}"
        elif total > 1 and session.ranking.unmatched:
            words += f" · {session.ranking.unmatched:,} unmatched"
        if session.passed_over:
            others = f"{count_text(session.passed_over, 'other file')} passed over"
            words = f"{words} · {others}" if words else others
        self.summary.setText(words)
        self._progress.set_share(*share)
        self._progress.setVisible(working or bool(session.reading))
        self.cancel.setVisible(working)
        self.resume.setVisible((unfinished and session.stopped) or bool(session.unscanned))
