import json
import subprocess
import sys
import textwrap

from app.state.settings import Settings, SettingsFile
from clipcore import faults
from tests.support.photos import CAT

# Runs the real `main`, and takes a step of `steps` at each turn of its event loop.
DRIVER = """
import json, threading
from PySide6.QtCore import QTimer
from PySide6.QtGui import QFileOpenEvent
from PySide6.QtWidgets import QApplication, QMessageBox
from app import main
from app.state.worker import Worker, once

def shown(kind):
    return [w for w in QApplication.topLevelWidgets() if w.inherits(kind) and w.isVisible()]

def dismiss():
    while not shown("QMessageBox"):
        yield
    yield from range(20)
    print(json.dumps([box.text() for box in shown("QMessageBox")]))
    shown("QMessageBox")[0].button(QMessageBox.StandardButton.Ok).click()
    yield from range(20)

{steps}

def run(application, *arguments, real=main._run, walk=steps()):
    timer = QTimer(application, interval=1)
    timer.timeout.connect(lambda: next(walk, None))
    timer.start()
    return real(application, *arguments)

main._run = run
main.main()
"""


def drive(steps):
    script = DRIVER.format(steps=textwrap.dedent(steps))
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=60)
    return run.returncode, [json.loads(line) for line in run.stdout.splitlines()]


def test_an_error_on_any_thread_shows_one_dialog_and_the_window_goes_on(tiny_folder):
    SettingsFile().save(Settings(model=str(tiny_folder)))
    status, dialogs = drive(f"""
        def fail(why):
            raise ValueError(why)

        def steps():
            (window,) = shown("QMainWindow")
            storm = QTimer(window, interval=0)
            storm.timeout.connect(lambda: fail("<b>storm"))
            storm.start()
            QTimer.singleShot(0, lambda: fail("meanwhile"))
            yield from dismiss()
            threading.Thread(target=fail, args=["thread"]).start()
            yield from dismiss()
            Worker("w", lambda _: None).submit("job", once(lambda: fail("worker")))
            yield from dismiss()

            QApplication.postEvent(QApplication.instance(), QFileOpenEvent({str(CAT)!r}))
            while not window.desk.session.photos:
                yield
            print(len(shown("QMessageBox")))
            window.close()
    """)
    (first,), (second,), (third,), left = dialogs
    assert (status, left) == (0, 0)
    assert "<b>storm" in first or "meanwhile" in first
    assert "error: thread." in second and "error: worker." in third
    log = faults.log_file().read_text()
    for why in ("<b>storm", "meanwhile", "thread", "worker"):
        assert log.count(f"ValueError: {why}") == 1


def test_a_crash_in_native_code_is_told_and_logged_at_the_next_start(tiny_folder):
    SettingsFile().save(Settings(model=str(tiny_folder)))
    status, _ = drive("""
        def steps():
            import os
            yield os.abort()
    """)
    assert status
    status, [[message]] = drive("""
        def steps():
            yield from dismiss()
            shown("QMainWindow")[0].close()
    """)
    assert (status, "crashed the last time" in message) == (0, True)
    assert " in steps" in faults.log_file().read_text()
    assert not faults.log_file().with_name("crash.txt").read_text()


def test_a_failed_start_is_explained_even_if_the_log_cannot_be_written(home):
    (home / "cache").touch()
    status, [[message]] = drive("""
        main._show = lambda launch: 1 / 0
        steps = dismiss
    """)
    assert status == 1
    assert "division by zero" in message and "The log could not be written" in message
