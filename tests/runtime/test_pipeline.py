import itertools
import os
import subprocess
import sys
import time

import numpy as np
import psutil
import pytest
from PIL import Image, ImageSequence

import clipcore
from clipcore.errors import ImageError
from clipcore.runtime import decoders
from tests.support.photos import CAT, COFFEE, ROCKET


def test_paths_bytes_and_pil_images_give_the_same_unit_vector(tiny):
    vectors = tiny.encode_images([CAT, str(CAT), CAT.read_bytes(), Image.open(CAT)])
    assert (vectors.shape, vectors.dtype) == ((4, 24), np.float32)
    np.testing.assert_allclose(vectors @ vectors.T, 1, atol=1e-5)
    assert tiny.encode_images([]).shape == tiny.encode_texts([]).shape == (0, 24)
    assert tiny.encode_images(str(CAT)).shape == tiny.encode_texts("cat").shape == (1, 24)


def test_a_bad_file_leaves_the_others_their_own_vectors(tiny, tmp_path):
    results = [r for batch in tiny.stream_images([CAT, tmp_path / "x.jpg", COFFEE]) for r in batch]
    assert results[1] == clipcore.Unreadable(str(tmp_path / "x.jpg"), "no such file or directory")
    expected = tiny.encode_images([CAT, COFFEE])
    np.testing.assert_allclose([results[0].vector, results[2].vector], expected, atol=1e-5)
    with pytest.raises(clipcore.ClipError, match=r"x\.jpg"):
        tiny.encode_images([CAT, tmp_path / "x.jpg"])


def test_decoding_runs_only_a_little_ahead(tiny):
    taken = itertools.count()
    stream = tiny.stream_images(ROCKET for _ in taken)
    next(filter(None, stream))
    stream.close()
    assert tiny.info.batch_size < next(taken) < 2 * tiny.info.batch_size + 18


def test_a_relative_path_follows_the_callers_folder(tiny, monkeypatch):
    expected = tiny.encode_images([CAT])
    monkeypatch.chdir(CAT.parent)
    np.testing.assert_allclose(tiny.encode_images([CAT.name]), expected, atol=1e-5)


def test_fast_decoding_stays_close_to_exact(model, tmp_path):
    Image.open(COFFEE).resize((3600, 2400)).save(tmp_path / "large.jpg")
    fast = clipcore.load(device="cpu", precision="fast").encode_images([tmp_path / "large.jpg"])
    assert 0.99 < (fast @ model.encode_images([tmp_path / "large.jpg"]).T).item() < 0.999999


def test_a_crash_or_a_hang_is_that_files_error_alone(monkeypatch):
    pool = decoders.Decoders()
    with pytest.raises(ImageError, match="crashed"):
        pool.call(os._exit, 1)
    monkeypatch.setattr(decoders, "SECONDS_PER_FILE", 0.5)
    with pytest.raises(ImageError, match=r"more than 0\.5 seconds"):
        pool.call(time.sleep, 60)
    assert pool.call(len, "fine") == 4


def test_a_file_is_not_blamed_for_a_child_that_was_already_dead():
    pool = decoders.Decoders()
    psutil.Process(pool.call(os.getpid)).kill()
    assert pool.call(len, "fine") == 4


def test_a_script_without_a_main_guard_runs_once(tiny_folder, tmp_path):
    script = tmp_path / "script.py"
    model = f"clipcore.load({str(tiny_folder)!r})"
    script.write_text(f"import clipcore\nprint({model}.encode_images([{str(CAT)!r}] * 9).shape)")
    assert subprocess.check_output([sys.executable, script]) == b"(9, 24)\n"


def test_the_frames_of_one_pil_image_each_get_their_own_vector(tiny, tmp_path):
    frames = [Image.open(photo).convert("RGB") for photo in (CAT, COFFEE, ROCKET)] * 3
    frames[0].save(tmp_path / "pages.tif", save_all=True, append_images=frames[1:])
    vectors = tiny.encode_images(ImageSequence.Iterator(Image.open(tmp_path / "pages.tif")))
    assert (vectors * tiny.encode_images(frames)).sum(axis=1).min() > 0.9999
