"""Says what the library holds and how far indexing is."""

from collections.abc import Callable

from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QWidget

from app import theme
from app.state.desk import Desk
from app.widgets.controls import Progress, button
from app.widgets.layouts import row
from app.widgets.plain_text import OneLine
from clipcore.inputs.signatures import A_SIDECAR
from clipcore.units import count_text, duration_text


class IndexStatus(QWidget):
    def __init__(self, desk: Desk, show_skipped: Callable[[], None]) -> None:
        super().__init__()
        self.setMinimumHeight(32)
        self._desk = desk
        self.summary, self._progress = OneLine("muted"), Progress("Indexing progress")
        self._progress.setFixedWidth(120)
        self.skipped = button("", show_skipped, role="quiet")
        self._alert = theme.icon("alert-outline")
        self.pause = button("Pause", desk.indexer.pause)
        self.resume = button("Resume", desk.indexer.resume)
        layout = row(self.summary, self.skipped, self._progress, self.pause, self.resume, gap=12)
        layout.setStretch(0, 1)
        self.setLayout(layout)
        desk.overview.changed.connect(self._refresh)
        desk.indexer.progressed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        overview, indexer = self._desk.overview, self._desk.indexer
        status, progress = overview.status, indexer.progress
        parts = [count_text(status.photos, "photo")]
        if self._desk.models.model and status.covered < status.photos:
            parts = [f"This model covers {status.covered:,} of {parts[0]}"]
        if offline := sum(not folder.online for folder in status.folders):
            parts.append(f"{count_text(offline, 'folder')} offline")
        if progress and progress.total is None:
            parts.append(f"Looking for changes: {count_text(progress.done, 'file')}")
        elif progress:
            parts.append(f"Indexing {progress.done:,} of {progress.total:,}")
            if progress.seconds_left is not None:
                parts.append(
                    f"{progress.rate:.1f} a second, {duration_text(progress.seconds_left)} left"
                )
        elif status.pending or indexer.paused:
            parts.append(f"{'Paused, with ' if indexer.paused else ''}{status.pending:,} pending")
        self.summary.setText(" · ".join(parts))
        # Tagging writes a sidecar for each photo, which must not look like trouble.
        sidecars = overview.skipped[A_SIDECAR]
        others = overview.skipped.total() - sidecars
        self.skipped.setText(f" {others:,} skipped" if others else count_text(sidecars, "sidecar"))
        self.skipped.setIcon(self._alert if others else QIcon())
        self.skipped.setVisible(bool(overview.skipped))
        if progress:
            self._progress.set_share(progress.done, progress.total or 0)
        self._progress.setVisible(bool(progress))
        self.pause.setVisible(bool(progress))
        self.resume.setVisible(indexer.paused)
