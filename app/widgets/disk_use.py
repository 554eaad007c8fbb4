"""Shows what takes disk space, and frees it."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QPushButton, QWidget

from app.state.desk import Desk
from app.widgets.controls import button, confirm
from app.widgets.layouts import column, panel, row, tab_to
from app.widgets.plain_text import OneLine, text
from clipcore.units import size_text


class DiskUse(QWidget):
    def __init__(self, desk: Desk, next_control: QWidget) -> None:
        super().__init__()
        self._desk, self._next_control = desk, next_control
        self._layout = column()
        self._rows: list[QWidget] = []
        self.buttons: dict[str, QPushButton] = {}
        self.setLayout(self._layout)
        desk.computer.disk_measured.connect(self._refresh)

    def _refresh(self) -> None:
        disk = self._desk.computer.disk
        assert disk
        for old in self._rows:
            old.hide()
            old.deleteLater()
        self._rows, self.buttons = [], {}
        for model in disk.stored:
            if not model.deletable:
                self._add_row(model.name, model.size, "Downloaded by another program")
            elif self._in_use(model.name):
                self._add_row(model.name, model.size, "In use")
            else:
                self._add_row(model.name, model.size, "", partial(self._confirm, model.name))
        clear = self._desk.computer.clear_prompt_cache if disk.prompt_cache else None
        self._add_row("Label cache", disk.prompt_cache, "Made again when needed", clear)

    def _in_use(self, name: str) -> bool:
        model = self._desk.models.model
        return bool(model and model.info.name == name)

    def _add_row(
        self, name: str, size: int, note: str, delete: Callable[[], None] | None = None
    ) -> None:
        title, amount = OneLine(), text(size_text(size))
        title.setText(name)
        amount.setFixedWidth(64)
        amount.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        control = self.buttons[name] = button(
            "Delete", delete or (lambda: None), "trash-can-outline"
        )
        control.setAccessibleName(f"Delete {name}")
        control.setEnabled(bool(delete))
        line = row(title, text(note, "muted"), amount, control, gap=16)
        line.setStretch(0, 1)
        self._rows.append(panel(line))
        self._layout.addWidget(self._rows[-1])
        tab_to(control, before=self._next_control)

    def _confirm(self, name: str) -> None:
        detail = "It is downloaded again if you choose it later."
        confirm(self, f"Delete {name}?", detail, "Delete", partial(self._delete, name))

    def _delete(self, name: str) -> None:
        if not self._in_use(name):  # It may have finished loading while the question was open.
            self._desk.computer.delete_model(name)
