"""Tells whether a checkpoint is one seen before, without reading its gigabytes."""

import contextlib
import hashlib
from pathlib import Path

from clipcore.checkpoints import layout
from clipcore.folders import cache_folder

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
    with contextlib.suppress(OSError, ValueError):
        if len(known := _note(files).read_text("ascii")) == _LENGTH and int(known, 16):
            return known
    return None


def remember(files: str, image_tower: str) -> str:
    with contextlib.suppress(OSError):
        _note(files).parent.mkdir(parents=True, exist_ok=True)
        _note(files).write_text(image_tower, "ascii")
    return image_tower


def _note(files: str) -> Path:
    return cache_folder() / "fingerprints-v1" / files
