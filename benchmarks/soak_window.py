"""One window of the soak, worked at random. It prints each action, and last its report."""

import faulthandler
import gc
import json
import os
import random
import re
import sys
import time
import traceback
from collections import Counter
from pathlib import Path

import psutil
from PySide6.QtCore import QTimer
from PySide6.QtGui import QPixmapCache

from app.main import start
from benchmarks.soak_checks import Checks
from benchmarks.soak_photos import Photos
from benchmarks.soak_user import SECONDS_TO_ANSWER, WEIGHTS, RandomUser
from tests.support.user import files

SECONDS_FROZEN = 10
EXPECTED_NOTICES = re.compile("No new images were found|The exact path takes over|in no subfolder")


def fail(*error):
    traceback.print_exception(*error)
    os._exit(1)  # Its children end with their pipes.


class Soak:
    def __init__(self, folder, models, seed):
        # Apart, so that a seed names the same actions however quickly the window answers.
        self.order, draw = random.Random(seed), random.Random(f"details {seed}")
        self.counts, self.samples = Counter(), []
        self.stall, self.beaten = 0.0, time.monotonic()
        faulthandler.dump_traceback_later(SECONDS_TO_ANSWER, exit=True)
        self.user = RandomUser(
            start([]), Photos(folder, random.Random(f"photos {seed}")), models, draw
        )
        self.desk, self.checks = self.user.desk, Checks(self.user, folder, draw)
        self.desk.noticed.connect(self.hear)
        self.heart = QTimer(interval=50)
        self.heart.timeout.connect(self.beat)
        self.heart.start()
        self.beaten = time.monotonic()

    def beat(self):
        faulthandler.dump_traceback_later(SECONDS_FROZEN, exit=True)
        self.stall, self.beaten = max(self.stall, time.monotonic() - self.beaten), time.monotonic()

    def hear(self, notice):
        assert EXPECTED_NOTICES.search(notice), f"The window says: {notice}"

    def add_folders(self):
        photos = self.user.photos
        photos.plug(True)
        self.user.window.show_page("Library")
        self.user.drop(files(photos.archive, photos.drive))
        self.user.wait(lambda: len(self.desk.overview.status.folders) == 2)

    def act(self):
        [name] = self.order.choices(list(WEIGHTS), list(WEIGHTS.values()))
        print(name, flush=True)
        self.counts.update(["actions", name])
        self.counts["actions while indexing"] += bool(self.desk.indexer.progress)
        if not self.desk.indexer.progress and not self.desk.indexer.paused:
            self.user.photos.add(25)  # Indexing must not run out of work.
        getattr(self.user, name)()
        self.user.rest(self.order.choice([0, 0.02, 0.1, 0.4]))

    def check(self):
        print("check", flush=True)
        self.user.finish_loading()
        self.counts["checks"] += 1
        self.counts["scores compared"] += self.checks.classified()
        self.desk.indexer.pause()
        self.counts["search results compared"] += self.checks.found()
        self.desk.indexer.resume()

    def sample(self):
        QPixmapCache.clear()  # It has a limit of its own, and takes minutes to reach it.
        gc.collect()
        process = psutil.Process()
        children = [
            child for child in process.children(True) if child.pid != self.checks.oracle_pid
        ]
        self.samples.append(
            {
                "megabytes": process.memory_info().rss // 10**6,
                "threads": process.num_threads(),
                "descriptors": process.num_handles() if os.name == "nt" else process.num_fds(),
                "children": len(children),
            }
        )

    def run(self, seconds, ending):
        user, end = self.user, time.monotonic() + seconds
        if ending == "checked":
            self.add_folders()
        while time.monotonic() < end:
            for _ in range(60 if ending == "checked" else 1):
                self.act()
                if ending == "checked" and self.counts["actions"] % 10 == 0:
                    self.sample()
            if ending == "checked":
                self.check()
        if ending == "complete":
            user.photos.plug(True)
            user.load(user.models[0])
            user.finish_loading()
            everything = [*user.photos.in_archive(), *user.photos.drive.iterdir()]
            self.counts["photos in the finished library"] += self.checks.indexed(everything)
            self.check()

    def close(self, labels_file):
        """What is on the page at the close must be there at the next start."""
        labels_file.write_text(json.dumps(self.desk.labels.scored.names))
        self.checks.close()
        self.user.window.close()
        self.beat()


def main():
    plan = json.loads(sys.argv[1])
    sys.excepthook = fail
    folder = Path(plan["folder"])
    soak, labels_file = Soak(folder, plan["models"], plan["seed"]), folder / "labels.json"
    if labels_file.exists():
        assert list(soak.desk.labels.chips) == json.loads(labels_file.read_text()), "Labels lost."
    soak.run(plan["seconds"], plan["ending"])
    soak.close(labels_file)
    print(json.dumps({"counts": soak.counts, "samples": soak.samples, "stall": soak.stall}))


if __name__ == "__main__":
    main()
