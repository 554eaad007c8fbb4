"""Tries each limit that the docs state, at the limit and one past it, under caps.

python -m benchmarks.limits [NAME...]

Each try is a process of its own, which is ended if it and its children pass the cap on resident
memory or on time.
"""

import argparse
import contextlib
import os
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass
from pathlib import Path

from benchmarks import limit_cases
from benchmarks.memory import resident_bytes
from clipcore.child import Child
from clipcore.errors import ClipError


@dataclass(frozen=True)
class Outcome:
    refusal: str | None
    megabytes: int
    seconds: float


def _run(name, amount, folder):
    try:
        getattr(limit_cases, name)(amount, folder)
    except ClipError as error:
        return str(error)
    return None


def attempt(limit, amount):
    from benchmarks.limits import _run  # Under a name that the child can import.

    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(1) as pool:
        limit.prepare(amount, Path(scratch))
        child = Child(CLIPCORE_HOME=f"{scratch}/home", QT_QPA_PLATFORM="offscreen")
        with contextlib.closing(child):
            started, peak = time.monotonic(), 0
            running = pool.submit(child.call, _run, limit.run.__name__, amount, Path(scratch))
            while wait([running], 0.05).not_done:
                peak = max(peak, resident_bytes(child.pid) // 10**6)
                assert peak <= limit.megabytes, f"it passed {limit.megabytes:,} MB"
                assert time.monotonic() - started < limit.seconds, f"it passed {limit.seconds} s"
            return Outcome(running.result(), peak, time.monotonic() - started)


def main():
    from tests.support.checkpoints import write_clip

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME")
    limits = {limit.run.__name__: limit for limit in limit_cases.QUICK + limit_cases.SLOW}
    failed = False
    names = parser.parse_args().names or limits
    with tempfile.TemporaryDirectory() as model:
        write_clip(model)
        os.environ["TINY_MODEL"] = model
        for name in names:
            limit = limits[name]
            for amount in (limit.most, limit.most + 1):
                try:
                    got = attempt(limit, amount)
                    said = got.refusal or "taken"
                    assert limit.refusal in said if amount > limit.most else not got.refusal, said
                    result = f"{got.seconds:.1f} s, {got.megabytes:,} MB: {said}"
                except (AssertionError, RuntimeError, ClipError) as error:
                    failed, result = True, f"FAILED: {error}"
                print(f"{name} {amount:,}: {result}", flush=True)
    sys.exit(int(failed))


if __name__ == "__main__":
    main()
