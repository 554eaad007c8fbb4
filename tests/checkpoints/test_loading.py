import json
import os

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file

import clipcore
from tests.support import checkpoints, photos

NAME = "vision_model.encoder.layers.1.mlp.fc1.weight"


def edit_json(path, change):
    value = json.loads(path.read_text())
    change(value)
    path.write_text(json.dumps(value))


def same_vectors(folder, tiny):
    loaded = clipcore.load(folder, precision="float32")
    return np.allclose(
        loaded.encode_images([photos.CAT]), tiny.encode_images([photos.CAT]), atol=1e-5
    )


def test_shards_load_and_a_missing_one_is_named(tmp_path, tiny):
    checkpoints.write_clip(tmp_path, max_shard_size="100KB")
    assert same_vectors(tmp_path, tiny)
    shard = sorted(tmp_path.glob("model-*"))[1]
    shard.unlink()
    with pytest.raises(clipcore.ClipError, match=shard.name):
        clipcore.load(tmp_path)


def test_a_pickled_checkpoint_with_position_ids_loads(tiny_copy, tiny):
    state = load_file(tiny_copy / "model.safetensors")
    state["text_model.embeddings.position_ids"] = torch.arange(21)[None]
    torch.save(state, tiny_copy / "pytorch_model.bin")
    (tiny_copy / "model.safetensors").unlink()
    assert same_vectors(tiny_copy, tiny)


def test_a_pickle_never_runs_code(tiny_copy, tmp_path):
    class Program:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    (tiny_copy / "model.safetensors").unlink()
    torch.save({"logit_scale": Program()}, tiny_copy / "pytorch_model.bin")
    with pytest.raises(clipcore.ClipError, match="holds code"):
        clipcore.load(tiny_copy)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda state: state.pop(NAME), f"{NAME} is missing"),
        (lambda state: state.update(stray=torch.zeros(1)), "stray is not part"),
        (lambda state: state.update({NAME: state[NAME].T.contiguous()}), f"{NAME} has the shape"),
    ],
)
def test_a_tensor_that_does_not_fit_is_named(tiny_folder, tiny_copy, change, message):
    state = load_file(tiny_folder / "model.safetensors")
    change(state)
    save_file(state, tiny_copy / "model.safetensors")
    with pytest.raises(clipcore.ClipError, match=message):
        clipcore.load(tiny_copy)


@pytest.mark.parametrize(
    ("file", "damage", "message"),
    [
        ("model.safetensors", lambda data: data[:-10], "cut short"),
        ("model.safetensors", lambda _: b"version https://git-lfs.github.com/spec/v1", "Git LFS"),
        ("config.json", lambda data: data[:50], "config.json can't be read"),
        ("config.json", lambda data: data.replace(b'"clip"', b'"siglip2"'), "NaFlex"),
        ("config.json", lambda data: data.replace(b'"clip"', b'"bert"'), "bert"),
        ("config.json", lambda data: data.replace(b"quick_gelu", b"relu"), "relu"),
        ("tokenizer.json", lambda data: data[:50], "tokenizer in .* can't be read"),
        ("preprocessor_config.json", lambda data: data.replace(b"42", b"64"), "64 pixels"),
    ],
)
def test_a_damaged_file_gets_a_message_with_the_cause(tiny_copy, file, damage, message):
    (tiny_copy / file).write_bytes(damage((tiny_copy / file).read_bytes()))
    with pytest.raises(clipcore.ClipError, match=message):
        clipcore.load(tiny_copy)


def test_another_models_tokenizer_is_refused(tiny_copy):
    edit_json(tiny_copy / "config.json", lambda c: c["text_config"].update(eos_token_id=7))
    with pytest.raises(clipcore.ClipError, match="belongs to another model"):
        clipcore.load(tiny_copy)


def test_older_and_newer_preprocessor_configs_mean_the_same(tiny_copy, tiny):
    old = tiny_copy / "preprocessor_config.json"
    old.write_text('{"size": 42, "crop_size": 42}')
    assert same_vectors(tiny_copy, tiny)
    (tiny_copy / "processor_config.json").write_text(f'{{"image_processor": {old.read_text()}}}')
    old.unlink()
    assert same_vectors(tiny_copy, tiny)


def test_new_weights_under_the_same_name_get_new_prompt_vectors(tiny_copy):
    before = clipcore.load(tiny_copy).encode_texts(["cat"])
    checkpoints.write_clip(tiny_copy, seed=1)
    assert (before @ clipcore.load(tiny_copy).encode_texts(["cat"]).T).item() < 0.9
