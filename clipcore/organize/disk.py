"""File operations that can't overwrite or lose bytes, wherever they are interrupted.

Those that need a temporary file take a `Spare`, so that a later run can find what they left.
"""

import contextlib
import ctypes
import errno
import os
import shutil
import sys
from collections.abc import Callable, Iterable
from functools import cache
from typing import NamedTuple

from clipcore.organize.plan import Refused
from clipcore.store.photos import content_of

_BLOCK = 2**18
_BINARY = getattr(os, "O_BINARY", 0)
_READ = os.O_RDONLY | _BINARY | getattr(os, "O_NONBLOCK", 0)  # A pipe would wait for ever.
_CREATE = os.O_WRONLY | os.O_CREAT | os.O_EXCL | _BINARY
_UNSUPPORTED = {errno.EINVAL, errno.ENOSYS, errno.ENOTSUP, errno.EOPNOTSUPP}
_AT_FDCWD, _RENAME_NOREPLACE, _RENAME_EXCL = -100, 1, 4
CHANGED = "it has changed since"


class Spare(NamedTuple):
    """Hidden names that belong to one step of one operation."""

    token: str

    def part(self, path: str) -> str:
        """For a file that is being written. What it holds always exists elsewhere too."""
        return f"{path.rpartition(os.sep)[0]}{os.sep}.clipdesk-{self.token}.part"

    def aside(self, path: str) -> str:
        """For a whole file that is about to be removed."""
        return f"{path.rpartition(os.sep)[0]}{os.sep}.clipdesk-{self.token}.aside"

    def tidy(self, path: str) -> None:
        if os.path.lexists(self.part(path)):
            os.unlink(self.part(path))
        if os.path.lexists(aside := self.aside(path)):
            if os.path.lexists(path) and os.path.samestat(os.lstat(aside), os.lstat(path)):
                os.unlink(aside)  # A rename by link and unlink stopped halfway.
            else:
                rename_new(aside, path)


def rename_new(source: str, destination: str) -> None:
    """Raises `FileExistsError` where `os.rename` would replace a file."""
    if sys.platform == "win32":
        return os.rename(source, destination)
    try:
        return _rename_exclusively(source, destination)
    except OSError as error:
        if error.errno not in _UNSUPPORTED:
            raise
    try:  # NFS, for one, has only links to refuse an existing name in one step.
        os.link(source, destination)
    except OSError as error:
        if error.errno not in {*_UNSUPPORTED, errno.EPERM}:
            raise
        if os.path.lexists(destination):  # With neither, looking first is all that can be done.
            raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST)) from None
        return os.rename(source, destination)
    return os.unlink(source)


def copy(source: str, destination: str, stamp: tuple[int, int], spare: Spare) -> None:
    """The destination appears whole or not at all."""
    _duplicate(source, part := spare.part(destination))
    if stamp_of(source) != stamp:
        raise Refused(f"{CHANGED} the preview")
    rename_new(part, destination)


def move(source: str, destination: str, content: str, modified: int, spare: Spare) -> None:
    """Between drives, the original goes only once the copy has been read back from the disk."""
    try:
        return rename_new(source, destination)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
    seen = identity(source)
    _duplicate(source, part := spare.part(destination))
    if stamp_of(part)[1] != modified:  # It comes back from a drive with coarser dates.
        os.utime(part, ns=(modified, modified))
    sync(part)
    if digest(part) != content:
        raise Refused("its copy did not read back the same")
    rename_new(part, destination)
    sync_folder(os.path.dirname(destination))
    return remove(source, seen, spare, kept=(destination, identity(destination)))


def remove(path: str, seen: object, spare: Spare, kept: tuple[str, object] | None = None) -> None:
    """Remove a file if it, and the one that is `kept` in its stead, are still as they were seen.

    It is renamed before that is checked. So a file that another program saves over it meanwhile
    is not the one to go, and a kept path that is only a link to it gives itself away.
    """
    rename_new(path, aside := spare.aside(path))
    try:
        if identity(aside) != seen:
            raise Refused(f"{CHANGED} it was checked")
        if kept and not (os.path.exists(kept[0]) and identity(kept[0]) == kept[1]):
            raise Refused(f"{kept[0]} has changed, or is only a link to it")
        os.unlink(aside)
    finally:
        spare.tidy(path)


def write(path: str, data: bytes, old: bytes | None, spare: Spare, modified: int) -> None:
    """Replace a file that holds `old` in one step, or make one that must not exist."""
    with open(part := spare.part(path), "xb") as stream:
        stream.write(data)
    if old is None:
        return rename_new(part, path)
    _copy_attributes(path, part)
    os.utime(part, ns=(modified, modified))
    sync(part)
    with open(path, "rb") as stream:
        if stream.read(len(old) + 1) != old:
            raise Refused(f"{CHANGED} it was read")
    return os.replace(part, path)


def sync(path: str) -> None:
    """Put a file on its disk and drop it from the cache, so that the next read is of the disk."""
    mode = os.stat(path).st_mode
    if sys.platform == "win32":  # Which flushes only what is open for writing.
        os.chmod(path, 0o666)
    descriptor = os.open(path, os.O_RDWR if sys.platform == "win32" else os.O_RDONLY)
    try:
        flush(descriptor)
        if sys.platform == "linux":
            os.posix_fadvise(descriptor, 0, 0, os.POSIX_FADV_DONTNEED)
    finally:
        os.close(descriptor)
    if sys.platform == "win32":
        os.chmod(path, mode)


def sync_folder(path: str) -> None:
    if sys.platform != "win32":
        try:
            sync(path)
        except OSError as error:
            if error.errno not in _UNSUPPORTED:
                raise


def flush(descriptor: int) -> None:
    os.fsync(descriptor)
    if sys.platform == "darwin":  # Where fsync leaves the data in the drive's own cache.
        import fcntl

        with contextlib.suppress(OSError):
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)


def stamp_of(path: str) -> tuple[int, int]:
    about = os.stat(path)
    return about.st_size, about.st_mtime_ns


def identity(path: str) -> tuple[int, int, int]:
    """Differs after a file is edited or replaced, but not after it is renamed."""
    about = os.stat(path)
    return about.st_ino, about.st_size, about.st_mtime_ns


def digest(path: str) -> str:
    if not os.path.isfile(path):  # Opening a pipe would wait for ever.
        os.stat(path)
        raise Refused("it is not a file")
    with open(path, "rb") as stream:
        return content_of(stream).hex()


def same_bytes(first: str, second: str) -> bool:
    """`filecmp` would answer from its cache."""
    if os.path.getsize(first) != os.path.getsize(second):
        return False
    with open(first, "rb") as one, open(second, "rb") as other:
        while (block := one.read(_BLOCK)) == other.read(_BLOCK):
            if not block:
                return True
    return False


def missing_folders(folders: Iterable[str]) -> list[str]:
    """Those of these folders, and of their parents, that don't exist. Parents come first."""
    missing = set()
    for folder in folders:
        while not os.path.lexists(folder) and folder not in missing:
            missing.add(folder)
            folder = os.path.dirname(folder)
    return sorted(missing)


def drives_of(folders: Iterable[str]) -> dict[str, list[str]]:
    """These folders, by where their drive is mounted."""

    @cache
    def drive(folder: str) -> str:
        parent = os.path.dirname(folder)
        return folder if parent == folder or os.path.ismount(folder) else drive(parent)

    drives: dict[str, list[str]] = {}
    for folder in folders:
        drives.setdefault(drive(os.path.realpath(folder)), []).append(folder)
    return drives


def _duplicate(source: str, part: str) -> None:
    _copy_bytes(source, part)
    _copy_attributes(source, part)


def _copy_bytes(source: str, part: str) -> None:
    """Unlike `shutil.copyfile`, it opens no existing file, and skips four lookups of the paths."""
    reading = os.open(source, _READ)
    try:
        writing = os.open(part, _CREATE, os.fstat(reading).st_mode & 0o777 | 0o600)
        try:
            while block := memoryview(os.read(reading, _BLOCK)):
                while block:
                    block = block[os.write(writing, block) :]
        finally:
            os.close(writing)
    finally:
        os.close(reading)


def _copy_attributes(source: str, part: str) -> None:
    try:
        shutil.copystat(source, part)
    except OSError as error:  # Some drives have no permissions to set.
        if error.errno not in {*_UNSUPPORTED, errno.EPERM, errno.EACCES}:
            raise


def _rename_exclusively(source: str, destination: str) -> None:
    if _native_rename()(os.fsencode(source), os.fsencode(destination)):
        number = ctypes.get_errno()
        raise OSError(number, os.strerror(number), source)


@cache
def _native_rename() -> Callable[[bytes, bytes], int]:
    """Python has no wrapper for either of these."""
    system = ctypes.CDLL(None, use_errno=True)
    if hasattr(system, "renameat2"):
        return lambda old, new: system.renameat2(_AT_FDCWD, old, _AT_FDCWD, new, _RENAME_NOREPLACE)
    if hasattr(system, "renamex_np"):
        return lambda old, new: system.renamex_np(old, new, _RENAME_EXCL)
    raise OSError(errno.ENOSYS, os.strerror(errno.ENOSYS))
