"""Works the window with real events, and reads what it shows."""

from pathlib import Path

from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

Key = Qt.Key
CONTROL = Qt.KeyboardModifier.ControlModifier


def files(*paths):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
    return data


class User:
    def __init__(self, window, qtbot):
        self.window, self.qtbot = window, qtbot
        self.page, self.desk = window.classify, window.desk
        self.session = window.desk.session

    def drop(self, data, actions=Qt.DropAction.CopyAction, keys=Qt.KeyboardModifier.NoModifier):
        for kind in (QDragEnterEvent, QDropEvent):
            event = kind(QPointF(600, 300), actions, data, Qt.MouseButton.LeftButton, keys)
            QApplication.sendEvent(self.window, event)
        return event

    def type(self, text):
        QTest.keyClicks(QApplication.focusWidget(), text)

    def press(self, key, modifier=Qt.KeyboardModifier.NoModifier):
        QTest.keyClick(self.window.windowHandle(), key, modifier)

    def paste(self, data):
        QApplication.clipboard().setMimeData(data)
        self.press(Key.Key_V, CONTROL)
        QApplication.clipboard().clear()

    def click(self, widget):
        assert widget.isVisible()
        QTest.mouseClick(widget, Qt.MouseButton.LeftButton)

    def pick(self, box, value):
        self.wait(lambda: value in box.titles)
        box.setFocus()
        box.showPopup()
        box.view().setCurrentIndex(box.model().index(list(box.titles).index(value), 0))
        QTest.keyClick(box.view(), Key.Key_Return)

    def load(self, name):
        self.window.show_page("Settings")
        field = self.window.settings.picker.name
        field.setText(str(name))
        QTest.keyClick(field, Key.Key_Return)

    def wait(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=120_000)

    def wait_until_scored(self, count):
        ranked = lambda: sum(len(group.ids) for group in self.session.ranking.groups)  # noqa: E731
        self.wait(lambda: ranked() == count and not self.session.ranking.waiting)

    @property
    def bars(self):
        scores = self.page.detail.bars.scores
        return [scores.score(row) for row in range(scores.rowCount())]

    @property
    def bar_labels(self):
        return [score.label for score in self.bars]

    @property
    def chips(self):
        return self.page.chips.model().stringList()

    @property
    def groups(self):
        """The file names in the grid's cells, under their headings."""
        grid, shown = self.page.grid, {}
        for position in range(grid.cells.count):
            title = grid.heading(grid.cells.section_of(position)).title
            shown.setdefault(title, []).append(
                Path(photo.name).name if (photo := grid.photo_at(position)) else ""
            )
        return shown

    @property
    def notice(self):
        return self.window.notices.message.text() if self.window.notices.isVisible() else ""

    @property
    def banner(self):
        return self.window.banner.message.text() if self.window.banner.isVisible() else ""
