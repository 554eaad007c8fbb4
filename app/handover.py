"""Passes a later launch to the window that is already open.

Whoever holds a lock file is the window, and listens on a Unix socket or a named pipe. The system
frees the lock when its holder dies, so the next holder may remove a socket that was left behind.
"""

import ctypes
import hashlib
import json
import os
import sys
import time
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

from filelock import FileLock, Timeout
from PySide6.QtCore import QObject, QStandardPaths
from PySide6.QtNetwork import QLocalServer, QLocalSocket

from app.launch import Launch
from clipcore.errors import ClipError
from clipcore.folders import data_folder

PATIENCE_SECONDS = 30.0
# Wayland lets a window come forward only with the token that the new launch was given.
_TOKEN = "XDG_ACTIVATION_TOKEN"


class Handover(QObject):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._server = QLocalServer(self)
        self._server.setSocketOptions(QLocalServer.SocketOption.UserAccessOption)

    def pass_on(self, launch: Launch) -> bool:
        """Whether an open window took it. If not, this process is to be the window."""
        if not (address := _address()):
            return False
        self._lock = FileLock(f"{address}.lock", blocking=False, mode=0o600)
        deadline = time.monotonic() + PATIENCE_SECONDS
        while (seconds := deadline - time.monotonic()) > 0:
            try:
                self._lock.acquire()
            except Timeout:
                if _send(launch, address, seconds):
                    return True
                time.sleep(0.05)  # The holder is starting, or closing.
            except OSError:  # A full disk, say. A window without handover is better than none.
                return False
            else:
                QLocalServer.removeServer(address)
                self._server.listen(address)
                return False
        raise ClipError("ClipDesk is open already, but does not answer. Close it, and try again.")

    def serve(self, take: Callable[[Launch], object]) -> None:
        def accept() -> None:
            while socket := self._server.nextPendingConnection():
                socket.disconnected.connect(socket.deleteLater)
                socket.readyRead.connect(lambda socket=socket: read(socket))
                read(socket)

        def read(socket: QLocalSocket) -> None:
            if self._server.isListening() and socket.canReadLine():
                message = json.loads(bytes(socket.readLine().data()))
                socket.write(b"!")
                socket.disconnectFromServer()
                if token := message["token"]:
                    os.environ[_TOKEN] = token
                take(Launch(**message["launch"]))

        self._server.newConnection.connect(accept)
        accept()

    def stop(self) -> None:
        """A launch from now on waits for this process to end, and then opens its own window."""
        self._server.close()


def _address() -> str | None:
    """A short path, as a socket needs, in a folder that no other user can enter."""
    places = QStandardPaths.StandardLocation
    # The temporary folder is the user's own on macOS and Windows.
    place = places.RuntimeLocation if sys.platform == "linux" else places.TempLocation
    folder = QStandardPaths.writableLocation(place)
    home = hashlib.sha256(os.fsencode(data_folder().resolve())).hexdigest()[:16]
    return Path(folder, f"clipdesk-{home}").as_posix() if folder else None


def _send(launch: Launch, address: str, seconds: float) -> bool:
    socket = QLocalSocket()
    socket.connectToServer(address)
    if not socket.waitForConnected(1000):
        return False
    if sys.platform == "win32":
        ctypes.windll.user32.AllowSetForegroundWindow(-1)  # Any process may take the focus.
    # JSON's escapes keep the surrogates that stand for a file name's invalid bytes.
    message = json.dumps({"launch": asdict(launch), "token": os.environ.get(_TOKEN)})
    socket.write(f"{message}\n".encode())
    socket.waitForReadyRead(int(seconds * 1000))
    return socket.bytesAvailable() > 0
