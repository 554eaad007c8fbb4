import os
import shutil
import subprocess
import sys

import pytest

import clipcore
from clipcore.errors import ClipError
from tests.support.trees import labelled, listed, tree, write


@pytest.fixture
def sort(photos, target):
    """Sorts a.jpg with its sidecar, and b.jpg."""
    a, _, b = (write(photos / name) for name in ("a.jpg", "a.xmp", "b.jpg"))
    results = [labelled(a, "cat"), labelled(b, "cat")]
    return lambda to=target, **options: clipcore.apply(clipcore.plan_sort(results, to, **options))


def reasons(report):
    return {os.path.split(file.path)[1]: file.reason for file in report.left}


def test_the_history_is_undone_newest_first(sort, tmp_path):
    before = tree(tmp_path)
    sort()
    copied = tree(tmp_path)
    sort(tmp_path / "moved", move=True)
    assert [(op.id, op.action, op.state) for op in clipcore.history()] == [
        (2, "move", "done"),
        (1, "copy", "done"),
    ]
    assert (clipcore.undo().operation, tree(tmp_path)) == (2, copied)
    assert (clipcore.undo().operation, tree(tmp_path)) == (1, before)
    with pytest.raises(ClipError, match="nothing to undo"):
        clipcore.undo()
    with pytest.raises(ClipError, match="no operation 7"):
        clipcore.undo(7)
    sort()
    assert (clipcore.undo(1).done, tree(tmp_path)) == ([], copied)  # These copies are not its own.


def test_keywords_that_a_later_move_took_along_are_not_called_undone(sort, photos, tmp_path):
    before = tree(tmp_path)
    tagging = clipcore.apply(clipcore.plan_tag([labelled(photos / "b.jpg", "cat")])).operation
    sort(move=True)
    assert "undo any later move" in reasons(clipcore.undo(tagging))["b.jpg.xmp"]
    assert (clipcore.undo().left, clipcore.undo().left, tree(tmp_path)) == ([], [], before)


@pytest.mark.parametrize("move", [False, True])
def test_a_file_that_has_changed_stays_with_its_sidecar(sort, target, move):
    sort(move=move)
    edited = target / "cat" / "a.jpg"
    write(edited, edited.read_bytes().swapcase())  # With the same size and date.
    left = reasons(clipcore.undo())
    assert ("changed" in left["a.jpg"], left["a.xmp"]) == (True, "it stays with a.jpg")
    assert (listed(target), clipcore.history()[0].state) == (
        ["cat/a.jpg", "cat/a.xmp"],
        "partly undone",
    )


@pytest.mark.parametrize("fate", ["deleted", "edited", "link to the copy", "linked folder"])
def test_a_copy_that_is_now_the_only_one_is_kept(sort, photos, target, fate):
    sort()
    original, copy = photos / "b.jpg", target / "cat" / "b.jpg"
    data = original.read_bytes()
    original.unlink()
    if fate == "edited":
        write(original, data.swapcase())
    elif fate == "link to the copy":
        original.symlink_to(copy)
    elif fate == "linked folder":
        shutil.rmtree(photos)
        photos.symlink_to(copy.parent)
    assert "b.jpg" in reasons(clipcore.undo())
    assert copy.read_bytes() == data


def test_a_photo_is_not_parted_from_a_sidecar_that_it_has_gained(sort, target):
    sort(move=True)
    write(target / "cat" / "b.jpg.xmp")
    assert reasons(clipcore.undo()) == {"b.jpg": "it stays with b.jpg.xmp, which is new"}
    assert listed(target) == ["cat/b.jpg", "cat/b.jpg.xmp"]


def test_a_file_is_never_moved_back_onto_another_and_can_be_tried_again(sort, photos, tmp_path):
    before = tree(tmp_path)
    sort(move=True)
    newcomer = write(photos / "b.jpg", b"another photo")
    assert "another file" in reasons(clipcore.undo())["b.jpg"]
    assert newcomer.read_bytes() == b"another photo"
    newcomer.unlink()
    assert (clipcore.undo().left, tree(tmp_path)) == ([], before)


def test_a_deleted_folder_is_made_again_and_a_deleted_file_is_named(sort, photos, target):
    sort(move=True)
    photos.rmdir()
    (target / "cat" / "a.xmp").unlink()
    assert (list(reasons(clipcore.undo())), listed(photos)) == (["a.xmp"], ["a.jpg", "b.jpg"])


@pytest.mark.parametrize("drive", ["photos", "sorted"])
def test_undo_waits_for_a_drive_that_is_unplugged(sort, tmp_path, target, monkeypatch, drive):
    target.mkdir()
    write(tmp_path / drive / "other")
    before = tree(tmp_path)
    with monkeypatch.context() as patch:
        patch.setattr("os.path.ismount", lambda path: path == str(tmp_path / drive))
        sort(move=True)
    (tmp_path / drive).rename(tmp_path / "away")
    assert all("offline" in file.reason for file in clipcore.undo().left)
    assert not (tmp_path / drive).exists()
    (tmp_path / "away").rename(tmp_path / drive)
    assert (clipcore.undo().left, tree(tmp_path)) == ([], before)


def test_a_second_process_must_wait_its_turn(photos, target):
    def try_undo(done, total):
        if not done:
            command = [sys.executable, "-m", "clipcore", "undo"]
            runs.append(subprocess.run(command, capture_output=True, text=True))

    runs, plan = [], clipcore.plan_sort([labelled(write(photos / "a.jpg"), "cat")], target)
    clipcore.apply(plan, progress=try_undo)
    assert (runs[0].returncode, "already changing files" in runs[0].stderr) == (1, True)
    assert listed(target) == ["cat/a.jpg"]


@pytest.mark.parametrize(
    ("start", "message"), [(b'{"version": 2}\n', "newer"), (b"\0\0", "damaged")]
)
def test_a_journal_that_cannot_be_read_is_named_and_not_passed_over(
    sort, home, tmp_path, start, message
):
    sort()
    sort(tmp_path / "second")
    (home / "data" / "journal" / "2.jsonl").write_bytes(start)
    assert [op.id for op in clipcore.history()] == [1]
    with pytest.raises(ClipError, match=rf"2\.jsonl is .*{message}"):
        clipcore.undo()


def test_undoing_a_plan_that_did_nothing_spares_the_operation_before(sort, tmp_path):
    sort()
    copied = tree(tmp_path)
    assert not clipcore.undo(sort().operation).done
    assert tree(tmp_path) == copied
