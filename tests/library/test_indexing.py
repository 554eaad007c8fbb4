import os
import shutil
import sqlite3
import time
from contextlib import closing
from datetime import datetime
from queue import SimpleQueue

import pytest
from PIL import Image

import clipcore
from clipcore.library import listing, reading
from clipcore.runtime import decoders
from clipcore.store.database import library_file
from tests.support import checkpoints, photos
from tests.support.archive import counts, put, shown


def test_a_second_run_finds_nothing_to_do(library, root):
    assert counts(library.index(root)) == {"added": 3, "encoded": 3}
    version = library.version()
    assert counts(library.index()) == {"unchanged": 3}
    assert library.version() == version


def test_renaming_moving_and_copying_encode_nothing(indexed, root):
    (root / "a.jpg").rename(root / "z.jpg")
    (root / "trip").rename(root / "journey")
    shutil.copy(root / "z.jpg", root / "journey" / "copy.jpg")
    assert counts(indexed.index()) == {"moved": 3, "added": 1}
    hits = {hit.path: hit.copies for hit in indexed.search()}
    names = {"journey/copy.jpg": 2, "journey/b.jpg": 1, "journey/day/c.jpg": 1}
    assert hits == {str(root / name): copies for name, copies in names.items()}


def test_a_move_between_two_folders_is_followed(indexed, root, tmp_path):
    indexed.index(put(tmp_path / "other" / "d.jpg", 9).parent)
    shutil.move(root / "trip", tmp_path / "other")
    assert counts(indexed.index()) == {"moved": 2, "unchanged": 2}


def test_copies_in_one_run_are_encoded_once(library, tmp_path):
    for number in range(12):
        put(tmp_path / f"{number}.jpg", 0)
    assert counts(library.index(tmp_path)) == {"added": 12, "encoded": 1}
    assert library.status().photos == 1


def test_an_edit_is_encoded_even_with_its_size_and_date_kept(library, tmp_path):
    photo = put(tmp_path / "a.bmp", 0, format="BMP")
    library.index(tmp_path)
    before, [old] = photo.stat(), library.search("cat", all=True)
    time.sleep(0.02)
    put(photo, 1, format="BMP")
    os.utime(photo, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert counts(library.index()) == {"added": 1, "encoded": 1}
    [new] = library.search("cat", all=True)
    assert new.cosine != old.cosine


def test_a_deleted_photo_leaves_and_its_vector_is_kept_for_30_days(indexed, root):
    def delete_for(days):
        (root / "a.jpg").unlink()
        assert counts(indexed.index()) == {"removed": 1, "unchanged": 2}
        assert set(shown(indexed, text="cat", all=True)) == {"b.jpg", "c.jpg"}
        with closing(sqlite3.connect(library_file())) as db, db:
            db.execute("UPDATE photos SET vanished = vanished - ?", [days * 86400])
        indexed.index()
        put(root / "a.jpg", 0)
        return indexed.index().encoded

    assert (delete_for(29), delete_for(31)) == (0, 1)


def test_the_newest_are_indexed_first_and_a_stopped_run_goes_on(library, tmp_path):
    for age in range(20):
        os.utime(put(tmp_path / f"{age}.jpg", age), (0, 2e9 - age))
    library.add_folder(tmp_path)
    with closing(library.indexing().steps(2)) as steps:
        next(step for step in steps if step.total and step.done == 4)
    assert set(shown(library)) == {"0.jpg", "1.jpg", "2.jpg", "3.jpg"}
    assert library.status().pending == 16
    assert library.index().encoded == 16


@pytest.mark.parametrize("name", [b"caf\xe9.jpg", b'it\'s "a"\n%_;.jpg', "猫.jpg".encode()])
def test_any_name_is_indexed(library, tmp_path, name):
    photo = put(tmp_path / os.fsdecode(name) / os.fsdecode(name), 0)
    library.index(photo.parent)
    assert [(hit.path, hit.online) for hit in library.search(folder=photo.parent)] == [
        (str(photo), True)
    ]


def test_junk_and_loops_are_passed_over_in_silence(library, root, caplog):
    for name in (".DS_Store", "._a.jpg", "Thumbs.db", "@eaDir/t.jpg", "$RECYCLE.BIN/x.jpg"):
        put(root / name, 7)
    (root / "trip" / "loop").symlink_to(root)
    (root / "above").symlink_to(root.parent)
    (root / "self").symlink_to(root / "self")
    os.mkfifo(root / "pipe.jpg")
    assert counts(library.index(root)) == {"added": 3, "encoded": 3}
    assert not caplog.text


def test_every_other_file_is_skipped_with_its_reason(library, root):
    (root / "clip.mp4").write_bytes(b"\0\0\0\x18ftypmp42")
    (root / "broken.jpg").write_bytes(b"\xff\xd8\xff junk")
    put(root / ".cloud.jpg.icloud", 8)
    assert counts(library.index(root)) == {"added": 3, "encoded": 3, "skipped": 3}
    reasons = [file.reason for file in library.status().skipped]
    assert all(map(str.__contains__, reasons, ("damaged", "video", "not downloaded")))
    put(root / "broken.jpg", 9)
    assert counts(library.index()) == {"added": 1, "encoded": 1, "unchanged": 3, "skipped": 2}


def test_a_photo_that_moves_to_the_cloud_stays_searchable_unopened(indexed, root, monkeypatch):
    # The sticky bit stands in for the flag that macOS and Windows set on such a file.
    monkeypatch.setattr(listing, "_CLOUD_FIELD", "st_mode")
    monkeypatch.setattr(listing, "_CLOUD_BITS", 0o1000)
    for path in (root / "a.jpg", put(root / "new.jpg", 9)):
        path.chmod(0o1644)
    assert counts(indexed.index()) == {"unchanged": 2, "skipped": 2}
    assert shown(indexed, text="cat", all=True) == {"a.jpg": False, "b.jpg": True, "c.jpg": True}


def test_a_file_being_copied_is_indexed_once_it_is_whole(library, tmp_path):
    data = photos.ROCKET.read_bytes()
    for share, pending, count in ((0.7, 1, 0), (1, 0, 1)):
        (tmp_path / "a.jpg").write_bytes(data[: int(len(data) * share)])
        assert library.index(tmp_path).encoded == count
        assert (library.status().pending, library.status().photos) == (pending, count)


@pytest.mark.parametrize(
    ("fault", "reason"), [((os._exit, 1), "crashed"), ((time.sleep, 60), "seconds")]
)
def test_a_file_that_crashes_or_hangs_a_decoder_is_named(library, root, monkeypatch, fault, reason):
    call = decoders.Decoders.call

    def faulty(self, function, path, *rest):
        bad = function is reading._read and path.name == "b.jpg"
        return call(self, *fault) if bad else call(self, function, path, *rest)

    monkeypatch.setattr(decoders, "SECONDS_PER_FILE", 2)
    with monkeypatch.context() as patch:
        patch.setattr(decoders.Decoders, "call", faulty)
        assert counts(library.index(root)) == {"added": 2, "encoded": 2, "skipped": 1}
    [skipped] = library.status().skipped
    assert (skipped.path, reason in skipped.reason) == (str(root / "trip" / "b.jpg"), True)
    assert library.index().encoded == 0
    library.retry_skipped()
    assert library.index().encoded == 1


def test_each_model_has_its_own_vectors_and_going_back_is_free(indexed, tiny_copy):
    before = indexed.search("cat", all=True)
    with clipcore.Library(clipcore.load(tiny_copy)) as same_weights_elsewhere:
        assert same_weights_elsewhere.index().encoded == 0
    checkpoints.write_clip(tiny_copy, seed=1)
    with clipcore.Library(clipcore.load(tiny_copy)) as other:
        status = other.status()
        assert (status.photos, status.covered, status.pending) == (3, 0, 3)
        assert other.search("cat", all=True) == []
        assert counts(other.index()) == {"unchanged": 3, "encoded": 3}
    assert indexed.index().encoded == 0
    assert indexed.search("cat", all=True) == before


def test_exact_never_uses_a_fast_vector_and_auto_uses_either(tiny_folder, root):
    shutil.copy(photos.ROCKET, root)  # The only one that is large enough to decode reduced.
    encoded = []
    for precision in ("auto", "exact", "auto", "exact"):
        with clipcore.Library(clipcore.load(tiny_folder, precision=precision)) as library:
            encoded.append(library.index(root).encoded)
    assert encoded == [4, 1, 0, 0]


@pytest.mark.parametrize("kind", ["JPEG", "TIFF", "WEBP"])
def test_date_and_camera_come_from_exif_or_else_the_file(library, tmp_path, kind):
    for seed, taken in enumerate(("2019:06:06 07:29:51", "0000:00:00 00:00:00")):
        exif = Image.Exif()
        exif[0x010F], exif[0x0110], exif[0x0112] = "NIKON CORPORATION", "NIKON D500", 6
        exif.get_ifd(0x8769)[0x9003] = taken
        path = put(tmp_path / f"{seed}", seed, format=kind, exif=exif.tobytes())
        os.utime(path, (0, datetime(2001, 2, 3).timestamp()))
    library.index(tmp_path)
    assert [(hit.taken, hit.camera, hit.format, hit.width) for hit in library.search()] == [
        (datetime(2019, 6, 6, 7, 29, 51), "NIKON D500", kind, 48),
        (datetime(2001, 2, 3), "NIKON D500", kind, 48),
    ]


def test_classifying_reads_the_library_and_never_writes_it(
    indexed, root, tiny_folder, tmp_path, monkeypatch
):
    model, classifier = clipcore.load(tiny_folder), clipcore.Classifier("cat", "{}")
    version, [best, *_] = indexed.version(), indexed.search("cat", all=True)
    classifier.classify(model, [put(tmp_path / "new.jpg", 9)])
    copy = shutil.copy(best.path, tmp_path / "copy.jpg")
    monkeypatch.setattr(model, "encode_pixels", None)
    results = classifier.classify(model, [root, copy])
    assert results[-1].scores[0].cosine == pytest.approx(best.cosine, abs=0.01)
    assert (len(results), indexed.version()) == (4, version)


def test_changes_join_a_run_without_starting_it_again(library, tmp_path):
    for seed in range(30):
        put(tmp_path / f"{seed}.jpg", seed)
    library.add_folder(tmp_path)
    run, changes, done = library.indexing(), SimpleQueue(), []
    for step in run.steps(1, changes):
        if step.total:
            done.append(step.done)
            if step.done == 5 and not (tmp_path / "new.jpg").exists():
                put(tmp_path / "new.jpg", 99)
            changes.put(str(tmp_path))
    assert done == sorted(done)
    assert counts(run.report()) == {"added": 31, "encoded": 31}
