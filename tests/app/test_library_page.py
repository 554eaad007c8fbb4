import os
import shutil
import subprocess
import sys

import pytest
from PySide6.QtCore import QObject, Qt, QUrl, Slot
from PySide6.QtGui import QDesktopServices
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QMessageBox, QPushButton

import clipcore
from app.state.settings import Settings, SettingsFile
from clipcore.organize import xmp
from clipcore.store.database import library_file
from tests.support.archive import put
from tests.support.damage import spoil_table
from tests.support.photos import ASTRONAUT, CAT, COFFEE, ROCKET
from tests.support.user import CONTROL, Key, files

SHIFT = Qt.KeyboardModifier.ShiftModifier


def on_screen(user):
    """The names under each heading, once their cards have come."""
    grid, shown = user.window.library.grid, {}
    for position in range(grid.cells.count if grid.isVisible() else 0):
        tile, heading = grid.tile(position), grid.heading(grid.cells.section_of(position))
        shown.setdefault(heading.title, []).append(f"{tile.name} {tile.badge}".strip())
    return shown


def names(user):
    return sorted(name for section in on_screen(user).values() for name in section)


def add(user, folder, count):
    user.press(Key.Key_F, CONTROL)
    user.drop(files(folder))
    user.wait(lambda: user.desk.overview.status.covered == count == len(set(names(user)) - {""}))
    user.press(Key.Key_F, CONTROL)
    return user.window.library


def press_button(parent, title):
    next(b for b in parent.findChildren(QPushButton) if b.text() == title and b.isVisible()).click()


@pytest.fixture
def real(tmp_path):
    (tmp_path / "real").mkdir()
    for photo in (CAT, COFFEE, ROCKET, ASTRONAUT):
        shutil.copy(photo, tmp_path / "real")
    return tmp_path / "real"


@pytest.fixture
def generated(tmp_path):
    for seed, name in enumerate(("a.jpg", "b.jpg", "trip/c.jpg")):
        put(tmp_path / "generated" / name, seed)
    return tmp_path / "generated"


def test_searching_by_words_by_example_and_for_what_is_not_there(user, real, tmp_path):
    page = add(user, real, 4)
    user.type("cat")
    user.wait(lambda: on_screen(user).get("Matches") == ["chelsea.png"])
    assert list(on_screen(user))[1].startswith("The matches end here")

    page.bar.words.selectAll()
    user.type("heron without people")
    user.click(page.bar.suggestion)
    assert (page.bar.words.text(), page.bar.avoid.text()) == ("heron", "people")
    user.wait(lambda: user.desk.search.answer.query.avoid and page.empty.isVisible())
    assert page.empty.title.text() == "No matches"
    user.click(page.nearest)
    assert len(on_screen(user)["No matches. Nearest photos"]) == 4

    page.bar.words.clear()
    page.bar.avoid.clear()
    example = tmp_path / "example.png"
    example.write_bytes(COFFEE.read_bytes() + b"another file")
    user.drop(files(example))
    user.wait(lambda: on_screen(user).get("Matches") == ["coffee.png"])
    assert user.desk.overview.status.photos == 4


def test_an_offline_photo_is_found_viewed_and_classified_without_encoding(user, real, monkeypatch):
    page = add(user, real, 4)
    real.rename(real.with_name("away"))
    monkeypatch.setattr(user.desk.models.model, "encode_pixels", None)
    user.type("rocket on a launch pad")
    user.wait(lambda: on_screen(user).get("Matches") == ["rocket.jpg Offline"])
    assert "1 folder offline" in page.status.summary.text()
    user.press(Key.Key_Return)
    user.press(Key.Key_Return)
    assert page.viewer.isVisible()
    assert not page.viewer.preview.picture.isNull()
    user.press(Key.Key_K, CONTROL)
    user.wait(user.page.isVisible)
    user.type("cat, rocket")
    user.wait(lambda: user.bar_labels == ["rocket", "cat"])
    assert not user.page.detail.preview.picture.isNull()


def test_the_large_view_follows_the_arrow_keys(tiny_user, real):
    user, page = tiny_user, add(tiny_user, real, 4)
    [order] = on_screen(user).values()
    cell = page.grid.visualRect(page.grid.cells.index_of(1)).center()
    QTest.mouseDClick(page.grid.viewport(), Qt.MouseButton.LeftButton, pos=cell)
    user.press(Key.Key_Right)
    assert page.viewer.title.text() == order[2]
    user.wait(lambda: page.viewer.preview.picture.width() == page.viewer.photo.width)
    user.press(Key.Key_Escape)
    assert (page.grid.hasFocus(), page.grid.position) == (True, 2)
    user.press(Key.Key_M, CONTROL)
    user.wait(lambda: on_screen(user).get("Matches", [""])[0] == order[2])


def test_a_selection_is_copied_opened_and_shown_in_its_folder(tiny_user, generated):
    user, opened = tiny_user, []

    class Desktop(QObject):
        @Slot(QUrl)
        def take(self, url):
            opened.append(url.toLocalFile())

    page = add(user, generated, 3)
    paths = [page.grid.card_at(at).photo.path for at in range(3)]
    user.press(Key.Key_Return)
    user.press(Key.Key_Right, SHIFT)
    user.press(Key.Key_C, CONTROL)
    copied = lambda: (data := QApplication.clipboard().mimeData()) and data.urls()  # noqa: E731
    user.wait(copied)
    assert [url.toLocalFile() for url in copied()] == paths[:2]
    QApplication.clipboard().clear()

    QDesktopServices.setUrlHandler("file", desktop := Desktop(), "take")
    user.press(Key.Key_Return, CONTROL)
    user.press(Key.Key_R, CONTROL)
    user.wait(lambda: len(opened) == 2)
    QDesktopServices.unsetUrlHandler("file")
    desktop.deleteLater()
    assert opened == [paths[1], paths[1].rpartition("/")[0]]


def test_folders_are_watched_while_the_window_is_open(tiny_user, generated):
    user, page = tiny_user, add(tiny_user, generated, 3)
    user.qtbot.wait(3000)  # Past the scan that follows the start of the watch.
    put(generated / "new" / "d.jpg", 9)
    (generated / "a.jpg").rename(generated / "trip" / "z.jpg")
    (generated / "b.jpg").unlink()
    (generated / "clip.mp4").write_bytes(b"\0\0\0\x18ftypmp42")
    user.wait(
        lambda: names(user) == ["c.jpg", "d.jpg", "z.jpg"] and page.status.skipped.isVisible()
    )
    user.click(page.status.skipped)
    user.wait(lambda: page.skipped.table.rows.count == 1)
    path, reason = page.skipped.table.rows.row(0)
    assert path == str(generated / "clip.mp4")
    assert "video" in reason
    page.skipped.accept()

    away = generated.rename(generated.with_name("away"))
    user.wait(lambda: names(user) == ["c.jpg Offline", "d.jpg Offline", "z.jpg Offline"])
    away.rename(generated)
    user.wait(lambda: names(user) == ["c.jpg", "d.jpg", "z.jpg"])


def test_sidecars_are_not_counted_as_trouble(tiny_user, generated):
    (generated / "a.jpg.xmp").write_bytes(xmp.with_keywords(b"", ["cat"]))
    button = add(tiny_user, generated, 3).status.skipped
    tiny_user.wait(lambda: button.text() == "1 sidecar")
    (generated / "empty.jpg").touch()
    tiny_user.wait(lambda: button.text() == " 1 skipped")


def test_indexing_is_paused_and_resumed_and_shows_results_meanwhile(user, tmp_path):
    for seed in range(90):
        put(tmp_path / f"{seed}.jpg", seed)
    page = user.window.library
    user.press(Key.Key_F, CONTROL)
    user.drop(files(tmp_path))
    user.wait(lambda: names(user) and "a second" in page.status.summary.text())
    user.click(page.status.pause)
    user.qtbot.wait(1500)
    done = user.desk.overview.status.photos
    user.qtbot.wait(1500)
    assert 0 < user.desk.overview.status.photos == done < 90
    assert f"Paused, with {90 - done} pending" in page.status.summary.text()
    user.click(page.status.resume)
    user.wait(lambda: page.status.summary.text() == "90 photos")


def test_folders_are_filtered_excluded_relocated_and_removed(tiny_user, generated, monkeypatch):
    user, page = tiny_user, add(tiny_user, generated, 3)

    def answer(path):
        monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(path))

    answer(generated / "trip")
    user.wait(lambda: page.filters.folder.count() == 3)
    QTest.keyClick(page.filters.folder, Key.Key_End)
    user.wait(lambda: names(user) == ["c.jpg"])
    QTest.keyClick(page.filters.folder, Key.Key_Home)

    press_button(page, " Folders…")
    press_button(page.folders, "Exclude a subfolder…")
    press_button(page.folders.findChild(QMessageBox), "Exclude")
    user.wait(lambda: names(user) == ["a.jpg", "b.jpg"])

    answer(new := generated.rename(generated.with_name("new")))
    press_button(page.folders, "Moved to…")
    user.wait(lambda: user.desk.overview.status.folders[0].path == str(new))
    user.qtbot.wait(50)
    press_button(page.folders, "Include")
    user.wait(lambda: names(user) == ["a.jpg", "b.jpg", "c.jpg"])

    press_button(page.folders, "Remove")
    press_button(page.folders.findChild(QMessageBox), "Remove")
    user.wait(page.add.isVisible)
    assert len(list(new.rglob("*.jpg"))) == 3


def test_the_page_says_how_many_photos_a_new_model_covers(tiny_user, generated, model):
    user, page = tiny_user, add(tiny_user, generated, 3)
    user.desk.indexer.pause()
    user.load(model.info.name)
    user.wait(lambda: "This model covers 0 of 3 photos" in page.status.summary.text())
    user.desk.indexer.resume()
    user.wait(lambda: page.status.summary.text() == "3 photos")


def test_the_command_line_fills_the_library_of_an_open_window(tiny_user, generated, tiny_folder):
    tiny_user.press(Key.Key_F, CONTROL)
    tiny_user.qtbot.wait(200)
    assert not library_file().exists()
    command = [sys.executable, "-m", "clipcore", "index", generated, "--model", tiny_folder]
    with subprocess.Popen(command) as process:
        tiny_user.wait(lambda: names(tiny_user) == ["a.jpg", "b.jpg", "c.jpg"])
    assert process.returncode == 0


def test_a_damaged_library_is_set_aside_and_its_folders_are_indexed_again(
    tiny, tiny_folder, generated, open_window
):
    with clipcore.Library(tiny) as library:
        library.index(generated)
    spoil_table("thumbnails")
    SettingsFile().save(Settings(model=str(tiny_folder)))
    user = open_window()
    user.press(Key.Key_F, CONTROL)
    user.wait(lambda: "The new one has its 1 folder" in user.notice)
    user.wait(lambda: names(user) == ["a.jpg", "b.jpg", "c.jpg"])
    assert all(user.window.library.grid.tile(at).thumbnail for at in range(3))
    assert len(user.notice.splitlines()) == 1


def test_new_photos_leave_the_users_place_and_selection_alone(tiny_user, tmp_path):
    for seed in range(40):
        os.utime(put(tmp_path / f"{seed}.jpg", seed), (0, 1e9))
    user, grid = tiny_user, tiny_user.window.library.grid
    user.press(Key.Key_F, CONTROL)
    user.drop(files(tmp_path))
    user.wait(lambda: len(grid.ids) == 40)
    grid.setFocus()
    grid.setCurrentIndex(grid.cells.index_of(30))
    user.press(Key.Key_Right, SHIFT)
    top = grid.ids[grid.visible_positions().start]
    for seed in range(40, 60):
        put(tmp_path / f"{seed}.jpg", seed)
    user.wait(lambda: len(grid.ids) == 60)
    assert grid.ids[grid.visible_positions().start] == top
    user.press(Key.Key_Right, SHIFT)
    assert len(grid.selection) == 3
