"""Public-domain and CC0 photos that come with scikit-image."""

from pathlib import Path

import skimage

FOLDER = Path(skimage.__file__).parent / "data"
CAT = FOLDER / "chelsea.png"
COFFEE = FOLDER / "coffee.png"
ROCKET = FOLDER / "rocket.jpg"
ASTRONAUT = FOLDER / "astronaut.png"


def copies(photo, folder, count):
    folder.mkdir(exist_ok=True)
    for number in range(count):
        (folder / f"{number:04}{photo.suffix}").write_bytes(photo.read_bytes())
    return folder
