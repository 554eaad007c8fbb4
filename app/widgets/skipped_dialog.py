"""Lists the files that the library skipped, each with its reason."""

from collections import Counter

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QDialog, QWidget

from app.state.desk import Desk
from app.widgets.controls import Choices, button
from app.widgets.layouts import column, row
from app.widgets.plain_text import showable, text
from app.widgets.text_table import TextTable
from clipcore.library.library import Library
from clipcore.library.views import Skipped


class SkippedDialog(QDialog):
    def __init__(self, desk: Desk, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Skipped files")
        self.resize(860, 480)
        self._desk = desk
        self._groups: dict[str, list[Skipped]] = {}
        self.reasons, self.table = Choices("Reason"), TextTable("Files")
        self.reasons.currentIndexChanged.connect(self._show_group)
        note = text("A skipped file is read again when it changes.", "muted")
        bottom = row(button("Try them all again", self._retry), None, button("Close", self.accept))
        title = text("Skipped files", "heading")
        self.setLayout(column(title, note, self.reasons, self.table, bottom, margin=16))

    def showEvent(self, event: QShowEvent) -> None:
        self._desk.overview.list_skipped(self._take)

    def _take(self, files: list[Skipped]) -> None:
        # One damaged photo matters more than a thousand sidecars, so rare reasons come first.
        counts = Counter(file.reason for file in files)
        files = sorted(files, key=lambda file: (counts[file.reason], file.reason))
        self._groups = {"all reasons": files}
        for file in files:
            self._groups.setdefault(file.reason, []).append(file)
        self.reasons.clear()
        self.reasons.addItems(
            [f"{_sentence(why)}  ({len(group):,})" for why, group in self._groups.items()]
        )

    def _show_group(self, index: int) -> None:
        files = list(self._groups.values())[index]
        self.table.show_rows(
            ("File", "Why"), len(files), lambda at: (files[at].path, _sentence(files[at].reason))
        )

    def _retry(self) -> None:
        self._desk.indexer.change(Library.retry_skipped)
        self.accept()


def _sentence(reason: str) -> str:
    return showable(reason[:1].upper() + reason[1:])
