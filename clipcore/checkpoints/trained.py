"""Where the models that were trained on this computer are."""

import contextlib
import hashlib
import os
from pathlib import Path

from clipcore.checkpoints import layout
from clipcore.errors import CheckpointError
from clipcore.folders import data_folder


def record(folder: Path) -> None:
    """One file for each model, so that two runs can't lose each other's."""
    path = os.fsencode(folder)
    with contextlib.suppress(OSError):  # The model still loads from its folder.
        _marks().mkdir(parents=True, exist_ok=True)
        (_marks() / hashlib.sha256(path).hexdigest()[:32]).write_bytes(path)


def folders() -> list[Path]:
    """Those that are still there, in order of name."""
    found = []
    for mark in _marks().glob("*"):
        with contextlib.suppress(OSError, ValueError, CheckpointError):
            layout.weight_files(folder := Path(os.fsdecode(mark.read_bytes())))
            found.append(folder)
    return sorted(found, key=lambda folder: (folder.name.casefold(), folder))


def _marks() -> Path:
    return data_folder() / "trained-v1"
