"""The Classify page's photos, grouped by best label."""

from pathlib import Path

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent

from app import theme
from app.state.photos import Photo
from app.state.pictures import Pictures
from app.state.session import Session
from app.widgets.basics import showable
from app.widgets.tile_view import TileView
from app.widgets.tiles import Heading, Tile
from clipcore.units import percent_text
from clipcore.zeroshot.scoreboard import Group, Ranking


def title_of(group: Group, ranking: Ranking) -> str:
    if not ranking.labels:
        return "All images"
    return "Not scored yet" if group.label is None else showable(ranking.labels.labels[group.label])


class Grid(TileView):
    def __init__(self, session: Session, pictures: Pictures) -> None:
        super().__init__("Images")
        self.setAccessibleDescription("Arrow keys select an image. Delete takes it off this page.")
        self._session, self._pictures = session, pictures
        self._only: str | None = None
        self._arrange()
        session.ranked.connect(self._arrange)
        session.selection_changed.connect(self._mark_selected)
        pictures.thumbnail_ready.connect(self.viewport().update)

    def show_only(self, title: str | None) -> None:
        """Show one group, or all of them."""
        if title != self._only:
            self._only = title
            self._arrange()
            self.scrollToTop()

    def photo_at(self, position: int | None) -> Photo | None:
        return None if position is None else self._session.photos.get(int(self._ids[position]))

    def heading(self, section: int) -> Heading:
        group = self._groups[section]
        colour = None if group.label is None else theme.label_colour(group.label)
        return Heading(title_of(group, self._ranking), len(group.ids), colour)

    def tile(self, position: int) -> Tile:
        if not (photo := self.photo_at(position)):
            return Tile()
        thumbnail, name = self._pictures.thumbnails.get(photo.id, b""), Path(photo.name).name
        selected = photo is self._session.selected
        return Tile((id(self), photo.id), thumbnail, name, self._figure(position), "", selected)

    def describe(self, position: int) -> str:
        photo, title = self.photo_at(position), self.heading(self.cells.section_of(position)).title
        return f"{photo.name}\n{title} {self._figure(position)}" if photo else ""

    def fetch(self, positions: range) -> None:
        photos, have = filter(None, map(self.photo_at, positions)), self._pictures.thumbnails
        self._pictures.want_thumbnails([photo for photo in photos if photo.id not in have])

    def moved_to(self, position: int) -> None:
        if photo := self.photo_at(position):
            self._session.select(photo)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() not in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
            super().keyPressEvent(event)
        elif photo := self.photo_at(self.position):
            if not self.step(1):
                self.step(-1)
            self._session.remove(photo)

    def _figure(self, position: int) -> str:
        """How sure the photo's best label is."""
        labels = self._ranking.labels
        if not labels or self._groups[self.cells.section_of(position)].label is None:
            return ""
        sureness = float(self._ranking.sureness[self._ids[position]])
        return percent_text(sureness) if len(labels.labels) > 1 else f"{sureness:.3f}"

    def _arrange(self) -> None:
        self._ranking = ranking = self._session.ranking
        self._groups = [g for g in ranking.groups if self._only in (None, title_of(g, ranking))]
        self._ids = np.concatenate([np.zeros(0, np.intp), *(group.ids for group in self._groups)])
        self.lay_out([len(group.ids) for group in self._groups])
        self._mark_selected()

    def _mark_selected(self) -> None:
        selected = self._session.selected
        places = np.flatnonzero(self._ids == selected.id).tolist() if selected else []
        self.mark(next(iter(places), None))
