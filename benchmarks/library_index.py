"""The cost of a rescan, and how indexing grows with the number of photos.

python -m benchmarks.library_index FOLDER [--files 100000] [--photos 300]
"""

import argparse
import os
import sys
import tempfile
import time
from pathlib import Path

import clipcore
from benchmarks.first_answer import run
from benchmarks.timing import distinct_copies, interleaved, scratch_home
from clipcore.store.database import library_file
from tests.support.archive import put


def bare_walk(folder):
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_dir():
                bare_walk(entry.path)
            else:
                entry.stat()


def time_rescan(count, per_folder):
    with scratch_home(), tempfile.TemporaryDirectory() as root:
        data = put(Path(root, "first.jpg"), 0).read_bytes()
        for number in range(1, count):
            path = Path(root, str(number // per_folder), f"IMG_{number}.jpg")
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(data)
        with clipcore.Library(clipcore.load()) as library:
            started = time.perf_counter()
            library.index(root)
            print(f"Reading {count:,} copies of one photo: {time.perf_counter() - started:.0f} s")
            seconds = interleaved({"rescan": library.index, "walk": lambda: bare_walk(root)}, 7)
        rescan, walk = seconds.values()
        print(f"Rescan, {per_folder} a folder: {rescan:.3f} s, walk {walk:.3f} s")


def measure_growth(folder, count):
    with scratch_home(), tempfile.TemporaryDirectory() as root:
        distinct_copies(folder, count, root)
        peaks, started = [], time.perf_counter()
        run([sys.executable, "-m", "clipcore", "index", root], peaks)
        rate, size = count / (time.perf_counter() - started), library_file().stat().st_size
        print(f"{count} photos: {rate:.1f}/s, {peaks[0] / 1e9:.2f} GB, {size // count} bytes each")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--files", type=int, default=100_000)
    parser.add_argument("--photos", type=int, default=300)
    args = parser.parse_args()
    for per_folder in (200, 10):
        time_rescan(args.files, per_folder)
    for count in (args.photos, 10 * args.photos):
        measure_growth(args.folder, count)
