"""A dialog that runs one job at a time, and shows how far it is."""

from collections.abc import Callable
from typing import TypeVar

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QSizePolicy, QWidget

from app.state.organizer import Job, Organizer
from app.widgets import controls
from app.widgets.controls import button, restyle
from app.widgets.layouts import Part, column, row
from app.widgets.plain_text import showable, text
from clipcore.steps import Progress

T = TypeVar("T")


class JobDialog(QDialog):
    def __init__(self, title: str, organizer: Organizer, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.resize(860, 560)
        self._organizer = organizer
        self._job: Job | None = None
        self.working = False  # Whether closing must first stop a job and show what it did.
        self.status = text(wrap=True)
        self.status.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.status.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.progress = controls.Progress("Progress")
        self.progress.hide()
        self.dismiss = button("Close", self.reject)
        self.finished.connect(self._abandon)

    @property
    def busy(self) -> bool:
        return self._job is not None

    def lay_out(self, *parts: Part, body: QWidget, buttons: tuple[Part, ...]) -> None:
        heading = text(self.windowTitle(), "heading")
        layout = column(
            heading, *parts, body, self.progress, self.status, row(*buttons), margin=16, gap=10
        )
        layout.setStretchFactor(body, 1)
        self.setLayout(layout)

    def say(self, words: str, *, alert: bool = False) -> None:
        self.status.setText(showable(words))
        restyle(self.status, "role", "warning" if alert else "")

    def run(
        self,
        doing: str,
        work: Callable[[Progress], T],
        use: Callable[[T], object],
        *,
        changes: bool = False,
    ) -> None:
        """It replaces the job in progress, which then delivers nothing."""
        self._abandon()

        def current(callback: Callable[..., object]) -> Callable[..., object]:
            return lambda *values: self._job is job and callback(*values)

        def show_progress(done: int, total: int) -> None:
            self.progress.set_share(done, total)
            self.say(f"{doing}: {done:,} of {total:,}" if total else f"{doing}…")

        self._job = job = self._organizer.run(
            work,
            current(use),
            on_progress=current(show_progress),
            on_error=current(lambda error: self.say(error, alert=True)),
            on_end=current(self._abandon),
        )
        self.working = changes
        show_progress(0, 0)
        self._show_state()

    def refresh(self) -> None:
        """Bring the controls up to date."""

    def reject(self) -> None:
        if self._job and self.working:
            self._job.stop()
        else:
            super().reject()

    def _abandon(self) -> None:
        if self._job:
            self._job.stop()
        self._job, self.working = None, False
        self._show_state()

    def _show_state(self) -> None:
        self.progress.setVisible(self.busy)
        self.dismiss.setText("Stop" if self.working else "Close")
        self.refresh()
