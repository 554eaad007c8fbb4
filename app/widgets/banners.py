"""The messages above every page."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QSizePolicy

from app.state.models import Loading, Models, NotLoaded
from app.widgets.controls import Progress, button, close_button, restyle
from app.widgets.layouts import column, row
from app.widgets.plain_text import showable, text
from clipcore.units import size_text

_MOST_NOTICES = 3


class _Banner(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("banner")
        self.setVisible(False)
        self.message = text(wrap=True)
        self.message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.message.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)

    def _say(self, message: str, *, alert: bool) -> None:
        self.message.setText(showable(message))
        self.setAccessibleName(showable(message))
        restyle(self, "alert", alert)
        self.show()


class Notices(_Banner):
    """The latest warnings, until they are dismissed."""

    def __init__(self) -> None:
        super().__init__()
        self._messages: list[str] = []
        layout = row(self.message, close_button("Dismiss", self.dismiss))
        layout.setContentsMargins(14, 6, 6, 6)
        layout.setStretch(0, 1)
        self.setLayout(layout)

    def add(self, message: str) -> None:
        self._messages = list(dict.fromkeys([*self._messages, message]))[-_MOST_NOTICES:]
        self._say("\n".join(self._messages), alert=True)

    def dismiss(self) -> None:
        self._messages = []
        self.hide()


class ModelBanner(_Banner):
    """A download with its progress, or why a model did not load."""

    def __init__(self, models: Models, open_settings: Callable[[], None]) -> None:
        super().__init__()
        self._models = models
        self._progress = Progress("Download progress")
        self.cancel = button("Cancel", models.cancel)
        self.retry = button("Try again", self._retry, role="primary")
        self._other = button("Choose a model", open_settings)
        self._dismiss = close_button("Dismiss", models.dismiss)
        controls = (self.cancel, self._other, self.retry, self._dismiss)
        layout = row(column(self.message, self._progress), *controls, gap=12)
        layout.setContentsMargins(14, 10, 10, 10)
        layout.setStretch(0, 1)
        self.setLayout(layout)
        models.status_changed.connect(self._refresh)

    def _retry(self) -> None:
        if self._models.status:
            self._models.choose(self._models.status.choice)

    def _refresh(self) -> None:
        status, working = self._models.status, self._models.model
        loading = isinstance(status, Loading)
        for control in (self._progress, self.cancel):
            control.setVisible(loading)
        self.retry.setVisible(not loading)
        self._other.setVisible(not loading and not working)
        self._dismiss.setVisible(not loading and bool(working))
        if isinstance(status, NotLoaded):
            message = status.error or f"Loading {status.choice.model} was cancelled."
            kept = f"Still using {Path(working.info.name).name}." if working else ""
            self._say(f"{message} {kept or 'Nothing can be scored without a model.'}", alert=True)
        elif status and (download := status.download):
            self._progress.set_share(download.done, download.total)
            self._say(
                f"Downloading {download.name}: {size_text(download.done)} of "
                f"{size_text(download.total)}. After this, ClipDesk works offline.",
                alert=False,
            )
        elif status and (working or self.isVisible()):
            # At an ordinary start there is no banner, which would only make the page jump.
            self._progress.set_share(0, 0)
            self._say(f"Loading {status.choice.model}…", alert=False)
        else:
            self.hide()
