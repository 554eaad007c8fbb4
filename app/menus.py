"""The menus with their shortcuts, as data."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QLineEdit, QMenu

from app import help

if TYPE_CHECKING:
    from app.window import Window

# A title, its shortcut and what it does; or None for a dividing line.
MenuItem = tuple[str, str, Callable[[], object]] | None


def add_menus(window: "Window") -> None:
    bar = window.menuBar()
    for title, items in _table(window).items():
        menu = bar.addMenu(title)
        for item in items:
            if item:
                action = menu.addAction(item[0])
                action.setShortcuts(QKeySequence.listFromString(item[1]))
                action.triggered.connect(lambda _=False, run=item[2]: run())
            else:
                menu.addSeparator()
    bar.insertMenu(bar.actions()[2], window.organize)


def _keys(window: "Window") -> dict[str, list[QAction]]:
    """Read from the live actions, so that the list can't differ from what the keys do."""
    bar = window.menuBar()
    menus = {menu.menuAction(): menu for menu in [*bar.findChildren(QMenu), window.organize]}
    groups = {title.iconText(): menus[title].actions() for title in bar.actions()}
    return groups | {"Library photos": window.library.grid.actions()}


def _table(window: "Window") -> dict[str, list[MenuItem]]:
    page, desk = window.classify, window.desk

    def on_page(action: Callable[[], object]) -> Callable[[], object]:
        def run() -> None:
            if not page.isVisible():
                window.show_page("Classify")
            action()

        return run

    def type_in(name: str, field: QLineEdit) -> None:
        window.show_page(name)
        field.selectAll()

    def in_view(action: Callable[[], object]) -> Callable[[], object]:
        return lambda: (window.classifier_page(), action())

    return {
        "&File": [
            ("Add &images…", "Ctrl+O", on_page(page.open_images)),
            ("Add a &folder…", "Ctrl+Shift+O", lambda: window.receiver().open_folder()),
            ("Import &labels…", "Ctrl+I", in_view(page.import_labels)),
            None,
            ("&Open a classifier…", "Ctrl+Alt+O", in_view(window.prompts.open_classifier)),
            ("&Save the classifier", "Ctrl+S", in_view(window.prompts.save)),
            ("Save the classifier &as…", "Ctrl+Shift+S", in_view(window.prompts.save_as)),
            None,
            ("&Quit", "Ctrl+Q", window.close),
        ],
        "&Edit": [
            ("&Undo", "Ctrl+Z", in_view(desk.document.undo)),
            ("&Redo", "Ctrl+Shift+Z; Ctrl+Y", in_view(desk.document.redo)),
            None,
            ("&Correct this image…", "Ctrl+T", on_page(page.detail.correct.showMenu)),
            ("&Paste", "Ctrl+V", lambda: window.receiver().paste()),
            ("&Stop scoring", "Ctrl+.", desk.session.stop),
            None,
            ("Clear &images", "Ctrl+N", desk.session.clear),
            ("Clear &labels", "Ctrl+Shift+L", desk.labels.clear),
        ],
        "&Go": [
            ("&Labels", "Ctrl+L", lambda: type_in("Classify", page.field)),
            ("&Images", "Ctrl+G", on_page(page.grid.setFocus)),
            ("&Prompts", "Ctrl+P", lambda: window.show_page("Prompts")),
            ("&Review", "Ctrl+Shift+R", window.review),
            ("Search the li&brary", "Ctrl+F", lambda: type_in("Library", window.library.bar.words)),
            ("&Settings", "Ctrl+,", lambda: window.show_page("Settings")),
        ],
        "&Help": [
            (
                "&Keyboard shortcuts",
                "F1; Ctrl+/",
                lambda: help.show_shortcuts(window, _keys(window)),
            ),
            ("Error &log", "", lambda: help.show_log(window)),
            None,
            *([("Li&cences", "", lambda: help.show_notices(window))] if help.NOTICES else []),
            ("&About ClipDesk", "", lambda: help.show_about(window)),
        ],
    }
