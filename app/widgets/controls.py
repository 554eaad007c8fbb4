"""Builds the plain controls, all in one style."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence, QWheelEvent
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QMenu,
    QMessageBox,
    QProgressBar,
    QPushButton,
    QStyledItemDelegate,
    QWidget,
)

from app import theme
from app.widgets.plain_text import showable

_WIDEST_LIST = 480


def button(title: str, action: Callable[[], object], icon: str = "", role: str = "") -> QPushButton:
    control = QPushButton(f" {title}" if icon and title else title)
    control.setProperty("role", role)
    control.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # A click leaves the caret in the label field.
    control.setAutoDefault(True)  # Enter presses it, as Space does.
    if icon:
        control.setIcon(theme.icon(icon))
    control.clicked.connect(lambda: action())
    return control


def opener(title: str, icon: str = "") -> QPushButton:
    """A button with an empty menu."""
    control = button(title, lambda: None, icon)
    control.setProperty("opens", True)
    control.setMenu(menu := QMenu(control))
    # The menu takes the pointer, and Qt never tells the button that it left.
    menu.aboutToHide.connect(lambda: control.setAttribute(Qt.WidgetAttribute.WA_UnderMouse, False))
    return control


def menu_button(title: str, fill: Callable[[QMenu], object], icon: str = "") -> QPushButton:
    """`fill` makes new items each time that the menu opens, since clearing it destroys them."""
    control = opener(title, icon)
    menu = control.menu()
    menu.aboutToShow.connect(menu.clear)
    menu.aboutToShow.connect(lambda: fill(menu))
    return control


def add_item(menu: QMenu, title: str, action: Callable[[], object]) -> None:
    """`title` is plain text."""
    short = menu.fontMetrics().elidedText(showable(title), Qt.TextElideMode.ElideRight, 400)
    menu.addAction(short.replace("&", "&&")).triggered.connect(lambda: action())


def restyle(widget: QWidget, name: str, value: object) -> None:
    """Set a property that style.qss looks at."""
    if widget.property(name) != value:
        widget.setProperty(name, value)
        widget.style().polish(widget)


def close_button(name: str, action: Callable[[], object], icon: str = "close") -> QPushButton:
    control = button("", action, icon, "quiet")
    control.setAccessibleName(name)
    control.setToolTip(name)
    return control


def switch(title: str, action: Callable[[bool], object]) -> QCheckBox:
    """`action` hears the user's changes only."""
    control = QCheckBox(title)
    control.clicked.connect(lambda: action(control.isChecked()))
    return control


def share_keys(field: QWidget, undo: Callable[[], bool] = lambda: True) -> None:
    """Leave to the window the keys that a text field would keep.

    Those are undo and redo while `undo` says so, and on X11 the Ctrl+D and Ctrl+E of Emacs.
    """

    class Filter(QObject):
        def eventFilter(self, _: QObject, event: QEvent) -> bool:
            if event.type() != QEvent.Type.ShortcutOverride or not isinstance(event, QKeyEvent):
                return False
            keys, pressed = QKeySequence.StandardKey, QKeySequence(event.keyCombination())
            if event.matches(keys.Undo) or event.matches(keys.Redo):
                return undo()
            return pressed.toString() in ("Ctrl+D", "Ctrl+E")

    field.installEventFilter(Filter(field))


def confirm(
    parent: QWidget, question: str, detail: str, verb: str, action: Callable[[], object]
) -> None:
    """Ask before something is lost. Cancel is the default."""
    box = QMessageBox(parent, text=showable(question), textFormat=Qt.TextFormat.PlainText)
    box.setObjectName("question")
    box.setWindowTitle(verb)
    box.setInformativeText(showable(detail))
    box.addButton(verb, QMessageBox.ButtonRole.DestructiveRole).clicked.connect(lambda: action())
    box.setDefaultButton(box.addButton(QMessageBox.StandardButton.Cancel))
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.open()


class Choices(QComboBox):
    """Its values stay in Python, since Qt would mangle a path that is not UTF-8."""

    def __init__(self, name: str, characters: int = 16) -> None:
        super().__init__(minimumContentsLength=characters)
        self.setAccessibleName(name)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setItemDelegate(QStyledItemDelegate(self))  # The default one ignores style.qss.
        self.setMinimumWidth(10 * characters)
        self.titles: dict[str, str] = {}  # By value.

    @property
    def value(self) -> str:
        return list(self.titles)[self.currentIndex()]

    def offer(self, titles: dict[str, str], chosen: str) -> None:
        if self.view().isVisible():  # Don't move the rows under the pointer.
            return
        if list(titles.items()) != list(self.titles.items()):
            self.titles = titles
            self.clear()
            self.addItems([showable(title) for title in titles.values()])
        self.setCurrentIndex(list(titles).index(chosen))

    def showPopup(self) -> None:
        self.view().setMinimumWidth(min(self.view().sizeHintForColumn(0) + 16, _WIDEST_LIST))
        super().showPopup()

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # Scrolling past a setting must not change it.


class Progress(QProgressBar):
    def __init__(self, name: str) -> None:
        super().__init__(textVisible=False)
        self.setAccessibleName(name)

    def set_share(self, done: int, total: int) -> None:
        """A total of zero means unknown. Qt's own range is too small for a download's bytes."""
        self.setRange(0, 1000 if total else 0)
        self.setValue(1000 * done // total if total else 0)
