"""The commands that act on a page's photos."""

import logging
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from pathlib import Path

from PySide6.QtCore import QLocale
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu, QPushButton, QWidget

from app import pickers
from app.state.desk import Desk
from app.state.organizer import Results, Scope
from app.widgets.controls import opener
from app.widgets.duplicates_dialog import DuplicatesDialog
from app.widgets.history_dialog import HistoryDialog
from app.widgets.job_dialog import JobDialog
from app.widgets.plain_text import text
from app.widgets.plan_dialog import PlanDialog
from clipcore.organize.export import export
from clipcore.steps import Progress
from clipcore.units import count_text

log = logging.getLogger(__name__)

# What there is to act on now, the likeliest first.
Scopes = Callable[[], Sequence[Scope]]


class OrganizeMenu(QMenu):
    def __init__(self, desk: Desk, scopes: Scopes, window: QWidget) -> None:
        super().__init__("&Organise", window)
        self._desk, self._window = desk, window
        self.dialog: JobDialog | None = None
        self.add_to(self, scopes, ("Ctrl+Shift+F", "Ctrl+Shift+K", "Ctrl+E", ""))
        self.addAction("Find &duplicates…", QKeySequence("Ctrl+D"), self._find_duplicates)
        self.addAction("&History and undo…", QKeySequence("Ctrl+Shift+H"), self._show_history)
        self.insertSeparator(self.actions()[-2])

    def add_to(self, widget: QWidget, scopes: Scopes, keys: Sequence[str] = ("",) * 4) -> None:
        commands = {
            "&Sort into folders…": partial(self._plan, True),
            "&Tag with keywords…": partial(self._plan, False),
            "&Export as CSV…": partial(self._export, "CSV"),
            "Export as &JSON…": partial(self._export, "JSON"),
        }

        def run(command: Callable[[Sequence[Scope]], None]) -> None:
            if offered := scopes():
                command(offered)
            else:
                log.warning("There are no results yet. Classify images, or search the library.")

        for (title, command), shortcut in zip(commands.items(), keys, strict=True):
            action = QAction(title, widget, shortcut=QKeySequence(shortcut))
            action.triggered.connect(lambda _=False, command=command: run(command))
            widget.addAction(action)

    def button(self) -> QPushButton:
        """For a page's own row of buttons."""
        control = opener("Organise", "folder-move-outline")
        control.menu().addActions(self.actions())
        return control

    @cached_property
    def _duplicates(self) -> DuplicatesDialog:
        return DuplicatesDialog(self._desk.organizer, self._desk.cards, self._window)

    def _open(self, dialog: JobDialog) -> None:
        if self.dialog and not isinstance(self.dialog, DuplicatesDialog):
            self.dialog.deleteLater()
        self.dialog = dialog
        dialog.open()

    def _plan(self, sorting: bool, scopes: Sequence[Scope]) -> None:
        self._open(PlanDialog(sorting, scopes, self._desk.organizer, self._window))

    def _show_history(self) -> None:
        self._open(HistoryDialog(self._desk.organizer, self._window))

    def _find_duplicates(self) -> None:
        if self._desk.overview.status.folders:
            self._open(self._duplicates)
        else:
            log.warning("To find duplicates, first add your photo folders to the library.")

    def _export(self, kind: str, scopes: Sequence[Scope]) -> None:
        scope, suffix = scopes[0], kind.lower()
        title = f"Export {scope.title[0].lower()}{scope.title[1:]}"
        file = pickers.new_file(
            self._window, title, f"{kind} (*.{suffix})", Path(f"results.{suffix}")
        )
        if not file:
            return
        comma = QLocale.system().decimalPoint() == ","  # As this computer's Excel expects.
        dialog = JobDialog("Export", self._desk.organizer, self._window)
        dialog.lay_out(body=text(scope.title, "muted"), buttons=(None, dialog.dismiss))
        dialog.resize(480, 150)

        def write(results: Results, progress: Progress) -> int:
            return export(
                results(progress),
                file,
                model=scope.model,
                query=scope.query or "",
                labels=scope.labels,
                decimal_comma=comma,
                replace=True,  # The file dialog has asked.
            )

        def tell(count: int) -> None:
            dialog.say(f"Saved {count_text(count, 'photo')} to {file}.")

        def start(results: Results) -> None:
            if dialog is self.dialog and dialog.isVisible():
                dialog.run("Exporting", partial(write, results), tell)

        self._open(dialog)
        scope.load(True, start)
