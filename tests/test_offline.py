"""With the model on disk, no process opens a network socket.

Each Python process reports its own sockets. Where there is strace, it also sees those of native
code, such as Qt's and the tokenizer's.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from app.state.settings import Settings, SettingsFile
from tests.support.archive import put
from tests.support.hub import COMMIT, NAME

REPORTER = """
import os, socket, sys

def note(line):
    with open(os.environ["SOCKET_LOG"], "a") as log:
        print(line, file=log)

def hear(event, arguments):
    if event == "socket.__new__" and arguments[1] in (socket.AF_INET, socket.AF_INET6):
        note("network")
    elif event in ("socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr"):
        note("network")

note("process")
sys.addaudithook(hear)
"""
# The commands share a process, and so one import of torch.
COMMANDS = """
import sys
from clipcore.cli.main import main
model, photos = sys.argv[1:]
for words in (["classify", photos, "--labels", "cat"], ["index", photos], ["search", "cat"]):
    sys.argv[1:] = [*words, "--model", model]
    try:
        main()
    except SystemExit as end:
        assert not end.code
"""
PYTHON = """
import sys, clipcore
model = clipcore.load(sys.argv[1])
assert clipcore.Classifier("cat").classify(model, [sys.argv[2]])[0].label == "cat"
with clipcore.Library(model) as library:
    library.index(sys.argv[2])
    assert library.search("cat", all=True)
"""
WINDOW = """
import sys
from tests.support.scripted import ScriptedUser
from tests.support.user import files
user = ScriptedUser(sys.argv[2], "--labels", "cat")
user.window.show_page("Settings")
user.wait(lambda: user.bars and user.desk.computer.devices)
user.window.show_page("Library")
user.drop(files(sys.argv[2]))
user.window.library.bar.words.setText("cat")
user.wait(lambda: len(user.window.library.grid.ids))
user.window.close()
"""
DOWNLOAD = """
import sys
from clipcore.checkpoints.download import Download
Download(sys.argv[1]).run()
"""
STRACE = shutil.which("strace")


@pytest.fixture
def watch(hub, tmp_path):
    """Runs a script. Gives its number of processes, and the sockets that each witness saw."""
    log, trace = tmp_path / "log", tmp_path / "trace"
    (tmp_path / "sitecustomize.py").write_text(REPORTER)
    photos = put(tmp_path / "photos" / "a.jpg", 0).parent
    put(photos / "b.jpg", 1)
    paths = os.pathsep.join(map(str, (tmp_path, Path(__file__).parents[1])))
    SettingsFile().save(Settings(model=NAME))

    def watch(script):
        tracing = [STRACE, "-f", "--seccomp-bpf", "-e", "trace=socket", "-o", trace]
        command = [*tracing * bool(STRACE), sys.executable, "-c", script, NAME, photos]
        environment = os.environ | {"PYTHONPATH": paths, "SOCKET_LOG": str(log)}
        subprocess.run(command, env=environment, check=True)
        lines = log.read_text().split()
        traced = [len(re.findall(r"socket\(AF_INET", trace.read_text()))] if STRACE else []
        return lines.count("process"), [lines.count("network"), *traced]

    return watch


@pytest.mark.parametrize("script", [COMMANDS, PYTHON, WINDOW], ids=["commands", "Python", "window"])
def test_with_the_model_cached_no_process_opens_a_network_socket(watch, hub, tiny_folder, script):
    repository = hub.cache / f"models--{NAME.replace('/', '--')}"
    shutil.copytree(tiny_folder, repository / "snapshots" / COMMIT)
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text(COMMIT)
    processes, sockets = watch(script)
    assert processes > 1
    assert not any(sockets)
    assert hub.requests == []


def test_each_witness_sees_a_child_process_download_from_a_local_hub(watch, hub):
    processes, sockets = watch(DOWNLOAD)
    assert processes == 2
    assert all(sockets)
    assert hub.requests
