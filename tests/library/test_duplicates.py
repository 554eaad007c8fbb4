import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageEnhance, ImageOps
from PIL.ExifTags import IFD, Base

import clipcore
from clipcore.errors import UsageError
from clipcore.library.neighbours import near_pairs
from clipcore.store import schema
from tests.support.photos import ASTRONAUT, CAT, COFFEE
from tests.support.trees import listed, trash_into, tree, write


def save(image, path, scale=1.0, taken=None, **options):
    image = (Image.open(image) if isinstance(image, Path) else image).convert("RGB")
    exif = Image.Exif()
    if taken:
        second, _, fraction = taken.partition(".")
        exif.get_ifd(IFD.Exif)[Base.DateTimeOriginal] = f"2024:05:01 10:00:{second}"
        exif.get_ifd(IFD.Exif)[Base.SubsecTimeOriginal] = fraction
    path.parent.mkdir(parents=True, exist_ok=True)
    size = round(image.width * scale), round(image.height * scale)
    image.resize(size).save(path, exif=exif, **{"quality": 92} | options)
    return path


def groups(library, folder=None):
    if folder:
        library.index(folder)
    return sorted([Path(path).name for path in group.paths] for group in library.duplicates())


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "photos"


def test_smaller_copies_of_public_photos_are_found_and_nothing_else(library, shared_data, folder):
    originals = sorted(shared_data.glob("imagenet/*/*.jpg"))
    for photo in originals:
        write(folder / photo.name, photo.read_bytes())
        save(photo, folder / f"small {photo.name}", 2 / 3, quality=70)
    found = groups(library, folder)
    assert [group for group in found if group != [group[0], f"small {group[0]}"]] == []
    assert len(found) >= 0.95 * len(originals)


def test_large_photos_that_differ_in_one_digit_each_get_their_own_copy(
    library, shared_data, folder
):
    for digit in "68":
        photo = ImageOps.exif_transpose(Image.open(shared_data / f"formats/Landscape_{digit}.jpg"))
        save(photo, folder / f"{digit}.jpg")
        save(photo, folder / f"{digit} small.jpg", 2 / 3, quality=70)
    assert groups(library, folder) == [["6.jpg", "6 small.jpg"], ["8.jpg", "8 small.jpg"]]


def test_the_best_copy_is_first(library, folder):
    cat = save(CAT, folder / "z" / "cat.jpg", taken="01")
    shutil.copy(cat, folder / "cat copy.jpg")
    save(CAT, folder / "stripped.png")
    save(CAT, folder / "small.webp", 0.5, taken="01")
    shutil.copy(save(COFFEE, folder / "coffee.jpg"), folder / "edited.jpg")
    write(folder / "edited.xmp")
    assert groups(library, folder) == [
        ["cat.jpg", "cat copy.jpg", "stripped.png", "small.webp"],
        ["edited.jpg", "coffee.jpg"],
    ]
    assert [group.identical for group in library.duplicates()] == [False, True]


def test_edits_crops_and_other_moments_of_one_scene_are_not_copies(library, folder):
    scene = Image.open(ASTRONAUT).convert("RGB")
    with_bird = scene.copy()
    ImageDraw.Draw(with_bird).ellipse((300, 20, 320, 40), "black")
    others = [scene, with_bird, scene.convert("L"), ImageEnhance.Brightness(scene).enhance(1.1)]
    others += [scene.crop((8, 8, 504, 504)), scene.rotate(1), scene.resize((512, 480))]
    others += [Image.new("RGB", (300, 300), grey) for grey in ("#000", "#010101")]
    for at, image in enumerate(others):
        save(image, folder / f"{at}.jpg", 1 - at / 20)
    for at, total in enumerate(("1,250.00", "1,280.00")):
        screenshot = Image.open(COFFEE).convert("RGB").resize((1200, 800))
        ImageDraw.Draw(screenshot).text((40, 40), f"Total: {total}", "white", font_size=14)
        save(screenshot, folder / f"{at}.png")
    assert groups(library, folder) == []


@pytest.mark.parametrize("times", [("01", "02"), ("01.10", "01.35")])
def test_frames_of_a_burst_are_not_joined_by_a_copy_without_a_time(
    library, folder, tmp_path, times
):
    for at, taken in enumerate(times):
        save(CAT, folder / f"frame {at}.jpg", 0.9, taken)
    save(CAT, folder / "shared.jpg")
    [found] = groups(library, folder)
    assert (len(found), "shared.jpg" in found) == (2, True)
    folder.rename(tmp_path / "away")
    assert groups(library) == [found]


@pytest.mark.parametrize("suffix", ["gif", "tif"])
def test_animations_and_scans_that_start_alike_are_not_copies(library, folder, suffix):
    first, *others = (
        Image.open(p).convert("RGB").resize((200, 150)) for p in (CAT, COFFEE, ASTRONAUT)
    )
    folder.mkdir()
    for at, second in enumerate(others):
        first.copy().save(folder / f"{at}.{suffix}", save_all=True, append_images=[second])
    assert groups(library, folder) == []


def test_a_raw_file_is_only_ever_a_copy_of_the_same_bytes(library, shared_data, folder):
    raw = write(folder / "a.dng", (shared_data / "formats" / "canon_eos_6d.dng").read_bytes())
    library.index(folder)
    write(folder / "a.jpg", library.thumbnail(library.search()[0].id))
    assert groups(library, folder) == []
    shutil.copy(raw, folder / "b.dng")
    assert groups(library, folder) == [["a.dng", "b.dng"]]


def test_links_to_one_file_and_files_that_have_gone_are_not_copies(library, folder, tmp_path):
    cat, outside = save(CAT, folder / "cat.jpg"), save(COFFEE, tmp_path / "outside" / "coffee.jpg")
    os.link(cat, folder / "hard.jpg")
    (folder / "soft.jpg").symlink_to(cat)
    (folder / "linked").symlink_to(outside.parent)
    (folder / "soft coffee.jpg").symlink_to(outside)
    shutil.copy(cat, folder / "deleted.jpg")
    assert len(groups(library, folder)[0]) == 2
    (folder / "deleted.jpg").unlink()
    assert groups(library) == []
    library.index()
    folder.rename(tmp_path / "away")
    assert groups(library) == []


def test_thousands_of_frames_of_one_scene_are_not_all_paired():
    random = np.random.default_rng(0)
    frames = (random.integers(250, size=64) + random.integers(3, size=(3000, 64))).astype(np.uint8)
    assert 3000 < len(near_pairs(frames)) < 50 * 3000


def test_a_library_from_before_sketches_gains_them(tiny, folder, monkeypatch):
    shutil.copy(save(CAT, folder / "a.jpg"), folder / "b.jpg")
    with monkeypatch.context() as patch:
        patch.setattr("clipcore.store.schema.MIGRATIONS", schema.MIGRATIONS[:1])
        with clipcore.Library(tiny) as library:
            library.index(folder)
    with clipcore.Library() as library:
        assert groups(library) == [["a.jpg", "b.jpg"]]


@pytest.fixture
def plan_trash(library, folder, tmp_path):
    shutil.copy(save(CAT, folder / "best" / "cat.jpg"), folder / "cat copy.jpg")
    save(CAT, folder / "small.jpg", 0.5)
    library.index(folder)
    [group] = library.duplicates()
    trash = trash_into(tmp_path / "trash")
    with pytest.raises(UsageError, match="both kept and removed"):
        clipcore.plan_trash([(group.copies[0], group.copies)], trash)
    return lambda: clipcore.plan_trash([(group.copies[0], group.copies[1:])], trash)


def test_the_rest_goes_to_the_trash_and_comes_back(library, folder, plan_trash):
    before, found = tree(folder), groups(library)
    assert len(clipcore.apply(plan_trash()).done) == 2
    assert (listed(folder), groups(library), len(library.search())) == (["best/cat.jpg"], [], 1)
    assert (clipcore.undo().left, tree(folder), groups(library)) == ([], before, found)


@pytest.mark.parametrize("fate", ["offline", "changed", "link"])
def test_nothing_goes_unless_the_kept_copy_is_there_as_it_was(folder, plan_trash, fate):
    plan, kept = plan_trash(), folder / "best" / "cat.jpg"
    about, data = kept.stat(), kept.read_bytes()
    kept.unlink()
    if fate == "changed":
        kept.write_bytes(data[::-1])
        os.utime(kept, ns=(about.st_atime_ns, about.st_mtime_ns))
    elif fate == "link":
        kept.symlink_to(folder / "cat copy.jpg")
    report = clipcore.apply(plan)
    assert (fate in report.left[0].reason, (folder / "cat copy.jpg").exists()) == (True, True)
    assert len(report.done) == (fate == "link")


def test_a_duplicate_that_was_edited_since_stays(folder, plan_trash):
    plan = plan_trash()
    save(COFFEE, folder / "small.jpg")
    assert [Path(file.path).name for file in clipcore.apply(plan).left] == ["small.jpg"]
