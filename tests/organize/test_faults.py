"""A fault at every call that reaches the disk, in turn, through a whole operation or its undo."""

import builtins
import contextlib
import errno
import io
import itertools
import os
import shutil
import signal
import sys
import warnings
from pathlib import Path

import pytest

import clipcore
from clipcore.errors import ClipError
from clipcore.organize import disk, xmp
from tests.support.trees import contents, labelled, tree, write

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs fork")

SIDECAR = xmp.with_keywords(b"", ["holiday"])
OS_CALLS = ("mkdir", "rmdir", "link", "unlink", "rename", "replace", "utime", "chmod", "fsync")
KINDS = ["copy", "move", "move by links", "move between drives", "tag"]


class Scene:
    def __init__(self, kind, root, request):
        self.kind, self.photos, self.roots = kind, root / "photos", [root]
        self.target = root / "new" / "sorted"
        if kind == "move between drives":
            self.roots.append(request.getfixturevalue("other_drive"))
            self.target = self.roots[1] / "sorted"
        if kind == "move by links":
            request.getfixturevalue("without")(["exclusive rename"])
        self.files = [self.photos / name for name in ("a.jpg", "a.xmp", "trip/a.jpg")]
        self.reset()
        self.before = tree(*self.roots)

    def reset(self):
        for file in self.files:
            write(file, SIDECAR if file.suffix == ".xmp" else None)

    def plan(self):
        results = [labelled(file, "cat") for file in self.files if file.suffix == ".jpg"]
        if self.kind == "tag":
            return clipcore.plan_tag(results)
        return clipcore.plan_sort(results, self.target, move=self.kind != "copy")

    def check_nothing_is_lost(self, vanished=None):
        now = tree(*self.roots)
        for file in set(self.files) - {vanished}:
            if self.kind == "tag" and file.suffix == ".xmp":
                assert file.read_bytes() in (SIDECAR, xmp.with_keywords(SIDECAR, ["cat"]))
            else:  # Under a name that can be seen.
                seen = {path: about for path, about in now.items() if path.name[0] != "."}
                assert self.before[file][0] in contents(seen)


@pytest.fixture(params=KINDS)
def scene(request, tmp_path, monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)  # It only takes time here.
    return Scene(request.param, tmp_path, request)


@contextlib.contextmanager
def intercepted(at, fault):
    """From the call numbered `at` on, `fault` hears of each one's name and path before it runs."""
    calls, busy = itertools.count(), False
    reached = []

    def hear(name, path):
        nonlocal busy
        if not busy and next(calls) >= at:
            reached.append(name)
            busy = True
            try:
                fault(name, str(path), first=len(reached) == 1)
            finally:
                busy = False

    def wrapped(name, function, argument):
        def call(*args, **options):
            hear(name, args[argument])
            return function(*args, **options)

        return call

    class Torn(io.FileIO):
        def write(self, data):
            half = len(data) // 2
            super().write(data[:half])
            hear("write", self.name)
            return half + super().write(data[half:])

    def opened(path, mode="r", *args, **options):
        if "r" in mode:
            return real_open(path, mode, *args, **options)
        hear("open", path)
        stream = Torn(path, mode.replace("b", ""))
        return stream if "b" in mode else io.TextIOWrapper(stream, "ascii")

    def os_open(path, flags, *mode, **options):
        if flags & os.O_CREAT:
            hear("open", path)
        paths[descriptor := real_os_open(path, flags, *mode, **options)] = path
        return descriptor

    def os_write(descriptor, data):
        hear("write", paths.get(descriptor, ""))
        return real_os_write(descriptor, data[:64])  # So that a copy takes several.

    real_open, real_os_open, real_os_write, paths = builtins.open, os.open, os.write, {}
    with pytest.MonkeyPatch.context() as patch:
        for name in OS_CALLS:
            argument = int(name in ("link", "rename", "replace"))
            patch.setattr(os, name, wrapped(name, getattr(os, name), argument))
        patch.setattr(disk, "_rename_exclusively", wrapped("rename", disk._rename_exclusively, 1))
        patch.setattr(builtins, "open", opened)
        patch.setattr(io, "open", opened)
        patch.setattr(os, "open", os_open)
        patch.setattr(os, "write", os_write)
        yield reached


class Dead(BaseException):
    pass


def dead_at(at, work):
    """As `killed_at`, without the time that a fork takes: no later call reaches the disk."""

    def die(*_, **__):
        raise Dead

    with intercepted(at, die) as reached, contextlib.suppress(Dead):
        work()
    return bool(reached)


def killed_at(at, work):
    """Whether a process that does this work got as far as that call."""
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        child = os.fork()
    if not child:
        try:
            with intercepted(at, lambda *_, **__: os.kill(os.getpid(), signal.SIGKILL)):
                work()
            os._exit(0)
        finally:
            os._exit(1)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert status in (0, -signal.SIGKILL)
    return bool(status)


def undo_all():
    undone = [clipcore.undo(past.id) for past in clipcore.history() if past.state != "undone"]
    shutil.rmtree(Path(os.environ["CLIPCORE_HOME"]) / "data", ignore_errors=True)
    return [file for report in undone for file in report.left]


def test_a_kill_at_any_step(scene):
    plan, kill = scene.plan(), killed_at if scene.kind == "move between drives" else dead_at
    for at in itertools.count():
        killed = kill(at, lambda: clipcore.apply(plan))
        scene.check_nothing_is_lost()
        assert (undo_all(), tree(*scene.roots)) == ([], scene.before)
        if not killed:
            break
    assert at > 15


def test_a_kill_at_any_step_of_the_undo(scene):
    for at in itertools.count():
        clipcore.apply(scene.plan())
        killed = dead_at(at, clipcore.undo)
        scene.check_nothing_is_lost()
        assert (undo_all(), tree(*scene.roots)) == ([], scene.before)
        if not killed:
            break
    assert at > 8


@pytest.mark.parametrize("trouble", ["full disk", "read-only target", "one failure", "Ctrl+C"])
def test_a_failure_at_any_step(scene, trouble):
    def fail(name, path, first):
        target = scene.photos if scene.kind == "tag" else scene.target
        number = {
            "full disk": name in ("open", "write", "mkdir", "link", "fsync") and errno.ENOSPC,
            "read-only target": path.startswith(str(target)) and errno.EROFS,
            "one failure": first and errno.EIO,
        }.get(trouble)
        if trouble == "Ctrl+C" and first:
            raise KeyboardInterrupt
        if number:
            raise OSError(number, os.strerror(number))

    plan, failures = scene.plan(), 0
    for at in itertools.count():
        with intercepted(at, fail) as reached:
            try:
                report = clipcore.apply(plan)
                assert len(report.done) == len(plan.steps) or report.left
                failures += bool(report.left)
            except (ClipError, KeyboardInterrupt):
                failures += 1
        scene.check_nothing_is_lost()
        assert (undo_all(), tree(*scene.roots)) == ([], scene.before)
        if not reached:
            break
    assert failures > 3


@pytest.mark.parametrize("victim", [0, 1, 2])
def test_a_source_that_vanishes_at_any_step(scene, victim):
    file, gone = scene.files[victim], []

    def vanish(name, path, first):
        if first and file.exists():
            gone.append(file.unlink())

    for at in itertools.count():
        plan = scene.plan()
        with intercepted(at, vanish) as reached:
            clipcore.apply(plan)
        scene.check_nothing_is_lost(vanished=file)
        if not file.exists() and (scene.kind in ("copy", "tag")):
            clipcore.undo()  # Which must keep a copy that is now the only one.
            scene.check_nothing_is_lost(vanished=file)
            write(file, scene.before[file][0])
        undo_all()
        if not file.exists():
            write(file, scene.before[file][0])
        assert tree(*scene.roots) == scene.before
        if not reached:
            break
    assert len(gone) > 5


def test_a_sort_is_undone_on_a_disk_that_stays_full(photos, target, tmp_path):
    def full(name, path, first):
        if name in ("open", "write"):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    results, before = [labelled(write(photos / "a.jpg"), "cat")], tree(tmp_path)
    clipcore.apply(clipcore.plan_sort(results, target))
    with intercepted(0, full):
        assert clipcore.undo().left == []
    assert tree(tmp_path) == before
