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
from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtGui import QPixmapCache
from PySide6.QtTest import QTest

from app.main import start
from app.state.models import Loading
from benchmarks.soak_checks import Checks
from benchmarks.soak_photos import SUBJECTS, Photos
from tests.support.user import CONTROL, Key, User, files

WORDS = [*SUBJECTS, "rocket", "coffee", "a red sky", "black and white"]
SECONDS_FROZEN, SECONDS_TO_ANSWER = 10, 120
EXPECTED_NOTICES = re.compile("No new images were found|The exact path takes over|in no subfolder")
WEIGHTS = {
    "drop_files": 6,
    "type_label": 8,
    "erase": 4,
    "search": 8,
    "search_by_example": 2,
    "browse": 3,
    "edit_template": 6,
    "undo": 2,
    "cancel": 4,
    "resume": 3,
    "clear": 1,
    "switch_page": 4,
    "switch_model": 1.5,
    "switch_device": 1,
    "change_files": 8,
}


def fail(*error):
    traceback.print_exception(*error)
    os._exit(1)  # Its children end with their pipes.


class RandomUser(User):
    def __init__(self, window, photos, models, draw):
        super().__init__(window, None)
        self.photos, self.models, self.draw = photos, models, draw

    def wait(self, condition):
        deadline = time.monotonic() + SECONDS_TO_ANSWER
        while not condition():
            assert time.monotonic() < deadline, "The window never got there."
            self.rest(0.03)

    def rest(self, seconds):
        loop = QEventLoop()
        QTimer.singleShot(int(seconds * 1000), loop.quit)
        loop.exec()

    def keys(self, field, text):
        for key in text:
            QTest.keyClicks(field, key)
            self.rest(self.draw.choice([0, 0.01, 0.05]))

    def drop_files(self):
        self.window.show_page(self.draw.choice(["Classify", "Prompts"]))
        drops = self.photos.drops
        some = self.draw.sample(self.photos.to_drop(), self.draw.randint(1, 9))
        self.drop(files(*self.draw.choice([some, some, [drops], [drops / "cat"]])))

    def type_label(self):
        self.window.show_page("Classify")
        if len(self.desk.labels.chips) > 5 or len(self.page.field.text()) > 20:
            self.desk.labels.clear()
        self.keys(self.page.field, self.draw.choice(WORDS) + self.draw.choice([",", ",", ""]))

    def erase(self):
        self.window.show_page("Classify")
        for _ in range(self.draw.randint(1, 6)):
            QTest.keyClick(self.page.field, Key.Key_Backspace)

    def search(self):
        self.window.show_page("Library")
        bar = self.window.library.bar
        field = self.draw.choice([bar.words] * 4 + [bar.avoid])
        field.clear()
        self.keys(field, self.draw.choice(["", "", *WORDS]) if field is bar.words else "")
        if field is bar.avoid and self.draw.random() < 0.4:
            self.keys(field, "snow")

    def search_by_example(self):
        self.window.show_page("Library")
        if (remove := self.window.library.bar.examples).isVisible():
            self.click(remove)
        else:
            self.drop(files(self.draw.choice(self.photos.to_drop())))

    def browse(self):
        self.window.show_page("Library")
        page = self.window.library
        for grid in (page.grid, self.page.grid):
            scroll = grid.verticalScrollBar()
            scroll.setValue(self.draw.randint(0, scroll.maximum()))
        if page.filters.folder.isVisible() and page.filters.folder.count() == 4:
            page.filters.folder.setCurrentIndex(at := self.draw.choice([0, 0, 1, 2]))
            page.filters.folder.activated.emit(at)

    def edit_template(self):
        self.window.show_page("Prompts")
        templates = self.window.prompts.templates
        row = self.draw.choice(templates.rows) if templates.rows else None
        choice = self.draw.randrange(5)
        if not row or (choice == 0 and len(templates.rows) < 4):
            templates.add.click()
        elif choice == 1 or len(row.field.toPlainText()) > 30:
            row.remove.click()
        elif choice == 2:
            row.enabled.click()
        elif choice == 3:
            row.weight.setValue(self.draw.choice([0.5, 1, 2]))
        else:
            self.keys(row.field, self.draw.choice(["big ", "a ", "old "]))

    def undo(self):
        self.press(self.draw.choice([Key.Key_Z, Key.Key_Z, Key.Key_Y]), CONTROL)

    def cancel(self):
        self.draw.choice(
            [self.page.activity.cancel, self.window.banner.cancel] * 3
            + [self.window.library.status.pause]
        ).click()

    def resume(self):
        for resume in (self.page.activity.resume, self.window.library.status.resume):
            if not resume.isHidden():
                resume.click()

    def clear(self):
        self.press(Key.Key_N, CONTROL)

    def switch_page(self):
        self.window.show_page(self.draw.choice(["Classify", "Prompts", "Library", "Settings"]))

    def switch_model(self):
        self.load(self.draw.choice(self.models))

    def switch_device(self):
        self.window.show_page("Settings")
        box = self.draw.choice([self.window.settings.device, self.window.settings.precision])
        box.setCurrentIndex(at := self.draw.randrange(box.count()))
        box.activated.emit(at)

    def change_files(self):
        self.photos.add(self.draw.randint(1, 30))
        self.photos.disturb()

    def finish_loading(self):
        models = self.desk.models
        if not models.model and not isinstance(models.status, Loading):
            self.window.banner.retry.click()
        self.wait(lambda: not isinstance(models.status, Loading))
        assert models.model and not (models.status and models.status.error), models.status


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
