"""Lists the files that the library skipped, by reason."""

from PySide6.QtCore import QStringListModel, Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QDialog, QListView, QWidget

from app.state.desk import Desk
from app.widgets.basics import Choices, button, column, row, showable, text
from clipcore.library.library import Library
from clipcore.library.views import Skipped


class SkippedDialog(QDialog):
    def __init__(self, desk: Desk, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Skipped files")
        self.resize(720, 420)
        self._desk = desk
        self._groups: list[list[str]] = []
        self.reasons, self.paths = Choices("Reason"), QStringListModel(self)
        self.reasons.currentIndexChanged.connect(self._show_group)
        view = QListView(uniformItemSizes=True, layoutMode=QListView.LayoutMode.Batched)
        view.setObjectName("card")
        view.setAccessibleName("Files")
        view.setModel(self.paths)
        view.setEditTriggers(QListView.EditTrigger.NoEditTriggers)
        view.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        view.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        note = text("A skipped file is read again when it changes.", "muted")
        bottom = row(button("Try them all again", self._retry), None, button("Close", self.accept))
        title = text("Skipped files", "heading")
        self.setLayout(column(title, note, self.reasons, view, bottom, margin=16))

    def showEvent(self, event: QShowEvent) -> None:
        self._desk.overview.list_skipped(self._take)

    def _take(self, files: list[Skipped]) -> None:
        groups: dict[str, list[str]] = {}
        for file in files:
            groups.setdefault(file.reason, []).append(file.path)
        self.reasons.clear()
        self._groups = list(groups.values())
        self.reasons.addItems(
            [
                showable(f"{why[:1].upper()}{why[1:]}  ({len(paths):,})")
                for why, paths in groups.items()
            ]
        )

    def _show_group(self, index: int) -> None:
        self.paths.setStringList(
            [showable(path) for path in self._groups[index]] if index >= 0 else []
        )

    def _retry(self) -> None:
        self._desk.indexer.change(Library.retry_skipped)
        self.accept()
