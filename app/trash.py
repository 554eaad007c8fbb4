"""Sends files to the system's trash."""

import errno
import os

from PySide6.QtCore import QFile


def send(path: str) -> str:
    """Returns its path in the trash. Where there is no trash, it fails and deletes nothing.

    Any thread may call it, since the `QFile` lives and ends within the call.
    """
    # Qt would drop or change the bytes of such a name, and so might take another file.
    if os.name == "posix" and os.fsencode(path) != path.encode(errors="replace"):
        raise OSError(errno.EILSEQ, "its name is not valid UTF-8, so trash it in your file manager")
    file = QFile(path)
    if not file.moveToTrash():
        raise OSError(errno.EIO, f"the trash did not take it ({file.errorString()})")
    return os.path.normpath(file.fileName())
