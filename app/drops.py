"""Takes what another program dropped or put on the clipboard."""

import io
import logging
import os
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from urllib.parse import unquote_to_bytes

from PIL import Image
from PySide6.QtCore import QMimeData, Qt, QUrl
from PySide6.QtGui import QDropEvent, QGuiApplication, QImage

from app.state.desk import Desk
from clipcore.inputs import signatures
from clipcore.zeroshot.labelled import TABLE_SUFFIXES

log = logging.getLogger(__name__)

# A photo that is dragged within the window, by its id.
PHOTO = "application/x-clipdesk-photo"
_WEB_ADDRESS = re.compile(r"\s*((https?|ftp)://|blob:|data:image/)\S+\s*$", re.IGNORECASE)


def on_clipboard() -> QMimeData:
    return QGuiApplication.clipboard().mimeData() or QMimeData()


def can_take(data: QMimeData) -> bool:
    return data.hasUrls() or data.hasImage() or data.hasText() or bool(_image_formats(data))


def can_teach(data: QMimeData) -> bool:
    """Whether a label should take it as examples. Other files are for the window."""
    documents = [path for path in paths_in(data) if _is_label_file(path) or _is_classifier(path)]
    return data.hasFormat(PHOTO) or (can_take(data) and not is_text(data) and not documents)


def accept_as_copy(event: QDropEvent) -> bool:
    """Accepting a proposed move would tell a file manager to delete the photos."""
    for action in (Qt.DropAction.CopyAction, Qt.DropAction.LinkAction):
        if event.possibleActions() & action:
            event.setDropAction(action)
            event.accept()
            return True
    event.ignore()
    return False


def is_text(data: QMimeData) -> bool:
    """Whether it is meant as words. A spreadsheet offers a picture of its cells as well."""
    words = data.text().strip()
    return bool(words) and not (data.hasUrls() or _WEB_ADDRESS.match(words) or paths_in(data))


def paths_in(data: QMimeData) -> list[Path]:
    """Its files, or the one that its text is the full path of."""
    paths = [Path(os.fsdecode(_bytes_of(url))) for url in data.urls() if url.isLocalFile()]
    name = data.text().strip().strip('"')
    is_path = os.path.isabs(name) and len(name) > 3 and not name.startswith(("//", "\\\\"))  # noqa: PTH117
    return paths or ([Path(name)] if is_path and os.path.exists(name) else [])  # noqa: PTH110


def teach(data: QMimeData, label: str, desk: Desk) -> None:
    if data.hasFormat(PHOTO):
        owner, _, number = bytes(data.data(PHOTO).data()).decode().partition(" ")
        if owner == str(os.getpid()) and (photo := desk.session.photos.get(int(number))):
            desk.teacher.answer([photo], label)
    elif paths := paths_in(data):
        desk.teacher.teach_files(paths, label)
    elif make_file := image_in(data):
        desk.teacher.teach_data(make_file, label)


def of_photo(photo_id: int) -> QMimeData:
    data = QMimeData()
    data.setData(PHOTO, f"{os.getpid()} {photo_id}".encode())
    return data


def take(data: QMimeData, desk: Desk, *, labelled: bool = False) -> None:
    if paths := paths_in(data):
        take_paths(paths, desk, labelled=labelled)
    elif is_text(data):
        desk.labels.enter(data.text())
    elif make_file := image_in(data):
        desk.session.add_data(make_file)


def image_in(data: QMimeData) -> Callable[[], bytes] | None:
    """A function, perhaps slow, that gives its picture as a file. Without one, the user is told."""
    if file := _image_file(data):
        return lambda: file
    if data.hasImage() and not (image := QImage(data.imageData())).isNull():
        return partial(_as_png, image)
    if data.hasUrls() or data.text().strip():
        log.warning(
            "That is only a web address, and ClipDesk never fetches one. "
            "Copy the image itself (right-click it, then Copy Image) and paste it here."
        )
    else:
        log.warning("There is no image, file or text to add.")
    return None


def take_paths(paths: list[Path], desk: Desk, *, labelled: bool = False) -> None:
    """Text files are lists of labels. With `labelled`, tables and folders may label images."""
    for path in filter(_is_classifier, paths):
        desk.document.open(path)
    paths = [path for path in paths if not _is_classifier(path)]
    if labelled and paths:
        desk.session.add_labelled(paths)
        return
    for path in filter(_is_label_file, paths):
        desk.import_labels(path)
    if images := [path for path in paths if not _is_label_file(path)]:
        desk.session.add_paths(images)


def _is_classifier(path: Path) -> bool:
    return path.suffix.lower() == ".json"


def _is_label_file(path: Path) -> bool:
    return path.suffix.lower() in TABLE_SUFFIXES


def _bytes_of(url: QUrl) -> bytes:
    """`toLocalFile` would mangle a name that is not valid UTF-8."""
    if os.name == "nt":
        return os.fsencode(url.toLocalFile())
    return unquote_to_bytes(url.path(QUrl.ComponentFormattingOption.FullyEncoded))


def _image_formats(data: QMimeData) -> list[str]:
    return [name for name in data.formats() if name.startswith("image/")]


def _image_file(data: QMimeData) -> bytes | None:
    """The other program's own encoding, which keeps its rotation and colour profile."""
    files = (bytes(data.data(name).data()) for name in _image_formats(data))
    return next((file for file in files if signatures.format_of(file)), None)


def _as_png(image: QImage) -> bytes:
    image = image.convertToFormat(QImage.Format.Format_RGBA8888)
    pixels = Image.frombytes("RGBA", (image.width(), image.height()), bytes(image.constBits()))
    buffer = io.BytesIO()
    pixels.save(buffer, "PNG", compress_level=1, icc_profile=image.colorSpace().iccProfile().data())
    return buffer.getvalue()
