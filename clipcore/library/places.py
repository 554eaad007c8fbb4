"""The one spelling that the library has for a folder."""

import os

from clipcore.errors import UsageError
from clipcore.folders import user_path
from clipcore.store import files, folders
from clipcore.store.database import Database


def stored_path(db: Database, folder: str | os.PathLike[str]) -> bytes:
    """Its real path, except that a link which the library has followed keeps its own name."""
    if folder == "":  # As from an unset variable, which must not mean the working folder.
        raise UsageError("A folder's name is empty.")
    return _spelt(db, os.fsencode(user_path(folder).absolute()))


def is_known(db: Database, path: bytes) -> bool:
    return files.has_directory(db, path) or path in (*folders.roots(db), *folders.exclusions(db))


def _spelt(db: Database, path: bytes) -> bytes:
    above, name = os.path.split(path)
    if not name or is_known(db, path):
        return path
    above = _spelt(db, above)
    path = os.path.join(above, name)
    below_link = above != os.path.realpath(above) and name != b".." and not os.path.islink(path)
    return path if below_link or is_known(db, path) else os.path.realpath(path)
