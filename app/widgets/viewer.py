"""One library photo, large, with its details."""

from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtCore import QLocale, Qt
from PySide6.QtGui import QAction, QKeyEvent, QShowEvent
from PySide6.QtWidgets import QFrame

from app.state.desk import Desk
from app.widgets.controls import button, close_button
from app.widgets.detail import Preview
from app.widgets.layouts import column, panel, row
from app.widgets.library_grid import LibraryGrid
from app.widgets.plain_text import OneLine, showable, text
from clipcore.library.views import Photo
from clipcore.units import size_text


class Viewer(QFrame):
    """It shows the grid's current photo, and moves that with the arrow keys."""

    def __init__(
        self, desk: Desk, grid: LibraryGrid, actions: Sequence[QAction], back: Callable[[], None]
    ) -> None:
        super().__init__()
        self.setObjectName("card")
        self.setAccessibleName("Large view")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self._desk, self._grid, self._back = desk, grid, back
        self.photo: Photo | None = None
        self.preview, self.title, self._place = Preview(), OneLine("heading"), text(role="muted")
        self.details, self._offline = text(role="muted", wrap=True), text(role="warning", wrap=True)
        self.details.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        steps = row(
            close_button("Previous photo", lambda: grid.step(-1), "chevron-left"),
            self._place,
            close_button("Next photo", lambda: grid.step(1), "chevron-right"),
            None,
            close_button("Back to all photos (Esc)", back),
            gap=2,
        )
        buttons = [button(action.text(), action.trigger) for action in actions]
        side = panel(column(steps, self.title, self._offline, self.details, None, *buttons, gap=6))
        side.setFixedWidth(240)
        layout = row(self.preview, side, margin=12, gap=14)
        layout.setStretch(0, 1)
        self.setLayout(layout)
        grid.current_changed.connect(self._refresh)
        desk.cards.arrived.connect(self._refresh)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = event.key()
        if key in (Qt.Key.Key_Left, Qt.Key.Key_Up, Qt.Key.Key_Right, Qt.Key.Key_Down):
            self._grid.step(1 if key in (Qt.Key.Key_Right, Qt.Key.Key_Down) else -1)
        elif key in (Qt.Key.Key_Escape, Qt.Key.Key_Space):
            self._back()
        else:
            super().keyPressEvent(event)

    def _refresh(self) -> None:
        position = self._grid.position
        if not self.isVisible():
            return
        if position is None:  # The query changed, or the photo has gone.
            self._back()
            return
        self._place.setText(f"{position + 1:,} of {len(self._grid.ids):,}")
        self._grid.fetch(range(position, position + 3))
        card = self._grid.card_at(position)
        photo = card.photo if card else None
        if photo == self.photo:
            return
        self.photo = photo
        self.preview.show_picture(card.thumbnail if card else b"")
        self.title.setText(showable(Path(photo.path).name) if photo else "")
        self.details.setText(showable(_details(photo)) if photo else "")
        self._offline.setText("Offline, so only its thumbnail is shown.")
        self._offline.setVisible(bool(photo and not photo.online))
        if photo and photo.online:
            self._desk.pictures.render(Path(photo.path), lambda jpeg: self._take(photo, jpeg))

    def _take(self, photo: Photo, jpeg: bytes) -> None:
        if photo == self.photo:
            self.preview.show_picture(jpeg)


def _details(photo: Photo) -> str:
    taken = photo.taken
    lines = [
        f"{taken.day} {QLocale().monthName(taken.month)} {taken.year}, {taken:%H:%M}",
        photo.camera,
        f"{photo.width:,} × {photo.height:,} · {photo.format} · {size_text(photo.size)}",
        f"{photo.copies} copies in the library" if photo.copies > 1 else "",
        f"\n{Path(photo.path).parent}",
    ]
    return "\n".join(filter(None, lines))
