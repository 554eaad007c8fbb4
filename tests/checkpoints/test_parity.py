"""Our vectors and token ids, beside transformers'."""

import json
import random
import shutil

import numpy as np
import pytest
import torch
import transformers
from PIL import Image

import clipcore
from clipcore.checkpoints.checkpoint import Checkpoint
from clipcore.inputs.cleaning import clean
from clipcore.inputs.tokenizer import Tokenizer
from clipcore.runtime import packed
from tests.support import checkpoints, photos

TEXTS = ["a photo of a cat", "dog", "一只猫", "großer hund 🐕 c++", "l'été à 3.5 km", "word " * 90]
IMAGES = [photos.CAT, photos.COFFEE, photos.ASTRONAUT, photos.FOLDER / "camera.png"]


def worst(ours, theirs):
    return (ours * torch.nn.functional.normalize(theirs.pooler_output).numpy()).sum(axis=1).min()


def pixels_from(processor):
    return processor(
        [Image.open(p).convert("RGB") for p in IMAGES], return_tensors="pt"
    ).pixel_values


def our_ids(folder, texts):
    checkpoint = Checkpoint(folder)
    tokenizer = Tokenizer(folder, checkpoint.config, checkpoint.preprocessing.text_cleaning)
    return tokenizer.pad([tokenizer.encode(text) for text in texts])


@pytest.fixture(scope="module")
def their_ids(model_folder):
    tokenizer = transformers.AutoTokenizer.from_pretrained(model_folder)
    options = {"padding": "max_length", "max_length": 64, "truncation": True}
    return lambda texts: tokenizer([clean(t, "siglip") for t in texts], **options).input_ids


@pytest.fixture(scope="module")
def their_vectors(model_folder, their_ids):
    oracle = transformers.SiglipModel.from_pretrained(model_folder).requires_grad_(False)
    pixels = pixels_from(transformers.SiglipImageProcessorPil.from_pretrained(model_folder))
    texts = oracle.get_text_features(torch.tensor(their_ids(TEXTS)))
    return oracle.get_image_features(pixels), texts, oracle.logit_scale.exp().item()


@pytest.mark.parametrize(("precision", "least"), [("float32", 0.9999), ("exact", 0.999)])
def test_siglip_2_agrees_on_real_weights(their_vectors, precision, least):
    model, (images, texts, scale) = clipcore.load(precision=precision), their_vectors
    assert worst(model.encode_images(IMAGES), images) >= least
    assert worst(model.encode_texts(TEXTS), texts) >= least
    assert model.info.scale == pytest.approx(scale)


@pytest.mark.parametrize("left_out", ["tokenizer.model", "tokenizer.json"])
def test_siglip_2_has_the_same_ids_from_either_tokenizer_file(
    model_folder, their_ids, tmp_path, left_out
):
    for file in model_folder.iterdir():
        if file.name != left_out:
            (tmp_path / file.name).symlink_to(file)
    draw = random.Random(0)
    scripts = [(0x20, 0x7F), (0xA1, 0x24F), (0x370, 0x6FF), (0x900, 0xE7F), (0x3040, 0xD7A3)]
    scripts.append((0x1F300, 0x1FAFF))
    texts = [
        " ".join(
            "".join(chr(draw.randrange(*script)) for _ in range(draw.randint(1, 6)))
            for script in draw.choices(scripts, k=4)
        )
        for _ in range(1000)
    ]
    assert our_ids(tmp_path, TEXTS + texts) == their_ids(TEXTS + texts)
    [typed] = our_ids(tmp_path, ["<bos> a <eos> b <pad> c"])
    assert (typed.count(1), typed.count(2)) == (1, 0)
    assert 0 not in typed[: typed.index(1)]


@pytest.mark.parametrize("legacy_end", [False, True])
@pytest.mark.parametrize("activation", ["quick_gelu", "gelu"])
def test_clip_agrees_on_random_weights(tmp_path, activation, legacy_end):
    oracle = checkpoints.write_clip(tmp_path, activation=activation, legacy_end=legacy_end)
    tokenizer = transformers.AutoTokenizer.from_pretrained(tmp_path)
    ids = tokenizer(TEXTS, padding=True, truncation=True, max_length=21).input_ids
    assert our_ids(tmp_path, TEXTS) == ids
    pixels = pixels_from(transformers.CLIPImageProcessorPil.from_pretrained(tmp_path))
    images, texts = oracle.get_image_features(pixels), oracle.get_text_features(torch.tensor(ids))
    # Tight enough that the two activations can't pass for each other.
    for precision, least in (("float32", 0.999999), ("exact", 0.999)):
        model = clipcore.load(tmp_path, precision=precision)
        assert worst(model.encode_images(IMAGES), images) >= least
        assert worst(model.encode_texts(TEXTS), texts) >= least
        assert worst(np.vstack([model.encode_texts([text]) for text in TEXTS]), texts) >= least


@pytest.mark.parametrize("pack", [False, True])
@pytest.mark.parametrize("write", [checkpoints.write_clip, checkpoints.write_siglip])
def test_logits_and_loss_agree_for_plain_and_packed_layers(tmp_path, write, pack):
    oracle = write(tmp_path)
    network = Checkpoint(tmp_path).network()
    if pack and not packed.can_pack():
        pytest.skip("needs an x86 CPU")
    if pack:
        packed.pack(network)
    config = network.config
    images = torch.randn(4, 3, config.image_size, config.image_size)
    tokens = torch.randint(3, 200, (4, config.max_text_len))
    tokens[:, -2] = config.end_token or 1
    expected = oracle(input_ids=tokens, pixel_values=images, return_loss=True)
    logits, loss = network(images, tokens)
    torch.testing.assert_close(logits, expected.logits_per_image, atol=1e-4, rtol=1e-4)
    torch.testing.assert_close(loss, expected.loss, atol=1e-4, rtol=1e-4)


def test_an_old_clip_tokenizer_gives_the_same_ids(tiny_folder, tmp_path):
    old = shutil.copytree(tiny_folder, tmp_path / "old")
    bpe = json.loads((old / "tokenizer.json").read_bytes())["model"]
    (old / "tokenizer.json").unlink()
    (old / "vocab.json").write_text(json.dumps(bpe["vocab"]))
    (old / "merges.txt").write_text("#version: 0.2\n" + "\n".join(map(" ".join, bpe["merges"])))
    assert our_ids(old, TEXTS) == our_ids(tiny_folder, TEXTS)


def test_a_typed_clip_end_token_does_not_end_the_text(tiny):
    cat, dog = tiny.encode_texts(["<|endoftext|> cat", "<|endoftext|> dog"])
    assert cat @ dog < 0.9999
