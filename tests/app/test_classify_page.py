import os
import shutil
import sys

import numpy as np
import pytest
from PySide6.QtCore import QMimeData, QPoint, Qt, QUrl
from PySide6.QtGui import QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

import clipcore
from app.state import session as session_module
from app.widgets.bars import axis_for
from tests.support.photos import ASTRONAUT, CAT, COFFEE, ROCKET, copies
from tests.support.user import CONTROL, Key, files


def text(words):
    data = QMimeData()
    data.setText(words)
    return data


def test_dropping_a_photo_and_typing_labels_gives_the_bars_of_the_python_interface(user, model):
    assert user.page.empty.isVisible()
    user.drop(files(CAT))
    user.type("dog, Cat, bird")
    user.wait(lambda: sorted(user.bar_labels) == ["Cat", "bird", "dog"])

    [expected] = clipcore.Classifier("dog, Cat, bird").classify(model, [CAT])
    assert user.bars[0].label == "Cat"
    assert user.page.detail.bars.isVisible()
    for shown, score in zip(user.bars, expected.scores, strict=True):
        assert shown.cosine == pytest.approx(score.cosine, abs=2e-3)
        assert shown.probability == pytest.approx(score.probability, abs=0.01)
    user.wait(lambda: user.page.detail.preview.picture.width() == 451)


def test_a_folder_is_grouped_by_best_label_and_a_bad_file_is_listed(user, tmp_path):
    for photo in (CAT, COFFEE, ROCKET):
        shutil.copy(photo, tmp_path)
    shutil.copy(CAT, tmp_path / "no extension")
    (tmp_path / "<b>broken.jpg").write_text("not an image")
    (tmp_path / "chelsea.xmp").write_text("<x/>")
    user.type("rocket, cat, coffee, zebra,")
    user.drop(files(tmp_path))
    user.wait_until_scored(4)

    assert {title: sorted(names) for title, names in user.groups.items()} == {
        "rocket": ["rocket.jpg"],
        "cat": ["chelsea.png", "no extension"],
        "coffee": ["coffee.png"],
    }
    assert "<b>broken.jpg: it is not a JPEG" in user.page.unreadable.lines.toPlainText()
    assert user.page.activity.summary.text() == "4 images · 1 other file passed over"
    grid = user.page.grid
    tall = [grid.rowHeight(row) > 100 for row in range(grid.cells.rowCount())]
    assert tall == [False, True] * 3

    assert user.page.groups.itemText(2) == "cat  (2)"
    QTest.keyClick(user.page.groups, Key.Key_Down)
    assert list(user.groups) == ["rocket"]


def test_image_data_is_taken_from_a_drop_or_the_clipboard(user):
    user.type("cat, rocket,")
    from_browser = QMimeData()
    from_browser.setUrls([QUrl("http://127.0.0.1/rocket.jpg")])
    from_browser.setData("image/jpeg", ROCKET.read_bytes())
    user.drop(from_browser)
    user.wait(lambda: user.bar_labels == ["rocket", "cat"])

    screenshot = QMimeData()
    screenshot.setImageData(QImage(str(CAT)))
    user.paste(screenshot)
    user.wait(lambda: user.bar_labels == ["cat", "rocket"])
    assert user.page.detail.title.text() == "Pasted image 2"


def test_a_web_address_is_not_fetched(tiny_user, hub):
    link = QMimeData()
    link.setUrls([QUrl(f"{hub.url}/cat.jpg")])
    for data in (link, text(f"{hub.url}/cat.jpg")):
        tiny_user.window.notices.dismiss()
        tiny_user.drop(data)
        tiny_user.wait(lambda: "Copy the image" in tiny_user.notice)
    assert (hub.requests, tiny_user.chips, tiny_user.session.photos) == ([], [], {})


def test_a_drop_is_never_accepted_as_a_move(tiny_user):
    both = Qt.DropAction.MoveAction | Qt.DropAction.CopyAction
    event = tiny_user.drop(files(CAT), both, Qt.KeyboardModifier.ShiftModifier)
    assert event.proposedAction() == Qt.DropAction.MoveAction
    assert event.dropAction() == Qt.DropAction.CopyAction


def test_chips_are_pasted_edited_and_removed(tiny_user):
    user, chips = tiny_user, tiny_user.page.chips
    user.drop(files(CAT))
    user.paste(text('cat\r\n"crane, the bird"\n\n犬、CAT'))
    assert user.chips == ["cat", "crane, the bird", "犬"]

    user.press(Key.Key_Backspace)
    assert (user.chips, user.page.field.text()) == (["cat", "crane, the bird"], "犬")
    user.press(Key.Key_Return)

    chips.setFocus()
    chips.setCurrentIndex(chips.model().index(0))
    user.press(Key.Key_Return)
    user.type("<i>lynx")
    user.press(Key.Key_Return)
    user.wait(lambda: user.chips == ["<i>lynx", "crane, the bird", "犬"])

    user.wait(lambda: chips.visualRect(chips.model().index(1)).isValid())
    area = chips.visualRect(chips.model().index(1))
    cross = QPoint(area.right() - 12, area.center().y())
    QTest.mouseClick(chips.viewport(), Qt.MouseButton.LeftButton, pos=cross)
    user.wait(lambda: sorted(user.bar_labels) == ["<i>lynx", "犬"])
    user.press(Key.Key_Delete)
    user.press(Key.Key_Delete)
    user.wait(lambda: not user.bars)
    assert QApplication.focusWidget() is user.page.field


def test_a_dropped_text_file_gives_labels(tiny_user, tmp_path):
    (tmp_path / "labels.txt").write_text("\ufeffcat\n\ndog\n", encoding="utf-8")
    tiny_user.drop(files(tmp_path / "labels.txt"))
    tiny_user.wait(lambda: tiny_user.chips == ["cat", "dog"])


def test_a_label_past_the_context_is_flagged(tiny_user):
    long = "a very long label indeed"
    tiny_user.drop(files(CAT))
    tiny_user.type(f"cat, {long},")
    tiny_user.wait(lambda: tiny_user.page.chips.too_long == {long} and len(tiny_user.bars) == 2)
    scores = tiny_user.page.detail.bars.scores
    spoken = scores.index(tiny_user.bar_labels.index(long)).data(Qt.ItemDataRole.AccessibleTextRole)
    assert "Too long" in spoken


def test_one_label_has_no_probability(tiny_user):
    tiny_user.drop(files(CAT))
    tiny_user.type("cat")
    tiny_user.wait(lambda: tiny_user.bar_labels == ["cat"])
    spoken = tiny_user.page.detail.bars.scores.index(0).data(Qt.ItemDataRole.AccessibleTextRole)
    assert "cosine" in spoken
    assert "probability" not in spoken


@pytest.mark.parametrize(("low", "high"), [(-0.03, 0.14), (0.19, 0.31), (0.1, 0.1), (0.2, 0.201)])
def test_the_axis_holds_every_bar_and_stays_narrow(low, high):
    start, end = axis_for(low, high)
    assert start < low <= high <= end
    assert 0.099 < end - start < high - low + 0.11


def test_cancel_keeps_what_is_done_and_resume_finishes(user, tmp_path):
    user.type("cat, dog,")
    user.drop(files(copies(CAT, tmp_path, 60)))
    user.wait(lambda: len(user.groups.get("cat", ())) > 1)
    user.click(user.page.activity.cancel)
    user.qtbot.wait(600)
    waiting = user.session.ranking.waiting
    user.qtbot.wait(600)
    assert 0 < user.session.ranking.waiting == waiting == len(user.groups["Not scored yet"])
    assert user.page.activity.summary.text() == f"Stopped at {60 - waiting} of 60 images"

    user.click(user.page.activity.resume)
    user.wait_until_scored(60)
    assert list(user.groups) == ["cat"]


def test_an_image_is_encoded_once_unless_its_file_changes(tiny_user, tmp_path, monkeypatch):
    user, photo = tiny_user, shutil.copy(CAT, tmp_path / "photo.png")
    user.drop(files(photo))
    user.type("cat")
    user.wait(lambda: user.bar_labels == ["cat"] and not user.session.encoding)
    before, model, calls = user.bars[0].cosine, user.desk.models.model, []
    encode = model.encode_pixels
    monkeypatch.setattr(model, "encode_pixels", lambda *a: calls.append(len(a[0])) or encode(*a))

    user.press(Key.Key_N, CONTROL)
    user.wait(user.page.empty.isVisible)
    user.drop(files(photo))
    user.wait(lambda: user.bars and not user.session.scanning and not user.session.encoding)
    assert not calls

    shutil.copy(COFFEE, photo)
    user.drop(files(photo))
    user.wait(lambda: user.bars and user.bars[0].cosine != before)
    assert len(user.session.photos) == 1


def test_the_keyboard_selects_and_removes_photos_without_touching_files(user, tmp_path):
    shown = [shutil.copy(photo, tmp_path) for photo in (CAT, ROCKET, ASTRONAUT)]
    user.type("cat, rocket, astronaut,")
    user.drop(files(*shown))
    user.wait_until_scored(3)
    user.press(Key.Key_G, CONTROL)
    user.press(Key.Key_Right)
    assert user.bar_labels[0] == "rocket"
    user.press(Key.Key_Down)
    assert user.bar_labels[0] == "astronaut"
    user.press(Key.Key_Delete)
    user.wait(lambda: list(user.groups) == ["cat", "rocket"])
    assert user.bar_labels[0] == "rocket"
    assert len(list(tmp_path.iterdir())) == 3


@pytest.mark.skipif(sys.platform != "linux", reason="needs file names in any encoding")
def test_a_name_that_is_not_utf8_is_dropped_and_shown(tiny_user, tmp_path):
    shutil.copy(CAT, tmp_path / os.fsdecode(b"caf\xe9 #1.png"))
    data = QMimeData()
    data.setData("text/uri-list", f"{tmp_path.as_uri()}/caf%E9%20%231.png".encode())
    tiny_user.drop(data)
    tiny_user.wait_until_scored(1)
    assert tiny_user.page.detail.title.text() == "caf? #1.png"


def test_images_past_the_limit_are_left_out_with_a_message(tiny_user, tmp_path, monkeypatch):
    monkeypatch.setattr(session_module, "MAX_PHOTOS", 3)
    tiny_user.drop(files(copies(ROCKET, tmp_path, 4)))
    tiny_user.wait_until_scored(3)
    assert "the rest were left out" in tiny_user.notice


def test_a_pasted_list_does_not_join_the_label_being_typed(tiny_user):
    tiny_user.type("lion")
    tiny_user.paste(text("tiger\nbear"))
    assert tiny_user.chips == ["lion", "tiger", "bear"]


def test_resume_finishes_a_scan_that_was_stopped(tiny_user, tmp_path):
    tiny_user.drop(files(copies(ROCKET, tmp_path, 5)))
    tiny_user.session.stop()
    tiny_user.click(tiny_user.page.activity.resume)
    tiny_user.wait_until_scored(5)


def test_a_large_drop_gets_the_vectors_that_a_script_would(user, model, tmp_path):
    photos = sorted(copies(CAT, tmp_path, 64).iterdir())
    user.type("cat,")
    user.drop(files(tmp_path))
    user.wait_until_scored(64)
    shown = np.array([user.session.ranking.vector_of(photo) for photo in user.session.photos])
    assert np.abs(shown - model.encode_images(photos)).max() < 2e-4
