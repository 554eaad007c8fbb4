"""Seeded random actions in the real window while it indexes, until something breaks.

xvfb-run -a python -m benchmarks.soak [--minutes 20] [--seed 0] [--model NAME]...

It fails on a crash, a hang, an unexpected message, a result that differs from a fresh
computation, a process left behind, or growth. One window stays open for most of the time, so that
growth can show. The rest is spent closing windows in mid-work and opening them again.
"""

import argparse
import contextlib
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import psutil

from app.state.settings import Settings, SettingsFile
from benchmarks.soak_photos import Photos
from benchmarks.timing import scratch_home
from tests.support.checkpoints import write_clip

LONG_SHARE = 0.7
# How far the least of the last quarter may be above the most of the second. Idle decoders are
# kept for reuse, so a busier moment than any before leaves one or two more, with their pipes.
ALLOWED_GROWTH = {"megabytes": 20, "threads": 2, "descriptors": 4, "children": 2}


def live(folder, models, seed, seconds, ending):
    """One window in a process of its own. Returns its report."""
    plan = {"folder": str(folder), "models": models, "seed": seed}
    plan |= {"seconds": seconds, "ending": ending}
    command = [sys.executable, "-X", "faulthandler", "-m", "benchmarks.soak_window"]
    mark = f"{os.getpid()} {seed}"
    run = subprocess.run(
        [*command, json.dumps(plan)],
        capture_output=True,
        text=True,
        timeout=seconds + 600,
        env=os.environ | {"SOAK_WINDOW": mark},
    )
    if run.returncode or "Traceback" in run.stderr:
        actions = "\n".join(run.stdout.splitlines()[-15:])
        sys.exit(
            f"{actions}\n{run.stderr[-6000:]}\nFAILED: window {seed} ended with {run.returncode}."
        )
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error):
            if process.environ().get("SOAK_WINDOW") == mark:
                sys.exit(f"FAILED: window {seed} left process {process.pid} behind.")
    return json.loads(run.stdout.splitlines()[-1])


def has_grown(samples):
    """Work comes and goes, so only a floor that has risen above the earlier peak is growth."""
    quarter, grown = len(samples) // 4, False
    for name, allowed in ALLOWED_GROWTH.items():
        values = [sample[name] for sample in samples]
        early, late = values[quarter : 2 * quarter], values[-quarter:]
        grown |= (grew := min(late) > max(early) + allowed)
        print(
            f"{name}: {min(early)} to {max(early)} in the second quarter, "
            f"{min(late)} to {max(late)} in the last{': GROWTH' * grew}"
        )
    return grown


def soak(folder, models, seed, seconds):
    draw, end = random.Random(seed), time.monotonic() + seconds
    reports = [live(folder, models, seed * 1000, seconds * LONG_SHARE, "checked")]
    grown = has_grown(reports[0]["samples"])
    while time.monotonic() < end:
        lifetime = draw.choice([0, 1, 4, 8, 15]) * draw.random()
        reports.append(live(folder, models, seed * 1000 + len(reports), lifetime, "abrupt"))
    reports.append(live(folder, models, seed * 1000 + len(reports), 0, "complete"))
    counts = sum((Counter(report["counts"]) for report in reports), Counter())
    print(
        f"{len(reports)} windows:", ", ".join(f"{n:,} {what}" for what, n in counts.most_common())
    )
    print(f"Longest stall: {max(report['stall'] for report in reports):.2f} s")
    sys.exit("FAILED: growth." if grown else print("Passed."))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--model", action="append", help="beside two tiny ones; the default model, or `none`"
    )
    args = parser.parse_args()
    with scratch_home(), tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch).resolve()
        models = [str(folder / f"tiny-{seed}") for seed in range(2)]
        for seed, model in enumerate(models):
            write_clip(model, seed=seed)
        models += [name for name in args.model or [Settings.model] if name != "none"]
        SettingsFile().save(Settings(model=models[0]))
        Photos(folder, random.Random(args.seed)).create()
        soak(folder, models, args.seed, args.minutes * 60)


if __name__ == "__main__":
    main()
