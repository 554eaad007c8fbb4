import errno
import os
import tempfile
from pathlib import Path

import pytest

from clipcore.organize import disk


@pytest.fixture
def photos(tmp_path):
    return tmp_path / "photos"


@pytest.fixture
def target(tmp_path):
    return tmp_path / "sorted"


@pytest.fixture
def other_drive(tmp_path):
    if not Path("/dev/shm").is_dir() or Path("/dev/shm").stat().st_dev == tmp_path.stat().st_dev:
        pytest.skip("needs a second file system at /dev/shm")
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        yield Path(folder)


@pytest.fixture
def without(monkeypatch):
    """Takes from the file system what NFS and FAT drives may lack."""

    def refuse(number):
        def call(*_):
            raise OSError(number, os.strerror(number))

        return call

    def without(features):
        if "exclusive rename" in features:
            monkeypatch.setattr(disk, "_rename_exclusively", refuse(errno.EINVAL))
        if "links" in features:
            monkeypatch.setattr(os, "link", refuse(errno.EPERM))

    return without
