"""Lists one directory as quickly as the file system allows. Paths are bytes throughout."""

import hashlib
import marshal
import os
import stat
import sys
from dataclasses import dataclass

from clipcore.inputs.files import SYSTEM_NAMES
from clipcore.store.files import PLACEHOLDER, Entry

_SYSTEM_NAMES = frozenset(map(os.fsencode, SYSTEM_NAMES))
_DOT, _ICLOUD = ord("."), b".icloud"
# Where a system marks a file whose content is in the cloud, and would be fetched on opening.
_CLOUD_FIELD, _CLOUD_BITS = {
    "win32": ("st_file_attributes", 0x1000 | 0x40000 | 0x400000),  # Offline, or to be recalled.
    "darwin": ("st_flags", 0x40000000),  # SF_DATALESS
}.get(sys.platform, ("", 0))
_LATEST = 2**63 - 1  # Some files claim dates that SQLite's integers can't hold.


@dataclass(frozen=True)
class Listing:
    files: list[Entry]
    directories: list[bytes]
    linked_directories: list[bytes]
    dead_links: list[bytes]

    @property
    def is_empty(self) -> bool:
        return not (self.files or self.directories or self.linked_directories or self.dead_links)

    @property
    def digest(self) -> bytes:
        """Equal while no file has changed, so that a rescan compares one value for them all."""
        # Version 2 of marshal writes the same bytes for equal values.
        return hashlib.sha256(marshal.dumps(self.files, 2)).digest()[:16]


def list_directory(path: bytes) -> Listing:
    """Raises `OSError` unless the listing is whole, since a partial one would read as deletions."""
    listing = Listing([], [], [], [])
    files, stubs = listing.files, []
    with os.scandir(path) as entries:
        for entry in entries:
            name = entry.name
            if name[0] == _DOT:
                if name.endswith(_ICLOUD) and len(name) > len(_ICLOUD) + 1:
                    stubs.append(name[1 : -len(_ICLOUD)])
                continue
            if name.lower() in _SYSTEM_NAMES:
                continue
            try:
                if entry.is_dir():
                    linked = entry.is_symlink()
                    (listing.linked_directories if linked else listing.directories).append(
                        entry.path
                    )
                    continue
                about = entry.stat()
            except OSError as error:
                if entry.is_symlink():
                    listing.dead_links.append(entry.path)
                elif isinstance(error, FileNotFoundError):
                    os.stat(path)  # The file was just deleted, unless this fails too.
                else:
                    raise
                continue
            if _CLOUD_BITS and getattr(about, _CLOUD_FIELD) & _CLOUD_BITS:
                files.append((name, 0, 0, PLACEHOLDER))
            elif stat.S_ISREG(about.st_mode):
                modified = about.st_mtime_ns
                if not -_LATEST < modified < _LATEST:
                    modified = 0
                files.append((name, about.st_size, modified, about.st_ctime_ns))
    if stubs:
        files += [(name, 0, 0, PLACEHOLDER) for name in set(stubs) - {file[0] for file in files}]
    return listing


def has_content(path: bytes) -> bool:
    """Whether a drive is there: its mount point stays behind, empty, when it is unplugged."""
    try:
        with os.scandir(path) as entries:
            names = (entry.name for entry in entries)
            return any(
                name.endswith(_ICLOUD) if name[0] == _DOT else name.lower() not in _SYSTEM_NAMES
                for name in names
            )
    except OSError:
        return False
