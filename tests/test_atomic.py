import pytest

from clipcore.atomic import replacing, write_whole


def test_a_failed_write_leaves_the_old_file(tmp_path):
    write_whole(file := tmp_path / "file", b"old")
    with pytest.raises(KeyError), replacing(file) as draft:
        draft.write_text("half")
        raise KeyError
    assert (file.read_bytes(), list(tmp_path.iterdir())) == (b"old", [file])


def test_a_link_stays_a_link(tmp_path):
    (link := tmp_path / "link").symlink_to(file := tmp_path / "file")
    write_whole(link, b"new")
    assert (link.is_symlink(), file.read_bytes()) == (True, b"new")
