"""A chosen set of images, with the heat map of the selected one."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from app.state.desk import Desk
from app.widgets.controls import button
from app.widgets.correct_button import correct_button
from app.widgets.grid import title_of
from app.widgets.heat_map import HeatMap
from app.widgets.layouts import column, row
from app.widgets.photo_tiles import SessionTiles
from app.widgets.plain_text import OneLine, showable
from app.widgets.tiles import Heading
from clipcore.arrays import Ids

# Gives titled sets of images, anew after each edit.
Choice = Callable[[], list[tuple[str, Ids]]]


class _Tiles(SessionTiles):
    titles: list[Heading]

    def heading(self, section: int) -> Heading:
        return self.titles[section]

    def caption(self, position: int) -> tuple[str | None, str]:
        """Its best label, crossed if that is wrong."""
        ranking, image = self._session.ranking, int(self.ids[position])
        if not ranking.scorer or ranking.vector_of(image) is None:
            return None, ""
        best, known = int(ranking.verdicts[image]["best"]), self._session.known.get(image)
        right = known and ranking.scorer.definition.index_of(known.label) == best
        return ranking.scorer.labels[best], "" if not known else "✓" if right else "✗"


class ImageStudy(QWidget):
    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self._session = session = desk.session
        self._choice: Choice = self._everything
        self.tiles, self.heat_map = _Tiles("Images", session, desk.pictures), HeatMap(session)
        self.tiles.set_cell_size(100)
        self._title, self.correct = OneLine("strong"), correct_button(desk)
        self._all = button("Show all images", lambda: self.choose(self._everything), role="link")
        heading = row(self._title, self._all, self.correct)
        heading.setStretch(0, 1)
        self.setLayout(column(self.tiles, heading, self.heat_map, gap=6))
        desk.study.measured.connect(self._refresh)
        session.selection_changed.connect(self._show_selected)
        session.restarted.connect(lambda: setattr(self, "_choice", self._everything))

    def choose(self, choice: Choice) -> None:
        self._choice = choice
        self._refresh()
        self.tiles.scrollToTop()
        if self.tiles.position is None:
            self.tiles.step(0)
        self.tiles.setFocus()

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _everything(self) -> list[tuple[str, Ids]]:
        ranking = self._session.ranking
        return [(title_of(group, ranking), group.ids) for group in ranking.groups]

    def _refresh(self) -> None:
        if self.isVisible():
            sections = self._choice()
            self.tiles.titles = [Heading(showable(title), len(ids)) for title, ids in sections]
            self.tiles.show_ids([ids for _, ids in sections])
            self._all.setVisible(self._choice != self._everything)
            self._show_selected()

    def _show_selected(self) -> None:
        if self.isVisible():
            photo = self._session.selected
            self._title.setText(
                showable(f"Each template on {Path(photo.name).name}") if photo else ""
            )
            self.heat_map.refresh()
            self.correct.setVisible(bool(self.heat_map.row_names))
