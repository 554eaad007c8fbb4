"""A home on a real file system that is full or read-only, mounted in a namespace of its own."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.archive import put

PREAMBLE = """
import contextlib, os, subprocess, sys
from pathlib import Path
from tests.support.command_line import clipcore, objects

home, (model, photos) = Path(os.environ["CLIPCORE_HOME"]), sys.argv[1:]
subprocess.run(["mount", "-t", "tmpfs", "-o", "size=8m", "none", home], check=True)

def fill():
    with contextlib.suppress(OSError):
        (home / "filler").write_bytes(bytes(10**7))

def make_read_only():
    subprocess.run(["mount", "-o", "remount,bind,ro", home], check=True)

def refused(*arguments, because):
    run = clipcore(*arguments)
    assert run.returncode == 1 and because in run.stderr, run.stderr
"""
WINDOW = """
from app.state.settings import Settings, SettingsFile
from tests.support.scripted import ScriptedUser
from tests.support.user import files

SettingsFile().save(Settings(model=model))
user = ScriptedUser("--labels", "cat")
labels = home / "data" / "classifier.json"
user.wait(lambda: labels.exists() and user.desk.models.model)
saved = labels.read_bytes()

fill()
user.desk.labels.enter("dog")
user.drop(files(photos))
user.window.show_page("Library")
user.drop(files(photos))
user.wait(lambda: user.told("Your labels", "disk is full", "Save the classifier as"))
user.wait(lambda: user.told("library", "disk is full") and len(user.bars) == 2)
assert labels.read_bytes() == saved

(home / "filler").unlink()
user.drop(files(photos))
user.wait(lambda: b"dog" in labels.read_bytes() and user.desk.overview.status.covered == 2)
user.window.close()

make_read_only()
user = ScriptedUser(photos)
user.window.show_page("Library")
user.window.library.bar.words.setText("cat")
user.desk.labels.enter("bird")
user.wait(lambda: len(user.bars) == 3 and len(user.window.library.grid.ids) == 2)
user.wait(lambda: user.told("Your labels", "read-only", "CLIPCORE_HOME"))
user.window.close()

assert len(objects(clipcore("search", "--format", "json"))) == 2
refused("forget", photos, because="read-only. Make it writable, or set CLIPCORE_HOME")
"""
DAMAGED = """
from clipcore import Library
from clipcore.store.database import library_file

with Library() as library:
    library.add_folder(photos)
library_file().write_bytes(damaged := library_file().read_bytes()[:-5000])
fill()
refused("status", because="disk is full")
assert library_file().read_bytes() == damaged
(home / "filler").unlink()
assert objects(clipcore("status", "--format", "json"))[0]["folders"][0]["path"] == photos
"""
DOWNLOAD = """
from tests.support.hub import NAME

os.environ["HF_HUB_CACHE"] = str(home / "hub")
fill()
os.truncate(home / "filler", (home / "filler").stat().st_size - 100_000)
refused("classify", photos, "--labels", "cat", "--model", NAME, because="disk is full")
assert not list(home.rglob("*.incomplete"))
make_read_only()
refused("classify", photos, "--labels", "cat", "--model", NAME, because="set HF_HUB_CACHE")
"""


@pytest.fixture
def run(tiny_folder, home, tmp_path):
    apart = ["unshare", "--map-root-user", "--mount"]
    if not shutil.which("unshare") or subprocess.call([*apart, "mount", "-t", "tmpfs", "x", home]):
        pytest.skip("needs Linux's mount namespaces")
    for seed in range(2):
        put(tmp_path / "photos" / f"{seed}.jpg", seed)

    def run(script):
        command = [
            *apart,
            sys.executable,
            "-c",
            PREAMBLE + script,
            tiny_folder,
            tmp_path / "photos",
        ]
        ended = subprocess.run(
            command, cwd=Path(__file__).parents[1], capture_output=True, text=True
        )
        assert (ended.returncode, "Traceback" in ended.stderr) == (0, False), ended.stderr

    return run


def test_the_window_works_on_a_full_disk_then_recovers_and_reads_a_read_only_home(run):
    run(WINDOW)


def test_a_damaged_library_on_a_full_disk_waits_for_room_to_keep_its_folders(run):
    run(DAMAGED)


def test_a_download_names_a_full_or_read_only_disk(run, hub):
    run(DOWNLOAD)
