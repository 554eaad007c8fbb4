"""Builds the plain controls, all in one style."""

import html
from collections.abc import Callable, Mapping
from typing import TypeVar

from PySide6.QtCore import QEvent, QObject, QRect, Qt
from PySide6.QtGui import QColor, QKeyEvent, QKeySequence, QPainter, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QCheckBox,
    QComboBox,
    QFormLayout,
    QHBoxLayout,
    QLabel,
    QLayout,
    QMenu,
    QMessageBox,
    QProgressBar,
    QPushButton,
    QSizePolicy,
    QVBoxLayout,
    QWidget,
)

from app import theme

Box = TypeVar("Box", bound=QBoxLayout)
# None is a gap that stretches.
Part = QWidget | QLayout | None


def showable(content: str) -> str:
    """Qt drops a string with the surrogates that stand for a file name's invalid bytes."""
    return content.encode(errors="replace").decode()


def text(content: str = "", role: str = "", *, wrap: bool = False) -> QLabel:
    """A label that never takes its content for HTML. `role` picks a style in style.qss."""
    label = QLabel(showable(content), textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    label.setProperty("role", role)
    return label


def tooltip(content: str) -> str:
    """Tooltips can't be told to be plain text."""
    return f"<p style='white-space: pre-wrap'>{html.escape(showable(content))}</p>"


class OneLine(QLabel):
    """Plain text that is shortened in the middle instead of widening its layout."""

    def __init__(self, role: str = "") -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText)
        self.setProperty("role", role)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def paintEvent(self, event: QPaintEvent) -> None:
        short = self.fontMetrics().elidedText(
            self.text(), Qt.TextElideMode.ElideMiddle, self.width()
        )
        with QPainter(self) as painter:
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignVCenter, short)


def button(title: str, action: Callable[[], object], icon: str = "", role: str = "") -> QPushButton:
    control = QPushButton(f" {title}" if icon and title else title)
    control.setProperty("role", role)
    control.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # A click leaves the caret in the label field.
    control.setAutoDefault(True)  # Enter presses it, as Space does.
    if icon:
        control.setIcon(theme.icon(icon))
    control.clicked.connect(lambda: action())
    return control


def menu_button(title: str, fill: Callable[[QMenu], object], icon: str = "") -> QPushButton:
    """`fill` adds the items each time that the menu opens."""
    control = button(title, lambda: None, icon)
    control.setProperty("opens", True)
    control.setMenu(menu := QMenu(control))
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
    box.setWindowTitle(verb)
    box.setInformativeText(detail)
    box.addButton(verb, QMessageBox.ButtonRole.DestructiveRole).clicked.connect(lambda: action())
    box.setDefaultButton(box.addButton(QMessageBox.StandardButton.Cancel))
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.open()


class Choices(QComboBox):
    def __init__(self, name: str) -> None:
        super().__init__(minimumContentsLength=16)
        self.setAccessibleName(name)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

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


def row(*parts: Part, margin: int = 0, gap: int = 8) -> QHBoxLayout:
    return _filled(QHBoxLayout(), parts, margin, gap)


def column(*parts: Part, margin: int = 0, gap: int = 8) -> QVBoxLayout:
    return _filled(QVBoxLayout(), parts, margin, gap)


def form(fields: Mapping[str, QWidget | QLayout]) -> QFormLayout:
    layout = QFormLayout(verticalSpacing=8)
    layout.setContentsMargins(0, 0, 0, 0)
    for title, field in fields.items():
        label = text(title)
        label.setFixedSize(90, 32)
        layout.addRow(label, field)
        if isinstance(field, QWidget):
            label.setBuddy(field)
    return layout


def panel(layout: QLayout, name: str = "") -> QWidget:
    """A widget around a layout. `name` picks a style in style.qss."""
    widget = QWidget()
    widget.setObjectName(name)
    widget.setLayout(layout)
    return widget


def tab_to(control: QWidget, *, before: QWidget) -> None:
    """Give a control that was made late its place in the tab order, which would be the last."""
    QWidget.setTabOrder(before, control)
    QWidget.setTabOrder(control, before)


def draw_text(
    painter: QPainter,
    area: QRect,
    content: str,
    colour: str,
    align: Qt.AlignmentFlag = Qt.AlignmentFlag.AlignLeft,
    cut: Qt.TextElideMode = Qt.TextElideMode.ElideRight,
) -> None:
    short = painter.fontMetrics().elidedText(content, cut, area.width())
    painter.setPen(QColor(colour))
    painter.drawText(area, align | Qt.AlignmentFlag.AlignVCenter, short)


def draw_rounded(painter: QPainter, area: QRect, colour: QColor | str, radius: float) -> None:
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(colour))
    painter.drawRoundedRect(area, radius, radius)


def _filled(box: Box, parts: tuple[Part, ...], margin: int, gap: int) -> Box:
    box.setContentsMargins(margin, margin, margin, margin)
    box.setSpacing(gap)
    for part in parts:
        if part is None:
            box.addStretch(1)
        elif isinstance(part, QLayout):
            box.addLayout(part)
        else:
            box.addWidget(part)
    return box
