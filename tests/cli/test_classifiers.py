import shutil

import pytest

from clipcore import Classifier, Template
from tests.support import shapes
from tests.support.command_line import objects
from tests.support.photos import CAT, COFFEE, ROCKET

AS_JSON = ("--format", "json")


@pytest.fixture
def tiny_run(clipcore, tiny_folder):
    return lambda *arguments: clipcore(*arguments, "--model", tiny_folder, *AS_JSON)


def test_a_saved_classifier_scores_as_in_python_without_its_photos(tiny_run, tiny, tmp_path):
    example, file = shutil.copy(CAT, tmp_path / "cat.png"), tmp_path / "mine.json"
    templates = [Template("a {}", 3), "the {}"]
    classifier = Classifier("cat, dog", templates, examples={"dog": example}, threshold=0.5)
    classifier.save(file, tiny)
    example.unlink()
    printed = objects(tiny_run("classify", CAT, ROCKET, "--classifier", file))
    expected = classifier.classify(tiny, [CAT, ROCKET])
    assert [each["scores"] for each in printed] == [[*map(vars, r.scores)] for r in expected]
    assert printed[0]["labels"] == ["dog"]
    assert tiny_run("classify", CAT, "--classifier", file, "--labels", "a").returncode == 2


def test_the_threshold_and_multi_label_decide_which_labels_apply(tiny_run):
    def applying(*options):
        [result] = objects(tiny_run("classify", CAT, "--labels", "cat, dog", *options))
        assert result["match"] == bool(result["labels"])
        return len(result["labels"])

    assert (applying("--threshold", "99"), applying("--threshold", "-99")) == (0, 1)
    assert applying("--threshold", "-99", "--multi-label") == 2


def test_examples_name_and_teach_the_labels_and_are_not_counted(tiny_run, tmp_path):
    examples, test = tmp_path / "examples", tmp_path / "test"
    for label, photo in (("K7", CAT), ("Q2", COFFEE), ("none of these", ROCKET)):
        (examples / label).mkdir(parents=True)
        shutil.copy(photo, examples / label)
    run = tiny_run("classify", CAT, COFFEE, ROCKET, "--examples", examples)
    assert [each["labels"] for each in objects(run)] == [["K7"], ["Q2"], []]

    shutil.copytree(examples, test)
    (test / "K7" / "new.png").write_bytes(CAT.read_bytes() + b"\0")
    assert objects(tiny_run("eval", test, "--examples", examples)) == [
        {"images": 1, "top1": 1, "top5": 1}
    ]


def test_tune_reports_on_unseen_images_and_saves_what_eval_confirms(tiny_run, tmp_path):
    data = shapes.write_folders(tmp_path / "data", 24, shapes=["circle"], colours=["red", "blue"])
    [tuned] = objects(tiny_run("tune", data, "--save", file := tmp_path / "best.json"))
    gain = (tuned["fixed"] - tuned["broken"]) / 12
    assert tuned["after"] - tuned["before"] == pytest.approx(gain)
    assert list(Classifier.load(file).templates) == tuned["templates"]
    [again] = objects(tiny_run("eval", data, "--classifier", file))
    assert (again["images"], again["top1"]) == (12, tuned["after"])

    unsaved = tiny_run("tune", data, "--save", tmp_path / "gone" / "best.json")
    assert (unsaved.returncode, objects(unsaved)) == (1, [tuned])
