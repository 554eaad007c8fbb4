"""Times `clipcore train --preset tiny` on generated shapes, and tests it on fresh ones.

python -m benchmarks.from_scratch [--images 6000] [--captions]
"""

import argparse
import subprocess
import sys
import time
from pathlib import Path

import clipcore
from benchmarks.timing import scratch_home
from tests.support import shapes


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, default=6000)
    parser.add_argument("--captions", action="store_true", help="train from a captions file")
    arguments = parser.parse_args()
    with scratch_home() as scratch:
        data = shapes.write_folders(Path(scratch, "train"), arguments.images)
        data = shapes.write_captions(data) if arguments.captions else data
        fresh = shapes.write_folders(Path(scratch, "fresh"), 1200, seed=1)
        out = Path(scratch, "model")
        start = time.perf_counter()
        command = [sys.executable, "-m", "clipcore", "train", data, "--out", out]
        subprocess.run([*command, "--preset", "tiny"], check=True)
        seconds = time.perf_counter() - start
        top1 = clipcore.evaluate(clipcore.load(out), fresh).top1
        print(f"{seconds:.0f} s; zero-shot top-1 {top1:.3f} on 1,200 fresh images")


if __name__ == "__main__":
    main()
