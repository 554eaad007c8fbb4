import json
from dataclasses import replace

import pytest
import torch
import transformers
from PIL import Image
from safetensors.torch import load_file

import clipcore
from clipcore.training import presets
from tests.support import checkpoints, photos, shapes

QUICKLY = {"epochs": 2, "learning_rate": 3e-3, "precision": "float32"}


def assert_transformers_agrees(folder):
    theirs, report = transformers.AutoModel.from_pretrained(folder, output_loading_info=True)
    assert not any(report.values())
    family = type(theirs).__name__.removesuffix("Model")
    processor = getattr(transformers, f"{family}ImageProcessorPil").from_pretrained(folder)
    pixels = processor(Image.open(photos.ASTRONAUT), return_tensors="pt").pixel_values
    ours = clipcore.load(folder, precision="float32")
    if family == "CLIP":
        ids = transformers.AutoTokenizer.from_pretrained(folder)("a cat").input_ids
    else:
        ids = transformers.PreTrainedTokenizerFast.from_pretrained(folder)("a cat").input_ids
        ids += [0] * (ours.info.context - len(ids))
    with torch.no_grad():
        result = theirs(input_ids=torch.tensor([ids]), pixel_values=pixels)
    assert result.image_embeds[0].numpy() @ ours.encode_images([photos.ASTRONAUT])[0] > 0.99999
    assert result.text_embeds[0].numpy() @ ours.encode_texts(["a cat"])[0] > 0.99999


@pytest.mark.parametrize("layout", ["hugging_face", "open_clip"])
@pytest.mark.parametrize("write", [checkpoints.write_clip, checkpoints.write_siglip])
def test_only_the_last_blocks_change_and_transformers_opens_it(
    labelled, tmp_path, out, write, layout
):
    write(original := tmp_path / "hugging_face")
    checkpoints.write_open_clip(tmp_path / "open_clip", original)
    result = clipcore.train(labelled, out, start_from=tmp_path / layout, blocks=1, **QUICKLY)
    assert result.after.loss < result.before.loss
    old, new = (load_file(folder / "model.safetensors") for folder in (original, out))
    assert old.keys() == new.keys()
    front = ("embeddings", "pre_layrnorm", "layers.0", "text_model.encoder.layers.1")
    for name in old:
        if "k_proj.bias" not in name:  # It has no effect, and so no gradient.
            assert torch.equal(old[name], new[name]) == any(part in name for part in front), name
    assert_transformers_agrees(out)


def test_scores_are_those_of_the_starting_and_the_saved_model(labelled, tmp_path, tiny_folder):
    """The fixed blocks run apart from the rest, which must not change a vector."""
    first = clipcore.train(labelled, tmp_path / "first", start_from=tiny_folder, **QUICKLY)
    options = QUICKLY | {"start_from": tmp_path / "first", "blocks": 0}
    second = clipcore.train(labelled, tmp_path / "second", **options)
    assert vars(second.before) == pytest.approx(vars(first.after), abs=1e-4)


def test_blending_mixes_in_the_starting_weights(labelled, tmp_path, tiny_folder):
    plain, blended = (
        clipcore.train(labelled, tmp_path / str(b), start_from=tiny_folder, blend=b, **QUICKLY)
        for b in (0, 0.25)
    )
    start, tuned, mixed = (
        load_file(f"{folder}/model.safetensors")
        for folder in (tiny_folder, plain.folder, blended.folder)
    )
    torch.testing.assert_close(mixed, {k: 0.25 * start[k] + 0.75 * tuned[k] for k in start})
    assert blended.before == plain.before and blended.after != plain.after


def test_a_few_images_get_enough_steps_by_default(tmp_path, out, tiny_folder):
    data = shapes.write_folders(tmp_path / "data", 4, shapes=["circle"], colours=["red", "blue"])
    assert clipcore.train(data, out, start_from=tiny_folder).steps == 60


def test_a_clip_preset_opens_in_transformers(labelled, out, monkeypatch):
    full = presets.PRESETS["vit-b-32"]
    tower = replace(full.config.text, width=32, layers=2, feed_forward=48)
    small = replace(full, config=replace(full.config, image=tower, text=tower, image_size=64))
    monkeypatch.setitem(presets.PRESETS, "vit-b-32", small)
    clipcore.train(labelled, out, preset="ViT-B-32", epochs=1)
    assert_transformers_agrees(out)


def test_the_default_model_learns_labels_that_it_could_not_know(model, tmp_path, out):
    data = shapes.write_folders(tmp_path / "data", 12, shapes=["circle"], colours=["red", "blue"])
    (data / "red circle").rename(data / "K7")
    (data / "blue circle").rename(data / "Q2")
    result = clipcore.train(data, out, epochs=20, held_out=0.34, blocks=1)
    assert result.before.top1 < result.after.top1 == 1
    assert json.loads((out / "config.json").read_text())["model_type"] == "siglip"
    assert clipcore.evaluate(clipcore.load(out), data).top1 == 1
    (out / "model.safetensors").unlink()  # pytest would keep its 1.5 GB.
