"""Hands files to other programs."""

import logging
import sys
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QMimeData, QProcess, QUrl
from PySide6.QtGui import QDesktopServices, QGuiApplication

from clipcore.inputs.files import IMAGE_SUFFIXES
from clipcore.library.views import Photo
from clipcore.units import count_text

log = logging.getLogger(__name__)


def open_photo(photos: Sequence[Photo]) -> None:
    for path in _online(photos[:1]):
        # The system goes by the name, and would run a picture that is named like a program.
        if path.suffix.lower() not in IMAGE_SUFFIXES:
            log.warning("%s is not named like an image, so it is left to you to open.", path.name)
        elif not QDesktopServices.openUrl(_url(path)):
            log.warning("No program could open %s.", path.name)


def show_in_folder(photos: Sequence[Photo]) -> None:
    for path in _online(photos[:1]):
        reveal(path)


def reveal(path: Path) -> None:
    if sys.platform == "darwin":
        QProcess.startDetached("open", ["-R", str(path)])
    elif sys.platform == "win32":
        QProcess.startDetached("explorer", ["/select,", str(path)])
    elif not QDesktopServices.openUrl(_url(path.parent)):
        log.warning("No file manager could show %s.", path.parent)


def copy(photos: Sequence[Photo]) -> None:
    if data := as_files(photos):
        QGuiApplication.clipboard().setMimeData(data)


def as_files(photos: Sequence[Photo]) -> QMimeData | None:
    if not (paths := _online(photos)):
        return None
    data = QMimeData()
    data.setUrls([_url(path) for path in paths])
    return data


def _online(photos: Sequence[Photo]) -> list[Path]:
    if offline := [photo for photo in photos if not photo.online]:
        count = count_text(len(offline), "offline photo")
        log.warning("Left out %s. Connect the drive that holds %s.", count, offline[0].path)
    return [Path(photo.path) for photo in photos if photo.online]


def _url(path: Path) -> QUrl:
    return QUrl.fromEncoded(path.as_uri().encode())  # Which keeps a name that is not UTF-8.
