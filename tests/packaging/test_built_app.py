"""Runs the self-contained app. CLIPDESK_APP names the folder that holds its two programs."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image

from app.state.settings import Settings, SettingsFile
from clipcore import Classifier, faults
from tests.support.hub import NAME
from tests.support.photos import CAT

FOLDER = os.environ.get("CLIPDESK_APP", "")

pytestmark = pytest.mark.skipif(not FOLDER, reason="needs a built app, named in CLIPDESK_APP")


def start(name, *arguments, **options):
    program = Path(shutil.which(name, path=FOLDER)).absolute()
    return subprocess.Popen([program, *arguments], env=os.environ | {"PATH": ""}, **options)


def test_the_command_downloads_reads_and_scores_as_the_source_does(tiny, hub, tmp_path):
    pixels = np.asarray(Image.open(CAT))
    photos = [CAT, tmp_path / "a.jxl", tmp_path / "a.tif", tmp_path / "a.avif"]
    photos[1].write_bytes(imagecodecs.jpegxl_encode(pixels))
    tifffile.imwrite(photos[2], pixels.astype(np.uint16) * 257, compression="lzw")
    Image.open(CAT).save(photos[3])
    options = ["--model", NAME, "--device", "cpu", "--precision", "float32"]
    options += ["--labels", "cat, 犬", "--format", "json"]
    run = start("clipcore", "classify", *photos, *options, stdout=subprocess.PIPE)
    results = [json.loads(line) for line in run.communicate()[0].splitlines()]
    assert run.returncode == 0
    expected = Classifier(["cat", "犬"]).classify(tiny, photos)
    assert [result["scores"][0]["cosine"] for result in results] == pytest.approx(
        [result.scores[0].cosine for result in expected], abs=1e-4
    )


def test_the_window_opens_and_takes_a_second_launch(tiny_folder, qtbot, home):
    SettingsFile().save(Settings(model=str(tiny_folder)))
    remembered = home / "data" / "classifier.json"

    def shows(label):
        def is_there():
            if window.poll() is not None:
                pytest.fail("The window has closed.")
            return remembered.exists() and label in remembered.read_text()

        qtbot.waitUntil(is_there, timeout=120_000)

    window = start("clipdesk", CAT, "--labels", "heron")
    try:
        shows("heron")
        assert start("clipdesk", "--labels", "otter").wait(60) == 0
        shows("otter")
        assert not faults.log_file().exists()
    finally:
        window.terminate()
    assert window.wait(60) == 0 or sys.platform == "win32"  # Where it is killed outright.


def test_the_notices_cover_the_libraries():
    notices = next(Path(FOLDER).parent.rglob("NOTICES.txt")).read_text("utf-8")
    for title in ("torch", "numpy", "pi_heif", "rawpy", "imagecodecs", "shiboken6", "LGPL-3"):
        assert f"=\n{title}" in notices
    assert "\npyo3 " in notices.split("Rust crates inside tokenizers")[1]
