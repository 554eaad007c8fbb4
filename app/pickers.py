"""Asks the user for files."""

from pathlib import Path

from PySide6.QtCore import QStandardPaths
from PySide6.QtWidgets import QFileDialog, QWidget

from app.widgets.plain_text import showable
from clipcore.inputs.files import IMAGE_SUFFIXES

TABLES = "Lists and tables (*.txt *.csv *.tsv)"
CLASSIFIERS = "Classifiers (*.json)"

_chosen: list[Path] = []  # The last choice, beside which the next dialog opens.


def images(parent: QWidget, title: str) -> list[Path]:
    patterns = " ".join(f"*{suffix}" for suffix in sorted(IMAGE_SUFFIXES))
    names, _ = QFileDialog.getOpenFileNames(
        parent,
        title,
        _start(),
        filter=f"Images ({patterns} {patterns.upper()});;All files (*)",
        options=QFileDialog.Option.HideNameFilterDetails,
    )
    return [_noted(name) for name in names]


def folder(parent: QWidget, title: str, start: str = "") -> Path | None:
    name = QFileDialog.getExistingDirectory(parent, title, showable(start) or _start())
    return _noted(name) if name else None


def file(parent: QWidget, title: str, kinds: str) -> Path | None:
    name, _ = QFileDialog.getOpenFileName(parent, title, _start(), f"{kinds};;All files (*)")
    return _noted(name) if name else None


def new_file(parent: QWidget, title: str, kinds: str, suggestion: Path) -> Path | None:
    """The dialog adds the suffix itself, so that it asks before the real name is replaced."""
    dialog = QFileDialog(parent, title, _start(), kinds)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(suggestion.suffix)
    dialog.selectFile(str(suggestion))
    chosen = dialog.selectedFiles() if dialog.exec() else []
    dialog.deleteLater()
    return _noted(chosen[0]) if chosen else None


def _start() -> str:
    pictures = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.PicturesLocation)
    places = [*(path.parent for path in _chosen), Path(pictures), Path.home()]
    return showable(str(next(filter(Path.is_dir, places), "")))


def _noted(name: str) -> Path:
    _chosen[:] = [Path(name)]
    return _chosen[0]
