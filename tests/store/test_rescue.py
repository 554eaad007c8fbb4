import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

import clipcore
from clipcore.store import database
from clipcore.store.database import library_file
from tests.support.archive import put, shown
from tests.support.command_line import clipcore as command
from tests.support.damage import spoil_table


@pytest.fixture
def root(tiny, tmp_path):
    """Indexed, with a.jpg in and private/b.jpg kept out."""
    put(tmp_path / "private" / "b.jpg", 1)
    with clipcore.Library(tiny) as library:
        library.index(put(tmp_path / "a.jpg", 0).parent)
        library.remove_folder(tmp_path / "private")
    return tmp_path


def kept_files():
    return list(library_file().parent.glob("library-unreadable-*.sqlite"))


def cut_short():
    library_file().write_bytes(library_file().read_bytes()[:-5000])


def lose_header():
    library_file().write_bytes(bytes(4096) + library_file().read_bytes()[4096:])


@pytest.mark.parametrize("damage", [cut_short, lose_header])
def test_a_damaged_library_is_set_aside_and_its_folders_are_kept(root, tiny, caplog, damage):
    damage()
    damaged = library_file().read_bytes()
    with clipcore.Library(tiny) as library:
        assert library.index().added == 1
        assert shown(library) == {"a.jpg": True}
    [kept] = kept_files()
    assert kept.read_bytes() == damaged
    assert f"set aside as {kept}. The new one has its 1 folder" in caplog.text


def test_damage_met_in_use_stops_every_connection_from_writing_to_the_old_file(root, tiny):
    spoil_table("photos")
    with clipcore.Library(tiny) as first, clipcore.Library(tiny) as second:
        with pytest.raises(clipcore.ClipError, match="Open it again"):
            first.search()
        [kept] = kept_files()
        damaged = kept.read_bytes()
        with pytest.raises(clipcore.ClipError, match="Open it again"):
            second.retry_skipped()
        third = clipcore.Library(tiny)
        third.index()
    with third, clipcore.Library() as fourth:  # Closing the old ones took nothing of the new.
        assert shown(fourth) == {"a.jpg": True}
    assert kept.read_bytes() == damaged


def test_folders_are_not_kept_without_their_exclusions(root, caplog):
    spoil_table("exclusions")
    with clipcore.Library() as library, pytest.raises(clipcore.ClipError):
        library.folders()
    with clipcore.Library() as library:
        assert library.folders() == []
    assert "add your folders again" in caplog.text


def test_many_who_meet_the_damage_at_once_set_it_aside_once(root):
    cut_short()

    def count_folders(_):
        with clipcore.Library() as library:
            return len(library.folders())

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(count_folders, range(8))) == [1] * 8
    assert len(kept_files()) == 1


def test_the_command_line_says_where_a_damaged_library_went(root):
    library_file().write_bytes(b"damaged " * 500)
    run = command("status")
    [kept] = kept_files()
    assert (run.returncode, kept.read_bytes()) == (0, b"damaged " * 500)
    assert str(kept) in run.stderr


def test_classifying_only_tells_of_the_damage(root, tiny_folder, caplog):
    cut_short()
    [result] = clipcore.Classifier("cat").classify(clipcore.load(tiny_folder), [root / "a.jpg"])
    assert (result.label, kept_files()) == ("cat", [])
    assert "is damaged" in caplog.text


def test_a_locked_library_is_not_damaged(root, monkeypatch):
    monkeypatch.setattr(database, "_SECONDS_TO_WAIT", 0.01)
    with closing(sqlite3.connect(library_file())) as other:
        other.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE")
        with pytest.raises(clipcore.ClipError, match="held by another program"):
            clipcore.Library()
    with clipcore.Library() as library:
        assert (shown(library), kept_files()) == ({"a.jpg": True}, [])


def test_a_library_that_cannot_be_opened_is_not_damaged():
    library_file().mkdir(parents=True)
    with pytest.raises(clipcore.ClipError, match="can't be used"):
        clipcore.Library()
    assert kept_files() == []
