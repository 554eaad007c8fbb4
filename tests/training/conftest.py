import pytest

from tests.support import shapes


@pytest.fixture(scope="session")
def labelled(tmp_path_factory):
    """80 images of 4 labels."""
    folder = tmp_path_factory.mktemp("shapes")
    return shapes.write_folders(folder, 80, shapes=("circle", "cross"), colours=("red", "blue"))


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"
