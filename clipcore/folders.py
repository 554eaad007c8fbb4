"""Where ClipDesk keeps its own files."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path

import platformdirs

_NEARLY_FULL = 5 * 10**6  # Bytes. A write that failed has given back what it took.


def data_folder() -> Path:
    """For files that can't be made again: the library, settings, the record of downloads."""
    return _folder("data", platformdirs.user_data_path)


def cache_folder() -> Path:
    """For files that can be deleted at any time."""
    return _folder("cache", platformdirs.user_cache_path)


def user_path(given: str | os.PathLike[str]) -> Path:
    """Expand a leading ~. pathlib's own method raises for a file named like "~draft.jpg"."""
    return Path(os.path.expanduser(given))  # noqa: PTH111


def why_unwritable(folder: Path, variable: str = "CLIPCORE_HOME") -> str | None:
    """The cause and the way out, as sentences, if nothing can be saved in one of our folders."""
    there = next(filter(os.path.isdir, (folder, *folder.parents)), folder)
    if not os.access(there, os.W_OK):
        return f"{there} is read-only. Make it writable, or set {variable} to another folder."
    if shutil.disk_usage(there).free < _NEARLY_FULL:
        return "Its disk is full. Free some space."
    return None


def _folder(name: str, standard: Callable[..., Path]) -> Path:
    if home := os.environ.get("CLIPCORE_HOME"):
        return Path(home).expanduser().absolute() / name
    return standard("ClipDesk", appauthor=False)
