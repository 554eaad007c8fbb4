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
from PySide6.QtCore import QMimeData, QUrl
from PySide6.QtGui import QImage

from app.state.desk import Desk
from clipcore.inputs import signatures

log = logging.getLogger(__name__)

_LABEL_FILES = (".txt", ".csv", ".tsv")
_WEB_ADDRESS = re.compile(r"\s*((https?|ftp)://|blob:|data:image/)\S+\s*$", re.IGNORECASE)


def can_take(data: QMimeData) -> bool:
    return data.hasUrls() or data.hasImage() or data.hasText() or bool(_image_formats(data))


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


def take(data: QMimeData, desk: Desk) -> None:
    if paths := paths_in(data):
        take_paths(paths, desk)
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


def take_paths(paths: list[Path], desk: Desk) -> None:
    """Text files are lists of labels."""
    for path in filter(_is_label_file, paths):
        desk.import_labels(path)
    if images := [path for path in paths if not _is_label_file(path)]:
        desk.session.add_paths(images)


def _is_label_file(path: Path) -> bool:
    return path.suffix.lower() in _LABEL_FILES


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
