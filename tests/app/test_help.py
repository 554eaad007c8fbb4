from PySide6.QtGui import QAction
from PySide6.QtWidgets import QApplication, QPlainTextEdit

from app.widgets.text_table import TextTable
from clipcore import faults
from tests.support.user import Key


def test_help_lists_every_shortcut_and_opens_the_log(tiny_user):
    actions = tiny_user.window.findChildren(QAction)
    tiny_user.press(Key.Key_F1)
    dialog = QApplication.activeModalWidget()
    table = dialog.findChild(TextTable).rows
    rows = [table.row(at) for at in range(table.count)]
    listed = {key for *_, keys in rows for key in keys.split("  or  ")}
    assert listed == {key.toString() for action in actions for key in action.shortcuts()}
    assert ("Organise", "Find duplicates", "Ctrl+D") in rows
    dialog.close()

    faults.report(LookupError("<b>no luck"))
    next(action for action in actions if action.iconText() == "Error log").trigger()
    view = QApplication.activeModalWidget().findChild(QPlainTextEdit)
    assert "LookupError: <b>no luck" in view.toPlainText()
