import re

from tests.support import shapes
from tests.support.command_line import clipcore


def test_the_result_is_printed_beside_the_starting_models(tiny_folder, tmp_path):
    data = shapes.write_folders(tmp_path / "data", 40, shapes=["circle"], colours=["red", "blue"])
    (data / "red circle" / "broken.png").write_bytes(b"")
    options = ["--from", tiny_folder, "--learning-rate", "0.003", "--blend", "0.1", "--epochs", "8"]
    run = clipcore("train", data, "--out", tmp_path / "out", *options)
    assert run.returncode == 0 and "broken.png can't be read" in run.stderr
    assert re.match(r"Trained on 36 images; on 4 held out +Before +After\n", run.stdout)
    assert re.search(r"Image finds its text first +\d+\.\d% +100\.0%\n", run.stdout)
