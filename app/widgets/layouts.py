"""Arranges widgets in rows, columns and forms."""

from collections.abc import Mapping
from typing import TypeVar

from PySide6.QtWidgets import (
    QBoxLayout,
    QFormLayout,
    QHBoxLayout,
    QLayout,
    QVBoxLayout,
    QWidget,
)

from app.widgets.plain_text import text

Box = TypeVar("Box", bound=QBoxLayout)
# None is a gap that stretches.
Part = QWidget | QLayout | None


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
