import csv
import io
import os
import shutil

import pytest

from clipcore.checkpoints.hub import DEFAULT_MODEL
from tests.support.command_line import clipcore, objects
from tests.support.hub import NAME
from tests.support.photos import CAT, COFFEE


def test_classify_prints_an_object_for_each_file_and_fails_for_a_bad_one(model):
    arguments = [CAT, "gone.jpg", COFFEE, "--labels", "dog, cat, coffee", "--top", "2"]
    run = clipcore("classify", *arguments, "--format", "json")
    cat, gone, coffee = objects(run)
    assert (cat["path"], cat["label"], cat["match"]) == (str(CAT), "cat", True)
    assert [list(score) for score in cat["scores"]] == [
        ["label", "cosine", "probability", "match"]
    ] * 2
    assert gone == {"path": "gone.jpg", "error": "no such file or directory"}
    assert (coffee["label"], run.returncode) == ("coffee", 1)
    assert "gone.jpg" in run.stderr


def test_users_text_stays_text_in_every_format(tiny_folder, tmp_path):
    name = os.fsdecode(b"=1+1\x1b[2J\n\xe9.png")
    shutil.copy(CAT, tmp_path / name)
    call = ["classify", name, "--labels", "@cat, [red]犬", "--model", tiny_folder, "--format"]
    as_json, as_csv, table = (
        clipcore(*call, form, cwd=tmp_path) for form in ("json", "csv", "table")
    )
    assert objects(as_json)[0]["path"] == name
    rows = list(csv.DictReader(io.StringIO(as_csv.stdout)))
    assert {row["label"] for row in rows} == {"'@cat", "[red]犬"}
    assert rows[0]["path"].startswith("'=1+1")
    assert "[red]犬" in table.stdout
    assert "\x1b" not in table.stdout


def test_a_download_and_a_long_label_are_told_on_standard_error(hub):
    run = clipcore("classify", CAT, "--labels", "word " * 30, "--model", NAME, "--format", "json")
    assert (run.returncode, len(objects(run))) == (0, 1)
    assert f"Downloading {NAME} (" in run.stderr
    assert "Too long" in run.stderr


@pytest.mark.parametrize(
    ("status", "arguments"),
    [
        (2, ["classify", CAT]),
        (2, ["classify", CAT, "--labels", " , "]),
        (2, ["classify", CAT, "--labels", "a", "--template", "no slot"]),
        (2, ["classify", CAT, "--labels", "a", "--device", "tpu"]),
        (2, ["classify", CAT, "--labels", "a", "--precision", "int2"]),
        (2, ["classify", CAT, "--labels", "a", "--top", "0"]),
        (2, ["eval"]),
        (1, ["classify", CAT, "--labels-file", "gone.txt"]),
        (1, ["classify", CAT, "--labels", "a", "--model", "./gone"]),
        (1, ["eval", "gone"]),
    ],
)
def test_a_wrong_call_exits_with_2_and_a_failure_with_1(status, arguments):
    run = clipcore(*arguments)
    assert (run.returncode, run.stdout) == (status, "")
    assert "error" in run.stderr.lower()
    assert "Traceback" not in run.stderr


def test_eval_prints_its_figures(model, tmp_path):
    for label, photo in (("cat", CAT), ("coffee", COFFEE)):
        (tmp_path / label).mkdir()
        shutil.copy(photo, tmp_path / label)
    run = clipcore("eval", tmp_path, "--format", "json")
    assert objects(run) == [{"images": 2, "top1": 1, "top5": 1}]


def test_models_and_devices_are_listed(model):
    default = objects(clipcore("models", "--format", "json"))[0]
    assert (default["name"], default["downloaded"]) == (DEFAULT_MODEL, True)
    cpu = objects(clipcore("devices", "--format", "json"))[0]
    assert (cpu["device"], cpu["memory"] > 2**30) == ("cpu", True)
