"""The Library page."""

import logging
import os
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QMimeData, Qt
from PySide6.QtGui import QAction, QHideEvent, QKeySequence, QShowEvent
from PySide6.QtWidgets import QSlider, QStackedWidget, QWidget

from app import desktop, drops
from app.state.desk import Desk
from app.state.models import Loading
from app.state.organizer import Scope
from app.state.scopes import found
from app.state.session import MAX_PHOTOS
from app.widgets.controls import button
from app.widgets.empty_state import EmptyState
from app.widgets.filters import Filters
from app.widgets.folders_dialog import FoldersDialog, add_folder
from app.widgets.index_status import IndexStatus
from app.widgets.layouts import column, panel, row
from app.widgets.library_grid import LibraryGrid
from app.widgets.organize_menu import OrganizeMenu
from app.widgets.search_bar import MOST_EXAMPLES, SearchBar
from app.widgets.skipped_dialog import SkippedDialog
from app.widgets.viewer import Viewer
from clipcore.library.query import Query
from clipcore.library.views import Photo

log = logging.getLogger(__name__)


class LibraryPage(QWidget):
    def __init__(
        self, desk: Desk, show_classify: Callable[[], None], organize: OrganizeMenu
    ) -> None:
        super().__init__()
        self._desk, self._show_classify = desk, show_classify
        self._nearest_for: Query | None = None
        self.folders, self.skipped = FoldersDialog(desk, self), SkippedDialog(desk, self)
        folders = button("Folders…", self.folders.open, "folder-cog-outline")
        manage = panel(row(folders, organize.button()))
        self.bar, self.filters = SearchBar(desk.search, self.paste, manage), Filters(desk)
        self.size_slider = QSlider(Qt.Orientation.Horizontal)
        self.size_slider.setAccessibleName("Thumbnail size")
        self.size_slider.setToolTip("Thumbnail size")
        self.size_slider.setRange(90, 300)
        self.size_slider.setSingleStep(15)
        self.size_slider.setFixedWidth(110)
        self.grid = LibraryGrid(desk.cards)
        self.size_slider.setValue(desk.settings.thumbnail_size)
        self.grid.set_cell_size(self.size_slider.value())
        self.size_slider.valueChanged.connect(self._resize_thumbnails)
        self.viewer = Viewer(desk, self.grid, self._add_actions(), self._close_viewer)
        self.add = button("Add a folder…", self.open_folder, role="primary")
        self.nearest = button("Show the nearest photos", self._show_nearest)
        self.empty = EmptyState("image-search-outline", self.add, self.nearest)
        self.status = IndexStatus(desk, self.skipped.open)

        self._body = QStackedWidget()
        for part in (self.empty, self.grid, self.viewer):
            self._body.addWidget(part)
        self._tools = panel(column(self.bar, row(self.filters, None, self.size_slider)))
        layout = column(self._tools, self._body, self.status)
        layout.setStretchFactor(self._body, 1)
        self.setLayout(layout)
        organize.add_to(self.grid, lambda: found(desk, self.grid.selection))
        self.grid.doubleClicked.connect(self._open_viewer)
        self.bar.words.returnPressed.connect(self._enter_results)
        desk.search.answered.connect(self._show_answer)
        desk.overview.changed.connect(self._refresh)
        desk.models.status_changed.connect(self._refresh)
        self._refresh()

    def showEvent(self, event: QShowEvent) -> None:
        self._desk.search.set_active(True)

    def hideEvent(self, event: QHideEvent) -> None:
        self._desk.search.set_active(False)

    def open_folder(self) -> None:
        add_folder(self, self._desk)

    def paste(self) -> None:
        self.take(drops.on_clipboard())

    def take(self, data: QMimeData) -> None:
        """A folder joins the library. An image is only searched by."""
        if paths := drops.paths_in(data):
            for folder in filter(os.path.isdir, paths):
                self._desk.indexer.add_folder(str(folder))
            if images := [path for path in paths if not os.path.isdir(path)]:  # noqa: PTH112
                self.bar.set_examples(images, images[0].name)
        elif drops.is_text(data):
            self.bar.words.setText(" ".join(data.text().split()))
        elif make_file := drops.image_in(data):
            self._desk.pictures.make(
                make_file, lambda f: self.bar.set_examples([f], "a pasted image")
            )

    def scopes(self) -> list[Scope]:
        """A lone selected photo is most often just the one last looked at."""
        selection = self.grid.selection
        return found(self._desk, selection)[:: -1 if len(selection) == 1 else 1]

    def _add_actions(self) -> list[QAction]:
        """They make the grid's menu, and the large view's buttons."""
        large = QAction("Show large", self.grid)
        large.setShortcuts([QKeySequence(key) for key in ("Return", "Enter", "Space")])
        large.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        large.triggered.connect(self._open_viewer)
        actions = []
        for title, keys, most, use in (
            ("More like this", "Ctrl+M", MOST_EXAMPLES, self._search_like),
            ("Send to Classify", "Ctrl+K", MAX_PHOTOS, self._classify),
            ("Open", "Ctrl+Return", 1, desktop.open_photo),
            ("Show in folder", "Ctrl+R", 1, desktop.show_in_folder),
            ("Copy", "Ctrl+C", MAX_PHOTOS, desktop.copy),
        ):
            action = QAction(title, self)
            action.setShortcut(QKeySequence(keys))
            action.triggered.connect(lambda _=False, most=most, use=use: self._act(use, most))
            actions.append(action)
        self.addActions(actions)
        self.grid.addActions([large, *actions, divider := QAction(self.grid)])
        divider.setSeparator(True)
        self.grid.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        return actions

    def _act(self, use: Callable[[list[Photo]], None], most: int) -> None:
        ids = self.grid.selection
        if self.grid.position is not None and (most == 1 or not ids):
            ids = [int(self.grid.ids[self.grid.position])]
        if len(ids) > most > 1:
            log.warning(f"Only the first {most:,} of the {len(ids):,} selected photos are used.")
        self._desk.cards.with_photos(ids[:most], use)

    def _search_like(self, photos: list[Photo]) -> None:
        if photos:
            self.bar.words.clear()
            self.bar.set_examples([photo.as_image() for photo in photos], Path(photos[0].path).name)

    def _classify(self, photos: list[Photo]) -> None:
        if photos:
            self._desk.session.add_indexed([photo.as_image() for photo in photos])
            self._show_classify()

    def _resize_thumbnails(self, size: int) -> None:
        self._desk.settings.thumbnail_size = size
        self.grid.set_cell_size(size)

    def _enter_results(self) -> None:
        (self.nearest if self.nearest.isVisible() else self.grid).setFocus()
        if self.grid.isVisible() and self.grid.position is None:
            self.grid.step(1)

    def _open_viewer(self) -> None:
        if (position := self.grid.position) is not None:
            self.grid.moved_to(position)
            self._body.setCurrentWidget(self.viewer)
            self.viewer.setFocus()

    def _close_viewer(self) -> None:
        focused = self.viewer.isAncestorOf(self.focusWidget() or self) or self.viewer.hasFocus()
        self._body.setCurrentWidget(self.grid)
        if focused:
            self.grid.setFocus()
        self.grid.scrollTo(self.grid.currentIndex())

    def _show_nearest(self) -> None:
        self._nearest_for = self._desk.search.query
        self._refresh()
        self.grid.setFocus()

    def _show_answer(self) -> None:
        answer = self._desk.search.answer
        self._desk.cards.prefer(answer.query.folder if answer else None)
        self.grid.show_answer(answer)
        self._refresh()

    def _refresh(self) -> None:
        overview, answer = self._desk.overview, self._desk.search.answer
        has_folders, message = bool(overview.status.folders), self._message()
        if has_folders != self._tools.isVisibleTo(self):
            self._tools.setVisible(has_folders)
            self.status.setVisible(has_folders)
        self.setFocusProxy(self.bar if has_folders else self.add)
        self.add.setVisible(not has_folders and not overview.error)
        self.nearest.setVisible(bool(message and answer and len(answer.results.ids)))
        if message:
            self.empty.say(*message, inviting=self.add.isVisibleTo(self.empty))
            self._body.setCurrentWidget(self.empty)
        elif self._body.currentWidget() is self.empty:
            self._body.setCurrentWidget(self.grid)

    def _message(self) -> tuple[str, str] | None:
        """What to say instead of showing photos."""
        overview, search = self._desk.overview, self._desk.search
        status, answer = overview.status, search.answer
        if overview.error:
            return "The library can't be opened", overview.error
        if not status.folders:
            return "Search your photos with words", "Add your photo folders, or drop them here."
        if not status.photos:
            return "No photos yet", "Photos appear here as they are indexed, newest first."
        if search.error:
            return "That can't be searched for", search.error
        if not answer:
            if search.query.is_browsing or self._desk.models.model:
                return None
            if isinstance(self._desk.models.status, Loading):
                return "Waiting for the model", "Searching starts when it is ready."
            return "No model is loaded", "Searching needs one. Clear the search to browse."
        if answer.results.matches or (
            len(answer.results.ids) and answer.query == self._nearest_for
        ):
            return None
        unfinished = f" Still to be indexed: {status.pending:,}." if status.pending else ""
        cause = (
            "Nothing here clearly shows that."
            if len(answer.results.ids)
            else "No photo passes the filters."
        )
        return "No matches", cause + unfinished
