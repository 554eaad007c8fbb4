"""How quickly the Prompts page has new figures after each kind of edit.

xvfb-run python -m benchmarks.prompts FOLDER [--count 10000]

FOLDER has a subfolder for each label. Its images are indexed once, and repeated up to the count.
"""

import argparse
import itertools
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from app.main import start
from benchmarks.timing import scratch_home
from benchmarks.watch import Watch
from benchmarks.window import WORDS
from clipcore.zeroshot.labelled import read_labelled

ROUNDS = 15


def measure(folder, count):
    window, watch = start([]), Watch()
    desk, session, rows = window.desk, window.desk.session, window.prompts.templates.rows
    window.show_page("Prompts")
    session.add_labelled([folder])
    watch.until(lambda: session.evidence and len(session.evidence.ids) == count)

    def is_current():
        scorer = session.ranking.scorer
        return scorer and scorer.definition is desk.labels.scored

    def milliseconds(edit):
        watch.rest(0.3)
        started = time.perf_counter()
        edit()
        watch.until(is_current)
        window.repaint()
        return (time.perf_counter() - started) * 1000

    window.prompts.templates.presets.menu().aboutToShow.emit()
    milliseconds(window.prompts.templates.presets.menu().actions()[2].trigger)
    watch.report(f"{count:,} images, {len(desk.labels.chips)} labels, {len(rows)} templates")

    edits, encodings = [], []
    for number in range(ROUNDS):
        edits.append(milliseconds(lambda: QTest.keyClick(rows[1].field, "s")))
        watch.rest(0.3)
        started = time.perf_counter()
        desk.models.model.encode_texts([f"view {number} of {name}" for name in desk.labels.chips])
        encodings.append((time.perf_counter() - started) * 1000)
        watch.restart()
    edit, encoding = statistics.median(edits), statistics.median(encodings)
    watch.report(f"A key: {edit:.0f} ms, {edit / encoding:.2f}x its prompts' {encoding:.0f} ms")
    for name, field, key, modifier in (
        ("reorder", rows[1].field, Qt.Key.Key_Down, Qt.KeyboardModifier.AltModifier),
        ("weight", rows[1].weight, Qt.Key.Key_Up, Qt.KeyboardModifier.NoModifier),
        ("switch", rows[1].enabled, Qt.Key.Key_Space, Qt.KeyboardModifier.NoModifier),
    ):
        press = partial(QTest.keyClick, field, key, modifier)
        times = [milliseconds(press) for _ in range(ROUNDS)]
        watch.report(f"A {name}: median {statistics.median(times):.0f} ms, worst {max(times):.0f}")

    names = map(" ".join, itertools.product(WORDS.split(), repeat=3))
    desk.document.edit(lambda now: replace(now, templates=now.templates[:1]))
    milliseconds(lambda: desk.labels.add(itertools.islice(names, 1000 - len(desk.labels.chips))))
    watch.report("Adding labels up to 1,000")
    started = time.perf_counter()
    for key in "seen from above":
        QTest.keyClick(rows[0].field, key)
        watch.rest(0.1)
    assert session.reading, "no progress is shown"
    watch.until(is_current)
    watch.report(f"Typing with 1,000 labels: figures after {time.perf_counter() - started:.1f} s")
    window.close()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--count", type=int, default=10_000)
    args = parser.parse_args()
    with scratch_home(), tempfile.TemporaryDirectory() as links:
        subprocess.run([sys.executable, "-m", "clipcore", "index", args.folder], check=True)
        pairs = itertools.islice(itertools.cycle(read_labelled(args.folder)), args.count)
        for number, (photo, label) in enumerate(pairs):
            Path(links, label).mkdir(exist_ok=True)
            Path(links, label, f"{number}{photo.suffix}").symlink_to(photo.absolute())
        measure(Path(links), args.count)


if __name__ == "__main__":
    main()
