"""The Classify page."""

from pathlib import Path

from PySide6.QtCore import QMimeData, Qt
from PySide6.QtGui import QGuiApplication, QKeySequence
from PySide6.QtWidgets import QFileDialog, QSplitter, QStackedWidget, QWidget

from app import drops
from app.state.desk import Desk
from app.widgets.activity import Activity
from app.widgets.basics import button, column, panel, row
from app.widgets.chips import Chips
from app.widgets.detail import Detail
from app.widgets.empty_state import EmptyState
from app.widgets.grid import Grid
from app.widgets.group_filter import GroupFilter
from app.widgets.label_field import LabelField
from app.widgets.unreadable import UnreadableList
from clipcore.inputs.files import IMAGE_SUFFIXES


class ClassifyPage(QWidget):
    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self._desk, session = desk, desk.session
        self.field, self.chips = LabelField(desk.labels, self.paste), Chips(desk.labels)
        self.chips.emptied.connect(self.field.setFocus)
        self.grid, self.detail = Grid(session, desk.pictures), Detail(desk)
        self.groups, self.activity = GroupFilter(session, self.grid), Activity(desk)
        self.unreadable = UnreadableList(session)
        self._clear = button("Clear", session.clear, "broom")
        self._clear.setToolTip("Take all images off this page. Your files are not touched.")
        self._clear_labels = button("Clear labels", desk.labels.clear, role="quiet")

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
        )
        bottom = row(self.groups, self.activity, gap=12)
        bottom.setStretch(1, 1)
        layout = column(top, self._chip_row, self._body, self.unreadable, bottom)
        layout.setStretchFactor(self._body, 1)
        self.setLayout(layout)
        self.setFocusProxy(self.field)
        session.ranked.connect(self._refresh)
        desk.labels.changed.connect(self._refresh)
        desk.labels.changed.emit()

    def open_images(self) -> None:
        patterns = " ".join(f"*{suffix}" for suffix in sorted(IMAGE_SUFFIXES))
        names, _ = QFileDialog.getOpenFileNames(
            self,
            "Add images",
            filter=f"Images ({patterns} {patterns.upper()});;All files (*)",
            options=QFileDialog.Option.HideNameFilterDetails,
        )
        drops.take_paths([Path(name) for name in names], self._desk)

    def open_folder(self) -> None:
        if name := QFileDialog.getExistingDirectory(self, "Add a folder"):
            self._desk.session.add_paths([Path(name)])

    def import_labels(self) -> None:
        kinds = "Label lists (*.txt *.csv *.tsv);;All files (*)"
        if name := QFileDialog.getOpenFileName(self, "Import labels", filter=kinds)[0]:
            self._desk.import_labels(Path(name))

    def paste(self) -> None:
        if data := QGuiApplication.clipboard().mimeData():
            self.take(data)

    def _empty_state(self) -> QWidget:
        empty = EmptyState(
            "image-multiple-outline",
            button("Choose images…", self.open_images, role="primary"),
            button("Choose a folder…", self.open_folder),
        )
        paste = QKeySequence(QKeySequence.StandardKey.Paste)
        keys = paste.toString(QKeySequence.SequenceFormat.NativeText)
        advice = f"Or paste an image with {keys}. Then type labels to see which fits best."
        empty.say("Drop photos or folders here", advice)
        return empty

    def take(self, data: QMimeData) -> None:
        drops.take(data, self._desk)

    def _refresh(self) -> None:
        session = self._desk.session
        count, labels = len(session.photos), session.ranking.labels
        self._body.setCurrentWidget(self.splitter if count else self.empty)
        self.grid.setVisible(count > 1)
        self.groups.setVisible(count > 1 and bool(labels))
        self._clear.setEnabled(bool(count))
        self._chip_row.setVisible(bool(self._desk.labels.chips))
        self.chips.flag(labels.too_long if labels else frozenset())
