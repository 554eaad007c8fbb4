import json
import shutil

import pytest

from clipcore import Library
from tests.support.archive import put
from tests.support.command_line import objects
from tests.support.photos import CAT, COFFEE, ROCKET
from tests.support.trees import listed, tree, write

AS_JSON = ("--format", "json")


def test_search_results_and_classified_photos_are_sorted_tagged_and_undone(
    clipcore, model, tmp_path
):
    photos, target = tmp_path / "photos", tmp_path / "sorted"
    for photo in (CAT, COFFEE, ROCKET):
        write(photos / photo.name, photo.read_bytes())
    with Library(model) as library:
        library.index(photos)
    before = tree(tmp_path)

    tagged = clipcore("tag", "--query", "cat", "--as", "Chelsea", "--apply", *AS_JSON)
    assert [(o["destination"], o["labels"]) for o in objects(tagged)] == [
        (f"{photos}/chelsea.png.xmp", ["Chelsea"])
    ]
    write(photos / "bad.jpg")
    run = clipcore("sort", photos, "--labels", "cat, rocket", "--into", target, "--move", "--apply")
    assert (run.returncode, "bad.jpg was left alone" in run.stderr) == (1, True)
    assert listed(target) == ["cat/chelsea.png", "cat/chelsea.png.xmp", "rocket/rocket.jpg"]
    (photos / "bad.jpg").unlink()

    past = objects(clipcore("undo", "--list", *AS_JSON))
    assert [(o["id"], o["action"], o["state"]) for o in past] == [
        (2, "move", "done"),
        (1, "tag", "done"),
    ]
    assert [clipcore("undo", *given).returncode for given in ((), ("1",), ())] == [0, 0, 1]
    assert tree(tmp_path) == before


def test_a_preview_an_export_and_duplicates(clipcore, tiny, tiny_folder, tmp_path):
    photo = put(tmp_path / "photos" / "a.jpg", 0)
    copy = shutil.copy(photo, photo.with_name("a copy.jpg"))
    source = (photo, "--labels", "cat", "--threshold", "-9", "--model", tiny_folder)
    preview = clipcore("sort", *source, "--into", tmp_path / "sorted")
    assert (f"{tmp_path}/sorted/cat/a.jpg" in preview.stdout, "--apply" in preview.stderr) == (
        True,
        True,
    )
    assert not (tmp_path / "sorted").exists()
    assert clipcore("export", *source, "--to", tmp_path / "out.json").returncode == 0
    assert json.loads((tmp_path / "out.json").read_bytes())["photos"][0]["label"] == "cat"
    with Library(tiny) as library:
        library.index(photo.parent)
    assert [o["paths"] for o in objects(clipcore("duplicates", *AS_JSON))] == [
        [str(photo), str(copy)]
    ]


@pytest.mark.parametrize(
    "call",
    [
        ("tag", "--query", " ", "--as", "all", "--apply"),
        ("tag", ".", "--query", "cat"),
        ("sort", ".", "--labels", "cat", "--into", ""),
        ("export", ".", "--labels", "cat", "--to", "photo.jpg", "--replace"),
    ],
)
def test_a_wrong_call_is_refused_before_any_work(clipcore, call, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run = clipcore(*call)
    assert (run.returncode, run.stderr.startswith("error: "), tree(tmp_path)) == (2, True, {})
