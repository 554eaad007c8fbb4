"""Copying 10,000 classified photos into ten folders, against a plain loop over `shutil.copy2`.

python -m benchmarks.sorting FOLDER [--count 10000]

ClipDesk's time includes making the plan, writing the journal and reporting progress.
"""

import argparse
import itertools
import os
import shutil
import time
from pathlib import Path

import clipcore
from benchmarks.timing import interleaved, photos_in, scratch_home
from clipcore.errors import Cancelled


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--count", type=int, default=10_000)
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    with scratch_home() as home:
        results, targets = [], (f"{home}/sorted {number}" for number in itertools.count())
        for at, photo in enumerate(photos_in(options.folder, options.count)):
            path, label = Path(home) / str(at // 500) / f"IMG_{at}.jpg", f"label {at % 10}"
            path.parent.mkdir(exist_ok=True)
            shutil.copyfile(photo, path)
            results.append(clipcore.Classification(str(path), label, True, [label], []))

        def plain():
            target = next(targets)
            for label in {result.label for result in results}:
                Path(target, label).mkdir(parents=True)
            for result in results:
                shutil.copy2(
                    result.path, f"{target}/{result.label}/{result.path.rpartition(os.sep)[2]}"
                )

        def ours(progress=lambda done, total: None):
            return clipcore.apply(clipcore.plan_sort(results, next(targets)), progress=progress)

        times = interleaved({"shutil": plain, "ClipDesk": ours}, options.rounds)
        print(*(f"{name}: {seconds:.2f} s" for name, seconds in times.items()), sep="\n")
        print(f"ratio: {times['ClipDesk'] / times['shutil']:.2f}")

        def cancel(done, total):
            heard.append(time.perf_counter())
            if done >= total // 2:
                raise Cancelled

        heard = []
        report = ours(cancel)
        stop, gap = (
            time.perf_counter() - heard[-1],
            max(b - a for a, b in itertools.pairwise(heard)),
        )
        print(f"longest wait for progress: {gap * 1000:.0f} ms")
        print(f"cancelled after {len(report.done):,} files, in {stop * 1000:.0f} ms")


if __name__ == "__main__":
    main()
