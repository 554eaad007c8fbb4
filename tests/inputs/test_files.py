import shutil

from clipcore.inputs.files import PassedOver, find_images
from tests.support import photos


def test_a_folder_gives_its_images_once_and_no_junk(tmp_path):
    for name in ("b.JPG", "a", "sub/c.png", "._b.JPG", "@eaDir/t.jpg", ".Trash/d.jpg", "Thumbs.db"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        shutil.copy(photos.ROCKET, tmp_path / name)
    (tmp_path / "notes.txt").write_text("BMW photos")
    (tmp_path / "sub" / "loop").symlink_to(tmp_path)
    assert list(find_images([tmp_path])) == [
        tmp_path / "a",
        tmp_path / "b.JPG",
        PassedOver(str(tmp_path / "notes.txt")),
        tmp_path / "sub" / "c.png",
    ]
