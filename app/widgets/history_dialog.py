"""Lists past operations, and undoes any of them."""

from PySide6.QtWidgets import QHeaderView, QWidget

from app.state.organizer import Organizer
from app.widgets.controls import button
from app.widgets.job_dialog import JobDialog
from app.widgets.layouts import column, panel
from app.widgets.plain_text import text
from app.widgets.plan_dialog import undo_text
from app.widgets.text_table import TextTable
from clipcore.organize import journal, undoing
from clipcore.organize.journal import Operation
from clipcore.organize.plan import Report
from clipcore.steps import Progress


class HistoryDialog(JobDialog):
    def __init__(self, organizer: Organizer, parent: QWidget) -> None:
        super().__init__("History", organizer, parent)
        self._past: list[Operation] = []
        self.table, self.left = TextTable("Operations"), TextTable("Files left alone")
        self.left.hide()
        self.undo = button("Undo", self._undo, "undo")
        self.undo.setAutoDefault(False)
        note = text("Undo leaves alone any file that has changed since, and names it.", "muted")
        body = panel(column(self.table, self.left))
        self.lay_out(note, body=body, buttons=(self.undo, None, self.dismiss))
        self.table.selectionModel().selectionChanged.connect(lambda: self.refresh())
        self.run("Reading the history", lambda _: (journal.history(), None), self._show)

    def refresh(self) -> None:
        chosen = self._chosen()
        self.undo.setEnabled(bool(chosen and chosen.state != "undone") and not self.busy)

    def _chosen(self) -> Operation | None:
        rows = self.table.selectionModel().selectedRows()
        return self._past[rows[0].row()] if rows else None

    def _undo(self) -> None:
        def work(progress: Progress) -> tuple[list[Operation], Report]:
            report = undoing.undo(chosen.id if chosen else 0, progress=progress)
            return journal.history(), report

        chosen = self._chosen()
        self.run("Undoing", work, self._show, changes=True)
        self.table.setFocus()

    def _show(self, found: tuple[list[Operation], Report | None]) -> None:
        past, report = found

        def cells(at: int) -> tuple[str, str, str]:
            return f"{past[at].time:%Y-%m-%d %H:%M}", past[at].title, past[at].state.capitalize()

        self.table.show_rows(("When", "What", "State"), len(past), cells)
        self._past = past
        for narrow in (0, 2):
            self.table.horizontalHeader().setSectionResizeMode(
                narrow, QHeaderView.ResizeMode.ResizeToContents
            )
        # After an undo the same row stays, so that a double click can't undo a second operation.
        rows = (
            at
            for at, op in enumerate(past)
            if (op.id == report.operation if report else op.state != "undone")
        )
        if (first := next(rows, None)) is not None:
            self.table.selectRow(first)
        self.left.show_left(report.left if report else [])
        self.left.setVisible(bool(report and report.left))
        if report:
            self.say(undo_text(report), alert=bool(report.left))
        else:
            self.say("" if past else "Nothing has been sorted, tagged or trashed yet.")
