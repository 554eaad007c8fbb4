"""Finding duplicates in a library of 200,000 generated photos, a twentieth of them copies.

python -m benchmarks.duplicates FOLDER [--count 200000]

Each photo is a different crop of one in FOLDER, so every one has hundreds of look-alikes. A copy
is at two-thirds size and JPEG quality 70. Copies and their originals are real files, since their
headers are read. The other photos are as if on a drive that is unplugged.
"""

import argparse
import hashlib
import io
import itertools
import os
import threading
import time
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

import clipcore
from benchmarks.memory import resident_bytes
from benchmarks.timing import photos_in, scratch_home
from clipcore.store import files, photos
from clipcore.store.database import Database, library_file

PER_SOURCE, EVERY = 400, 19
OFFSETS = list(itertools.product(range(0, 300, 12), range(0, 200, 12)))


def jpeg(image, quality):
    image.save(buffer := io.BytesIO(), "JPEG", quality=quality)
    return buffer.getvalue()


def pictures(folder, count):
    """Yield each one's name, size and JPEG, and whether it is one of a pair."""
    random = np.random.default_rng(0)
    for at, source in enumerate(photos_in(folder, count // PER_SOURCE + 1)):
        whole = Image.open(source).convert("RGB").resize((600, 400))
        for number, offset in enumerate(random.permutation(OFFSETS)[:PER_SOURCE].tolist()):
            crop = whole.crop((*offset, offset[0] + 300, offset[1] + 200))
            paired = number % EVERY == 0
            yield f"{at}-{number}.jpg", crop.size, jpeg(crop, 78), paired
            if paired:
                yield (
                    f"{at}-{number} small.jpg",
                    (200, 133),
                    jpeg(crop.resize((200, 133)), 70),
                    True,
                )


def generate(folder, count, drive):
    """Fill the library. Returns the number of copies."""
    db, copies = Database(library_file()), 0
    db.run("INSERT INTO directories VALUES (1, ?, NULL, 0, NULL)", [os.fsencode(drive)])
    db.run("INSERT INTO directories VALUES (2, ?, NULL, 0, '')", [b"/unplugged"])
    waiting = itertools.islice(pictures(folder, count), count)
    while batch := list(itertools.islice(waiting, 5000)):
        with db.writing():
            for name, size, data, paired in batch:
                stamp = len(data), 0, 0
                if paired:
                    (drive / name).write_bytes(data)
                    stamp = files.stamp_of((drive / name).stat())
                facts = photos.Facts(len(data), 0, "", "JPEG", *size)
                photo = photos.add(db, hashlib.sha256(name.encode()).digest(), facts, data)
                row = [1 if paired else 2, name.encode(), *stamp, photo]
                db.run("INSERT INTO files VALUES (NULL, ?, ?, ?, ?, ?, 1, ?, NULL)", row)
                copies += "small" in name
    db.close()
    return copies


def measured(work):
    """Its result, its seconds, and the most megabytes that it added, child processes included."""

    def watch():
        while not done.wait(0.02):
            samples.append(used())

    used, done = partial(resident_bytes, os.getpid()), threading.Event()
    samples, watcher = [used()], threading.Thread(target=watch, daemon=True)
    watcher.start()
    start = time.perf_counter()
    result = work()
    seconds = time.perf_counter() - start
    done.set()
    watcher.join()
    return result, seconds, (max(samples) - samples[0]) / 10**6


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--count", type=int, default=200_000)
    options = parser.parse_args()
    with scratch_home() as home:
        (drive := Path(home) / "photos").mkdir()
        copies = generate(options.folder, options.count, drive)
        for run in ("first run", "second run"):
            with clipcore.Library() as library:
                groups, seconds, megabytes = measured(library.duplicates)
            names = [[Path(path).name for path in group.paths] for group in groups]
            right = sum(group == [group[0], group[0].replace(".", " small.")] for group in names)
            print(
                f"{run}: {options.count:,} photos in {seconds:.1f} s and {megabytes:.0f} MB more; "
                f"found {right:,} of {copies:,} copies, and {len(groups) - right:,} other groups"
            )


if __name__ == "__main__":
    main()
