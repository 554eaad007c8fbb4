"""The Classify page."""

from collections.abc import Callable

from PySide6.QtCore import QMimeData, Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QSplitter, QStackedWidget, QWidget

from app import drops, pickers
from app.state.desk import Desk
from app.widgets.activity import Activity
from app.widgets.chips import Chips
from app.widgets.controls import button
from app.widgets.detail import Detail
from app.widgets.empty_state import EmptyState
from app.widgets.grid import Grid
from app.widgets.group_filter import GroupFilter
from app.widgets.label_field import LabelField
from app.widgets.layouts import column, panel, row
from app.widgets.organize_menu import OrganizeMenu
from app.widgets.strictness import HiddenAnswers, Strictness
from app.widgets.unreadable import UnreadableList


class ClassifyPage(QWidget):
    def __init__(self, desk: Desk, review: Callable[[], object], organize: OrganizeMenu) -> None:
        super().__init__()
        self._desk, session = desk, desk.session
        self.field, self.chips = LabelField(desk.labels, self.paste), Chips(desk)
        self.chips.emptied.connect(self.field.setFocus)
        self.grid, self.detail = Grid(session, desk.pictures), Detail(desk)
        self.groups, self.activity = GroupFilter(session, self.grid), Activity(desk)
        self.unreadable = UnreadableList(session)
        self._clear = button("Clear", session.clear, "broom")
        self._clear.setToolTip("Take all images off this page. Your files are not touched.")
        self._clear_labels = button("Clear labels", desk.labels.clear, role="quiet")
        self._clear_labels.setFixedHeight(34)  # Level with the first row of chips.

        self.splitter = QSplitter(childrenCollapsible=False, handleWidth=10)
        self.splitter.addWidget(self.grid)
        self.splitter.addWidget(self.detail)
        self.splitter.setStretchFactor(0, 1)
        self.splitter.setSizes([640, 380])
        self.grid.setMinimumWidth(200)
        self.empty, self._body = self._empty_state(), QStackedWidget()
        self._body.addWidget(self.empty)
        self._body.addWidget(self.splitter)

        chips = row(self.chips)
        chips.addWidget(self._clear_labels, alignment=Qt.AlignmentFlag.AlignTop)
        self._chip_row = panel(chips)
        top = row(
            self.field,
            button("Images…", self.open_images, "image-plus"),
            button("Folder…", self.open_folder, "folder-plus-outline"),
            self._clear,
            organize.button(),
        )
        self.strictness, self.hidden = Strictness(desk.document), HiddenAnswers(desk, review)
        bottom = row(self.groups, self.activity, self.strictness, gap=12)
        bottom.setStretch(1, 1)
        layout = column(top, self._chip_row, self._body, self.hidden, self.unreadable, bottom)
        layout.setStretchFactor(self._body, 1)
        self.setLayout(layout)
        self.setFocusProxy(self.field)
        self.drop_area = self._body
        session.ranked.connect(self._refresh)
        desk.labels.changed.connect(self._refresh)
        desk.labels.changed.emit()

    def open_images(self) -> None:
        drops.take_paths(pickers.images(self, "Add images"), self._desk)

    def open_folder(self) -> None:
        if folder := pickers.folder(self, "Add a folder"):
            self._desk.session.add_paths([folder])

    def import_labels(self) -> None:
        if path := pickers.file(self, "Import labels", pickers.TABLES):
            self._desk.import_labels(path)

    def paste(self) -> None:
        self.take(drops.on_clipboard())

    def _empty_state(self) -> QWidget:
        empty = EmptyState(
            "image-multiple-outline",
            button("Choose images…", self.open_images, role="primary"),
            button("Choose a folder…", self.open_folder),
        )
        paste = QKeySequence(QKeySequence.StandardKey.Paste)
        keys = paste.toString(QKeySequence.SequenceFormat.NativeText)
        advice = f"Or paste an image with {keys}. Then type labels to see which fits best."
        empty.say("Drop photos or folders here", advice, inviting=True)
        return empty

    def take(self, data: QMimeData) -> None:
        drops.take(data, self._desk)

    def _refresh(self) -> None:
        session = self._desk.session
        count, labels = len(session.photos), session.ranking.scorer
        self._body.setCurrentWidget(self.splitter if count else self.empty)
        self.grid.setVisible(count > 1)
        self.groups.setVisible(count > 1 and bool(labels))
        self._clear.setEnabled(bool(count))
        self._chip_row.setVisible(bool(self._desk.labels.chips))
        self.strictness.setVisible(bool(count and labels))
