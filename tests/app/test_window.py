import subprocess
import sys
import textwrap
import threading

import psutil
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractButton, QApplication, QLabel, QWidget

from clipcore.runtime import decoders
from tests.support.photos import CAT, COFFEE, copies
from tests.support.user import CONTROL, Key, files


def test_closing_mid_job_leaves_no_thread_or_process(open_window, model, tmp_path):
    decoders.stop_idle()
    threads, children = set(threading.enumerate()), set(psutil.Process().children())
    user = open_window()
    user.type("cat,")
    user.drop(files(copies(CAT, tmp_path, 200)))
    user.wait(lambda: user.groups.get("cat"))
    user.window.show_page("Settings")
    user.pick(user.window.settings.precision, "float32")
    assert user.session.encoding
    user.window.close()
    ours = [t for t in threading.enumerate() if not isinstance(t, threading._DummyThread)]
    assert set(ours) <= threads
    assert set(psutil.Process().children()) <= children


def test_the_program_exits_cleanly_mid_job_and_never_imports_torch(model, tmp_path):
    script = """
        import sys
        from PySide6.QtWidgets import QApplication
        from app.main import start

        window = start(sys.argv[1:])
        session = window.desk.session
        session.ranked.connect(lambda: 0 < session.ranking.waiting < 195 and window.close())
        status = QApplication.exec()
        print(session.ranking.scorer.labels, "torch" in sys.modules)
        sys.exit(status)
    """
    arguments = [copies(CAT, tmp_path, 200), "--labels", "cat, dog"]
    command = [sys.executable, "-c", textwrap.dedent(script), *arguments]
    run = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert (run.returncode, run.stdout) == (0, "('cat', 'dog') False\n")
    assert "Traceback" not in run.stderr


def test_labels_settings_and_geometry_are_remembered(tiny_user, open_window):
    tiny_user.type("cat, dog")
    tiny_user.window.resize(960, 590)
    tiny_user.window.show_page("Settings")
    tiny_user.pick(tiny_user.window.settings.theme, "dark")
    tiny_user.window.close()

    again = open_window()
    assert again.chips == ["cat", "dog"]
    assert again.window.height() == 590  # The test screen is narrower than the window.
    assert again.window.settings.theme.value == "dark"


def tab_stops(user):
    stops = []
    while (widget := QApplication.focusWidget()) not in stops:
        stops.append(widget)
        user.press(Key.Key_Tab)
    return stops


def test_every_control_has_a_name_and_is_reached_with_tab(tiny_user):
    user = tiny_user
    user.type("cat, dog,")
    user.drop(files(CAT, COFFEE))
    user.wait_until_scored(2)
    page = user.page
    stops = tab_stops(user)
    order = [page.field, page.chips, page.grid, page.detail.bars, page.groups]
    assert [stop for stop in stops if stop in order] == order

    user.press(Key.Key_Comma, CONTROL)
    user.wait(lambda: user.window.settings.picker.buttons)
    user.press(Key.Key_Tab)
    page = user.window.settings
    more = tab_stops(user)
    order = [*page.picker.buttons.values(), page.picker.name, page.device, page.precision]
    order += [page.disk.buttons["Label cache"], page.theme]
    start = more.index(order[0])
    assert [stop for stop in more[start:] + more[:start] if stop in order] == order
    for stop in stops + more:
        assert stop.accessibleName() or (isinstance(stop, QAbstractButton) and stop.text()), stop


def test_no_label_renders_html(tiny_user):
    labels = [w for w in tiny_user.window.findChildren(QWidget) if isinstance(w, QLabel)]
    assert {label.textFormat() for label in labels} == {Qt.TextFormat.PlainText}
