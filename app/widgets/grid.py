"""The Classify page's photos, grouped by best label."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent

from app import theme
from app.state.pictures import Pictures
from app.state.session import Session
from app.widgets.photo_tiles import SessionTiles
from app.widgets.plain_text import showable
from app.widgets.tiles import Heading
from clipcore.units import percent_text
from clipcore.zeroshot.definition import NONE_OF_THESE
from clipcore.zeroshot.scoreboard import NO_LABEL, Group, Ranking


def title_of(group: Group, ranking: Ranking) -> str:
    if not ranking.scorer:
        return "All images"
    if group.label is None:
        return "Not scored yet"
    return (
        NONE_OF_THESE if group.label == NO_LABEL else showable(ranking.scorer.labels[group.label])
    )


class Grid(SessionTiles):
    def __init__(self, session: Session, pictures: Pictures) -> None:
        super().__init__("Images", session, pictures)
        self.setAccessibleDescription("Arrow keys select an image. Delete takes it off this page.")
        self._only: str | None = None
        self._arrange()
        session.ranked.connect(self._arrange)

    def show_only(self, title: str | None) -> None:
        """Show one group, or all of them."""
        if title != self._only:
            self._only = title
            self._arrange()
            self.scrollToTop()

    def heading(self, section: int) -> Heading:
        group = self._groups[section]
        label = NO_LABEL if group.label is None else group.label
        colour = None if label == NO_LABEL else theme.label_colour(label)
        return Heading(title_of(group, self._ranking), len(group.ids), colour)

    def caption(self, position: int) -> tuple[str | None, str]:
        """How sure the photo's best label is. If that doesn't fit, which it would have been."""
        scorer, label = self._ranking.scorer, self._groups[self.cells.section_of(position)].label
        if not scorer or label is None:
            return None, ""
        verdict = self._ranking.verdicts[self.ids[position]]
        if label == NO_LABEL:
            return f"{scorer.labels[verdict['best']]}?", ""
        sureness = float(verdict["sureness"])
        return None, percent_text(sureness) if scorer.definition.has_odds else f"{sureness:.3f}"

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() not in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
            super().keyPressEvent(event)
        elif photo := self.photo_at(self.position):
            if not self.step(1):
                self.step(-1)
            self._session.remove(photo)

    def _arrange(self) -> None:
        self._ranking = ranking = self._session.ranking
        self._groups = [g for g in ranking.groups if self._only in (None, title_of(g, ranking))]
        self.show_ids([group.ids for group in self._groups])
