"""Fine-tunes the default model on half of some labelled images, and measures gain and cost.

    python -m benchmarks.fine_tuning FIELD... --general FOLDER [--blend 0 0.5]

Each folder has one subfolder per label. Every second image of each FIELD label is trained on,
and the others are the test. `--general` measures what the model knew before.
"""

import argparse
import shutil
import time
from collections import defaultdict
from pathlib import Path

import clipcore
from benchmarks.timing import scratch_home


def halves(sources, scratch):
    images = defaultdict(list)
    for source in sources:
        for path in sorted(source.glob("*/*")):
            images[path.parent.name].append(path)
    for label, paths in images.items():
        for number, path in enumerate(paths):
            folder = scratch / ("test" if number % 2 else "train") / label
            folder.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, folder / f"{number}{path.suffix}")
    return scratch / "train", scratch / "test"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("field", type=Path, nargs="+")
    parser.add_argument("--general", type=Path, required=True)
    parser.add_argument("--blend", type=float, nargs="+", default=[0, 0.5])
    arguments = parser.parse_args()
    with scratch_home() as scratch:
        train, test = halves(arguments.field, Path(scratch))

        def report(title, model):
            field, general = (clipcore.evaluate(model, f).top1 for f in (test, arguments.general))
            print(f"{title}: top-1 {field:.3f} in the field, {general:.3f} general", flush=True)

        report("Starting model", clipcore.load(precision="exact"))
        for blend in arguments.blend:
            start = time.perf_counter()
            result = clipcore.train(train, Path(scratch) / f"blend-{blend}", blend=blend)
            seconds = time.perf_counter() - start
            title = f"Blend {blend:g}, {seconds:.0f} s in {result.arithmetic}"
            report(title, clipcore.load(result.folder, precision="exact"))


if __name__ == "__main__":
    main()
