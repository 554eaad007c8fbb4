"""Fixtures for all tests. Nothing here imports Qt, which a GPU test machine may lack."""

import os
import shutil
import threading
from pathlib import Path

import pytest
from huggingface_hub import constants
from hypothesis import settings

import clipcore
from clipcore.checkpoints import hub as hub_cache
from tests.support import checkpoints
from tests.support.hub import Hub
from tests.support.remembering import Remembering

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def session_home(tmp_path_factory):
    os.environ["CLIPCORE_HOME"] = str(folder := tmp_path_factory.mktemp("home"))
    return folder


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("CLIPCORE_HOME", str(folder))
    return folder


@pytest.fixture(scope="session")
def shared_data():
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs the public test images in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def model():
    """The default model on its real weights, downloaded if need be."""
    return clipcore.load(device="cpu")


@pytest.fixture(scope="session")
def remembering(model):
    return Remembering(model)


@pytest.fixture(scope="session")
def model_folder(model):
    return hub_cache.find(model.info.name)


@pytest.fixture(scope="session")
def tiny_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tiny-clip")
    checkpoints.write_clip(folder)
    return folder


@pytest.fixture(scope="session")
def tiny(tiny_folder):
    return clipcore.load(tiny_folder, device="cpu", precision="float32")


@pytest.fixture
def tiny_copy(tiny_folder, tmp_path):
    return shutil.copytree(tiny_folder, tmp_path / "model")


@pytest.fixture
def hub(tiny_folder, tmp_path, monkeypatch):
    """A local hub that has the tiny model, with an empty cache."""
    with Hub(tiny_folder) as server:
        server.cache = tmp_path / "hub-cache"
        monkeypatch.setenv("HF_ENDPOINT", server.url)
        monkeypatch.setenv("HF_HUB_CACHE", str(server.cache))
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(server.cache))
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.flowing.set()
        server.shutdown()
