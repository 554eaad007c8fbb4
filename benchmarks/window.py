"""How quickly the real window shows and answers, and the longest that it fails to.

xvfb-run python -m benchmarks.window FOLDER [--count 1000] [--model NAME]
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from PySide6.QtTest import QTest

from app.main import start
from app.state.settings import Settings, SettingsFile
from benchmarks.timing import photos_in, scratch_home
from benchmarks.watch import Watch

FIRST_PAINT = """
from PySide6.QtWidgets import QApplication
from app.main import start
window = start([])
while not window.windowHandle().isExposed():
    QApplication.processEvents()
window.repaint()
print(flush=True)
window.close()
"""
WORDS = "heron tractor violin glacier bakery lighthouse bicycle volcano library otter kite"


def seconds_to_show():
    started = time.perf_counter()
    with subprocess.Popen([sys.executable, "-c", FIRST_PAINT], stdout=subprocess.PIPE) as process:
        assert process.stdout.readline()
        return time.perf_counter() - started


def time_labels(window, watch, labels):
    """From a label's last key to the repainted window, with no vector cached for it."""
    field, session, times = window.classify.field, window.desk.session, []

    def scored(label):
        return lambda: session.ranking.scorer and label in session.ranking.scorer.labels

    for label in labels:
        for key in label:
            started = time.perf_counter()
            QTest.keyClick(field, key)
            if field.text() != label:
                watch.rest(0.1)  # Brisk typing.
        watch.until(scored(label))
        window.repaint()
        times.append((time.perf_counter() - started) * 1000)
        QTest.keyClick(field, ",")
        watch.rest(0.1)
    return f"median {statistics.median(times):.0f} ms, worst {max(times):.0f} ms"


def measure(folder, count):
    window, watch = start(["--labels", "cat, dog"]), Watch()
    session = window.desk.session
    watch.until(window.windowHandle().isExposed)
    watch.report("First paint")
    watch.until(lambda: window.desk.models.model)
    watch.report("Loading the model")

    started = time.perf_counter()
    session.add_paths([folder])
    watch.until(lambda: 0 < session.ranking.waiting < count)
    typed = time_labels(window, watch, WORDS.split())
    watch.until(lambda: not session.scanning and not session.encoding)
    rate = count / (time.perf_counter() - started)
    watch.report(f"Scoring {count:,} images: {rate:.1f}/s; a new label meanwhile: {typed}")
    typed = time_labels(window, watch, [f"red {word}" for word in WORDS.split()])
    watch.report(f"A new label on {count:,} images: {typed}")

    scroll = window.classify.grid.verticalScrollBar()
    for step in range(100):
        scroll.setValue(scroll.maximum() * step // 100)
        watch.rest(0.016)
    watch.report("Dragging the scroll bar")

    started = time.perf_counter()
    words = WORDS.split()
    window.desk.labels.clear()
    window.desk.labels.add([f"{a} {b} {c}" for a in words for b in words for c in words][:1000])
    watch.until(lambda: session.ranking.scorer and len(session.ranking.scorer.labels) == 1000)
    watch.rest(0.3)
    watch.report(f"Pasting 1,000 labels: {time.perf_counter() - started:.1f} s")
    typed = time_labels(window, watch, [f"old {word}" for word in words[:5]])
    watch.report(f"One more label: {typed}")
    window.show_page("Settings")
    watch.until(lambda: window.desk.computer.devices)
    watch.report("Opening the settings")
    started = time.perf_counter()
    window.close()
    print(f"Closing: {(time.perf_counter() - started) * 1000:.0f} ms")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--count", type=int, default=1000)
    parser.add_argument("--model", default=Settings.model)
    args = parser.parse_args()
    with scratch_home(), tempfile.TemporaryDirectory() as links:
        SettingsFile().save(Settings(model=args.model))
        for number, photo in enumerate(photos_in(args.folder, args.count)):
            Path(links, f"{number}{photo.suffix}").symlink_to(photo.absolute())
        shown = statistics.median(seconds_to_show() for _ in range(5))
        print(f"New process to the painted window: {shown:.2f} s")
        measure(Path(links), args.count)


if __name__ == "__main__":
    main()
