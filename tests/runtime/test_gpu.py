"""Runs where there is a GPU. It needs no network, Qt or format library."""

import numpy as np
import pytest
import torch

import clipcore
from clipcore.runtime.remote import RemoteModel
from tests.support import checkpoints, photos

GPUS = [device.device for device in clipcore.list_devices()[1:]]
IMAGES = [photos.CAT, photos.COFFEE, photos.ROCKET]
TEXTS = ["a photo of a cat", "the black and white dog"]

pytestmark = pytest.mark.skipif(not GPUS, reason="needs a GPU")
needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("siglip-shape")
    checkpoints.write_siglip(folder, real_shape=True)
    return folder


@pytest.fixture(scope="module")
def on_cpu(folder):
    return clipcore.load(folder, device="cpu", precision="float32")


def worst_cosine(first, second):
    images = first.encode_images(IMAGES) * second.encode_images(IMAGES)
    texts = first.encode_texts(TEXTS) * second.encode_texts(TEXTS)
    return min(images.sum(axis=1).min(), texts.sum(axis=1).min())


@pytest.mark.parametrize(
    ("precision", "arithmetic", "least"),
    [("auto", "float16", 0.999), ("float32", "float32", 0.9999)],
)
def test_the_gpu_is_chosen_and_agrees_with_the_cpu(folder, on_cpu, precision, arithmetic, least):
    model = clipcore.load(folder, precision=precision)
    assert worst_cosine(model, on_cpu) >= least
    assert model.info.device.device in GPUS
    assert model.info.device.memory > 2**30
    assert model.info.arithmetic == arithmetic


def test_clip_agrees_with_the_cpu(tiny_folder, tiny):
    model = clipcore.load(tiny_folder, device=GPUS[0])
    assert worst_cosine(model, tiny) >= 0.999
    assert (model.info.device.device, model.info.arithmetic) == (GPUS[0], "float16")


def test_the_windows_model_process_uses_the_gpu(folder, on_cpu):
    model = RemoteModel("shape", folder, "auto", "auto")
    try:
        model.load()
        assert worst_cosine(model, on_cpu) >= 0.999
        assert model.info.device.device in GPUS
    finally:
        model.close()


@pytest.fixture
def leave_free():
    def limit(megabytes):
        torch.cuda.empty_cache()
        allowed = torch.cuda.memory_reserved() + megabytes * 2**20
        torch.cuda.set_per_process_memory_fraction(allowed / torch.cuda.mem_get_info()[1])

    yield limit
    torch.cuda.set_per_process_memory_fraction(1.0)


@needs_cuda
def test_real_lack_of_memory_shrinks_the_batch(folder, leave_free):
    model = clipcore.load(folder, device="cuda")
    pixels = np.random.default_rng(0).integers(256, size=(64, 224, 224, 3), dtype=np.uint8)
    expected = model.encode_pixels(pixels)
    leave_free(60)
    assert (model.encode_pixels(pixels) * expected).sum(axis=1).min() >= 0.999
    assert model.info.device.device == "cuda:0"
    assert model.info.batch_size < 64


@needs_cuda
def test_the_cpu_takes_a_model_that_does_not_fit(folder, on_cpu, leave_free, caplog):
    leave_free(20)
    model = clipcore.load(folder, device="cuda")
    assert model.info.device.device == "cpu"
    assert "The CPU takes over" in caplog.text
    assert worst_cosine(model, on_cpu) >= 0.999
