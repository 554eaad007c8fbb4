"""The sidebar, which switches between pages."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QFrame

from app import theme
from app.state.models import Loading, Models
from app.widgets.controls import button
from app.widgets.layouts import column, row
from app.widgets.plain_text import OneLine, showable, text, tooltip

PAGES = {
    "Classify": "chart-bar",
    "Prompts": "text-box-edit-outline",
    "Library": "image-search-outline",
    "Settings": "cog-outline",
}


class Sidebar(QFrame):
    def __init__(self, models: Models, show_page: Callable[[str], None]) -> None:
        super().__init__()
        self.setObjectName("sidebar")
        self.setFixedWidth(188)
        self._models = models
        logo = text()
        logo.setPixmap(QIcon(str(theme.resource("clipdesk.svg"))).pixmap(26, 26))
        brand = row(logo, text("ClipDesk", "heading"), None, gap=10)
        brand.setContentsMargins(8, 8, 0, 14)
        self.buttons = {
            name: button(name, partial(show_page, name), icon) for name, icon in PAGES.items()
        }
        for control in self.buttons.values():
            control.setCheckable(True)
            control.setIconSize(QSize(18, 18))
        self.model, self.device = OneLine(), OneLine("muted")
        status = column(self.model, self.device, gap=2)
        status.setContentsMargins(6, 0, 0, 6)
        self.setLayout(column(brand, *self.buttons.values(), None, status, margin=10, gap=4))
        models.status_changed.connect(self.show_model)

    def mark(self, page: str) -> None:
        for name, control in self.buttons.items():
            control.setChecked(name == page)

    def show_model(self) -> None:
        if model := self._models.model:
            self.model.setText(showable(Path(model.info.name).name))
            self.model.setToolTip(tooltip(model.info.name))
            self.device.setText(f"on {model.info.device.name}")
        else:
            loading = isinstance(self._models.status, Loading)
            self.device.setText("Getting the model ready…" if loading else "No model is loaded")
