"""Shows the finished labels as chips that can be edited and removed."""

from PySide6.QtCore import (
    QAbstractItemModel,
    QEvent,
    QRect,
    QSize,
    QStringListModel,
    Qt,
    QTimer,
    Signal,
)
from PySide6.QtGui import (
    QDragEnterEvent,
    QDragLeaveEvent,
    QDropEvent,
    QHelpEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
)
from PySide6.QtWidgets import (
    QLineEdit,
    QListView,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QToolTip,
    QWidget,
)

from app import drops, theme
from app.state.desk import Desk
from app.widgets.painting import Index, draw_rounded, draw_text
from app.widgets.plain_text import showable, tooltip
from clipcore.zeroshot.labels import MAX_LABEL_LENGTH, parse_labels, quoted

TOO_LONG = "Too long for this model, which reads only the beginning."
_HEIGHT, _GAP, _MOST_ROWS, _WIDEST_TEXT = 28, 3, 3, 260
_BEFORE_TEXT, _CROSS = 26, 28


class Chips(QListView):
    emptied = Signal()

    def __init__(self, desk: Desk, *, selecting: bool = False) -> None:
        """With `selecting`, the current chip stays marked when the focus leaves."""
        super().__init__(spacing=_GAP)
        self.setAccessibleName("Labels")
        self.setAccessibleDescription("Enter edits a label, and Delete removes it.")
        self.labels = labels = desk.labels
        self.selecting, self.drop_row = selecting, -1
        self._desk = desk
        self.setAcceptDrops(True)
        self.too_long: frozenset[str] = frozenset()
        self._just_removed = False
        self._shown: tuple[str, ...] | None = None
        self._model = QStringListModel(self)
        self.setModel(self._model)
        self.setItemDelegate(_ChipDelegate(self))
        self.setFlow(QListView.Flow.LeftToRight)
        self.setWrapping(True)
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setLayoutMode(QListView.LayoutMode.Batched)  # Thousands must not stall the window.
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setFixedHeight(_HEIGHT + 4 * _GAP)
        labels.changed.connect(self._refresh)
        desk.session.ranked.connect(self._flag)
        self._refresh()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if drops.can_teach(event.mimeData()):
            drops.accept_as_copy(event)

    def dragMoveEvent(self, event: QDropEvent) -> None:
        self._aim_at(self.indexAt(event.position().toPoint()).row())
        if self.drop_row < 0:
            event.ignore()
        else:
            drops.accept_as_copy(event)

    def dragLeaveEvent(self, event: QDragLeaveEvent) -> None:
        self._aim_at(-1)

    def dropEvent(self, event: QDropEvent) -> None:
        row = self.indexAt(event.position().toPoint()).row()
        self._aim_at(-1)
        if row >= 0 and drops.accept_as_copy(event):
            drops.teach(event.mimeData(), self.labels.chips[row], self._desk)

    def updateGeometries(self) -> None:
        rows_needed = max(1, round(self.contentsSize().height() / (_HEIGHT + _GAP)))
        self.setFixedHeight(min(rows_needed, _MOST_ROWS) * (_HEIGHT + _GAP) + 3 * _GAP)
        super().updateGeometries()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        current, key = self.currentIndex(), event.key()
        editing = self.state() == QListView.State.EditingState
        if editing or not current.isValid():
            super().keyPressEvent(event)
        elif key in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
            self._remove(current.row())
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.edit(current)
        else:
            super().keyPressEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        point = event.position().toPoint()
        index = self.indexAt(point)
        on_cross = index.isValid() and point.x() > self.visualRect(index).right() - _CROSS
        self._just_removed = on_cross and event.button() == Qt.MouseButton.LeftButton
        if self._just_removed:
            self._remove(index.row())
        else:
            super().mousePressEvent(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if not self._just_removed:  # The next chip has slid under the pointer.
            super().mouseDoubleClickEvent(event)

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and (label := self.indexAt(event.pos()).data()):
            hint = (
                TOO_LONG
                if label in self.too_long
                else "Double-click to edit. Drop images here to teach it."
            )
            QToolTip.showText(event.globalPos(), tooltip(f"{label}\n{hint}"), self)
            return True
        return super().viewportEvent(event)

    def _aim_at(self, row: int) -> None:
        self.drop_row = row
        self.viewport().update()

    def _flag(self) -> None:
        scorer = self._desk.session.ranking.scorer
        self.too_long = scorer.too_long if scorer else frozenset()
        self.viewport().update()

    def _remove(self, row: int) -> None:
        self.labels.replace(row, [])
        if not self.labels.chips:
            self.emptied.emit()

    def _refresh(self) -> None:
        if self._shown != self.labels.chips:
            self._shown, row = self.labels.chips, self.currentIndex().row()
            self._model.setStringList([showable(label) for label in self._shown])
            self.setCurrentIndex(self._model.index(min(row, len(self._shown) - 1)))


class _ChipDelegate(QStyledItemDelegate):
    def __init__(self, chips: Chips) -> None:
        super().__init__(chips)
        self._chips = chips
        self._cross, self._alert = theme.icon("close"), theme.icon("alert")

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        width = min(option.fontMetrics.horizontalAdvance(index.data()) + 2, _WIDEST_TEXT)
        return QSize(_BEFORE_TEXT + width + _CROSS, _HEIGHT)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        colours, area, label = theme.colours(), option.rect, index.data()
        focused = bool(option.state & QStyle.StateFlag.State_HasFocus)
        marked = self._chips.selecting and index == self._chips.currentIndex()
        focused = focused or marked or index.row() == self._chips.drop_row
        flagged = label in self._chips.too_long
        draw_rounded(painter, area, colours.accent if focused else colours.outline, _HEIGHT / 2)
        fill = colours.warning_tint if flagged else colours.tint if focused else colours.surface
        draw_rounded(painter, area.adjusted(1, 1, -1, -1), fill, _HEIGHT / 2 - 1)
        if flagged:
            self._alert.paint(painter, QRect(area.left() + 8, area.top() + 7, 14, 14))
        else:
            dot = QRect(area.left() + 11, area.top() + 10, 8, 8)
            draw_rounded(painter, dot, theme.label_colour(index.row()), 4)
        draw_text(painter, area.adjusted(_BEFORE_TEXT, 0, -_CROSS, 0), label, colours.text)
        self._cross.paint(painter, QRect(area.right() - 21, area.top() + 7, 14, 14))

    def updateEditorGeometry(self, editor: QWidget, option: QStyleOptionViewItem, _: Index) -> None:
        editor.setGeometry(option.rect.adjusted(0, 0, max(0, 160 - option.rect.width()), 0))

    def setEditorData(self, editor: QWidget, index: Index) -> None:
        assert isinstance(editor, QLineEdit)
        editor.setMaxLength(MAX_LABEL_LENGTH)
        editor.setText(quoted(index.data()))

    def setModelData(self, editor: QWidget, _: QAbstractItemModel, index: Index) -> None:
        assert isinstance(editor, QLineEdit)
        row, labels = index.row(), parse_labels(editor.text())
        # The editor must close before its row is replaced.
        QTimer.singleShot(0, self, lambda: self._chips.labels.replace(row, labels))
