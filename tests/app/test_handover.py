import contextlib
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

import psutil
import pytest

from app import handover
from app.launch import Launch
from clipcore.errors import ClipError
from tests.support.photos import CAT

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's file names")

# The program without its window, which would take seconds to start.
LISTENER = """
    import sys
    from PySide6.QtCore import QCoreApplication
    from app.handover import Handover
    from app.launch import Launch

    application = QCoreApplication()
    handover = Handover(application)
    print("ready", flush=True)
    launch = Launch([], input())
    if not handover.pass_on(launch):
        take = lambda launch: print(launch.labels, flush=True)
        take(launch)
        handover.serve(take)
        application.exec()
"""


@pytest.fixture(autouse=True)
def runtime_folder(monkeypatch):
    with tempfile.TemporaryDirectory() as folder:  # Short enough for a socket's path.
        monkeypatch.setenv("XDG_RUNTIME_DIR", folder)
        yield Path(folder)


@pytest.fixture
def launch_together():
    with contextlib.ExitStack() as running:

        def launch(*labels):
            command = [sys.executable, "-c", textwrap.dedent(LISTENER)]
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
            runs = [running.enter_context(subprocess.Popen(command, **pipes)) for _ in labels]
            for run in runs:
                running.callback(run.kill)
                assert run.stdout.readline() == "ready\n"
            for run, label in zip(runs, labels, strict=True):
                print(label, file=run.stdin, flush=True)
            return runs

        yield launch


@pytest.fixture
def holder(qapp):
    holder = handover.Handover(None)
    assert not holder.pass_on(Launch([]))
    yield holder
    holder.stop()


def test_a_second_launch_gives_the_window_its_files_and_labels(holder, tiny_user, tmp_path):
    window, name = tiny_user.window, os.fsdecode(b"caf\xe9\n.png")
    holder.serve(window.come_forward)
    shutil.copy(CAT, tmp_path / name)
    tiny_user.type("old,")
    window.show_page("Settings")
    window.showMinimized()
    command = [sys.executable, "-m", "app", name, "--labels", "cat, 犬"]
    second = subprocess.Popen(command, cwd=tmp_path)
    tiny_user.wait(lambda: second.poll() is not None)
    assert second.returncode == 0
    tiny_user.wait_until_scored(1)
    assert [photo.source for photo in tiny_user.session.photos.values()] == [tmp_path / name]
    assert tiny_user.chips == ["cat", "犬"]
    assert window.classify.isVisible() and not window.isMinimized()


def test_of_launches_at_one_moment_one_takes_all_and_a_crash_blocks_nothing(
    launch_together, qtbot, runtime_folder
):
    runs = launch_together("a", "b", "c")
    qtbot.waitUntil(lambda: [run.poll() for run in runs].count(0) == 2, timeout=30_000)
    (first,) = (run for run in runs if run.poll() is None)
    assert {first.stdout.readline() for _ in runs} == {"a\n", "b\n", "c\n"}
    sockets = psutil.Process(first.pid).net_connections("all")
    assert {each.family for each in sockets} == {socket.AF_UNIX}

    first.kill()
    first.wait()
    assert any(file.is_socket() for file in runtime_folder.iterdir())
    (after,) = launch_together("d")
    assert after.stdout.readline() == "d\n"
    assert handover.Handover(None).pass_on(Launch([], "e"))
    assert after.stdout.readline() == "e\n"


def test_a_launch_during_closing_opens_the_next_window(qapp, launch_together):
    closing = handover.Handover(None)
    assert not closing.pass_on(Launch([]))
    closing.stop()
    (later,) = launch_together("a")
    with pytest.raises(subprocess.TimeoutExpired):
        later.wait(0.2)
    del closing
    assert later.stdout.readline() == "a\n"


def test_a_window_that_hangs_is_reported_and_another_home_has_its_own(
    holder, monkeypatch, tmp_path
):
    monkeypatch.setattr(handover, "PATIENCE_SECONDS", 0.2)
    with pytest.raises(ClipError, match="does not answer"):
        handover.Handover(None).pass_on(Launch([]))
    monkeypatch.setenv("CLIPCORE_HOME", str(tmp_path))
    assert not handover.Handover(None).pass_on(Launch([]))
