import errno
import shutil
import subprocess
from contextlib import closing

import pytest

import clipcore
from clipcore.library import scan
from clipcore.store.database import library_file
from tests.support.archive import counts, put, shown

ALL_ONLINE = {"a.jpg": True, "b.jpg": True, "c.jpg": True}


@pytest.mark.parametrize("mount_point_stays", [False, True])
def test_an_unplugged_drive_stays_searchable_and_returns_for_free(indexed, root, mount_point_stays):
    away = root.rename(root.with_name("away"))
    if mount_point_stays:
        put(root / ".DS_Store", 0)
    assert counts(indexed.index()) == {"unchanged": 3}
    assert shown(indexed, text="cat", all=True) == dict.fromkeys(ALL_ONLINE, False)
    assert all(indexed.thumbnail(hit.id) for hit in indexed.search())
    assert not indexed.status().folders[0].online

    shutil.rmtree(root, ignore_errors=True)
    away.rename(root)
    assert counts(indexed.index()) == {"unchanged": 3}
    assert shown(indexed) == ALL_ONLINE


@pytest.mark.parametrize("after", range(1, 8))
def test_a_drive_unplugged_during_a_run_loses_and_blames_nothing(indexed, root, after):
    for seed in range(10, 30):
        put(root / "trip" / f"{seed}.jpg", seed)
    run = indexed.indexing()
    with closing(run.steps(1)) as steps:
        for _ in range(after):
            next(steps)
        away = root.rename(root.with_name("away"))
        root.mkdir()
        list(steps)
    assert (run.report().removed, run.report().skipped) == (0, 0)
    assert set(shown(indexed)) >= set(ALL_ONLINE)
    away.rename(root)
    assert run.report().encoded + indexed.index().encoded == 20
    assert indexed.status().skipped == []


def test_a_listing_that_fails_proves_nothing(indexed, root, monkeypatch):
    list_directory = scan.list_directory

    def failing(path):
        if path.endswith(b"trip"):
            raise OSError(errno.EIO, "Input/output error")
        return list_directory(path)

    with monkeypatch.context() as patch:
        patch.setattr(scan, "list_directory", failing)
        assert counts(indexed.index()) == {"unchanged": 3}
    [problem] = indexed.status().skipped
    assert (problem.path, "input/output" in problem.reason) == (str(root / "trip"), True)
    assert counts(indexed.index()) == {"unchanged": 3}
    assert indexed.status().skipped == []


def test_a_drive_mounted_below_a_folder_goes_offline(library, root):
    (drive := root / "trip" / "card").mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "none", drive], capture_output=True).returncode:
        pytest.skip("needs the right to mount")
    try:
        put(drive / "inside" / "d.jpg", 9)
        library.index(root)
    finally:
        subprocess.run(["umount", drive], check=True)
    assert counts(library.index()) == {"unchanged": 4}
    assert counts(library.index(drive / "inside")) == {"unchanged": 4}
    drive.rmdir()
    assert counts(library.index()) == {"unchanged": 4}
    assert shown(library) == ALL_ONLINE | {"d.jpg": False}


def test_a_linked_drive_goes_offline_but_a_deleted_link_leaves(library, root, tmp_path):
    (root / "link").symlink_to(put(tmp_path / "drive" / "d.jpg", 9).parent)
    assert library.index(root).added == 4
    shutil.rmtree(tmp_path / "drive")
    assert counts(library.index()) == {"unchanged": 4}
    (root / "link").unlink()
    assert counts(library.index()) == {"removed": 1, "unchanged": 3}


def test_an_emptied_subfolder_is_a_deletion(indexed, root):
    (root / "trip" / "day" / "c.jpg").unlink()
    assert counts(indexed.index()) == {"removed": 1, "unchanged": 2}


def test_a_folder_inside_another_is_no_second_root(library, root):
    library.index(root / "trip")
    assert counts(library.index(root, root / "trip" / "day")) == {
        "added": 1,
        "encoded": 1,
        "unchanged": 2,
    }
    assert [folder.path for folder in library.status().folders] == [str(root)]


def test_adding_the_parent_of_an_offline_folder_keeps_its_photos(library, root, tmp_path):
    library.index(root / "trip")
    (root / "trip").rename(tmp_path / "away")
    library.index(root)
    assert shown(library) == {"a.jpg": True, "b.jpg": False, "c.jpg": False}


def test_a_photo_is_shown_at_its_online_copy(indexed, root, tmp_path):
    indexed.index(put(tmp_path / "zz backup" / "copy.jpg", 0).parent)
    root.rename(tmp_path / "away")
    assert shown(indexed) == {"copy.jpg": True, "b.jpg": False, "c.jpg": False}


def test_removing_a_folder_erases_what_only_it_had(indexed, root, tmp_path):
    indexed.index(put(tmp_path / "photos 2" / "copy.jpg", 0).parent)
    erased = [indexed.thumbnail(hit.id)[-60:] for hit in indexed.search() if "trip" in hit.path]
    (root / "trip" / "b.jpg").unlink()
    indexed.index()
    on_disk = lambda: b"".join(f.read_bytes() for f in library_file().parent.glob("library*"))  # noqa: E731
    assert all(part in on_disk() for part in erased)

    indexed.remove_folder(root)
    assert shown(indexed, text="cat", all=True) == {"copy.jpg": True}
    assert not any(part in on_disk() for part in [*erased, b"trip"])
    assert (root / "a.jpg").exists()


def test_an_excluded_subfolder_stays_out_until_it_is_added(indexed, root):
    (root / "shortcut").symlink_to(root / "trip")
    indexed.remove_folder(root / "trip")
    assert counts(indexed.index(root)) == {"unchanged": 1}
    assert indexed.status().folders[0].excluded == [str(root / "trip")]
    with pytest.raises(clipcore.ClipError, match="excluded"):
        indexed.index(root / "trip" / "day")
    assert indexed.index(root / "trip").added == 2


@pytest.mark.parametrize("known_already", [False, True])
def test_a_folder_is_pointed_at_its_new_place(indexed, root, tmp_path, known_already):
    indexed.remove_folder(root / "trip" / "day")
    new = shutil.copytree(root, tmp_path / "new")
    shutil.rmtree(root)
    if known_already:
        shutil.rmtree(new / "trip" / "day")
        indexed.index(new)
    indexed.relocate_folder(root, new)
    assert shown(indexed, folder=new) == {"a.jpg": True, "b.jpg": True}
    assert counts(indexed.index()) == {"unchanged": 2}
    assert [folder.path for folder in indexed.status().folders] == [str(new)]


def test_a_folder_removed_during_a_run_does_not_come_back(library, root):
    library.add_folder(root)
    steps = library.indexing().steps()
    next(steps)
    with clipcore.Library() as other:
        other.remove_folder(root)
    list(steps)
    assert library.search() == []


def test_the_librarys_own_files_are_not_indexed(tiny, root):
    with clipcore.Library(tiny, folder=root / "library") as library:
        assert counts(library.index(root)) == {"added": 3, "encoded": 3}


def test_what_is_no_folder_is_refused(library, root):
    for path in (root / "gone", root / "a.jpg", ""):
        with pytest.raises(clipcore.ClipError):
            library.index(path)
    assert library.status().folders == []


@pytest.mark.parametrize(("old", "new"), [("trip", "Italy"), ("trip/day", "private")])
def test_an_excluded_folder_stays_out_when_it_is_renamed(indexed, root, old, new):
    indexed.remove_folder(root / "trip" / "day")
    (root / old).rename(root / new)
    assert indexed.index().encoded == 0
    assert indexed.status().folders[0].excluded[0].startswith(str(root / new))


def test_a_slip_erases_and_moves_nothing(indexed, root, tmp_path, monkeypatch):
    monkeypatch.chdir(root)
    for path in ("", root / "a.jpg", root / "typo"):
        with pytest.raises(clipcore.ClipError):
            indexed.remove_folder(path)
    with pytest.raises(clipcore.ClipError, match="are not in"):
        indexed.relocate_folder(root, put(tmp_path / "unrelated" / "x.jpg", 9).parent)
    with pytest.raises(clipcore.ClipError, match="not a folder"):
        indexed.index(root / "typo")
    assert (shown(indexed), indexed.status().folders[0].excluded) == (ALL_ONLINE, [])


def test_a_hidden_folder_that_was_added_by_name_stays(library, root):
    library.index(put(root / ".hidden" / "pictures" / "d.jpg", 9).parent)
    library.index(root)
    assert counts(library.index()) == {"unchanged": 4}


def test_every_spelling_of_a_folder_means_the_same_one(library, root, tmp_path):
    drive = put(tmp_path / "drive" / "inner" / "d.jpg", 0).parents[1]  # A copy of a.jpg.
    (root / "link").symlink_to(drive)
    (root / "shortcut").symlink_to(root / "trip")
    (tmp_path / "alias").symlink_to(root)
    library.index(root)
    for folder in (root / "link", tmp_path / "alias/link/inner", root / "trip/../link"):
        assert shown(library, folder=folder) == {"d.jpg": True}
    assert shown(library, folder=root / "shortcut") == {"b.jpg": True, "c.jpg": True}
    library.remove_folder(tmp_path / "alias" / "link")
    assert library.folders()[0].excluded == [str(root / "link")]
