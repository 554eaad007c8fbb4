import csv
import json
import shutil
import sys
import threading

import pytest
from PIL import Image
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMessageBox, QPushButton

import clipcore
from app import pickers, trash
from clipcore.organize import disk
from tests.support.archive import put
from tests.support.photos import CAT, COFFEE, ROCKET
from tests.support.trees import listed, tree, write
from tests.support.user import CONTROL, Key, files

BOTH = CONTROL | Qt.KeyboardModifier.ShiftModifier


def opened(user, key, modifiers=BOTH):
    user.window.activateWindow()
    user.wait(user.window.isActiveWindow)
    user.press(key, modifiers)
    dialog = user.window.organize.dialog
    user.wait(dialog.isActiveWindow)
    return dialog


def says(user, dialog, words):
    user.wait(lambda: words in dialog.status.text() and not dialog.busy)


def cells(table):
    return [list(table.rows.row(at)) for at in range(table.rows.count)]


def in_library(user, folder, count):
    user.press(Key.Key_F, CONTROL)
    user.drop(files(folder))
    user.wait(
        lambda: user.desk.overview.status.covered == count == len(user.window.library.grid.ids)
    )
    user.wait(lambda: not user.desk.overview.status.pending)


def test_results_of_both_pages_are_sorted_tagged_exported_and_undone(user, tmp_path, monkeypatch):
    photos, target = tmp_path / "photos", tmp_path / "sorted"
    for photo in (CAT, COFFEE, ROCKET):
        write(photos / photo.name, photo.read_bytes())
    before = tree(photos)
    user.press(Key.Key_F, BOTH)
    user.wait(lambda: "no results" in user.notice)
    user.drop(files(photos))
    user.desk.labels.enter("cat, rocket")
    user.wait(lambda: len(user.session.ranking.scored) == 3)

    dialog = opened(user, Key.Key_F)
    user.type(str(target))
    user.pick(dialog.mode, "Move")
    says(user, dialog, "1 photo with no label")
    assert [row[1] for row in cells(dialog.table)] == ["cat/chelsea.png", "rocket/rocket.jpg"]
    QTest.keyClick(dialog.target, Key.Key_Return)
    assert (dialog.confirm.text(), dialog.busy, tree(photos)) == ("Move 2 files", False, before)
    user.click(dialog.confirm)
    says(user, dialog, "Moved 2 files")
    user.click(dialog.dismiss)

    dialog = opened(user, Key.Key_K)  # The page's photos are found where they are now.
    says(user, dialog, "Nothing has changed yet")
    user.click(dialog.confirm)
    says(user, dialog, "Wrote 2 sidecars")
    assert b">cat<" in (target / "cat" / "chelsea.png.xmp").read_bytes()
    user.click(dialog.undo)
    says(user, dialog, "Undone for 2 files")
    user.click(dialog.dismiss)

    monkeypatch.setattr(pickers, "new_file", lambda *_: tmp_path / "out.json")
    dialog = opened(user, Key.Key_E, CONTROL)
    says(user, dialog, "Saved 3 photos")
    saved = json.loads((tmp_path / "out.json").read_bytes())["photos"]
    assert [(p["labels"], len(p["scores"])) for p in saved] == [
        (["cat"], 2),
        ([], 2),
        (["rocket"], 2),
    ]
    user.click(dialog.dismiss)

    dialog = opened(user, Key.Key_H)
    user.wait(dialog.undo.isEnabled)
    assert [row[2] for row in cells(dialog.table)] == ["Undone", "Done"]
    user.click(dialog.undo)
    says(user, dialog, "Undone for 2 files")
    assert (tree(photos), target.exists()) == (before, False)
    user.click(dialog.dismiss)

    user.window.activateWindow()
    user.wait(user.window.isActiveWindow)
    in_library(user, photos, 3)
    user.desk.search.change(text="cat")
    user.wait(lambda: user.desk.search.answer.query.text == "cat")
    monkeypatch.setattr(pickers, "new_file", lambda *_: tmp_path / "out.csv")
    dialog = opened(user, Key.Key_E, CONTROL)
    says(user, dialog, "Saved 1 photo")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig") as stream:
        [row] = csv.DictReader(stream)
    cosine = float(user.desk.search.answer.results.cosines[0])
    assert (row["query"], float(row["cosine"])) == ("cat", pytest.approx(cosine, abs=1e-4))
    user.click(dialog.dismiss)
    dialog = opened(user, Key.Key_F)
    user.type(str(target))
    user.wait(dialog.confirm.isEnabled)
    user.click(dialog.confirm)
    says(user, dialog, "Copied 1 file")
    assert listed(target) == ["cat/chelsea.png"]


def test_the_organise_button_keeps_every_command_however_often_it_opens(tiny_user):
    [control] = [b for b in tiny_user.page.findChildren(QPushButton) if "Organise" in b.text()]
    for _ in range(3):
        control.menu().popup(QPoint())
        control.menu().hide()
        for menu in (control.menu(), tiny_user.window.organize):
            assert sum(not action.isSeparator() for action in menu.actions()) == 6


def test_a_changed_option_needs_a_new_preview_and_escape_stops_a_sort(
    tiny_user, tmp_path, monkeypatch
):
    user, go_on, copy = tiny_user, threading.Event(), disk.copy
    for seed in range(3):
        put(tmp_path / "photos" / f"{seed}.jpg", seed)
    in_library(user, tmp_path / "photos", 3)
    dialog = opened(user, Key.Key_F)
    user.type("<b>all")
    dialog.target.setText("relative")
    says(user, dialog, "whole path")
    dialog.target.setText(str(tmp_path / "sorted"))
    user.wait(dialog.confirm.isEnabled)
    user.type("!")
    assert not dialog.confirm.isEnabled()
    user.wait(dialog.confirm.isEnabled)
    monkeypatch.setattr(disk, "copy", lambda *given: (copy(*given), go_on.wait(10)))
    user.click(dialog.confirm)
    user.wait(lambda: list(tmp_path.glob("sorted/_b_all!/*.jpg")))
    QTest.keyClick(dialog, Key.Key_Escape)
    go_on.set()
    says(user, dialog, "Stopped. Copied 1 of 3 files")
    assert (dialog.isVisible(), clipcore.history()[0].state) == (True, "cancelled")


@pytest.mark.skipif(sys.platform != "linux", reason="only there can a test have a trash of its own")
def test_duplicates_go_to_the_systems_trash_and_come_back(tiny_user, tmp_path, monkeypatch):
    user, photos, bin_ = tiny_user, tmp_path / "photos", tmp_path / "data" / "Trash"
    bin_.parent.mkdir()
    monkeypatch.setenv("XDG_DATA_HOME", str(bin_.parent))
    shutil.copy(write(photos / "cat.png", CAT.read_bytes()), photos / "cat copy.png")
    Image.open(CAT).resize((300, 200)).save(photos / "small.jpg")
    before = tree(photos)
    in_library(user, photos, 2)
    dialog = opened(user, Key.Key_D, CONTROL)
    says(user, dialog, "1 group")
    grid = dialog.grid
    tiles = lambda: [(grid.tile(at).name, bool(grid.tile(at).badge)) for at in range(3)]  # noqa: E731
    QTest.keyClick(grid, Key.Key_Space)
    assert "keeps one copy" in dialog.status.text()
    assert tiles() == [("cat.png", False), ("cat copy.png", True), ("small.jpg", True)]
    QTest.keyClick(grid, Key.Key_Right)
    user.click(dialog.only)
    user.click(dialog.send)
    box = QApplication.activeModalWidget()
    assert tree(photos) == before
    next(
        b for b in box.buttons() if box.buttonRole(b) == QMessageBox.ButtonRole.DestructiveRole
    ).click()
    says(user, dialog, "Trashed 2 files")
    assert (listed(photos), listed(bin_ / "files")) == (["cat copy.png"], ["cat.png", "small.jpg"])
    user.click(dialog.undo)
    says(user, dialog, "Undone for 2 files. 1 group")
    assert (tree(photos), listed(bin_)) == (before, [])
    with pytest.raises(OSError, match="not valid UTF-8"):
        trash.send(str(write(photos / "cat\udcff.png")))
