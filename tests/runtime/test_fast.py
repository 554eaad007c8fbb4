"""The int8 path, and its duty to prove itself."""

import os
import subprocess
import sys
import time

import numpy as np
import pytest
import torch
from PIL import Image
from torch.nn import functional as F

import clipcore
from clipcore.inputs.images import open_image
from clipcore.inputs.picture import Picture
from clipcore.runtime import fast, packed
from tests.support import checkpoints
from tests.support.photos import ASTRONAUT, CAT, COFFEE, ROCKET

pytestmark = pytest.mark.skipif(not packed.can_pack(), reason="int8 needs an x86 CPU")


def crops(model, count):
    random, photos = np.random.default_rng(0), [CAT, COFFEE, ROCKET, ASTRONAUT]
    images = [Image.open(photo).convert("RGB") for photo in photos]
    corners = random.integers(0, 120, (count, 2))
    parts = (images[n % 4].crop((*at, *(at + 180))) for n, at in enumerate(corners))
    return np.stack([Picture.of(part).pixels(model.info.preprocessing) for part in parts])


def in_batches(model, pixels):
    return np.concatenate([model.encode_pixels(part, True) for part in np.split(pixels, 12)])


@pytest.fixture
def any_speed(monkeypatch):
    """A model this small gains nothing from int8."""
    monkeypatch.setattr(fast, "_SLOWEST", float("inf"))


def tamper(monkeypatch, fault):
    """`fault` gets the int8 tower's output, and may replace it."""
    build = fast.quantised

    def faulty(*arguments):
        tower = build(*arguments)
        return lambda images: fault(tower(images))

    monkeypatch.setattr(fast, "quantised", faulty)


@pytest.mark.parametrize("write", [checkpoints.write_clip, checkpoints.write_siglip])
def test_any_checkpoint_learns_its_ranges_once(write, tmp_path, any_speed):
    write(tmp_path)
    for watched in (32, 0):
        model = clipcore.load(tmp_path, device="cpu")
        pixels = crops(model, 96)
        exact, quick = model.encode_pixels(pixels), in_batches(model, pixels)
        assert (exact * quick).sum(axis=1).min() > 0.99
        assert list(np.abs(exact - quick).max(axis=1) > 1e-4) == [n >= watched for n in range(96)]


@pytest.mark.parametrize("cache", ["ranges-v1", "fingerprints-v1"])
def test_a_damaged_cache_is_set_aside_and_made_again(tiny_folder, home, any_speed, caplog, cache):
    def encode():
        model = clipcore.load(tiny_folder, device="cpu")
        return in_batches(model, crops(model, 96))

    before = encode()
    [file] = (home / "cache" / cache).iterdir()
    file.write_bytes(damaged := file.read_bytes()[:-9])
    assert (encode() * before).sum(axis=1).min() > 0.99
    [kept] = set(file.parent.iterdir()) - {file}
    assert (kept.read_bytes(), file.exists(), str(kept) in caplog.text) == (damaged, True, True)


def test_wrong_vectors_never_leave_the_trial(tiny_folder, monkeypatch, any_speed, caplog):
    tamper(monkeypatch, lambda vectors: vectors.flip(1))
    model = clipcore.load(tiny_folder, device="cpu", precision="fast")
    pixels = crops(model, 192)
    assert (in_batches(model, pixels) * model.encode_pixels(pixels)).sum(axis=1).min() > 0.9999
    assert not model.info.has_int8
    assert "its vectors differ" in caplog.text


def test_a_later_fault_is_caught_by_a_sample(tiny_folder, monkeypatch, any_speed):
    model = clipcore.load(tiny_folder, device="cpu")
    pixels, broken = crops(model, 96), []
    tamper(monkeypatch, lambda vectors: vectors.flip(1) if broken else vectors)
    in_batches(model, pixels)
    assert model.info.has_int8
    broken.append(True)
    for _ in range(3):
        in_batches(model, pixels)
    assert not model.info.has_int8


def test_it_is_left_where_it_is_no_faster(tiny_folder, monkeypatch, caplog):
    clock = [0.0]

    def slow(vectors):
        clock[0] += 1
        return vectors

    tamper(monkeypatch, slow)
    monkeypatch.setattr(time, "process_time", lambda: clock[0])
    model = clipcore.load(tiny_folder, device="cpu", precision="fast")
    in_batches(model, crops(model, 96))
    assert not model.info.has_int8
    assert "no faster" in caplog.text


def test_auto_is_exact_for_a_few_images_and_fast_for_many(tiny_folder, any_speed):
    auto, exact = (clipcore.load(tiny_folder, device="cpu", precision=p) for p in ("auto", "exact"))
    images = [Image.fromarray(pixels) for pixels in crops(auto, 80)]
    assert np.array_equal(auto.encode_images(images[:20]), exact.encode_images(images[:20]))
    assert not np.allclose(auto.encode_images(images), exact.encode_images(images), atol=1e-4)


def test_sums_do_not_saturate_without_vnni(model, tmp_path):
    np.save(tmp_path / "pixels.npy", pixels := crops(model, 4))
    script = (
        "import clipcore, numpy as np; model = clipcore.load(device='cpu'); "
        "np.save('vectors.npy', model.encode_pixels(np.load('pixels.npy'), fast=True))"
    )
    older = os.environ | {"ONEDNN_MAX_CPU_ISA": "AVX2"}
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=older, check=True)
    cosines = (np.load(tmp_path / "vectors.npy") * model.encode_pixels(pixels)).sum(axis=1)
    assert 0.985 < cosines.mean() < 0.9995  # Any closer would be the exact path.


def test_public_camera_photos_are_indexed_close_to_their_exact_vectors(model, shared_data):
    photos = sorted((shared_data / "camera").iterdir())
    steps = model.info.preprocessing
    reduced = [open_image(photo, steps.size, reduced=True).pixels(steps) for photo in photos]
    quick = model.encode_pixels(np.stack(reduced), fast=True)
    assert 0.99 < (quick * model.encode_images(photos)).sum(axis=1).mean() < 0.9995


@pytest.mark.parametrize("size", [1, 20])
def test_attention_is_right_even_where_its_powers_overflow(size):
    random = torch.Generator().manual_seed(0)
    query, key, value = torch.randn(3, 2, 4, 9, 16, generator=random)
    right = F.scaled_dot_product_attention(size * query, size * key, value)
    found = packed.UnshiftedDotProduct()(size * query, size * key, value)
    assert torch.allclose(found, right, atol=1e-3)
