"""The same jobs through Python, the command line and the window, on several kinds of input.

xvfb-run python -m benchmarks.interfaces FOLDER... [--count 96]

Python and the window have their model loaded. A command's time includes starting it.
"""

import argparse
import itertools
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import clipcore
from app.main import start
from benchmarks.timing import distinct_copies, scratch_home
from benchmarks.watch import Watch
from benchmarks.window import WORDS

LABELS = "cat, dog, bird"


def seconds(work):
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def command(*arguments):
    line = [sys.executable, "-m", "clipcore", *map(str, arguments)]
    return seconds(lambda: subprocess.run(line, check=True, capture_output=True))


def in_python(model, root, count):
    with scratch_home(), clipcore.Library(model) as library:
        classify = seconds(lambda: clipcore.Classifier(LABELS).classify(model, [root]))
        return classify, seconds(lambda: library.index(root))


def on_command_line(model, root, count):
    with scratch_home():
        return command("classify", root, "--labels", LABELS), command("index", root)


def in_window(model, root, count):
    with scratch_home():
        window, watch = start(["--labels", LABELS]), Watch()
        desk = window.desk
        watch.until(lambda: desk.session.ranking.scorer)
        desk.session.add_paths([Path(root)])
        classify = seconds(lambda: watch.until(lambda: len(desk.session.ranking.scored) == count))
        desk.indexer.add_folder(root)
        index = seconds(lambda: watch.until(lambda: desk.overview.status.covered == count))
        window.close()
        return classify, index


def time_cold_commands(folder, count):
    with scratch_home() as home, tempfile.TemporaryDirectory() as root:
        photo = distinct_copies(folder, count, root)[0]
        command("index", root)
        names = map(" ".join, itertools.product(WORDS.split(), repeat=3))
        (many := Path(home, "labels.txt")).write_text("\n".join(itertools.islice(names, 1000)))
        for title, arguments in {
            "search": ["search", "a heron"],
            "search again": ["search", "a heron"],
            "index, nothing new": ["index"],
            "status": ["status"],
            "duplicates": ["duplicates"],
            "classify, all indexed": ["classify", root, "--labels", LABELS],
            "export": ["export", root, "--labels", LABELS, "--to", Path(home, "table.csv")],
            "tag": ["tag", root, "--labels", LABELS, "--threshold", "-9", "--apply"],
            "undo": ["undo"],
            "1,000 labels": ["classify", photo, "--labels-file", many],
            "1,000 labels again": ["classify", photo, "--labels-file", many],
        }.items():
            print(f"{title}: {command(*arguments):.2f} s", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--count", type=int, default=96)
    args = parser.parse_args()
    with scratch_home():
        model = clipcore.load()
        for folder in args.folders:
            with tempfile.TemporaryDirectory() as root:
                distinct_copies(folder, args.count, root)
                for interface in (in_python, on_command_line, in_window):
                    classify, index = (args.count / s for s in interface(model, root, args.count))
                    title = f"{folder.name}, {interface.__name__.replace('_', ' ')}"
                    print(f"{title}: classify {classify:.1f}/s, index {index:.1f}/s", flush=True)
        time_cold_commands(args.folders[0], args.count)


if __name__ == "__main__":
    main()
