import re
import tempfile
import unicodedata
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import clipcore
from clipcore.errors import Cancelled, ClipError, UsageError
from clipcore.organize import disk
from tests.support.archive import put
from tests.support.trees import LONG_AGO, contents, labelled, listed, tree, write


def sort(results, target, **options):
    return clipcore.apply(clipcore.plan_sort(results, target, **options))


def test_a_preview_changes_nothing_and_is_what_happens(photos, target, tmp_path):
    cat, dog, neither = (write(photos / name) for name in ("a.jpg", "trip/b.jpg", "c.jpg"))
    before = tree(tmp_path)
    plan = clipcore.plan_sort(
        [labelled(cat, "cat"), labelled(dog, "dog"), labelled(neither)], target
    )
    assert (tree(tmp_path), plan.unmatched, clipcore.history()) == (before, [str(neither)], [])
    clipcore.apply(plan)
    assert listed(target) == ["cat/a.jpg", "dog/b.jpg"]
    assert tree(photos).items() <= before.items()
    for step in plan.steps:
        assert tree(target)[Path(step.destination)] == before[Path(step.path)]


def test_a_photos_files_travel_together_and_share_their_number(photos, target):
    write(target / "cat" / "img_1.XMP")  # Someone else's, which would attach itself.
    family = "IMG_1.JPG IMG_1.CR2 IMG_1.xmp IMG_1.CR2.xmp IMG_1_01.CR2.xmp IMG_1.JPG.pp3"
    for name in f"{family} IMG_1.png IMG_2.HEIC IMG_2.MOV IMG_2.AAE IMG_10.xmp film.mov".split():
        write(photos / name)
    results = [labelled(photos / "IMG_1.CR2", "dog"), labelled(photos / "IMG_1.JPG", "cat")]
    sort([*results, labelled(photos / "IMG_2.HEIC", "dog")], target, move=True)
    assert listed(photos) == ["IMG_1.png", "IMG_10.xmp", "film.mov"]
    assert listed(target / "dog") == ["IMG_2.AAE", "IMG_2.HEIC", "IMG_2.MOV"]
    numbered = family.replace(" ", "|").replace("IMG_1", "IMG_1 (2)").split("|")
    assert listed(target / "cat") == sorted([*numbered, "img_1.XMP"])


def test_strangers_are_not_made_a_pair_but_may_share_a_stem(photos, target):
    names = ("x/a.jpg", "y/a.png", "z/a.NEF", "w/A.JPG")
    sort([labelled(write(photos / name), "cat") for name in names], target)
    assert listed(target / "cat") == ["A (3).JPG", "a (2).NEF", "a.jpg", "a.png"]


def test_darktables_second_edit_keeps_clear_of_a_photo_with_its_name(photos, target):
    a, _, other, _ = (
        write(photos / n) for n in ("a.jpg", "a_01.jpg.xmp", "x/a_01.jpg", "x/a_01.jpg.xmp")
    )
    assert sort([labelled(other, "cat"), labelled(a, "cat")], target).left == []
    assert listed(target / "cat") == ["a (2).jpg", "a (2)_01.jpg.xmp", "a_01.jpg", "a_01.jpg.xmp"]


def test_a_sidecar_of_two_photos_stays_until_both_have_left(photos, target, tmp_path):
    jpeg, png, _ = (write(photos / name) for name in ("a.jpg", "a.png", "a.xmp"))
    before = tree(tmp_path)
    sort([labelled(jpeg, "cat")], target, move=True)
    assert (listed(photos), listed(target)) == (["a.png", "a.xmp"], ["cat/a.jpg", "cat/a.xmp"])
    clipcore.undo()
    sort([labelled(jpeg, "cat"), labelled(png, "dog")], target, move=True)
    assert (listed(photos), listed(target / "dog")) == ([], ["a.png", "a.xmp"])
    assert (clipcore.undo().left, tree(tmp_path)) == ([], before)


def test_several_labels_get_a_copy_each_but_only_the_best_a_move(photos, target, tmp_path):
    results = [labelled(write(photos / "a.jpg"), "cat", "dog")]
    sort(results, target)
    sort(results, tmp_path / "moved", move=True)
    assert (listed(target), listed(tmp_path / "moved")) == (
        ["cat/a.jpg", "dog/a.jpg"],
        ["cat/a.jpg"],
    )


def test_only_a_whole_and_equal_earlier_copy_spares_another(photos, target):
    results = [labelled(write(photos / "a.jpg", b"one"), "cat")]
    for change in (
        (),
        (photos / "a.jpg", b"two"),
        (photos / "a.xmp", b"new"),
        (photos / "a.xmp", b"now"),
    ):
        if change:
            write(*change)
        assert (bool(sort(results, target).done), sort(results, target).done) == (True, [])
    assert len(listed(target)) == 6


def test_a_cancelled_sort_goes_on_where_it_stopped(photos):
    def cancel(done, total):
        if done == 2:
            raise Cancelled

    results = [labelled(write(photos / str(n) / "a.jpg"), "cat") for n in range(4)]
    report = clipcore.apply(clipcore.plan_sort(results, photos), progress=cancel)
    assert (report.cancelled, clipcore.history()[0].state) == (True, "cancelled")
    plan = clipcore.plan_sort([*results, labelled(photos / "cat" / "a.jpg", "cat")], photos)
    assert (len(plan.settled), len(clipcore.apply(plan).done)) == (3, 2)
    clipcore.undo(report.operation)
    assert listed(photos / "cat") == ["a (3).jpg", "a (4).jpg"]


@pytest.mark.parametrize("lacking", [(), ("exclusive rename",), ("exclusive rename", "links")])
@pytest.mark.parametrize("move", [False, True])
def test_a_file_that_appears_at_the_last_moment_is_not_overwritten(
    photos, target, move, lacking, without
):
    def intrude(done, total):
        if not done:  # It has the same bytes, so only the journal knows that it is not ours.
            write(target / "cat" / "a.xmp", (photos / "a.xmp").read_bytes())

    without(lacking)
    a, _, b = (write(photos / name) for name in ("a.jpg", "a.xmp", "b.jpg"))
    plan = clipcore.plan_sort([labelled(a, "cat"), labelled(b, "cat")], target, move=move)
    [left] = clipcore.apply(plan, progress=intrude).left
    assert (left.path, listed(target)) == (str(photos / "a.xmp"), ["cat/a.xmp", "cat/b.jpg"])
    clipcore.undo()
    assert (listed(target), listed(photos)) == (["cat/a.xmp"], ["a.jpg", "a.xmp", "b.jpg"])


@pytest.mark.parametrize("move", [False, True])
def test_a_photo_that_changes_after_the_preview_stays(photos, target, move):
    plan = clipcore.plan_sort([labelled(write(photos / "a.jpg"), "cat")], target, move=move)
    write(photos / "a.jpg", b"another picture")
    assert "changed" in clipcore.apply(plan).left[0].reason
    assert (listed(photos), target.exists()) == (["a.jpg"], False)


def test_links_lead_nothing_out_of_the_target_and_are_not_moved(photos, target, tmp_path):
    real, outside = write(photos / "a.jpg"), tmp_path / "outside"
    (photos / "link.jpg").symlink_to("a.jpg")
    (tmp_path / "alias").symlink_to(photos)
    outside.mkdir()
    write(target / "dog")
    (target / "cat").symlink_to(outside)
    results = [
        labelled(p, "cat") for p in (real, photos / "link.jpg", tmp_path / "alias" / "a.jpg")
    ]
    plan = clipcore.plan_sort(
        [*results, labelled(write(photos / "b.jpg"), "dog")], target, move=True
    )
    assert [step.destination for step in plan.steps] == [
        f"{target}/cat (2)/a.jpg",
        f"{target}/dog (2)/b.jpg",
    ]
    assert "link" in plan.left[0].reason
    (target / "cat (2)").symlink_to(outside)
    assert (len(clipcore.apply(plan).left), listed(outside), real.exists()) == (1, [], True)


def test_a_move_between_drives_keeps_an_original_whose_copy_is_bad(
    photos, other_drive, monkeypatch
):
    results = [labelled(write(photos / "a.jpg"), "cat")]
    with monkeypatch.context() as patch:
        patch.setattr(disk, "_copy_bytes", lambda old, new: write(Path(new), b"garbled"))
        assert "read back" in sort(results, other_drive, move=True).left[0].reason
    assert (listed(photos), tree(other_drive)) == (["a.jpg"], {})
    sort(results, other_drive, move=True)
    assert (listed(photos), (other_drive / "cat/a.jpg").stat().st_mtime_ns) == ([], LONG_AGO)


def test_an_edit_saved_during_a_move_between_drives_is_kept(photos, other_drive, monkeypatch):
    photo = write(photos / "a.jpg", b"old")
    plan = clipcore.plan_sort([labelled(photo, "cat")], other_drive, move=True)

    def save(folder):
        if folder.startswith(str(other_drive)):  # Once the copy has been verified.
            write(photos / "draft", b"new").replace(photo)

    monkeypatch.setattr(disk, "sync_folder", save)
    assert clipcore.apply(plan).left
    assert photo.read_bytes() == b"new"


def test_wrong_calls_are_named(photos, target):
    results = [labelled(write(photos / "a.jpg"), "cat")]
    with pytest.raises(UsageError, match="empty"):
        clipcore.plan_sort(results, "")
    with pytest.raises(ClipError, match=r"a\.jpg is not a folder"):
        clipcore.plan_sort(results, photos / "a.jpg" / "below")
    with pytest.raises(UsageError, match="results of"):
        clipcore.plan_sort([photos / "a.jpg"], target)


@pytest.mark.parametrize("inside", [True, False])
def test_the_library_follows_a_move_and_its_undo_without_encoding(tiny, photos, target, inside):
    def paths():
        return sorted(hit.path for hit in library.search() if hit.online and hit.copies == 1)

    before = [
        str(put(photos / name, seed)) for seed, name in enumerate(("a.jpg", "b.jpg", "c.jpg"))
    ]
    target = photos / "sorted" if inside else target
    with clipcore.Library(tiny) as library:
        library.index(photos)
        hits = [hit for hit in library.search() if hit.path != before[2]]
        with pytest.raises(UsageError, match="name"):
            sort(hits, target)
        sort(hits, target, name="pets", move=True)
        assert paths() == [before[2], f"{target}/pets/a.jpg", f"{target}/pets/b.jpg"]
        assert (library.index().unchanged, len(library.folders())) == (3, 1 if inside else 2)
        clipcore.undo()
        assert (paths(), [folder.path for folder in library.folders()]) == (before, [str(photos)])
        assert library.index().unchanged == 3


STEMS = st.sampled_from(
    [
        "a",
        "A",
        "a (2)",
        "a_01",
        "a.jpg",
        "é",
        "e\u0301",
        "É",
        "ß",
        "SS",
        "ı",
        "I",
        "\udcff",
        "é" * 122,
    ]
)
TAILS = st.sampled_from(
    [".jpg", ".JPG", ".png", ".CR2", ".heic", ".xmp", ".XMP", ".jpg.xmp", ".mov"]
)
ODD = ["cat", "Cat", "..", ".", "../up", "/etc", "a/b", "a\\b", "a:b", "CON", "nul.txt", "com¹ .x"]
ODD += [
    "cat.",
    " ",
    "é",
    "e\u0301",
    "x" * 300,
    "猫" * 200,
    "\0",
    "\udcff",
    "@eaDir",
    "cat (2)",
    "\u200d",
]
LABELS = st.sampled_from(ODD) | st.text(min_size=1, max_size=6)
FILES = st.tuples(st.sampled_from(["in", "in/deep", "out/cat", "out/É"]), STEMS, TAILS)


def as_any_system_sees(name):
    return unicodedata.normalize("NFC", name).upper().casefold()


@settings(max_examples=120)
@given(
    st.dictionaries(FILES, st.integers(0, 2), max_size=14),
    st.lists(LABELS, min_size=3, max_size=3),
    st.booleans(),
)
def test_no_names_or_labels_lose_a_byte_and_undo_restores_the_tree(files, labels, move):
    with tempfile.TemporaryDirectory() as scratch:
        root, out = Path(scratch), Path(scratch) / "out"
        paths = {
            write(root / folder / (stem + tail)): at for (folder, stem, tail), at in files.items()
        }
        images = [path for path in paths if path.suffix.lower() not in (".xmp", ".mov")]
        results, before = [labelled(path, labels[paths[path]]) for path in images], tree(root)
        plan = clipcore.plan_sort(results, out, move=move)
        report = clipcore.apply(plan)
        after = tree(root)
        assert (plan.left, report.left, contents(after)) == ([], [], contents(before))

        folders, taken = {}, {as_any_system_sees(str(p)) for p in before}
        for unit in plan.units:
            places = {Path(step.destination) for step in unit}
            [folder] = {place.parent for place in places}
            assert (
                folders.setdefault(as_any_system_sees(folder.name), unit[0].labels)
                == unit[0].labels
            )
            assert folder.parent == out
            assert not re.search(
                r'[<>:"\\|?*\0-\x1f]|^\.|[. ]$|(?i:^(con|nul|com¹) *(\.|$))', folder.name
            )
            names = {as_any_system_sees(str(place)) for place in places}
            assert not names & taken
            taken |= names
            assert all(after[Path(step.destination)] == before[Path(step.path)] for step in unit)
        tagging = clipcore.apply(clipcore.plan_tag(results))
        for operation in filter(None, (tagging.operation, report.operation)):
            assert clipcore.undo(operation).left == []
        assert tree(root) == before
