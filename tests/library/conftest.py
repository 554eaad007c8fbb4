import pytest

import clipcore
from tests.support.archive import put


@pytest.fixture
def library(tiny):
    with clipcore.Library(tiny) as library:
        yield library


@pytest.fixture
def root(tmp_path):
    """Three photos: a.jpg, trip/b.jpg and trip/day/c.jpg."""
    for seed, name in enumerate(("a.jpg", "trip/b.jpg", "trip/day/c.jpg")):
        put(tmp_path / "photos" / name, seed)
    return tmp_path / "photos"


@pytest.fixture
def indexed(library, root):
    library.index(root)
    return library
