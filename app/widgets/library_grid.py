"""The library's photos, by month or best first."""

from pathlib import Path

import numpy as np
from PySide6.QtCore import QLocale, QPoint, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QApplication

from app import desktop
from app.state.cards import Card, Cards
from app.state.search import Answer
from app.widgets.tile_view import TileView, is_drag
from app.widgets.tiles import Heading, Tile
from clipcore.library.views import Photo

_SHIFT, _CONTROL = Qt.KeyboardModifier.ShiftModifier, Qt.KeyboardModifier.ControlModifier


class LibraryGrid(TileView):
    """It keeps its own selection, by photo: a table's is a rectangle, and is lost in a refresh."""

    current_changed = Signal()

    def __init__(self, cards: Cards) -> None:
        super().__init__("Photos")
        self.setAccessibleDescription("Enter shows a photo large. Shift and Ctrl select several.")
        self._cards = cards
        self._answer: Answer | None = None
        self._headings: list[Heading] = []
        self.ids, self._selected = np.zeros(0, np.intp), np.zeros(0, np.bool_)
        self._anchor = 0
        self._keys = Qt.KeyboardModifier.NoModifier
        self._pressed: QPoint | None = None
        cards.arrived.connect(self.viewport().update)

    @property
    def selection(self) -> list[int]:
        return self.ids[self._selected].tolist()

    def card_at(self, position: int | None) -> Card | None:
        return None if position is None else self._cards.known.get(int(self.ids[position]))

    def show_answer(self, answer: Answer | None) -> None:
        """A fresh answer to the same query keeps the selection, and the place in the grid."""
        same = answer and self._answer and answer.query == self._answer.query
        top = self.visible_positions().start if self.verticalScrollBar().value() else None
        offset = self.visualRect(self.cells.index_of(top)).top()
        before, selected, self._answer = self.ids, self.ids[self._selected], answer
        self.ids = answer.results.ids if answer else before[:0]

        def now(position: int | None) -> int | None:
            kept = same and position is not None and position < len(before)
            return (
                next(iter(np.flatnonzero(self.ids == before[position]).tolist()), None)
                if kept
                else None
            )

        current, top, self._anchor = now(self.position), now(top), now(self._anchor) or 0
        self._selected = np.isin(self.ids, selected if same else selected[:0], kind="table")
        self._headings, sizes = _sections(answer) if answer else ([], [])
        self.lay_out(sizes)
        self.mark(current)
        if top is not None:
            scroll, moved = (
                self.verticalScrollBar(),
                self.visualRect(self.cells.index_of(top)).top(),
            )
            scroll.setValue(scroll.value() + moved - offset)
        elif not same:
            self.scrollToTop()
        self.current_changed.emit()

    def heading(self, section: int) -> Heading:
        return self._headings[section]

    def tile(self, position: int) -> Tile:
        card, selected = self.card_at(position), bool(self._selected[position])
        if not card or not card.photo:
            return Tile(selected=selected)
        name, badge = Path(card.photo.path).name, "" if card.photo.online else "Offline"
        return Tile(card.photo.sha256, card.thumbnail, name, "", badge, selected)

    def describe(self, position: int) -> str:
        if not (card := self.card_at(position)) or not card.photo:
            return ""
        offline = "" if card.photo.online else ", offline"
        return (
            f"{card.photo.path}\n{self._headings[self.cells.section_of(position)].title}{offline}"
        )

    def fetch(self, positions: range) -> None:
        """With a screenful on either side, so that scrolling finds them ready."""
        start, stop, more = positions.start, positions.stop, len(positions)
        parts = (self.ids[start : stop + more], self.ids[max(0, start - more) : start])
        self._cards.want(np.concatenate(parts).tolist())

    def moved_to(self, position: int) -> None:
        if self._keys & _SHIFT:
            self._selected[:] = False
            self._selected[min(self._anchor, position) : max(self._anchor, position) + 1] = True
        elif not self._keys & _CONTROL:
            self._selected[:] = False
            self._selected[position], self._anchor = True, position
        self.viewport().update()
        self.current_changed.emit()

    def selectAll(self) -> None:
        """The matches, or the nearest photos if those are all there is."""
        matches = self._answer.results.matches if self._answer else 0
        self._selected[:] = False
        self._selected[: matches or None] = True
        self.viewport().update()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        self._keys = event.modifiers()
        if event.key() == Qt.Key.Key_A and self._keys & _CONTROL:
            self.selectAll()
        elif (
            event.key() == Qt.Key.Key_Space and self._keys & _CONTROL and self.position is not None
        ):
            self._toggle(self.position)
        else:
            super().keyPressEvent(event)
        self._keys = Qt.KeyboardModifier.NoModifier

    def mousePressEvent(self, event: QMouseEvent) -> None:
        point, self._keys = event.position().toPoint(), event.modifiers()
        if (position := self.cells.position_at(self.indexAt(point))) is not None:
            self.mark(position)
            if self._keys & _CONTROL:
                self._toggle(position)
            elif self._keys & _SHIFT or not self._selected[position]:  # Else a drag may follow.
                self.moved_to(position)
            plain = event.button() == Qt.MouseButton.LeftButton and not self._keys
            self._pressed = point if plain else None
        self._keys = Qt.KeyboardModifier.NoModifier

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._pressed is not None and self.position is not None:
            self.moved_to(self.position)
        self._pressed = None

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)
        if self._pressed is not None:
            self.doubleClicked.emit(self.currentIndex())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._pressed is not None and is_drag(event, self._pressed):
            self._pressed = None
            self._cards.with_photos(self.selection, self._drag)

    def _drag(self, photos: list[Photo]) -> None:
        held = QApplication.mouseButtons() & Qt.MouseButton.LeftButton
        if held and (data := desktop.as_files(photos)):
            card = self.card_at(self.position)
            self.drag(data, card.thumbnail if card else b"")

    def _toggle(self, position: int) -> None:
        self._selected[position] ^= True
        self._anchor = position
        self.viewport().update()


def _sections(answer: Answer) -> tuple[list[Heading], list[int]]:
    if answer.query.is_browsing:
        name = QLocale().standaloneMonthName
        headings = [Heading(f"{name(day.month)} {day.year}", count) for day, count in answer.months]
        return headings, [count for _, count in answer.months]
    matches, others = answer.results.matches, len(answer.results.ids) - answer.results.matches
    line = "The matches end here. Nearest other photos" if matches else "No matches. Nearest photos"
    both = ((Heading("Matches", matches), matches), (Heading(line, None, ruled=True), others))
    return [heading for heading, size in both if size], [size for _, size in both if size]
