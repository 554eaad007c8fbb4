"""Asks the user for files."""

from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

from clipcore.inputs.files import IMAGE_SUFFIXES

TABLES = "Lists and tables (*.txt *.csv *.tsv)"
CLASSIFIERS = "Classifiers (*.json)"


def images(parent: QWidget, title: str) -> list[Path]:
    patterns = " ".join(f"*{suffix}" for suffix in sorted(IMAGE_SUFFIXES))
    names, _ = QFileDialog.getOpenFileNames(
        parent,
        title,
        filter=f"Images ({patterns} {patterns.upper()});;All files (*)",
        options=QFileDialog.Option.HideNameFilterDetails,
    )
    return [Path(name) for name in names]


def folder(parent: QWidget, title: str) -> Path | None:
    return Path(name) if (name := QFileDialog.getExistingDirectory(parent, title)) else None


def file(parent: QWidget, title: str, kinds: str) -> Path | None:
    name, _ = QFileDialog.getOpenFileName(parent, title, filter=f"{kinds};;All files (*)")
    return Path(name) if name else None


def new_file(parent: QWidget, title: str, kinds: str, suggestion: Path) -> Path | None:
    """The dialog adds the suffix itself, so that it asks before the real name is replaced."""
    dialog = QFileDialog(parent, title, filter=kinds)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(suggestion.suffix)
    dialog.selectFile(str(suggestion))
    chosen = dialog.selectedFiles() if dialog.exec() else []
    dialog.deleteLater()
    return Path(chosen[0]) if chosen else None
