"""Device faults, on a stand-in GPU that computes on the CPU."""

import numpy as np
import pytest
import torch

import clipcore
from clipcore.checkpoints.checkpoint import Checkpoint
from clipcore.runtime import devices, gpus
from clipcore.runtime.engine import Engine
from clipcore.runtime.options import Device

GPU = Device("cpu:0", "Test GPU", 2**30)
PIXELS = np.random.default_rng(0).integers(256, size=(20, 42, 42, 3), dtype=np.uint8)


@pytest.fixture
def engine_with(tiny_folder, tiny):
    """`fault` gets the image tower's output on the GPU, and may replace it or raise."""

    def build(fault):
        class Faulty(Checkpoint):
            def network(self, device, dtype):
                network = super().network(device, dtype)
                if device == GPU.device:
                    network.image.register_forward_hook(lambda _, __, output: fault(output))
                return network

        engine = Engine(Faulty(tiny_folder), GPU, float32=False)
        vectors = engine.run(lambda backend: backend.encode_pixels(PIXELS))
        assert (vectors * tiny.encode_pixels(PIXELS)).sum(axis=1).min() > 0.999
        return engine.backend

    return build


def test_a_sound_gpu_runs_in_half_precision(engine_with, caplog):
    backend = engine_with(lambda output: output)
    assert (backend.device, backend.arithmetic, caplog.text) == (GPU, "float16", "")


@pytest.mark.parametrize("fault", [lambda x: x.flip(1), lambda x: x * 0, lambda x: x * torch.nan])
def test_silently_wrong_vectors_are_caught(engine_with, fault, caplog):
    assert engine_with(fault).device.device == "cpu"
    assert "Test GPU" in caplog.text
    assert "The CPU takes over" in caplog.text


def test_an_overflow_in_half_precision_moves_to_float32(engine_with):
    backend = engine_with(lambda x: x * 1e9)
    assert (backend.device, backend.arithmetic) == (GPU, "float32")


def failing_past(rows, error):
    def fault(output):
        if len(output) > rows:
            raise error

    return fault


def test_lack_of_memory_halves_the_batch(engine_with):
    backend = engine_with(failing_past(6, torch.OutOfMemoryError()))
    assert (backend.device, backend.image_batch) == (GPU, 5)


def test_the_cpu_finishes_a_job_that_the_gpu_fails_in(engine_with, caplog):
    assert engine_with(failing_past(2, RuntimeError("fell off the bus"))).device.device == "cpu"
    assert "fell off the bus" in caplog.text


def test_a_missing_device_is_reported(tiny_folder, caplog):
    assert clipcore.load(tiny_folder, device="cuda:99").info.device.device == "cpu"
    assert "no usable device cuda:99" in caplog.text


@pytest.mark.parametrize(
    ("answer", "build"), [("580.1, 8.9", "cu130"), ("550.2, 8.9", "cu126"), ("581.0, 6.1", "cu126")]
)
def test_a_gpu_that_torch_lacks_is_explained(tmp_path, monkeypatch, answer, build):
    (tmp_path / "nvidia-smi").write_text(f"#!/bin/sh\necho '{answer}'")
    (tmp_path / "nvidia-smi").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(devices, "list_devices", lambda: [devices.cpu()])
    assert gpus.torch_build() == ("NVIDIA", build)
    assert build in devices.unusable_gpu()
