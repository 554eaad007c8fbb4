"""Tells whether a checkpoint is one seen before, without reading its gigabytes."""

import contextlib
import hashlib
import logging
import re
from pathlib import Path

from clipcore.atomic import set_aside, write_whole
from clipcore.checkpoints import layout
from clipcore.folders import cache_folder

log = logging.getLogger(__name__)

_LENGTH = 32


def of_files(folder: Path) -> str:
    """Changes whenever the weights or their settings do, and also when they move."""
    names = layout.layout_of(layout.names_in(folder))
    settings = [folder / name for name in (names.config, *names.preprocessing)]
    stamps = [
        (str(file.resolve()), stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns, stat.st_ino)
        for file in [*layout.weight_files(folder), *filter(Path.exists, settings)]
        for stat in [file.stat()]
    ]
    return hashlib.sha256(ascii(stamps).encode()).hexdigest()[:_LENGTH]


def recall(files: str) -> str | None:
    """The image tower's fingerprint that was worked out for the files with this one."""
    with contextlib.suppress(OSError):
        if re.fullmatch(rb"[0-9a-f]{%d}" % _LENGTH, known := _note(files).read_bytes()):
            return known.decode()
        kept = set_aside(_note(files))
        log.warning("A model's cached fingerprint was damaged, and is set aside as %s.", kept)
    return None


def remember(files: str, image_tower: str) -> str:
    with contextlib.suppress(OSError):
        _note(files).parent.mkdir(parents=True, exist_ok=True)
        write_whole(_note(files), image_tower.encode())
    return image_tower


def _note(files: str) -> Path:
    return cache_folder() / "fingerprints-v1" / files
