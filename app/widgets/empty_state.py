"""What a page says when it has no photos to show."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QWidget

from app import theme
from app.widgets.controls import restyle
from app.widgets.layouts import column, row
from app.widgets.plain_text import showable, text


class EmptyState(QFrame):
    def __init__(self, icon: str, *buttons: QWidget) -> None:
        super().__init__()
        self.setObjectName("empty")
        picture = text()
        self._privacy = privacy = text("Your photos never leave this computer.", "muted")
        picture.setPixmap(theme.icon(icon).pixmap(64, 64))
        self.title, self.advice = text(role="title"), text(role="muted", wrap=True)
        lines = (picture, self.title, self.advice)
        for line in (*lines, privacy):
            line.setAlignment(Qt.AlignmentFlag.AlignCenter)
        actions = row(None, *buttons, None)
        actions.setContentsMargins(0, 10, 0, 0)
        self.setLayout(column(None, *lines, actions, None, privacy, margin=20, gap=10))

    def say(self, title: str, advice: str, *, inviting: bool = False) -> None:
        """One that is `inviting` photos looks like a place to drop them."""
        restyle(self, "inviting", inviting)
        self._privacy.setVisible(inviting)
        self.title.setText(title)
        self.advice.setText(showable(advice))
