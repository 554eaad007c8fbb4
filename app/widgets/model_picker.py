"""Chooses a model from the short list, by hub name or from a folder."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QGridLayout, QLineEdit, QPushButton, QWidget

from app import pickers
from app.state.computer import Computer
from app.widgets.controls import button, restyle
from app.widgets.layouts import column, row, tab_to
from app.widgets.plain_text import OneLine, showable, text
from clipcore.checkpoints.catalogue import ListedModel
from clipcore.units import size_text

_HEADINGS = ("", "Size", "Licence", "Languages", "ImageNet")


class ModelPicker(QWidget):
    """Each model has a button, since arrowing through radio buttons would start downloads."""

    def __init__(self, computer: Computer, choose: Callable[[str], None]) -> None:
        super().__init__()
        self._computer, self._choose = computer, choose
        self._current = ""
        self.buttons: dict[str, QPushButton] = {}
        self._table = QGridLayout()
        self._table.setHorizontalSpacing(20)
        self._table.setVerticalSpacing(10)
        self._table.setColumnStretch(0, 1)
        for at, heading in enumerate(_HEADINGS):
            self._table.addWidget(label := text(heading, "muted"), 0, at)
        label.setToolTip("Published zero-shot top-1 accuracy on ImageNet")
        self._other = OneLine("strong")
        self.name = QLineEdit()
        self.name.setAccessibleName("Hugging Face name or folder")
        self.name.setAcceptDrops(False)
        self.name.setPlaceholderText("Another model: a Hugging Face name, or a folder")
        self.name.returnPressed.connect(self._load_typed)
        other = row(self.name, button("Load", self._load_typed), button("Folder…", self._browse))
        self.setLayout(column(self._table, self._other, other, gap=12))
        computer.disk_measured.connect(self._refresh)

    def mark(self, current: str) -> None:
        self._current = current
        self._refresh()

    def _refresh(self) -> None:
        listed = self._computer.disk.listed if self._computer.disk else []
        for model in listed:
            control = self.buttons.get(model.name) or self._add_row(model)
            in_use = model.name == self._current and model.downloaded
            control.setText("Selected" if in_use else "Use" if model.downloaded else "Download")
            control.setAccessibleName(f"{control.text()}: {model.title}")
            restyle(control, "role", "primary" if in_use else "")
        self._other.setText(showable(f"Selected: {self._current}"))
        self._other.setVisible(bool(listed) and self._current not in self.buttons)

    def _add_row(self, model: ListedModel) -> QPushButton:
        at, title = self._table.rowCount(), text(model.title, "strong")
        title.setToolTip(model.name)
        self._table.addLayout(column(title, text(model.summary, "muted"), gap=0), at, 0)
        facts = (
            size_text(model.size),
            model.licence,
            model.languages,
            f"{model.imagenet_top1:.1%}",
        )
        for place, fact in enumerate(facts, 1):
            self._table.addWidget(text(fact), at, place)
        control = self.buttons[model.name] = button("", partial(self._choose, model.name))
        control.setMinimumWidth(96)
        self._table.addWidget(control, at, len(_HEADINGS))
        tab_to(control, before=self.name)
        return control

    def _load_typed(self) -> None:
        if name := self.name.text().strip():
            self._choose(name)

    def _browse(self) -> None:
        if folder := pickers.folder(self, "Choose a model's folder"):
            self.name.setText(str(folder))
            self._load_typed()
