"""The photos as a grid, grouped by best label."""

from PySide6.QtCore import QModelIndex, Qt, QTimer
from PySide6.QtGui import QKeyEvent, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QTableView

from app.state.pictures import Pictures
from app.state.session import Session
from app.widgets.chips import Index
from app.widgets.grid_delegate import CAPTION_HEIGHT, GridDelegate
from app.widgets.grid_model import GridModel, title_of

_LEAST_CELL, _HEADING_HEIGHT = 132, 36


class Grid(QTableView):
    def __init__(self, session: Session, pictures: Pictures) -> None:
        super().__init__(showGrid=False)
        self.setAccessibleName("Images")
        self.setTabKeyNavigation(False)
        self.setAccessibleDescription("Arrow keys select an image. Delete takes it off this page.")
        self._session, self._pictures = session, pictures
        self._only: str | None = None
        self._arranging = False
        self.cells = GridModel(session, self)
        self.setModel(self.cells)
        self.setItemDelegate(GridDelegate(self, self.cells, pictures))
        self.horizontalHeader().hide()
        self.verticalHeader().hide()
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setVerticalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self._fetch = QTimer(self, singleShot=True, interval=40)
        self._fetch.timeout.connect(self._fetch_thumbnails)
        session.ranked.connect(self._arrange)
        session.selection_changed.connect(self._mark_selected)
        pictures.thumbnail_ready.connect(self.viewport().update)

    def show_only(self, title: str | None) -> None:
        """Show one group, or all of them."""
        if title != self._only:
            self._only = title
            self._arrange()
            self.scrollToTop()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if event.size().width() != event.oldSize().width():
            self._arrange()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self._fetch.isActive():
            self._fetch.start()

    def currentChanged(self, current: Index, previous: Index) -> None:
        if not self._arranging:
            super().currentChanged(current, previous)
            if photo := self.cells.photo_at(current):
                self._session.select(photo)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, current = event.key(), self.currentIndex()
        if key in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
            if photo := self.cells.photo_at(current):
                if self._step(current, 1) == current:
                    self._step(current, -1)
                self._session.remove(photo)
        elif key in (Qt.Key.Key_Left, Qt.Key.Key_Right) and current.isValid():
            self._step(current, 1 if key == Qt.Key.Key_Right else -1)
        else:
            super().keyPressEvent(event)

    def _step(self, start: QModelIndex, direction: int) -> QModelIndex:
        """Select the next photo in reading order, which a table's own keys don't follow."""
        columns = self.cells.columnCount()
        end = self.cells.rowCount() * columns if direction > 0 else -1
        for cell in range(start.row() * columns + start.column() + direction, end, direction):
            if self.cells.photo_at(index := self.cells.index(*divmod(cell, columns))):
                self.setCurrentIndex(index)
                return index
        return start

    def _arrange(self) -> None:
        ranking, width = self._session.ranking, self.viewport().width()
        groups = [g for g in ranking.groups if self._only in (None, title_of(g, ranking))]
        columns = max(1, width // _LEAST_CELL)
        position = self.verticalScrollBar().value()
        for row in self.cells.heading_rows:  # Qt keeps row heights through a model's reset.
            self.setRowHeight(row, self.verticalHeader().defaultSectionSize())
        self.cells.arrange(groups, columns)
        self.horizontalHeader().setDefaultSectionSize(width // columns)
        self.verticalHeader().setDefaultSectionSize(width // columns + CAPTION_HEIGHT)
        for row in self.cells.heading_rows:
            self.setRowHeight(row, _HEADING_HEIGHT)
        self.updateGeometries()
        self.verticalScrollBar().setValue(position)
        self.verticalScrollBar().setSingleStep(40)
        self._mark_selected()

    def _mark_selected(self) -> None:
        if self.cells.photo_at(self.currentIndex()) is not self._session.selected:
            self._arranging = True  # Which keeps the view from scrolling to it.
            self.setCurrentIndex(self.cells.index_of(self._session.selected))
            self._arranging = False

    def _fetch_thumbnails(self) -> None:
        last = self.rowAt(self.viewport().height())
        rows = range(max(0, self.rowAt(0)), self.cells.rowCount() if last < 0 else last + 1)
        columns = range(self.cells.columnCount())
        visible = (self.cells.photo_at(self.cells.index(r, c)) for r in rows for c in columns)
        have = self._pictures.thumbnails
        self._pictures.want_thumbnails([p for p in visible if p and p.id not in have])
