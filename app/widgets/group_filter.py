"""Lists the groups with their counts, and narrows the grid to one."""

from PySide6.QtCore import QStringListModel

from app.state.session import Session
from app.widgets.controls import Choices
from app.widgets.grid import Grid, title_of


class GroupFilter(Choices):
    def __init__(self, session: Session, grid: Grid) -> None:
        super().__init__("Group to show")
        self._session, self._grid = session, grid
        self._titles: list[str | None] = [None]
        self._model = QStringListModel(["All groups"], self)
        self.setModel(self._model)
        self.activated.connect(lambda index: grid.show_only(self._titles[index]))
        session.ranked.connect(self._refresh)

    def showPopup(self) -> None:
        self._refresh()
        super().showPopup()

    def _refresh(self) -> None:
        if self.view().isVisible():  # Don't move the rows under the pointer.
            return
        ranking, chosen = self._session.ranking, self._titles[self.currentIndex()]
        counts = {title_of(g, ranking): len(g.ids) for g in ranking.groups if ranking.scorer}
        self._titles = [None, *counts]
        self._model.setStringList(["All groups", *(f"{t}  ({n:,})" for t, n in counts.items())])
        chosen = chosen if chosen in counts else None
        self.setCurrentIndex(self._titles.index(chosen))
        self._grid.show_only(chosen)
