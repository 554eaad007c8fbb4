"""The main window."""

from pathlib import Path

from PySide6.QtCore import QByteArray, QPoint, QRect, QSize, Qt, QTimer, Signal
from PySide6.QtGui import (
    QCloseEvent,
    QDragEnterEvent,
    QDragLeaveEvent,
    QDropEvent,
    QGuiApplication,
    QIcon,
)
from PySide6.QtWidgets import QMainWindow, QStackedWidget

from app import drops, theme
from app.gui_thread import Mailbox
from app.launch import Launch
from app.menus import add_menus
from app.pages.classify import ClassifyPage
from app.pages.library import LibraryPage
from app.pages.prompts import PromptsPage
from app.pages.settings import SettingsPage
from app.state.desk import Desk
from app.state.organizer import Scope
from app.state.scopes import classified
from app.widgets.banners import ModelBanner, Notices
from app.widgets.layouts import column, panel, row
from app.widgets.organize_menu import OrganizeMenu
from app.widgets.plain_text import text
from app.widgets.sidebar import Sidebar

_WINDOW_FRAME = QSize(8, 32)
_DROP_HINTS: dict[type, str] = {
    LibraryPage: "Drop an image to search by, or a folder to add",
    PromptsPage: "Drop images, or a folder per label",
}


class Window(QMainWindow):
    closing = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setWindowTitle("ClipDesk")
        self.setAcceptDrops(True)
        self.setWindowIcon(QIcon(str(theme.resource("clipdesk.svg"))))
        self._mailbox = Mailbox(self)
        self.desk = desk = Desk(self._mailbox.post)
        theme.apply(desk.settings.theme)
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._follow_system)

        self.sidebar = Sidebar(desk.models, self.show_page)
        self.banner = ModelBanner(desk.models, lambda: self.show_page("Settings"))
        self.notices = Notices()
        self.organize = OrganizeMenu(desk, self._scopes, self)
        self.classify = ClassifyPage(desk, self.review, self.organize)
        self.prompts = PromptsPage(desk)
        self.settings = SettingsPage(desk, self._use_theme)
        self._pages = QStackedWidget()
        self.library = LibraryPage(desk, lambda: self.show_page("Classify"), self.organize)
        self._page_named = {
            "Classify": self.classify,
            "Prompts": self.prompts,
            "Library": self.library,
            "Settings": self.settings,
        }
        for page in self._page_named.values():
            self._pages.addWidget(page)
        content = column(self.banner, self.notices, self._pages, margin=16, gap=10)
        content.setStretchFactor(self._pages, 1)
        self.setCentralWidget(panel(row(self.sidebar, content, gap=0)))
        self._prompt = prompt = text(role="title")
        self._overlay = panel(column(None, row(None, prompt, None), None), "overlay")
        self._overlay.setParent(self)
        self._overlay.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self._overlay.hide()
        add_menus(self)

        desk.noticed.connect(self.notices.add)
        desk.noticed.connect(lambda _: self.sidebar.show_model())  # A device may have failed.
        self.resize(QSize(1240, 760).boundedTo(self.screen().availableSize() - _WINDOW_FRAME))
        self.restoreGeometry(QByteArray.fromHex(desk.settings.geometry.encode()))
        self.classify.splitter.restoreState(QByteArray.fromHex(desk.settings.splitter.encode()))
        self.show_page("Classify")
        desk.models.choose(desk.choice)
        poll = QTimer(self, interval=1000)
        poll.timeout.connect(lambda: desk.overview.poll())
        poll.timeout.connect(lambda: desk.document.remember())
        poll.start()

    def show_page(self, name: str) -> None:
        page = self._page_named[name]
        self._pages.setCurrentWidget(page)
        self.sidebar.mark(name)
        page.setFocus()

    def take(self, launch: Launch) -> None:
        if launch.labels is not None:
            self.desk.labels.clear()
            self.desk.labels.enter(launch.labels)
        if launch.paths or launch.labels is not None:
            self.show_page("Classify")
        drops.take_paths([Path(path) for path in launch.paths], self.desk)

    def come_forward(self, launch: Launch) -> None:
        """Answer a later launch."""
        self.setWindowState(self.windowState() & ~Qt.WindowState.WindowMinimized)
        self.raise_()
        self.activateWindow()
        self.take(launch)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        # A drag that began here is on its way out.
        if not event.source() and drops.can_take(event.mimeData()) and drops.accept_as_copy(event):
            page = self._pages.currentWidget()
            area = getattr(page, "drop_area", self._pages)  # The labels beside it take drops too.
            self._overlay.setGeometry(QRect(area.mapTo(self, QPoint()), area.size()))
            self._prompt.setText(_DROP_HINTS.get(type(page), "Drop to add"))
            self._overlay.show()
            self._overlay.raise_()

    def dragMoveEvent(self, event: QDropEvent) -> None:
        drops.accept_as_copy(event)

    def dragLeaveEvent(self, event: QDragLeaveEvent) -> None:
        self._overlay.hide()

    def dropEvent(self, event: QDropEvent) -> None:
        self._overlay.hide()
        if drops.accept_as_copy(event):
            self.receiver().take(event.mimeData())

    def closeEvent(self, event: QCloseEvent) -> None:
        self.closing.emit()
        settings = self.desk.settings
        settings.geometry = bytes(self.saveGeometry().data()).hex()
        if self.classify.grid.isVisibleTo(self.classify):  # Otherwise it has no width to remember.
            settings.splitter = bytes(self.classify.splitter.saveState().data()).hex()
        self.desk.close()
        self._mailbox.close()

    def receiver(self) -> ClassifyPage | PromptsPage | LibraryPage:
        """The page that a drop or a paste is for."""
        return self.library if self.library.isVisible() else self.classifier_page()

    def _scopes(self) -> list[Scope]:
        return self.library.scopes() if self.library.isVisible() else classified(self.desk)

    def review(self) -> None:
        self.show_page("Prompts")
        self.prompts.start_review()

    def classifier_page(self) -> ClassifyPage | PromptsPage:
        """Show a page on which a change to the classifier is seen."""
        if self.prompts.isVisible():
            return self.prompts
        if not self.classify.isVisible():
            self.show_page("Classify")
        return self.classify

    def _use_theme(self, name: str) -> None:
        self.desk.settings.theme = name
        self.desk.save()
        theme.apply(name)

    def _follow_system(self) -> None:
        if self.desk.settings.theme == "system":
            theme.apply("system")
