import shutil

import pytest

import clipcore
from tests.support.photos import CAT, COFFEE, ROCKET


@pytest.fixture
def folder(tmp_path):
    """Three of its four photos are filed under the right label."""
    for label, photo in (("Cat", CAT), ("coffee", COFFEE), ("rocket", ROCKET), ("rocket", CAT)):
        (tmp_path / label).mkdir(exist_ok=True)
        shutil.copy(photo, tmp_path / label)
    return tmp_path


def test_unreadable_images_are_named_and_not_counted(model, folder):
    (folder / "Cat" / "broken.jpg").write_bytes(b"")
    result = clipcore.evaluate(model, folder)
    assert (result.images, result.top1, result.top5) == (4, 0.75, 1)
    assert [file.path for file in result.unreadable] == [str(folder / "Cat" / "broken.jpg")]


def test_given_labels_may_add_to_the_folders_but_not_miss_one(model, folder):
    assert clipcore.evaluate(model, folder, "zebra, ROCKET, cat, Coffee").top1 == 0.75
    with pytest.raises(clipcore.ClipError, match="coffee"):
        clipcore.evaluate(model, folder, "cat, rocket")


def test_captions_search_their_images(model, folder):
    (folder / "captions.csv").write_text(
        "file,caption\ngone.jpg,a zebra\nCat/chelsea.png,a tabby cat\nCat/chelsea.png,an espresso\n"
        "coffee/coffee.png,a cup of coffee\nrocket/rocket.jpg,a rocket on its launch pad"
    )
    result = clipcore.evaluate_captions(model, folder / "captions.csv")
    assert (result.images, result.text_to_image_r1, result.text_to_image_r5) == (3, 0.75, 1)


@pytest.mark.parametrize(("name", "reference"), [("imagenet", 0.846), ("eurosat/test", 0.414)])
def test_public_sets_score_within_a_point_of_transformers(
    remembering, shared_data, name, reference
):
    titles = [path.name.title() for path in (shared_data / name).iterdir()]
    assert clipcore.evaluate(remembering, shared_data / name, titles).top1 >= reference - 0.01


def test_public_captions_score_within_a_point_of_transformers(
    model, shared_data, session_home, monkeypatch
):
    monkeypatch.setenv("CLIPCORE_HOME", str(session_home))  # Where the captions may be cached.
    result = clipcore.evaluate_captions(model, shared_data / "captions" / "captions.tsv")
    assert result.text_to_image_r1 >= 0.845
    assert result.text_to_image_r5 >= 0.974


def test_a_table_of_labels_serves_as_a_folder_does(model, folder, caplog):
    rows = ["My photos", "Class;File_Name", "cat;Cat/chelsea.png", ";rocket/rocket.jpg"]
    rows += ["CAT;coffee\\coffee.png", "rocket;rocket/chelsea.png"]
    (folder / "labels.csv").write_text("\r\n".join(rows), "utf-8-sig")
    assert clipcore.evaluate(model, folder / "labels.csv").images == 3
    assert "1 row with no label" in caplog.text
    (folder / "labels.csv").write_text("file,label\na.jpg,cat\na.jpg,dog")
    with pytest.raises(clipcore.ClipError, match=r"line 3: a\.jpg is already labelled"):
        clipcore.evaluate(model, folder / "labels.csv")


def test_an_image_beside_the_subfolders_is_named(tiny, folder, caplog):
    shutil.copy(ROCKET, folder)
    assert clipcore.evaluate(tiny, folder).images == 4
    assert "left out 1 image in no subfolder, such as rocket.jpg" in caplog.text


def test_the_parts_of_a_split_are_not_taken_for_labels(tiny, folder):
    (folder / "rocket").rename(folder / "train")
    assert clipcore.evaluate(tiny, folder).images == 4
    (folder / "coffee").rename(folder / "val")
    with pytest.raises(clipcore.ClipError, match="is split into “train” and “val”"):
        clipcore.evaluate(tiny, folder)


def test_an_example_is_never_counted(tiny, folder):
    assert clipcore.evaluate(tiny, folder, examples={"cat": CAT}).images == 2
    with pytest.raises(clipcore.ClipError, match="is new to the classifier"):
        clipcore.evaluate(tiny, folder, examples={"cat": [CAT, COFFEE, ROCKET]})
