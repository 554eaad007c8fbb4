"""A grid of the photos that the user has added, in sections."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PySide6.QtGui import QMouseEvent

from app import drops
from app.state.photos import Photo
from app.state.pictures import Pictures
from app.state.session import Session
from app.widgets.tile_view import TileView, is_drag
from app.widgets.tiles import Tile
from clipcore.arrays import Ids


class PhotoTiles(TileView):
    """A subclass says which photo each position holds."""

    def __init__(self, name: str, pictures: Pictures) -> None:
        super().__init__(name)
        self._pictures = pictures
        pictures.thumbnail_ready.connect(self.viewport().update)

    def photo_at(self, position: int | None) -> Photo | None:
        raise NotImplementedError

    def caption(self, position: int) -> tuple[str | None, str]:
        """The words under a photo, or None for its name; and a figure."""
        return None, ""

    def tile(self, position: int) -> Tile:
        if not (photo := self.photo_at(position)):
            return Tile()
        thumbnail, (words, figure) = (
            self._pictures.thumbnails.get(photo.id, b""),
            self.caption(position),
        )
        key, name = (id(self._pictures), photo.id), words or Path(photo.name).stem
        return Tile(key, thumbnail, name, figure, "", position == self.position)

    def describe(self, position: int) -> str:
        photo, title = self.photo_at(position), self.heading(self.cells.section_of(position)).title
        said = " ".join(filter(None, (title, *self.caption(position))))
        return f"{photo.name}\n{said}" if photo else ""

    def fetch(self, positions: range) -> None:
        photos, have = filter(None, map(self.photo_at, positions)), self._pictures.thumbnails
        self._pictures.want_thumbnails(id(self), [p for p in photos if p.id not in have])

    def moved_to(self, position: int) -> None:
        self.viewport().update()


class SessionTiles(PhotoTiles):
    """Its current photo is the session's selected one, and can be dragged to a label."""

    def __init__(self, name: str, session: Session, pictures: Pictures) -> None:
        super().__init__(name, pictures)
        self._session = session
        self._pressed: Photo | None = None
        self.ids: Ids = np.zeros(0, np.intp)
        session.selection_changed.connect(self._mark_selected)

    def show_ids(self, sections: Sequence[Ids]) -> None:
        self.ids = np.concatenate([np.zeros(0, np.intp), *sections])
        self.lay_out([len(section) for section in sections])
        self._mark_selected()

    def photo_at(self, position: int | None) -> Photo | None:
        return None if position is None else self._session.photos.get(int(self.ids[position]))

    def moved_to(self, position: int) -> None:
        if photo := self.photo_at(position):
            self._session.select(photo)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed_at = point = event.position().toPoint()
        self._pressed = self.photo_at(self.cells.position_at(self.indexAt(point)))
        super().mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if (photo := self._pressed) and is_drag(event, self._pressed_at):
            self._pressed = None
            self.drag(drops.of_photo(photo.id), self._pictures.thumbnails.get(photo.id, b""))

    def _mark_selected(self) -> None:
        selected = self._session.selected
        places = np.flatnonzero(self.ids == selected.id).tolist() if selected else []
        self.mark(next(iter(places), None))
