"""Checkpoints in open_clip's layout, beside the same weights in Hugging Face's."""

import json
import shutil

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

import clipcore
from clipcore.checkpoints import open_clip
from clipcore.checkpoints.checkpoint import Checkpoint
from tests.support import checkpoints, photos
from tests.support.hub import NAME

WEIGHTS, CONFIG = "open_clip_model.safetensors", "open_clip_config.json"


def vectors(model):
    loaded = clipcore.load(model, precision="float32")
    texts = loaded.encode_texts(["a photo of a cat", "Black-and-white dog!", "word " * 90])
    return np.vstack([loaded.encode_images([photos.CAT, photos.COFFEE]), texts])


def edit(folder, section, **values):
    config = json.loads((folder / CONFIG).read_text())
    model = config["model_cfg"]
    (config | model)[section].update(values)
    (folder / CONFIG).write_text(json.dumps(config))


@pytest.fixture
def folder(tiny_folder, tmp_path):
    return checkpoints.write_open_clip(tmp_path / "open_clip", tiny_folder)


@pytest.mark.parametrize(
    ("write", "options", "custom_text"),
    [
        (checkpoints.write_clip, {"activation": "quick_gelu"}, False),
        (checkpoints.write_clip, {"activation": "gelu"}, True),
        (checkpoints.write_siglip, {}, True),
    ],
)
def test_both_layouts_give_the_same_vectors(tmp_path, write, options, custom_text):
    write(theirs := tmp_path / "hugging_face", **options)
    other = checkpoints.write_open_clip(tmp_path / "open_clip", theirs, custom_text=custom_text)
    np.testing.assert_allclose(vectors(other), vectors(theirs), atol=1e-6)
    assert Checkpoint(other).image_fingerprint() == Checkpoint(theirs).image_fingerprint()


@pytest.mark.parametrize("from_trainer", [False, True])
def test_pickled_weights_load(folder, tiny_folder, from_trainer):
    state = load_file(folder / WEIGHTS)
    if from_trainer:
        state = {"epoch": 3, "state_dict": {f"module.{k}": v for k, v in state.items()}}
    torch.save(state, folder / "open_clip_pytorch_model.bin")
    (folder / WEIGHTS).unlink()
    np.testing.assert_allclose(vectors(folder), vectors(tiny_folder), atol=1e-6)


def test_a_repository_with_a_config_for_timm_is_downloaded(folder, tiny_folder, hub):
    hub.files = {path.name: path.read_bytes() for path in folder.iterdir()}
    hub.files |= {"config.json": b'{"architecture": "vit"}', "open_clip_pytorch_model.bin": b"PK"}
    np.testing.assert_allclose(vectors(NAME), vectors(tiny_folder), atol=1e-6)
    assert not any(request.endswith(".bin") for request in hub.requests)


@pytest.mark.parametrize(
    ("section", "values", "message"),
    [
        ("vision_cfg", {"layers": [3, 4, 6, 3]}, "ResNet"),
        ("vision_cfg", {"timm_model_name": "convnext_base"}, "convnext_base is not supported"),
        ("vision_cfg", {"pool_type": "avg"}, "vision_cfg.pool_type = 'avg'"),
        ("vision_cfg", {"image_size": [42, 84]}, "84 × 42"),
        ("vision_cfg", {"head_width": 0}, "can't be used"),
        ("vision_cfg", {"layers": 3}, "visual.transformer.resblocks.2.ln_1.weight is missing"),
        ("text_cfg", {"hf_model_name": "xlm-roberta-base"}, "xlm-roberta-base"),
        ("text_cfg", {"no_causal_mask": True}, "no_causal_mask"),
        ("model_cfg", {"multimodal_cfg": {}}, "CoCa"),
        ("preprocess_cfg", {"resize_mode": "longest"}, "longest"),
    ],
)
def test_another_architecture_is_named(folder, section, values, message):
    edit(folder, section, **values)
    with pytest.raises(clipcore.ClipError, match=message):
        clipcore.load(folder)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: data[:-10], "cut short"),
        (lambda _: b"version https://git-lfs.github.com/spec/v1", "Git LFS"),
    ],
)
@pytest.mark.parametrize("name", [WEIGHTS, "open_clip_pytorch_model.bin"])
def test_damaged_weights_get_a_message_with_the_cause(folder, name, damage, message):
    if name != WEIGHTS:
        torch.save(load_file(folder / WEIGHTS), folder / name)
        (folder / WEIGHTS).unlink()
    (folder / name).write_bytes(damage((folder / name).read_bytes()))
    with pytest.raises(clipcore.ClipError, match=message):
        clipcore.load(folder)


def test_a_missing_or_foreign_tokenizer_is_named(folder, tmp_path):
    (folder / "tokenizer.json").unlink()
    with pytest.raises(clipcore.ClipError, match=r"has no tokenizer\.json"):
        clipcore.load(folder)
    checkpoints.write_siglip(tmp_path / "siglip")
    shutil.copy(tmp_path / "siglip" / "tokenizer.json", folder)
    with pytest.raises(clipcore.ClipError, match="belongs to another model"):
        clipcore.load(folder)


def test_openais_own_file_gets_the_name_of_a_safe_copy(tmp_path):
    (tmp_path / "ViT-B-32.pt").write_bytes(b"PK")
    with pytest.raises(clipcore.ClipError, match="openai/clip-vit-base-patch32"):
        clipcore.load(tmp_path)


def test_the_sizes_of_vit_g_follow_from_its_ratios(tmp_path):
    vision = {"layers": 40, "width": 1408, "head_width": 88, "mlp_ratio": 4.3637, "patch_size": 14}
    model = {"embed_dim": 1024, "vision_cfg": vision, "text_cfg": {}}
    (tmp_path / CONFIG).write_text(json.dumps({"model_cfg": model}))
    image = open_clip.read_config(tmp_path / CONFIG).image
    assert (image.heads, image.feed_forward, image.activation) == (16, 6144, "gelu")
