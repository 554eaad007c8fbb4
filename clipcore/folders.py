"""Where ClipDesk keeps its own files."""

import os
from collections.abc import Callable
from pathlib import Path

import platformdirs


def data_folder() -> Path:
    """For files that can't be made again: the library, settings, the record of downloads."""
    return _folder("data", platformdirs.user_data_path)


def cache_folder() -> Path:
    """For files that can be deleted at any time."""
    return _folder("cache", platformdirs.user_cache_path)


def user_path(given: str | os.PathLike[str]) -> Path:
    """Expand a leading ~. pathlib's own method raises for a file named like "~draft.jpg"."""
    return Path(os.path.expanduser(given))  # noqa: PTH111


def _folder(name: str, standard: Callable[..., Path]) -> Path:
    if home := os.environ.get("CLIPCORE_HOME"):
        return Path(home).expanduser().absolute() / name
    return standard("ClipDesk", appauthor=False)
