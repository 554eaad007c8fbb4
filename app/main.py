"""The `clipdesk` command."""

import argparse
import logging
import signal
import sys
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtGui import QPixmapCache
from PySide6.QtWidgets import QApplication

from app import drops
from app.gui_thread import collect_garbage_here
from app.window import Window


def start(arguments: list[str]) -> Window:
    """Show the window, for the caller to run the event loop."""
    parser = argparse.ArgumentParser("clipdesk", description="Classify photos with words.")
    parser.add_argument("paths", nargs="*", type=Path, metavar="PATH", help="images and folders")
    parser.add_argument("--labels", metavar='"cat, dog"', help="replace the remembered labels")
    options = parser.parse_intermixed_args(arguments)

    # A worker's Python code would otherwise keep a repaint waiting for 5 ms at every turn.
    sys.setswitchinterval(0.0005)
    application = QApplication.instance() or QApplication(["clipdesk"])
    application.setApplicationName("ClipDesk")
    QApplication.setStyle("Fusion")
    QPixmapCache.setCacheLimit(96 * 1024)
    window = Window()
    window.show()
    if options.labels is not None:
        window.desk.labels.clear()
        window.desk.labels.enter(options.labels)
    drops.take_paths(options.paths, window.desk)
    collect_garbage_here(window)
    return window


def main() -> None:
    if sys.stderr:  # A windowed program on Windows has none.
        logging.basicConfig(format="%(message)s")
        logging.getLogger("app").setLevel(logging.INFO)
    window = start(sys.argv[1:])
    for number in (signal.SIGINT, signal.SIGTERM):
        # Python runs these when it next runs anything, which the garbage timer ensures.
        signal.signal(number, lambda *_: QTimer.singleShot(0, window.close))
    sys.exit(QApplication.exec())
