"""A grid of photos under headings, which costs only what is on screen."""

from collections.abc import Sequence

from PySide6.QtCore import QMimeData, QPoint, QRect, Qt, QTimer
from PySide6.QtGui import (
    QDrag,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPixmap,
    QResizeEvent,
)
from PySide6.QtWidgets import (
    QApplication,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
)

from app.widgets.painting import Index
from app.widgets.plain_text import showable
from app.widgets.sections import SectionModel
from app.widgets.tiles import CAPTION_HEIGHT, Heading, Tile, paint_heading, paint_tile

_HEADING_HEIGHT = 36


class TileView(QTableView):
    """A table, since a list view takes seconds to lay out a million rows.

    A subclass says what each heading and position holds.
    """

    def __init__(self, name: str) -> None:
        super().__init__(showGrid=False)
        self.setAccessibleName(name)
        self.setTabKeyNavigation(False)
        self._least_cell = 132
        self._sizes: Sequence[int] = []
        self._marking = False
        self.cells = SectionModel(lambda position: showable(self.describe(position)), self)
        self.setModel(self.cells)
        self.setItemDelegate(_Delegate(self))
        self.horizontalHeader().hide()
        self.verticalHeader().hide()
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setVerticalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        bar = self.verticalScrollBar()  # It keeps its room, or the columns would jump.
        bar.setEnabled(False)
        bar.rangeChanged.connect(lambda _, most: bar.setEnabled(most > 0))
        self._fetch = QTimer(self, singleShot=True, interval=0)
        self._fetch.timeout.connect(lambda: self.fetch(self.visible_positions()))

    def heading(self, section: int) -> Heading:
        raise NotImplementedError

    def tile(self, position: int) -> Tile:
        raise NotImplementedError

    def describe(self, position: int) -> str:
        """For a screen reader, and as a tooltip."""
        raise NotImplementedError

    def fetch(self, positions: range) -> None:
        """Ask for what these positions lack."""
        raise NotImplementedError

    def moved_to(self, position: int) -> None:
        """The user has made this photo the current one."""
        raise NotImplementedError

    @property
    def position(self) -> int | None:
        return self.cells.position_at(self.currentIndex())

    def mark(self, position: int | None) -> None:
        """Make a photo current without scrolling to it, or calling `moved_to`."""
        self._marking = True
        self.setCurrentIndex(self.cells.index_of(position))
        self._marking = False
        self.viewport().update()

    def step(self, distance: int) -> bool:
        """Move in reading order, which a table's own keys don't follow."""
        index = self.cells.index_of(0 if self.position is None else self.position + distance)
        if index.isValid():
            self.setCurrentIndex(index)
        return index.isValid()

    def set_cell_size(self, least: int) -> None:
        self._least_cell = least
        self._reflow()

    def lay_out(self, sizes: Sequence[int]) -> None:
        width, rows = self.viewport().width(), self.verticalHeader()
        columns = max(1, width // self._least_cell)
        scrolled, self._sizes = self.verticalScrollBar().value(), sizes
        self.setUpdatesEnabled(False)  # Or each heading has Qt add up the rows above it.
        for row in self.cells.heading_rows:  # Qt keeps row heights through a model's reset.
            self.setRowHeight(row, rows.defaultSectionSize())
        self.cells.arrange(sizes, columns)
        self.horizontalHeader().setDefaultSectionSize(width // columns)
        rows.setDefaultSectionSize(width // columns + CAPTION_HEIGHT)
        for row in self.cells.heading_rows:
            self.setRowHeight(row, _HEADING_HEIGHT)
        self.setUpdatesEnabled(True)
        self.updateGeometries()
        self.verticalScrollBar().setValue(scrolled)
        self.verticalScrollBar().setSingleStep(40)

    def visible_positions(self) -> range:
        cells, last = self.cells, self.rowAt(self.viewport().height())
        rows = range(max(0, self.rowAt(0)), cells.rowCount() if last < 0 else last + 1)
        starts = [at for row in rows if (at := cells.position_at(cells.index(row, 0))) is not None]
        end = min(starts[-1] + cells.columnCount(), cells.count) if starts else 0
        return range(starts[0] if starts else 0, end)

    def drag(self, data: QMimeData, thumbnail: bytes) -> None:
        drag, picture = QDrag(self), QPixmap()
        drag.setMimeData(data)
        if picture.loadFromData(thumbnail):
            drag.setPixmap(picture.scaledToHeight(64, Qt.TransformationMode.SmoothTransformation))
        drag.exec(Qt.DropAction.CopyAction)  # Never a move, which would take the original.

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if event.size().width() != event.oldSize().width():
            self._reflow()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        self._fetch.start()

    def currentChanged(self, current: Index, previous: Index) -> None:
        if not self._marking:
            super().currentChanged(current, previous)
            if (position := self.cells.position_at(current)) is not None:
                self.moved_to(position)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = event.key()
        if key in (Qt.Key.Key_Left, Qt.Key.Key_Right):
            self.step(1 if key == Qt.Key.Key_Right else -1)
        elif key in (Qt.Key.Key_Home, Qt.Key.Key_End):
            last = key == Qt.Key.Key_End
            self.setCurrentIndex(self.cells.index_of(self.cells.count - 1 if last else 0))
        else:
            super().keyPressEvent(event)

    def keyboardSearch(self, search: str) -> None:
        """Qt's own would visit every row."""

    def _reflow(self) -> None:
        """Change the number of columns, keeping the user's place."""
        current, top = self.position, self.visible_positions().start
        self.lay_out(self._sizes)
        self.mark(current)
        if top:
            self.scrollTo(self.cells.index_of(top), QTableView.ScrollHint.PositionAtTop)


def is_drag(event: QMouseEvent, pressed_at: QPoint) -> bool:
    distance = (event.position().toPoint() - pressed_at).manhattanLength()
    held = bool(event.buttons() & Qt.MouseButton.LeftButton)
    return held and distance >= QApplication.startDragDistance()


class _Delegate(QStyledItemDelegate):
    def __init__(self, view: TileView) -> None:
        super().__init__(view)
        self._view = view

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        view, cell = self._view, option.rect
        painter.save()
        if (section := view.cells.heading_at(index)) is not None:
            # Each cell paints its slice of the row, since thousands of Qt's spans are slow.
            painter.setClipRect(cell)
            row = QRect(0, cell.top(), view.viewport().width(), cell.height())
            paint_heading(painter, row, view.heading(section))
        elif (position := view.cells.position_at(index)) is not None:
            focused = bool(option.state & QStyle.StateFlag.State_HasFocus)
            paint_tile(painter, cell, view.tile(position), focused=focused)
        painter.restore()
