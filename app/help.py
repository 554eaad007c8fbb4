"""The dialogs of the Help menu."""

import os
import sys
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QFontDatabase, QGuiApplication, QKeySequence, QTextCursor
from PySide6.QtWidgets import QDialog, QHeaderView, QMessageBox, QPlainTextEdit, QWidget

from app import desktop
from app.widgets.controls import button
from app.widgets.layouts import Part, column, row
from app.widgets.plain_text import text
from app.widgets.text_table import TextTable
from clipcore import faults
from clipcore.errors import describe

# Only the self-contained app has libraries of others inside it.
NOTICES = Path(sys._MEIPASS, "NOTICES.txt") if hasattr(sys, "_MEIPASS") else None


def show_shortcuts(window: QWidget, groups: Mapping[str, Sequence[QAction]]) -> None:
    native = QKeySequence.SequenceFormat.NativeText
    rows = [
        # An action's `iconText` is its title without the & and the ellipsis.
        (group, action.iconText().rstrip("…"), "  or  ".join(key.toString(native) for key in keys))
        for group, actions in groups.items()
        for action in actions
        if (keys := action.shortcuts())
    ]
    table = TextTable("Shortcuts")
    table.show_rows(("Where", "Command", "Keys"), len(rows), rows.__getitem__)
    table.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.ResizeToContents)
    _open(window, "Keyboard shortcuts", "Tab reaches every control.", table)


def show_log(window: QWidget) -> None:
    file = faults.log_file()
    view = _text_view("Log", _read(file, "No unexpected error has been logged."))
    view.moveCursor(QTextCursor.MoveOperation.End)
    copy = button("Copy", lambda: QGuiApplication.clipboard().setText(view.toPlainText()))
    reveal = button("Show in folder", lambda: desktop.reveal(file))
    reveal.setEnabled(os.path.exists(file))  # noqa: PTH110 - pathlib raises if it is forbidden.
    note = "Unexpected errors, the newest last. They may name your files, and are sent nowhere."
    _open(window, "Error log", note, view, copy, reveal)


def show_notices(window: QWidget) -> None:
    assert NOTICES
    view = _text_view("Licences", _read(NOTICES, f"{NOTICES} is missing."))
    _open(window, "Licences", "ClipDesk is built on these libraries.", view)


def show_about(window: QWidget) -> None:
    QMessageBox.about(
        window,
        "About ClipDesk",
        f"ClipDesk {version('clipdesk')}\n\nClassifies photos with words, on this computer.\n"
        "Free software under the MIT licence.\n\n"
        "It uses Qt, PySide, libheif, libde265 and LibRaw under the GNU LGPL.",
    )


def _read(file: Path, if_missing: str) -> str:
    try:
        return file.read_text("utf-8", "replace")
    except FileNotFoundError:
        return if_missing
    except OSError as error:
        return f"The file can't be read: {describe(error)}."


def _text_view(name: str, content: str) -> QPlainTextEdit:
    view = QPlainTextEdit(content, readOnly=True, tabChangesFocus=True)
    view.setObjectName("card")
    view.setAccessibleName(name)
    view.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
    keyboard = Qt.TextInteractionFlag.TextSelectableByKeyboard
    view.setTextInteractionFlags(view.textInteractionFlags() | keyboard)
    return view


def _open(window: QWidget, title: str, note: str, body: QWidget, *buttons: Part) -> None:
    dialog = QDialog(window)
    dialog.setWindowTitle(title)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.resize(880, 560)
    close = button("Close", dialog.accept)
    heading = (text(title, "heading"), text(note, "muted", wrap=True))
    dialog.setLayout(column(*heading, body, row(*buttons, None, close), margin=16))
    close.setDefault(True)
    dialog.open()
