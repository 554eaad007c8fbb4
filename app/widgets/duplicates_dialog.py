"""Shows groups of duplicates side by side, and sends those not kept to the trash."""

import os
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QWidget

from app import trash
from app.state.cards import Cards
from app.state.keepers import Keepers
from app.state.organizer import Organizer
from app.widgets.controls import button, confirm
from app.widgets.empty_state import EmptyState
from app.widgets.job_dialog import JobDialog
from app.widgets.layouts import column, panel, row
from app.widgets.plain_text import OneLine, showable, text
from app.widgets.plan_dialog import undo_text
from app.widgets.text_table import TextTable
from app.widgets.tile_view import TileView
from app.widgets.tiles import Heading, Tile
from clipcore.library.library import Library
from clipcore.organize import applying, undoing
from clipcore.organize.plan import Left
from clipcore.organize.trash import plan_trash
from clipcore.steps import Progress
from clipcore.units import count_text, size_text

_HELP = "The best copy is first. Double-click a photo, or press Space, to keep it or let it go."

# The groups as they are now, what was just done, the files left alone, and what can be undone.
Outcome = tuple[Keepers, str, list[Left], int | None]


class _Groups(TileView):
    current_changed = Signal()
    toggled = Signal()

    def __init__(self, cards: Cards) -> None:
        super().__init__("Duplicates")
        self.keepers, self._cards = Keepers([]), cards
        self.set_cell_size(160)
        self.doubleClicked.connect(lambda: self.toggled.emit())

    def heading(self, section: int) -> Heading:
        group = self.keepers.groups[section]
        return Heading(
            "Identical files" if group.identical else "Copies of one photo", len(group.copies)
        )

    def tile(self, position: int) -> Tile:
        copy, doomed = self.keepers.copies[position], position in self.keepers.doomed
        card = self._cards.known.get(copy.photo)
        badge = "To the trash" if doomed else "" if copy.online else "Offline"
        path, pixels = Path(copy.path), f"{copy.width} × {copy.height}"
        group = self.keepers.groups[self.cells.section_of(position)]
        has_namesake = sum(other.endswith(os.sep + path.name) for other in group.paths) > 1
        name = f"{path.parent.name}{os.sep}{path.name}" if has_namesake else path.name
        return Tile(copy.sha256, card.thumbnail if card else b"", name, pixels, badge, not doomed)

    def describe(self, position: int) -> str:
        copy = self.keepers.copies[position]
        fate = "To the trash" if position in self.keepers.doomed else "Kept"
        beside = f" · {count_text(copy.companions, 'related file')}" * bool(copy.companions)
        return f"{fate} · {copy.format}, {size_text(copy.size)}{beside} · {copy.path}"

    def fetch(self, positions: range) -> None:
        self._cards.want([self.keepers.copies[at].photo for at in positions])

    def moved_to(self, position: int) -> None:
        self.current_changed.emit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space:
            self.toggled.emit()
        else:
            super().keyPressEvent(event)


class DuplicatesDialog(JobDialog):
    def __init__(self, organizer: Organizer, cards: Cards, parent: QWidget) -> None:
        super().__init__("Duplicates", organizer, parent)
        self.resize(QSize(940, 720).boundedTo(parent.size() - QSize(48, 48)))
        self._undoable: int | None = None
        self._compared = False
        self.grid, self.left, self.detail = (
            _Groups(cards),
            TextTable("Files left alone"),
            OneLine("muted"),
        )
        self.left.setFixedHeight(130)
        self._help = text(_HELP, "muted")
        self._none = EmptyState("check-circle-outline")
        self._none.say("No duplicates", "No photo was found twice.")
        self.only = button("Keep only this one", lambda: self._change(self.grid.keepers.keep_only))
        self.all = button("Keep the whole group", lambda: self._change(self.grid.keepers.keep_all))
        self.undo = button("Undo", self._undo, "undo")
        self.send = button("", self._ask, role="primary")
        for control in (self.only, self.all, self.undo, self.send, self.dismiss):
            control.setAutoDefault(False)
        self._tools = panel(row(self.detail, self.only, self.all))
        self._tools.layout().setStretch(0, 1)  # type: ignore[union-attr]
        body = column(self.grid, self._none, self._tools, self.left)
        body.setStretch(0, 1)
        body.setStretch(1, 1)
        self.lay_out(
            self._help,
            body=panel(body),
            buttons=(self.undo, None, self.dismiss, self.send),
        )
        self.grid.current_changed.connect(self.refresh)
        self.grid.toggled.connect(lambda: self._change(self._toggle))
        cards.arrived.connect(self.grid.viewport().update)

    def open(self) -> None:
        self._show((Keepers([]), "", [], None))
        self._compared = False
        self.run("Comparing photos", lambda progress: (_find(progress), "", [], None), self._show)
        super().open()

    def refresh(self) -> None:
        keepers, position = self.grid.keepers, self.grid.position
        count = len(keepers.doomed)
        self.send.setText(f"Send {count:,} to the trash…" if count else "Send to the trash…")
        self.send.setEnabled(bool(count) and not self.busy)
        self._help.setVisible(bool(keepers.groups))
        self._none.setVisible(self._compared and not keepers.groups)
        self.grid.setVisible(self._none.isHidden())
        self._tools.setVisible(position is not None)
        self._tools.setEnabled(not self.busy)
        self.detail.setText("" if position is None else showable(self.grid.describe(position)))
        self.undo.setVisible(self._undoable is not None)
        self.undo.setEnabled(not self.busy)

    def _change(self, edit: Callable[[int], object]) -> None:
        if self.grid.position is not None and not self.busy:
            if edit(self.grid.position) is not False:
                self.say(self._summary())
            self.grid.viewport().update()
            self.refresh()

    def _toggle(self, position: int) -> bool:
        if not (done := self.grid.keepers.toggle(position)):
            online = self.grid.keepers.copies[position].online
            self.say(
                "Every group keeps one copy. Keep another first."
                if online
                else "That file is offline."
            )
        return done

    def _summary(self) -> str:
        keepers = self.grid.keepers
        if not keepers.groups:
            return ""
        size = size_text(sum(keepers.copies[at].size for at in keepers.doomed))
        return f"{count_text(len(keepers.groups), 'group')}. The files to trash take {size}."

    def _ask(self) -> None:
        confirm(
            self,
            f"Send {count_text(len(self.grid.keepers.doomed), 'file')} to the trash?",
            "Each goes only after the copy that you keep has been read again and found unchanged. "
            "Sidecars stay where they are. You can undo this until the trash is emptied.",
            "Send to the trash",
            self._send,
        )

    def _send(self) -> None:
        choices = self.grid.keepers.choices()

        def work(progress: Progress) -> Outcome:
            plan = plan_trash(choices, trash.send)
            report = applying.apply(plan, progress=progress)
            undoable = report.operation if report.done else None
            return _find(None), f"{plan.outcome(report)}.", plan.left + report.left, undoable

        self.run("Checking and trashing", work, self._show, changes=True)

    def _undo(self) -> None:
        operation = self._undoable

        def work(progress: Progress) -> Outcome:
            report = undoing.undo(operation, progress=progress)
            again = operation if report.left or report.cancelled else None
            return _find(None), undo_text(report), report.left, again

        self.run("Undoing", work, self._show, changes=True)

    def _show(self, outcome: Outcome) -> None:
        keepers, done, left, self._undoable = outcome
        self._compared = True
        self.grid.lay_out([])
        self.grid.keepers = keepers
        self.grid.lay_out([len(group.copies) for group in keepers.groups])
        self.grid.mark(0)
        self.refresh()
        self.grid.setFocus()
        self.left.show_left(left)
        self.left.setVisible(bool(left))
        self.say(f"{done} {self._summary()}".strip(), alert=bool(left))


def _find(progress: Progress | None) -> Keepers:
    with Library() as library:
        return Keepers(library.duplicates(progress=progress))
