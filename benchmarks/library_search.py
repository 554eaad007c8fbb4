"""Searching a library of a million generated photos, in Python and in the window.

xvfb-run python -m benchmarks.library_search FOLDER [--count 1000000]

Each vector is a blend of two from FOLDER's photos, with noise, so that many score alike.
"""

import argparse
import hashlib
import io
import statistics
import time
from pathlib import Path

import numpy as np
import psutil
from PIL import Image
from PySide6.QtTest import QTest

import clipcore
from app.main import start
from benchmarks.timing import interleaved, photos_in, scratch_home
from benchmarks.watch import Watch
from benchmarks.window import WORDS
from clipcore.library.query import Query
from clipcore.store.database import Database, library_file

PER_DIRECTORY = 1000
QUERIES = [*WORDS.split(), "a dog", "people", "a man on a beach", "children playing in the snow"]


def generate(model, folder, count):
    """Fill the library, as if from a drive that is now unplugged, and return its vectors."""
    files = photos_in(folder, 200)
    real, random = model.encode_images(files), np.random.default_rng(0)
    thumbnails = [io.BytesIO() for _ in files]
    for file, buffer in zip(files, thumbnails, strict=True):
        Image.open(file).convert("RGB").resize((300, 200)).save(buffer, "JPEG", quality=8)
    vectors = np.empty((count, real.shape[1]), np.float32)
    db, key = Database(library_file()), model.vector_kind().parameters["model"]
    db.run("INSERT INTO folders VALUES (?)", [b"/unplugged"])
    for at in range(count // PER_DIRECTORY):
        ids = range(at * PER_DIRECTORY + 1, (at + 1) * PER_DIRECTORY + 1)
        first, second = random.integers(len(real), size=(2, PER_DIRECTORY))
        part = (
            real[first]
            + 0.5 * real[second]
            + random.normal(0, 0.02, (PER_DIRECTORY, real.shape[1]))
        )
        part = (part / np.linalg.norm(part, axis=1, keepdims=True)).astype("<f2")
        vectors[ids[0] - 1 : ids[-1]] = part
        with db.writing():
            db.run(
                "INSERT INTO directories VALUES (?, ?, NULL, 0, '')", [at, b"/unplugged/%d" % at]
            )
            db.run_many(
                "INSERT INTO photos VALUES (?, ?, 1, ?, 'Camera', 'JPEG', 3, 2, ?, NULL, NULL)",
                [
                    (n, hashlib.sha256(b"%d" % n).digest(), 10**9 + n * 7919 % count * 700, at + 1)
                    for n in ids
                ],
            )
            rows = [(n, at, b"%d.jpg" % n, n) for n in ids]
            db.run_many("INSERT INTO files VALUES (?, ?, ?, 1, 1, 1, 1, ?, NULL)", rows)
            rows = [(n, thumbnails[k].getvalue()) for n, k in zip(ids, first, strict=True)]
            db.run_many("INSERT INTO thumbnails VALUES (?, ?)", rows)
            rows = [(n, key, vector.tobytes()) for n, vector in zip(ids, part, strict=True)]
            db.run_many("INSERT INTO vectors VALUES (?, ?, 1, ?)", rows)
    db.close()
    return vectors


def compare_with_numpy(model, vectors):
    with clipcore.Library(model) as library:
        memory, started = psutil.Process().memory_info().rss, time.perf_counter()
        list(library.searcher.catch_up())
        used = psutil.Process().memory_info().rss - memory
        print(f"Reading the vectors: {time.perf_counter() - started:.1f} s")
        print(f"Memory: {used / 1e9:.2f} GB, against {vectors.nbytes / 1e9:.2f} GB")
        queries, table = model.encode_texts(QUERIES), library.searcher.shelf.vectors
        runs = {
            "ours": lambda: [table.cosines(query, len(vectors) + 1) for query in queries],
            "numpy": lambda: [vectors @ query for query in queries],
        }
        ours, numpy = (1000 * s / len(queries) for s in interleaved(runs, 5).values())
        print(f"Scoring: {ours:.1f} ms, against {numpy:.1f} ms, {numpy / ours:.2f}x")
        shared = [
            len(
                np.intersect1d(
                    library.searcher.run(Query(text)).ids[:20],
                    np.argsort(-(vectors @ query))[:20] + 1,
                )
            )
            for text, query in zip(QUERIES, queries, strict=True)
        ]
        print(f"The same top 20: {np.mean(shared) / 20:.1%}")


def time_keys(window, watch, prefix):
    """From a query's last key to the repainted results with their thumbnails."""
    page, search, times = window.library, window.desk.search, []

    def complete():
        shown = page.grid.visible_positions() if page.grid.isVisible() else ()
        return search.answer.query == search.query and all(map(page.grid.card_at, shown))

    for words in QUERIES:
        page.bar.words.setText(f"{prefix} {words[:-1]}")
        watch.rest(0.6)  # Long enough for indexing to be back at work.
        started = time.perf_counter()
        QTest.keyClick(page.bar.words, words[-1])
        watch.until(complete)
        window.repaint()
        times.append((time.perf_counter() - started) * 1000)
    return f"median {statistics.median(times):.0f} ms, worst {max(times):.0f} ms"


def use_the_window(folder):
    started, window, watch = time.perf_counter(), start([]), Watch()
    desk, page = window.desk, window.library
    window.show_page("Library")
    watch.until(lambda: desk.search.answer)
    watch.report(f"The first photos: {time.perf_counter() - started:.1f} s")
    page.bar.words.setText("cat")
    watch.until(lambda: desk.search.answer and desk.search.answer.query.text)
    watch.report(f"The first search: {time.perf_counter() - started:.1f} s")
    watch.rest(3)
    watch.report(f"A key to results: {time_keys(window, watch, 'some')}")
    page.bar.words.clear()
    watch.until(lambda: desk.search.answer.query.is_browsing)
    watch.report("Back to browsing")
    scroll = page.grid.verticalScrollBar()
    for title, step in (("Scrolling", 60), ("Dragging the scroll bar", scroll.maximum() // 150)):
        for _ in range(150):
            scroll.setValue(scroll.value() + step)
            watch.rest(0.016)
        watch.report(title)
    desk.indexer.add_folder(str(folder))
    watch.until(lambda: desk.indexer.progress and desk.indexer.progress.rate)
    watch.report("Browsing while indexing")
    typed = time_keys(window, watch, "the")
    assert desk.indexer.progress, "FOLDER has too few photos to keep indexing busy"
    watch.report(f"A key to results while indexing: {typed}")
    window.close()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--count", type=int, default=1_000_000)
    args = parser.parse_args()
    with scratch_home():
        model = clipcore.load(device="cpu")
        compare_with_numpy(model, generate(model, args.folder, args.count))
        use_the_window(args.folder)


if __name__ == "__main__":
    main()
