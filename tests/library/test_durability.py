import random
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing

import pytest

import clipcore
from clipcore.store.database import library_file
from tests.support.archive import contents, put

INDEX = """
import resource, sys, clipcore
model = clipcore.load(sys.argv[1], device="cpu", precision="float32")
model.encode_images([sys.argv[2] + "/a.jpg"])
input()
print(flush=True)
resource.setrlimit(resource.RLIMIT_FSIZE, (int(sys.argv[3]),) * 2)
seen = set()
tell = lambda step: step.done in seen or (seen.add(step.done), print(flush=True))
clipcore.Library(model).index(sys.argv[2], progress=tell)
"""


def prepare(tiny_folder, root, largest_file=-1):
    command = [sys.executable, "-c", INDEX, tiny_folder, root, str(largest_file)]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    return subprocess.Popen(command, text=True, **pipes)


def start_indexing(process):
    print(file=process.stdin, flush=True)
    return process


def assert_as_if_fresh(library, tiny, root):
    library.index(root)
    with tempfile.TemporaryDirectory() as folder, clipcore.Library(tiny, folder=folder) as fresh:
        fresh.index(root)
        *expected, cosines = contents(fresh)
    assert contents(library) == (*expected, pytest.approx(cosines, abs=1e-3))
    with closing(sqlite3.connect(library_file())) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert db.execute("PRAGMA foreign_key_check").fetchall() == []


def disturb(root, draw):
    """One random thing that people do to their folders. a.jpg stays, so the root is online."""
    inside = sorted(path for path in root.rglob("*") if path.name != "a.jpg")
    files = [path for path in inside if path.is_file()]
    folders = [path for path in inside if path.is_dir()]
    name = draw.choice(["x", "X", "é", "%", "x y", "x.jpg"]) + str(draw.randrange(6))
    target = draw.choice([root, *folders]) / name
    match draw.randrange(10):
        case 0 | 1 | 2 if not target.exists():
            put(target if draw.random() < 0.6 else target / "p.jpg", draw.randrange(40))
        case 3 if files:
            put(draw.choice(files), draw.randrange(40))
        case 4 if files and not target.is_dir():
            draw.choice(files).replace(target)
        case 5 if files and not target.exists():
            shutil.copy2(draw.choice(files), target)
        case 6 if files:
            draw.choice(files).unlink()
        case 7 if files:
            draw.choice(files).write_bytes(b"damaged")
        case 8 if folders and not target.exists():
            if not target.is_relative_to(folder := draw.choice(folders)):
                folder.rename(target)
        case 9 if folders and draw.random() < 0.3:
            shutil.rmtree(draw.choice(folders))


@pytest.mark.parametrize("seed", range(6))
def test_random_file_operations_end_as_a_fresh_library_would(library, tiny, root, seed):
    draw, encoded = random.Random(seed), 0
    library.add_folder(root)
    for _ in range(25):
        run = library.indexing()
        with closing(run.steps(2)) as steps:
            for _ in zip(range(draw.choice([1, 3, 8, 1000])), steps, strict=False):
                if draw.random() < 0.2:
                    disturb(root, draw)
        encoded += run.report().encoded
        for _ in range(draw.randrange(8)):
            disturb(root, draw)
        library.search("cat", folder=root)  # Which keeps what it holds in memory following along.
    assert encoded <= 40
    assert_as_if_fresh(library, tiny, root)
    assert library.search(folder=root) == library.search()


def test_fifty_kills_lose_no_finished_work(tiny, tiny_folder, root):
    draw, finished, interrupted = random.Random(0), 0, 0
    loading = [prepare(tiny_folder, root)]  # The next one imports torch meanwhile.
    for kill in range(50):
        if kill < 49:
            loading.append(prepare(tiny_folder, root))
        for seed in range(100 + 60 * kill, 160 + 60 * kill):
            put(root / f"day {seed % 7}" / f"{seed}.jpg", seed)
        with start_indexing(loading.pop(0)) as process:
            # The first kill falls on the library's creation, and the others on any later step.
            for _ in range(draw.randint(1, 22) if kill else 1):
                process.stdout.readline()
            time.sleep(draw.uniform(0, 0.005))
            process.kill()
        with clipcore.Library(tiny) as library:
            status = library.status()
        assert status.photos == status.covered >= finished
        assert not status.skipped
        finished, interrupted = status.photos, interrupted + bool(status.pending)
    assert finished and interrupted > 10
    with clipcore.Library(tiny) as library:
        assert library.index(root).encoded == 3003 - finished
        assert_as_if_fresh(library, tiny, root)


def test_a_full_disk_is_explained_and_loses_nothing(indexed, tiny, tiny_folder, root):
    for seed in range(10, 600):
        put(root / f"{seed}.jpg", seed)
    _, errors = start_indexing(prepare(tiny_folder, root, largest_file=1_000_000)).communicate()
    assert "its disk has space" in errors
    assert 3 < indexed.status().photos < 593
    assert_as_if_fresh(indexed, tiny, root)


def test_two_processes_create_and_fill_one_library_at_once(tiny, tiny_folder, root):
    for seed in range(10, 400):
        put(root / f"{seed}.jpg", seed)
    processes = [start_indexing(prepare(tiny_folder, root)) for _ in range(2)]
    assert [(process.communicate()[1], process.returncode) for process in processes] == [
        ("", 0)
    ] * 2
    with clipcore.Library(tiny) as library:
        assert library.status().photos == 393
        assert_as_if_fresh(library, tiny, root)


@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        ("PRAGMA user_version = 99", "newer"),
        ("PRAGMA application_id = 1", "not a ClipDesk"),
    ],
)
def test_a_library_that_is_not_understood_is_left_alone(statement, cause):
    clipcore.Library().close()
    with closing(sqlite3.connect(library_file())) as db:
        db.execute(statement)
    before = library_file().read_bytes()
    with pytest.raises(clipcore.ClipError, match=cause):
        clipcore.Library()
    assert library_file().read_bytes() == before
