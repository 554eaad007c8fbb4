"""Adds, removes, excludes and relocates the library's folders."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QScrollArea, QWidget

from app import pickers
from app.state.desk import Desk
from app.widgets.controls import button, confirm
from app.widgets.layouts import column, panel, row
from app.widgets.plain_text import OneLine, showable, text, tooltip
from clipcore.library.views import Folder


def add_folder(parent: QWidget, desk: Desk) -> None:
    if path := pickers.folder(parent, "Add a folder to the library"):
        desk.indexer.add_folder(str(path))


class FoldersDialog(QDialog):
    def __init__(self, desk: Desk, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Library folders")
        self.resize(720, 420)
        self._desk = desk
        self._shown: list[Folder] | None = None
        self._list = QScrollArea(widgetResizable=True)
        self._list.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.problem = text(role="warning", wrap=True)
        note = text("Indexing only reads these folders.", "muted")
        add = button("Add a folder…", lambda: add_folder(self, desk), role="primary")
        bottom = row(add, None, button("Close", self.accept))
        title = text("Library folders", "heading")
        self.setLayout(column(title, note, self._list, self.problem, bottom, margin=16))
        desk.overview.changed.connect(self._refresh)
        # The window's own notices are behind this dialog.
        desk.noticed.connect(lambda words: self.problem.setText(showable(words) * self.isVisible()))
        self._refresh()

    def _refresh(self) -> None:
        if (folders := self._desk.overview.status.folders) != self._shown:
            self._shown = folders
            self.problem.clear()
            self._list.setWidget(panel(column(*map(self._card, folders), None), "scrolled"))

    def _card(self, folder: Folder) -> QWidget:
        path = folder.path
        actions = {
            "Exclude a subfolder…": partial(self._exclude, path),
            "Moved to…": partial(self._relocate, path),
            "Remove": partial(self._erase, path, "Remove"),
        }
        lines = [_line(path, "strong", "" if folder.online else "Offline or empty", actions)]
        lines += [_line(part, "muted", "Offline", {}) for part in folder.offline_parts[:20]]
        for part in folder.excluded:
            include = partial(self._desk.indexer.add_folder, part)
            lines.append(_line(part, "muted", "Excluded", {"Include": include}))
        return panel(column(*lines, margin=10, gap=4), "card")

    def _exclude(self, root: str) -> None:
        path = pickers.folder(self, "Exclude a subfolder", root)
        if path and Path(root) in path.parents:
            self._erase(str(path), "Exclude")
        elif path:
            self.problem.setText(showable(f"Choose a folder inside {root}."))

    def _relocate(self, root: str) -> None:
        if path := pickers.folder(self, "Choose the folder's new place"):
            self._desk.indexer.change(lambda library: library.relocate_folder(root, path))

    def _erase(self, path: str, verb: str) -> None:
        confirm(
            self,
            f"{verb} “{Path(path).name or path}” from the library?",
            f"{path}\n\nIts thumbnails and search data are erased. Your files are not touched.",
            verb,
            lambda: self._desk.indexer.change(lambda library: library.remove_folder(path)),
        )


def _line(path: str, role: str, state: str, actions: Mapping[str, Callable[[], None]]) -> QWidget:
    name = OneLine(role)
    name.setText(showable(path))
    name.setToolTip(tooltip(path))
    layout = row(name, text(state, "warning"))
    layout.setStretch(0, 1)
    for title, action in actions.items():
        layout.addWidget(control := button(title, action))
        control.setAccessibleName(f"{title}: {showable(path)}")
    return panel(layout)
