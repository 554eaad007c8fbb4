"""The `clipdesk` command."""

import logging
import signal
import sys
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QTimer, Signal
from PySide6.QtGui import QFileOpenEvent, QPixmapCache
from PySide6.QtWidgets import QApplication

from app.gui_thread import collect_garbage_here
from app.handover import Handover
from app.launch import Launch, parse
from clipcore import faults
from clipcore.errors import ClipError

if TYPE_CHECKING:
    from app.window import Window


class Application(QApplication):
    """macOS gives a running program its files as events, where other systems launch it again."""

    file_opened = Signal(Launch)

    def __init__(self) -> None:
        # macOS also sends one for the script that Python runs, unless Qt knows it as an argument.
        super().__init__(["clipdesk", sys.argv[0].encode(errors="replace").decode()])
        self.setApplicationName("ClipDesk")
        self.setDesktopFileName("clipdesk")

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QFileOpenEvent) and event.file():
            self.file_opened.emit(Launch([event.file()]))
            return True
        return super().event(event)


def start(arguments: list[str]) -> "Window":
    """Show a window, for the caller to run the event loop."""
    launch = parse(arguments)
    if not QApplication.instance():
        Application()
    return _show(launch)


def main() -> None:
    if sys.stderr:  # A windowed program on Windows has none.
        logging.basicConfig(format="%(message)s")
        logging.getLogger("app").setLevel(logging.INFO)
    launch = parse(sys.argv[1:])
    application = Application()
    handover = Handover(application)
    try:
        if handover.pass_on(launch):
            return
    except ClipError as error:
        from app.fault_dialog import message_box

        logging.getLogger("app").error("%s", error)
        message_box(str(error)).exec()
        sys.exit(1)
    from app.fault_dialog import FaultDialog

    faults.watch(FaultDialog(application).tell)
    with faults.noting_crashes():
        status = _run(application, handover, launch)
    sys.exit(status)


def _run(application: Application, handover: Handover, launch: Launch) -> int:
    try:
        window = _show(launch)
    except Exception as error:
        handover.stop()
        application.closeAllWindows()
        faults.report(error)
        application.exec()  # Until its dialog is closed.
        return 1
    application.file_opened.connect(window.come_forward)
    handover.serve(window.come_forward)
    window.closing.connect(handover.stop)
    for number in (signal.SIGINT, signal.SIGTERM):
        # Python runs these when it next runs anything, which the garbage timer ensures.
        signal.signal(number, lambda *_: QTimer.singleShot(0, window.close))
    return application.exec()


def _show(launch: Launch) -> "Window":
    from app.window import Window  # Only now, so that a launch that hands over ends quickly.

    # A worker's Python code would otherwise keep a repaint waiting for 5 ms at every turn.
    sys.setswitchinterval(0.0005)
    QApplication.setStyle("Fusion")
    QPixmapCache.setCacheLimit(96 * 1024)
    window = Window()
    window.show()
    window.take(launch)
    collect_garbage_here(window)
    return window
