import json
import shutil

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import clipcore
from clipcore.training.held_out import split
from clipcore.training.optimiser import Optimiser
from tests.support import shapes


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """From captions such as "A red circle.", which are not worded as a label's prompt is."""
    folder = tmp_path_factory.mktemp("scratch")
    captions = shapes.write_captions(shapes.write_folders(folder / "data", 300, shapes=["circle"]))
    heard = []
    result = clipcore.train(
        captions, folder / "out", preset="tiny", epochs=12, batch_size=32, progress=heard.append
    )
    return folder / "out", result, heard


def test_it_classifies_fresh_images_zero_shot(trained, tmp_path):
    out, result, _ = trained
    assert (result.images, result.held_out) == (270, 30)
    assert result.before.top1 < 0.5 and result.after.top1 > 0.9
    fresh = shapes.write_folders(tmp_path, 60, seed=1, shapes=["circle"])
    assert clipcore.evaluate(clipcore.load(out), fresh).top1 > 0.9


def test_it_knows_where_matches_end_in_classification_and_search(trained, tmp_path):
    fresh = shapes.write_folders(tmp_path, 60, seed=2, shapes=["circle"])
    model, blue = clipcore.load(trained[0]), set(map(str, fresh.glob("blue circle/*")))
    for several in (False, True):
        results = clipcore.Classifier("blue circle", multi_label=several).classify(model, [fresh])
        assert {result.path for result in results if result.match} == blue
    with clipcore.Library(model) as library:
        library.index(fresh)
        assert {hit.path for hit in library.search("blue circle")} == blue
        avoiding = library.search("blue circle", avoid=["a blue circle"])
        assert (len(avoiding), len(library.search("blue circle", avoid=["red circle"]))) == (0, 10)


def test_the_folder_holds_the_model_with_its_metrics_and_picture(trained):
    out, result, _ = trained
    assert {path.name for path in out.iterdir()} == {
        *("config.json", "model.safetensors", "preprocessor_config.json"),
        *("tokenizer.json", "tokenizer_config.json"),
        *("metrics.jsonl", "training.json", "training.png"),
    }
    rows = [json.loads(line) for line in (out / "metrics.jsonl").read_text().splitlines()]
    assert [row["epoch"] for row in rows] == list(range(13))
    assert rows[-1]["loss"] < rows[1]["loss"] / 4
    assert rows[-1]["held_out"] == vars(result.after)
    rates = [row["learning_rate"] for row in rows]
    assert rates[0] < rates[1] < rates[2] and rates[2:] == sorted(rates[2:], reverse=True)
    assert rows[0]["scale"] == pytest.approx(1 / 0.07) and rows[-1]["scale"] != rows[0]["scale"]
    assert len(Image.open(out / "training.png").getcolors(10**6)) > 500


def test_progress_counts_each_step_with_the_time_left(trained):
    _, result, heard = trained
    steps = [each for each in heard if each.stage == "Training"]
    assert [each.done for each in steps] == list(range(1, result.steps + 1))
    assert steps[0].seconds_left > steps[-1].seconds_left == 0


def test_a_newer_format_is_refused(trained, tmp_path):
    config = shutil.copytree(trained[0], tmp_path / "copy") / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | {"clipdesk_format": 2}))
    with pytest.raises(clipcore.ClipError, match="newer ClipDesk"):
        clipcore.load(config.parent)


def test_the_tokenizer_of_another_run_is_refused(trained, labelled, out):
    clipcore.train(labelled, out, preset="tiny", epochs=1)
    shutil.copy(trained[0] / "tokenizer.json", out)
    with pytest.raises(clipcore.ClipError, match="not the one that this one was trained with"):
        clipcore.load(out)


def test_a_table_of_labels_trains_as_their_folders_do(labelled, tmp_path):
    rows = [f"{path};{path.parent.name}" for path in sorted(labelled.glob("*/*"))]
    (table := tmp_path / "labels.csv").write_text("\n".join(["File;Label", *rows]), "utf-8-sig")
    first, second = (
        clipcore.train(data, tmp_path / name, preset="tiny", epochs=1)
        for name, data in (("first", labelled), ("second", table))
    )
    assert first.after == second.after


def test_a_run_caps_the_temperature(labelled, out, monkeypatch):
    update = Optimiser.update

    def overshoot(self, loss, step):
        self._network.logit_scale.data.fill_(9)
        update(self, loss, step)

    monkeypatch.setattr(Optimiser, "update", overshoot)
    clipcore.train(labelled, out, preset="tiny", epochs=1)
    assert clipcore.load(out).info.scale == pytest.approx(100)


def test_unreadable_images_are_left_out_and_copies_count_once(labelled, tmp_path, out, caplog):
    data = shutil.copytree(labelled, tmp_path / "data")
    (data / "red circle" / "broken.jpg").write_bytes(b"not a picture")
    shutil.copy(data / "red circle" / "0.png", data / "red circle" / "copy.png")
    random_state, threads = torch.get_rng_state(), torch.get_num_threads()
    result = clipcore.train(data, out, preset="tiny", epochs=1, held_out=0)
    assert [file.path for file in result.unreadable] == [str(data / "red circle" / "broken.jpg")]
    assert "broken.jpg" in caplog.text
    assert (result.images, result.after) == (80, None)
    assert torch.equal(random_state, torch.get_rng_state()) and threads == torch.get_num_threads()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"preset": "huge"}, "tiny or vit-b-32"),
        ({"preset": "tiny", "start_from": "a/b"}, "not both"),
        ({"preset": "tiny", "blend": 0.5}, "for fine-tuning"),
        ({"blend": 50}, "below 1"),
        ({"batch_size": 1}, "at least 2"),
        ({"learning_rate": float("nan")}, "above 0"),
        ({"templates": ["no slot"]}, "exactly one"),
    ],
)
def test_a_wrong_call_is_refused_before_anything_is_written(labelled, out, options, message):
    with pytest.raises(ValueError, match=message):
        clipcore.train(labelled, out, **options)
    assert not out.exists()


def test_data_that_teaches_nothing_is_refused(labelled, tmp_path, out):
    shutil.copytree(labelled / "red circle", tmp_path / "data" / "red circle")
    (tmp_path / "data" / "other").mkdir()
    (tmp_path / "data" / "other" / "broken.png").write_bytes(b"")
    with pytest.raises(clipcore.ClipError, match="at least two different labels"):
        clipcore.train(tmp_path / "data", out, preset="tiny")
    assert not list(out.iterdir())


@given(st.lists(st.integers(0, 8), min_size=1, max_size=200), st.floats(0, 0.99), st.integers(0, 9))
def test_a_split_loses_no_image_and_leaves_every_label_one(labels, share, seed):
    kept, held = split([[label] for label in labels], share, seed, labelled=True)
    assert sorted([*kept, *held]) == list(range(len(labels)))
    assert {labels[image] for image in kept} == set(labels)
    for label in set(labels):
        assert sum(labels[image] == label for image in held) <= share * labels.count(label) + 2
