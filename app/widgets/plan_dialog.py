"""Previews a sort or a tag, carries it out, and offers to undo it."""

import os
from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QLayout, QLineEdit, QWidget

from app import pickers
from app.state.organizer import Organizer, Results, Scope
from app.widgets.controls import Choices, button
from app.widgets.job_dialog import JobDialog
from app.widgets.layouts import form, panel, row
from app.widgets.plain_text import text
from app.widgets.text_table import TextTable
from clipcore.errors import UsageError
from clipcore.folders import user_path
from clipcore.organize import undoing
from clipcore.organize.plan import Left, Plan, Report
from clipcore.organize.sorting import plan_sort
from clipcore.organize.tagging import plan_tag
from clipcore.steps import Progress
from clipcore.units import count_text

_TYPING_PAUSE_MS = 250
_SORTING = "Each label gets a folder. Sidecars, RAW files and Live Photo clips go with their photo."
_TAGGING = (
    "Keywords go into XMP sidecars, never into photos. Lightroom reads those only for RAW files."
)


def undo_text(report: Report) -> str:
    words = f"Undone for {count_text(len(report.done), 'file')}.{_left_text(report.left)}"
    return words + " Undo again for the rest." * report.cancelled


def _left_text(left: Sequence[Left]) -> str:
    return f" {count_text(len(left), 'file')} left alone." if left else ""


class PlanDialog(JobDialog):
    def __init__(
        self, sorting: bool, scopes: Sequence[Scope], organizer: Organizer, parent: QWidget
    ) -> None:
        super().__init__("Sort into folders" if sorting else "Tag with keywords", organizer, parent)
        self._sorting, self._scopes = sorting, scopes
        self._plan: Plan | None = None  # The one on screen, while it can still be confirmed.
        self._undoable: int | None = None
        self._request = 0
        self._undone = ""  # Said with the preview that follows an undo.
        self.scope, self.mode = Choices("Photos"), Choices("Originals")
        self.scope.addItems([scope.title for scope in scopes])
        self.mode.offer({"Copy": "Copy, and keep the originals", "Move": "Move"}, "Copy")
        self.name, self.target = QLineEdit(scopes[0].query or ""), QLineEdit()
        self.target.setPlaceholderText("The folder to fill")
        self.browse = button("Choose…", self._browse, "folder-outline")
        fields: dict[str, QWidget | QLayout] = {"Photos": self.scope}
        if scopes[0].query is not None:
            fields["Subfolder" if sorting else "Keyword"] = self.name
        if sorting:
            self.target.setAccessibleName("Into")
            fields |= {"Into": row(self.target, self.browse), "How": self.mode}
        self._options, self.table = panel(form(fields)), TextTable("Preview")
        self.confirm = button("", self._apply, role="primary")
        self.undo = button("Undo", self._undo, "undo")
        for control in (self.browse, self.confirm, self.dismiss, self.undo):
            control.setAutoDefault(False)  # Enter in a field must not start a move.
        note = text(_SORTING if sorting else _TAGGING, "muted", wrap=True)
        self.lay_out(
            note,
            self._options,
            body=self.table,
            buttons=(self.undo, None, self.dismiss, self.confirm),
        )
        self._pause = QTimer(self, singleShot=True, interval=_TYPING_PAUSE_MS)
        self._pause.timeout.connect(self._preview)
        for field in (self.name, self.target):
            field.textChanged.connect(self._outdate)
        for box in (self.scope, self.mode):
            box.currentIndexChanged.connect(self._outdate)
        self.finished.connect(self._forget_request)
        self._preview()
        first = self.name if scopes[0].query == "" or not sorting else self.target
        (first if first.parent() else self.table).setFocus()

    def refresh(self) -> None:
        verb = self.mode.value if self._sorting else "Tag"
        noun = "file" if self._sorting else "photo"
        units = self._plan.units if self._plan else []
        count = sum(map(len, units)) if self._sorting else len(units)
        self.confirm.setText(f"{verb} {count_text(count, noun)}" if count else verb)
        self.confirm.setEnabled(bool(count) and not self.busy)
        self.confirm.setVisible(self._undoable is None)
        self._options.setEnabled(not self.working and self._undoable is None)
        self.undo.setVisible(self._undoable is not None)
        self.undo.setEnabled(not self.busy)

    def _browse(self) -> None:
        if folder := pickers.folder(self, "Sort into"):
            self.target.setText(str(folder))

    def _forget_request(self) -> None:
        self._request, self._plan = self._request + 1, None
        self._pause.stop()

    def _outdate(self) -> None:
        self._forget_request()
        self._pause.start()
        self.refresh()

    def _preview(self) -> None:
        scope, request = self._scopes[self.scope.currentIndex()], self._request
        name = None if scope.query is None else self.name.text().strip()
        target, move = self.target.text().strip(), self.mode.value == "Move"

        def plan(results: Results, progress: Progress) -> Plan:
            if not self._sorting:
                return plan_tag(results(progress), name=name, progress=progress)
            if not user_path(target).is_absolute():  # A window has no working folder to speak of.
                raise UsageError("Give the folder's whole path, or choose it.")
            return plan_sort(results(progress), target, move=move, name=name, progress=progress)

        def start(results: Results) -> None:
            if request == self._request:
                self.run(
                    "Preparing the preview",
                    partial(plan, results),
                    partial(self._show_plan, request),
                )

        self._show_steps(Plan("copy" if self._sorting else "tag"), [])
        self.refresh()
        if name == "":
            self.say(f"Name the {'subfolder' if self._sorting else 'keyword'} for these photos.")
        elif self._sorting and not target:
            self.say("Choose a folder to see where each file would go.")
        else:
            scope.load(False, start)

    def _show_plan(self, request: int, plan: Plan) -> None:
        if request == self._request:
            self._plan = plan
            self._show_steps(plan, plan.left)
            first = "Nothing has changed yet." if plan.units else "There is nothing to do."
            first, self._undone = self._undone or first, ""
            self.say(" ".join([first, *(f"{note}." for note in plan.notes)]))

    def _show_steps(self, plan: Plan, left: Sequence[Left], report: Report | None = None) -> None:
        steps = report.done if report else plan.steps

        def cells(at: int) -> tuple[str, str]:
            if at < len(left):
                return left[at].path, f"Left alone: {left[at].reason}"
            step = steps[at - len(left)]
            if step.action == "tag":
                return step.destination, ", ".join(step.labels)
            return step.path, os.path.relpath(step.destination, plan.target)

        headings = ("File", "Destination") if self._sorting else ("Sidecar", "Keywords to add")
        self.table.show_rows(headings, len(left) + len(steps), cells, len(left))

    def _apply(self) -> None:
        if plan := self._plan:
            work = partial(self._organizer.apply, plan)
            self.run("Working", work, partial(self._show_report, plan), changes=True)
            self.dismiss.setFocus()

    def _show_report(self, plan: Plan, report: Report) -> None:
        self._plan, self._undoable = None, report.operation
        self._show_steps(plan, left := report.left + plan.left, report)
        self.say(
            f"{'Stopped. ' * report.cancelled}{plan.outcome(report)}.{_left_text(left)}",
            alert=bool(report.left),
        )

    def _undo(self) -> None:
        def work(progress: Progress) -> Report:
            return undoing.undo(operation, progress=progress)

        operation = self._undoable
        self.run("Undoing", work, self._show_undone, changes=True)
        self.dismiss.setFocus()

    def _show_undone(self, report: Report) -> None:
        self.table.show_left(report.left)
        self.say(undo_text(report), alert=bool(report.left))
        if not report.left and not report.cancelled:
            self._undoable, self._undone = None, undo_text(report)
            self._outdate()
