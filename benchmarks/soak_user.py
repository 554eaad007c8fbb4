"""The actions that the soak draws from."""

import time

from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtTest import QTest

from app.state.models import Loading
from benchmarks.soak_photos import SUBJECTS
from tests.support.user import CONTROL, Key, User, files

WORDS = [*SUBJECTS, "rocket", "coffee", "a red sky", "black and white"]
SECONDS_TO_ANSWER = 120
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
