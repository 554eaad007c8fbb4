"""The soak's photos: a fixed set to drop, and an archive that never stops changing."""

import shutil

import numpy as np
from PIL import Image

SUBJECTS = ("cat", "dog", "bird")
_MOST_IN_ARCHIVE = 600


class Photos:
    def __init__(self, folder, draw):
        self.drops, self.archive, self.drive = (folder / n for n in ("drops", "archive", "drive"))
        self._away, self._draft, self._draw = folder / "unplugged", folder / "draft", draw

    def create(self):
        for number in range(90):
            self._paint(self.drops / SUBJECTS[number % 3] / f"{number}.jpg")
        (self.drops / "damaged.jpg").write_bytes(b"\xff\xd8\xff" + bytes(100))
        for number in range(30):
            self._paint(self.drive / f"{number}.jpg")
        self.add(300)

    def to_drop(self):
        return sorted(self.drops.glob("*/*.jpg"))

    def in_archive(self):
        return sorted(self.archive.glob("*/*.jpg"))

    def add(self, count):
        """As many go as come, once the archive is full, so that growth can only be a leak."""
        for _ in range(count):
            self._paint(self._new_name())
        files = self.in_archive()
        for file in self._draw.sample(files, max(0, len(files) - _MOST_IN_ARCHIVE)):
            file.unlink()

    def disturb(self):
        file = self._draw.choice(self.in_archive())
        match self._draw.randrange(4):
            case 0:
                file.rename(self._new_name())
            case 1:
                shutil.copy(file, self._new_name())
            case 2:
                self._paint(file)
            case 3:
                self.plug(not self.drive.exists())

    def plug(self, plugged):
        if plugged != self.drive.exists():
            self._away.rename(self.drive) if plugged else self.drive.rename(self._away)

    def _new_name(self):
        return self.archive / f"day {self._draw.randrange(5)}" / f"{self._draw.getrandbits(48)}.jpg"

    def _paint(self, path):
        path.parent.mkdir(parents=True, exist_ok=True)
        colours = np.frombuffer(self._draw.randbytes(60), np.uint8).reshape(4, 5, 3)
        Image.fromarray(colours).resize((160, 120)).save(self._draft, "JPEG")
        self._draft.replace(path)
