"""What the benchmarks share: interleaved runs, and photos to run on."""

import os
import statistics
import tempfile
import time
from pathlib import Path

from clipcore.inputs.files import find_images


def interleaved(contenders, rounds):
    """Median seconds for each contender, taking turns so that noise falls on all alike."""
    times = {name: [] for name in contenders}
    for round_number in range(rounds + 1):
        for name, run in contenders.items():
            start = time.perf_counter()
            run()
            if round_number:  # The first round warms up.
                times[name].append(time.perf_counter() - start)
    return {name: statistics.median(seconds) for name, seconds in times.items()}


def scratch_home():
    """Keep a benchmark away from the user's settings and caches."""
    scratch = tempfile.TemporaryDirectory()
    os.environ["CLIPCORE_HOME"] = scratch.name
    return scratch


def photos_in(folder, count):
    """`count` photos from a folder, repeated if it has fewer."""
    found = [path for path in find_images([folder]) if isinstance(path, Path)]
    return [found[index % len(found)] for index in range(count)]


def distinct_copies(folder, count, into):
    """Like `photos_in`, as new files whose last bytes and lengths differ."""
    copies = []
    for number, photo in enumerate(photos_in(folder, count)):
        copies.append(Path(into, f"{number}{photo.suffix}"))
        copies[-1].write_bytes(photo.read_bytes() + bytes(number % 1000) + b"%d" % number)
    return copies
