"""Lists the files that could not be read, each with its reason."""

from pathlib import Path

from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QFrame, QPlainTextEdit

from app.state.session import Session
from app.widgets.controls import close_button
from app.widgets.layouts import column, row
from app.widgets.plain_text import showable, text
from clipcore.units import count_text

_MOST_LINES_SHOWN = 3


class UnreadableList(QFrame):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.setObjectName("card")
        self.setVisible(False)
        self._session = session
        self._listed: list[tuple[str, str]] = []
        self._title = text(role="warning")
        self.lines = QPlainTextEdit(readOnly=True)
        self.lines.setAccessibleName("Unreadable files")
        self.lines.setTabChangesFocus(True)
        self.lines.setAcceptDrops(False)
        self.lines.document().setDocumentMargin(0)
        dismiss = close_button("Dismiss the unreadable files", session.dismiss_unreadable)
        layout = column(row(self._title, None, dismiss), self.lines, gap=0)
        layout.setContentsMargins(14, 4, 6, 8)
        self.setLayout(layout)
        session.progressed.connect(self._refresh)

    def _refresh(self) -> None:
        files = list(self._session.unreadable.items())
        if files == self._listed:
            return
        if files[: len(self._listed)] != self._listed:
            self._listed = []
            self.lines.clear()
        if new := files[len(self._listed) :]:
            lines = (f"{Path(*Path(name).parts[-2:])}: {reason}." for name, reason in new)
            place = self.lines.verticalScrollBar().value()
            self.lines.appendPlainText(showable("\n".join(lines)))
            self.lines.moveCursor(QTextCursor.MoveOperation.Start)
            self.lines.verticalScrollBar().setValue(place)
        self._listed = files
        self._title.setText(f"{count_text(len(files), 'file')} could not be read")
        shown = min(len(files), _MOST_LINES_SHOWN)
        self.lines.setFixedHeight(shown * (self.lines.fontMetrics().lineSpacing() + 1) + 6)
        self.setVisible(bool(files))
