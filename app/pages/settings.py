"""The settings page."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QLayout, QScrollArea, QWidget

from app.state.desk import Desk
from app.state.models import Choice, Loading
from app.widgets.controls import Choices
from app.widgets.disk_use import DiskUse
from app.widgets.layouts import column, form, panel, row
from app.widgets.model_picker import ModelPicker
from app.widgets.plain_text import text
from clipcore.units import memory_text

_PRECISIONS = {
    "auto": "Automatic: fast for indexing and large batches",
    "exact": "Exact: about half the speed",
    "fast": "Fast: even for a few images",
    "float32": "Float32: slowest, for comparing with other tools",
}
_THEMES = {"system": "Same as the system", "light": "Light", "dark": "Dark"}


class SettingsPage(QScrollArea):
    def __init__(self, desk: Desk, use_theme: Callable[[str], None]) -> None:
        super().__init__(widgetResizable=True)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._desk = desk
        self.picker = ModelPicker(desk.computer, lambda name: self._change(model=name))
        self.device, self.precision = Choices("Device"), Choices("Precision")
        self.theme = Choices("Theme")
        self.disk = DiskUse(desk, next_control=self.theme)
        self.running, self.gpu_note = text(role="muted", wrap=True), text(role="warning", wrap=True)
        self.precision.offer(_PRECISIONS, desk.settings.precision)
        self.theme.offer(_THEMES, desk.settings.theme)
        self.device.activated.connect(lambda: self._change(device=self.device.value))
        self.precision.activated.connect(lambda: self._change(precision=self.precision.value))
        self.theme.activated.connect(lambda: use_theme(self.theme.value))

        for box in (self.device, self.precision, self.theme):
            box.setMaximumWidth(420)
        hardware = form({"Device": self.device, "Precision": self.precision})
        cards = column(
            text("Settings", "title"),
            _card("Model", self.picker),
            _card("Hardware", hardware, self.running, self.gpu_note),
            _card("Disk use", self.disk),
            _card("Appearance", form({"Theme": self.theme})),
            None,
            gap=14,
        )
        cards.setContentsMargins(0, 0, 8, 0)
        content = panel(cards)
        content.setMaximumWidth(860)
        page = row(None, content, None, gap=0)
        page.setStretch(1, 100)
        self.setWidget(panel(page, "scrolled"))
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        desk.computer.devices_found.connect(self._refresh)
        desk.models.status_changed.connect(self._refresh)
        desk.models.switched.connect(lambda: desk.computer.refresh() if self.isVisible() else None)

    def showEvent(self, event: QShowEvent) -> None:
        self._desk.computer.refresh()
        self._refresh()

    def _choice(self) -> Choice:
        """What is loading, or else what last loaded, so a failure puts the controls back."""
        status = self._desk.models.status
        return status.choice if isinstance(status, Loading) else self._desk.choice

    def _change(self, **values: str) -> None:
        models, choice = self._desk.models, replace(self._choice(), **values)
        # Choosing the same device again is the way back after it has failed.
        if choice != self._choice() or not isinstance(models.status, Loading):
            models.choose(choice)

    def _refresh(self) -> None:
        computer, model, choice = self._desk.computer, self._desk.models.model, self._choice()
        devices = {"auto": "Automatic"} | {
            each.device: f"{each.name}, {memory_text(each.memory)} ({each.device})"
            for each in computer.devices
        }
        devices.setdefault(choice.device, choice.device)
        self.device.offer(devices, choice.device)
        self.precision.offer(_PRECISIONS, choice.precision)
        self.picker.mark(choice.model)
        self.running.setText(
            f"Running on {model.info.device.name} in {model.info.arithmetic}."
            if model
            else "No model is loaded."
        )
        self.gpu_note.setText(computer.unusable_gpu or "")
        self.gpu_note.setVisible(bool(computer.unusable_gpu))


def _card(title: str, *parts: QWidget | QLayout) -> QWidget:
    return panel(column(text(title, "heading"), *parts, margin=16, gap=12), "card")
