import subprocess
import sys
import time

import numpy as np
import pytest
import torch

import clipcore
from clipcore.training import loop, run
from tests.support import command_line, shapes

CHECKPOINT = "unfinished-training/checkpoint.safetensors"


class Stop(Exception):
    pass


def stop_at(step):
    def hear(progress):
        if progress.stage == "Training" and progress.done == step:
            raise Stop

    return hear


def outputs(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture(autouse=True)
def checkpoint_every_step(monkeypatch):
    monkeypatch.setattr(loop, "SECONDS_BETWEEN_CHECKPOINTS", 0)
    monkeypatch.setattr(loop, "WORK_PER_CHECKPOINT", 0)


@pytest.mark.parametrize("kind", ["from scratch", "fine-tuned and blended", "float16"])
def test_a_stopped_run_ends_in_the_same_files(labelled, tmp_path, tiny_folder, monkeypatch, kind):
    options = {"preset": "tiny"} if kind == "from scratch" else {"start_from": tiny_folder}
    options |= {"epochs": 3, "batch_size": 24, "blend": 0.3 * ("blended" in kind)}
    if kind == "float16":  # As on an older GPU.
        monkeypatch.setattr(run, "mixed_precision", lambda _: torch.float16)
    clipcore.train(labelled, tmp_path / "whole", **options)
    for step in (4, 8):  # Which leave checkpoints at an epoch's start, and within one.
        with pytest.raises(Stop):
            clipcore.train(labelled, tmp_path / "broken", progress=stop_at(step), **options)
    heard = []
    clipcore.train(labelled, tmp_path / "broken", progress=heard.append, **options)
    assert [each.done for each in heard if each.stage == "Training"] == [8, 9]
    assert outputs(tmp_path / "broken") == outputs(tmp_path / "whole")

    clipcore.train(labelled, tmp_path / "other", seed=1, **options)
    weights = [outputs(tmp_path / name)["model.safetensors"] for name in ("whole", "other")]
    assert weights[0] != weights[1]


def test_a_killed_command_resumes_to_the_same_model(labelled, tmp_path, out):
    arguments = ["train", labelled, "--out", out, "--preset", "tiny", "--epochs", "25"]
    with subprocess.Popen([sys.executable, "-m", "clipcore", *arguments]) as process:
        while not (out / "metrics.jsonl").exists() and process.poll() is None:
            time.sleep(0.01)
        process.kill()
    assert not (out / "config.json").exists()
    resumed = command_line.clipcore(*arguments, "--format", "json")
    assert resumed.returncode == 0 and "Going on from step" in resumed.stderr
    whole = clipcore.train(labelled, tmp_path / "whole", preset="tiny", epochs=25)
    assert command_line.objects(resumed)[0]["after"] == vars(whole.after)
    assert outputs(out) == outputs(tmp_path / "whole")


def test_a_run_goes_on_only_with_its_own_settings_and_data(tmp_path, out):
    data = shapes.write_folders(tmp_path / "data", 30)
    with pytest.raises(Stop):
        clipcore.train(data, out, preset="tiny", progress=stop_at(2))
    saved = (out / CHECKPOINT).read_bytes()
    with pytest.raises(clipcore.ClipError, match=r"another seed \(0\)"):
        clipcore.train(data, out, preset="tiny", seed=1)
    shapes.write_folders(data, 1, seed=1)
    with pytest.raises(clipcore.ClipError, match="have since changed"):
        clipcore.train(data, out, preset="tiny")
    assert (out / CHECKPOINT).read_bytes() == saved
    (out / CHECKPOINT).write_bytes(saved[:-9])
    with pytest.raises(clipcore.ClipError, match="checkpoint is damaged"):
        clipcore.train(data, out, preset="tiny")


def test_a_folder_with_files_or_in_use_is_left_alone(labelled, tiny_copy, out):
    before = outputs(tiny_copy)
    with pytest.raises(clipcore.ClipError, match="is not empty"):
        clipcore.train(labelled, tiny_copy, start_from=tiny_copy)
    assert outputs(tiny_copy) == before

    def start_another(_):
        with pytest.raises(clipcore.ClipError, match="Another run"):
            clipcore.train(labelled, out, preset="tiny", epochs=1)

    assert clipcore.train(labelled, out, preset="tiny", epochs=1, progress=start_another).after


def test_a_loss_that_is_not_finite_stops_the_run_and_keeps_a_model(labelled, out):
    with pytest.raises(clipcore.ClipError, match=r"not finite.*last-good"):
        clipcore.train(labelled, out, preset="tiny", learning_rate=1e6)
    assert (out / CHECKPOINT).exists() and not (out / "config.json").exists()
    model = clipcore.load(out / "last-good")
    assert np.isfinite(model.encode_images(sorted(labelled.glob("*/0.png")))).all()
