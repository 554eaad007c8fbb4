"""Tells the user of an unexpected error."""

from functools import partial

from PySide6.QtCore import QObject, Qt
from PySide6.QtWidgets import QApplication, QMessageBox

from app.gui_thread import Mailbox
from app.widgets.plain_text import showable
from clipcore.faults import Fault

_LONGEST_CAUSE = 300


class FaultDialog(QObject):
    """One at a time: an error that comes while it is open only goes to the log."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._mailbox = Mailbox(self)
        self._box: QMessageBox | None = None

    def tell(self, fault: Fault) -> None:
        """For any thread. Even the GUI thread posts it, since it may be in a paint event."""
        self._mailbox.post(partial(self._show, fault))

    def _show(self, fault: Fault) -> None:
        if self._box:
            return
        if not (window := QApplication.activeModalWidget()):
            windows = QApplication.topLevelWidgets()
            window = next((w for w in windows if w.inherits("QMainWindow") and w.isVisible()), None)
        advice = (
            "If it misbehaves now, close it and open it again." if window else "It can't start."
        )
        saved = f"The details are in {fault.log}." if fault.log else "The log could not be written."
        self._box = box = message_box(
            f"ClipDesk ran into an unexpected error: {fault.cause[:_LONGEST_CAUSE]}.\n\n"
            f"{advice}\n\n{saved} Nothing has been sent anywhere."
        )
        box.setParent(window, box.windowFlags())
        box.setDetailedText(showable(fault.details))
        box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        box.destroyed.connect(self._forget)
        box.show()

    def _forget(self) -> None:
        self._box = None


def message_box(message: str) -> QMessageBox:
    box = QMessageBox(QMessageBox.Icon.Warning, "ClipDesk", "", QMessageBox.StandardButton.Ok)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(showable(message))
    box.setEscapeButton(QMessageBox.StandardButton.Ok)
    box.setDefaultButton(QMessageBox.StandardButton.Ok)
    return box
