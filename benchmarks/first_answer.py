"""A new process to its first answer, beside the transformers pipeline.

python -m benchmarks.first_answer PHOTO
"""

import statistics
import subprocess
import sys
import time
from functools import partial

from benchmarks.memory import resident_bytes
from benchmarks.timing import interleaved, scratch_home
from clipcore.checkpoints import hub
from clipcore.store.prompts import clear_cache

PEER = """
import sys, transformers
classify = transformers.pipeline("zero-shot-image-classification", sys.argv[2])
print(classify(sys.argv[1], candidate_labels=["cat", "dog", "bird"]))
"""


def run(command, peaks=None):
    """With `peaks`, note the most memory that the process and its children hold together."""
    clear_cache()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    peak = 0
    while peaks is not None and process.poll() is None:
        peak = max(peak, resident_bytes(process.pid))
        time.sleep(0.005)
    if process.wait():
        sys.exit(f"{command} failed")
    if peaks is not None:
        peaks.append(peak)


def main(photo):
    commands = {
        "clipcore": ["-m", "clipcore", "classify", photo, "--labels", "cat, dog, bird"],
        # Given the folder, the peer spends no time asking the hub for updates.
        "transformers": ["-c", PEER, photo, hub.find(hub.DEFAULT_MODEL)],
    }
    runs = {name: partial(run, [sys.executable, *command]) for name, command in commands.items()}
    seconds = interleaved(runs, rounds=7)
    for name, start in runs.items():
        peaks = []
        for _ in range(3):  # Apart from the timed runs, which watching would slow.
            start(peaks)
        print(f"{name}: {seconds[name]:.2f} s, {statistics.median(peaks) / 1e9:.2f} GB")
    print(f"{seconds['transformers'] / seconds['clipcore']:.2f}x")


if __name__ == "__main__":
    with scratch_home():
        main(sys.argv[1])
