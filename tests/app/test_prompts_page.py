import shutil

import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

import clipcore
from app import drops, pickers
from tests.support import command_line
from tests.support.photos import ASTRONAUT, CAT, COFFEE, FOLDER, ROCKET
from tests.support.user import CONTROL, Key, files

LEFT, NO_KEYS = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier


@pytest.fixture
def labelled(tmp_path):
    """The coffee is filed under a name that means something else."""
    for label, photo in (("cat", CAT), ("zebra", COFFEE), ("rocket", ROCKET)):
        (tmp_path / "set" / label).mkdir(parents=True)
        shutil.copy(photo, tmp_path / "set" / label)
    return tmp_path / "set"


def prompts(user):
    user.press(Key.Key_P, CONTROL)
    return user.window.prompts


def templates(user):
    return [(t.text, t.weight, t.enabled) for t in user.desk.document.definition.templates]


def settle(user):
    session = user.session
    user.wait(
        lambda: (
            session.ranking.scorer
            and session.ranking.scorer.definition is user.desk.labels.scored
            and not (session.ranking.waiting or session.scanning or user.desk.teacher.pending)
            and len(session.ranking.scored) == len(session.photos)
        )
    )


def drop_on_chip(user, chips, row, data):
    user.wait(lambda: chips.visualRect(chips.model().index(row)).isValid())
    point = QPointF(chips.visualRect(chips.model().index(row)).center())
    for kind in (QDragEnterEvent, QDropEvent):
        event = kind(point, Qt.DropAction.CopyAction, data, LEFT, NO_KEYS)
        QApplication.sendEvent(chips.viewport(), event)


def test_a_classifier_built_by_hand_scores_the_same_on_the_command_line(
    user, model, labelled, tmp_path, monkeypatch
):
    page = prompts(user)
    user.drop(files(labelled))
    user.click(page.templates.add)
    user.type("a snapshot of a ")
    page.templates.rows[1].weight.setFocus()
    user.press(Key.Key_Up)
    user.wait(lambda: user.desk.labels.chips == ("cat", "rocket", "zebra"))
    QTest.mouseClick(page.editors.tabBar(), LEFT, pos=page.editors.tabBar().tabRect(1).center())
    page.labels.field.setFocus()
    user.type("pilot,")
    page.labels.synonyms.setFocus()
    user.type("tabby")
    settle(user)
    example = shutil.copy(ASTRONAUT, tmp_path / "example.png")
    drop_on_chip(user, page.labels.chips, 3, files(example))
    drop_on_chip(user, page.labels.chips, 2, files(FOLDER / "horse.png"))
    user.wait(lambda: len(user.desk.document.definition.examples) == 2)
    settle(user)

    saved = tmp_path / "mine.json"
    monkeypatch.setattr(pickers, "new_file", lambda *_: saved)
    user.press(Key.Key_S, CONTROL)
    user.wait(lambda: page.title.text() == "mine.json")
    example.unlink()
    assert templates(user) == [("a photo of a {}.", 1, True), ("a snapshot of a {}", 1.25, True)]

    photo = user.session.selected.name
    run = command_line.clipcore("classify", photo, "--classifier", saved, "--format", "json")
    [printed] = command_line.objects(run)
    [returned] = clipcore.Classifier.load(saved).classify(model, [photo])
    assert len(user.bars) == 4
    for shown, *others in zip(
        user.bars, printed["scores"], map(vars, returned.scores), strict=True
    ):
        assert others == [pytest.approx(vars(shown), abs=1e-4)] * 2


def test_an_edit_shows_what_it_fixed_and_encodes_no_image(user, labelled, monkeypatch):
    page = prompts(user)
    (labelled / "cup").mkdir()
    shutil.copy(FOLDER / "horse.png", labelled / "cup")
    user.drop(files(labelled))
    user.wait(lambda: page.accuracy.figure.text() == "50.0%" and not user.session.encoding)
    monkeypatch.setattr(user.desk.models.model, "encode_pixels", None)

    matrix = page.confusion
    assert [matrix.cell(3, column).figure for column in range(6)] == ["0%", "0%", "", "1", "", ""]
    cell = matrix.visualRect(matrix.model().index(3, 3)).center()
    QTest.mouseClick(matrix.viewport(), LEFT, pos=cell)
    assert page.images.tiles.heading(0).title == "zebra, taken for cup"
    assert user.session.selected.name.endswith("coffee.png")
    assert page.images.heat_map.column_names[0] == "cup"

    page.editors.setCurrentWidget(page.labels)
    user.desk.study.select(3)
    page.labels.name.setFocus()
    page.labels.name.selectAll()
    user.type("espresso in a red cup")
    user.press(Key.Key_Return)
    user.wait(lambda: "fixed 1 and broke 0: could be chance" in page.accuracy.change.text())
    user.click(page.accuracy.show_change)
    assert page.images.tiles.photo_at(0).name.endswith("coffee.png")

    page.editors.setCurrentWidget(page.templates)
    user.click(page.templates.add)
    user.wait(lambda: page.templates.rows[1].removal.text().startswith("Removing it"))
    assert len(page.images.heat_map.row_names) == 2


def test_every_template_edit_is_undone_and_redone(tiny_user):
    user, page = tiny_user, prompts(tiny_user).templates
    states = [templates(user)]

    def drag_second_row_up():
        handle = page.rows[1].handle
        user.wait(lambda: page.rows[1].y() > 0)
        QTest.mousePress(handle, LEFT)
        QTest.mouseMove(handle, QPoint(5, -200))
        QTest.mouseRelease(handle, LEFT)

    for edit in (
        lambda: user.click(page.add),
        lambda: user.type("the big "),
        drag_second_row_up,
        lambda: user.press(Key.Key_Down, Qt.KeyboardModifier.AltModifier),
        lambda: QTest.keyClick(page.rows[0].enabled, Key.Key_Space),
        lambda: QTest.keyClick(page.rows[1].weight, Key.Key_Up),
        lambda: user.click(page.rows[0].remove),
    ):
        edit()
        states.append(templates(user))
        assert states[-1] != states[-2]
    assert states[3][0][0] == "the big {}"
    assert states[-1] == [("the big {}", 1.25, True)]

    page.rows[0].field.setFocus()
    for state in reversed(states[:-1]):
        user.press(Key.Key_Z, CONTROL)
        assert templates(user) == state
        assert [row.field.template for row in page.rows] == [text for text, *_ in state]
    for state in states[1:]:
        user.press(Key.Key_Y, CONTROL)
        assert templates(user) == state


def test_the_slot_is_a_chip_and_problems_show_in_place(tiny_user):
    user = tiny_user
    user.type("{<b>} 5%,")
    page = prompts(user).templates
    user.click(page.add)
    row = page.rows[1]
    user.press(Key.Key_Delete)
    assert row.problem.text().startswith("It has no slot")
    user.type("x")
    user.click(row.add_slot)
    assert (row.field.toPlainText(), row.problem.isVisible()) == ("x \ufffc", False)
    user.wait(lambda: "x {<b>} 5%”" in row.preview.text())
    user.type("{}")
    assert row.field.toPlainText() == "x \ufffc\ufffc"
    assert row.problem.text().startswith("It has more than one slot")
    user.press(Key.Key_Backspace)
    user.type(" and then a great many more words")
    user.wait(lambda: "Too long with “{<b>} 5%”" in row.problem.text())
    user.wait(lambda: "not read" in row.preview.text())

    row.field.selectAll()
    QApplication.clipboard().setText("A photo of a {}\nthe {}\n")
    row.field.paste()
    QApplication.clipboard().clear()
    assert row.problem.text().startswith("It repeats")
    assert templates(user)[2][0] == "the {}"


def test_the_review_asks_the_least_certain_first_and_one_key_teaches(user):
    user.type("cat, tabby cat, rocket,")
    user.drop(files(ROCKET, CAT))
    user.wait_until_scored(2)
    user.press(Key.Key_R, CONTROL | Qt.KeyboardModifier.ShiftModifier)
    page, queue = user.window.prompts, user.window.prompts.review.queue
    assert queue.photo.source == CAT
    user.press(Key.Key_3)
    assert queue.photo.source == ROCKET
    user.wait(lambda: sorted(user.groups.get("rocket", ())) == ["chelsea.png", "rocket.jpg"])
    user.press(Key.Key_Z, CONTROL)
    user.wait(lambda: queue.photo.source == CAT)

    user.press(Key.Key_0)
    page.review.teach.click()
    user.press(Key.Key_1)
    user.wait(lambda: page.accuracy.basis.text() == "right on 1 image")
    assert (page.accuracy.figure.text(), page.review.done.isVisible()) == ("0.0%", True)
    assert user.groups["None of these"] == ["chelsea.png"]


def test_an_example_leaves_the_accuracy(tiny_user, labelled):
    user, page = tiny_user, prompts(tiny_user)
    (labelled / "labels.csv").write_text("File;Label\ncat/chelsea.png;a\nzebra/coffee.png;b\n")
    user.drop(files(labelled / "labels.csv"))
    user.wait(lambda: page.accuracy.basis.text() == "right on 2 images")
    page.editors.setCurrentWidget(page.labels)
    drop_on_chip(user, page.labels.chips, 0, files(CAT))  # A copy, in another place.
    user.wait(lambda: page.accuracy.basis.text().startswith("right on 1 image (1 used"))
    page.labels.examples.setFocus()
    page.labels.examples.step(0)
    user.press(Key.Key_Delete)
    user.wait(lambda: page.accuracy.basis.text() == "right on 2 images")


def test_the_classify_page_says_none_of_these_and_takes_corrections(user):
    user.type("cat, dog,")
    user.drop(files(ROCKET, CAT))
    user.wait(lambda: user.groups == {"cat": ["chelsea.png"], "None of these": ["rocket.jpg"]})
    verdict = user.page.detail.verdict
    assert (verdict.isVisible(), verdict.text()) == (True, "None of these labels fits.")
    assert len(user.bars) == 2
    QTest.keyClick(user.page.strictness.slider, Key.Key_Home)
    user.wait(lambda: "None of these" not in user.groups)
    user.press(Key.Key_Z, CONTROL)
    user.wait(lambda: "None of these" in user.groups)
    drop_on_chip(user, user.page.chips, 1, drops.of_photo(user.session.selected.id))
    user.wait(lambda: user.groups == {"cat": ["chelsea.png"], "dog": ["rocket.jpg"]})

    user.press(Key.Key_Backspace)  # Which reopens the label, and must not lose its example.
    user.press(Key.Key_Return)
    assert len(user.desk.document.definition.labels[1].examples) == 1

    user.desk.teacher.answer([user.session.selected], None)
    user.wait(lambda: verdict.text() == "You marked this as none of these.")


def test_the_classifier_is_remembered_and_a_damaged_one_is_set_aside(tiny_user, open_window, home):
    tiny_user.type("cat,")
    tiny_user.click(prompts(tiny_user).templates.add)
    tiny_user.window.close()
    again = open_window()
    assert (again.chips, len(templates(again))) == (["cat"], 2)
    again.window.close()

    (home / "data" / "classifier.json").write_text("{")
    third = open_window()
    third.wait(lambda: "could not be read" in third.notice)
    assert [file.read_text() for file in (home / "data").glob("classifier-*")] == ["{"]


def test_the_best_templates_are_offered_and_then_used(tiny_user, tmp_path):
    user, page = tiny_user, prompts(tiny_user)
    user.wait(lambda: user.desk.models.model)
    user.click(page.templates.search)
    user.wait(lambda: "needs at least 10" in user.notice)
    for number, photo in enumerate(sorted(FOLDER.glob("*.png"))[:16]):
        (folder := tmp_path / "set" / "ab"[number % 2]).mkdir(parents=True, exist_ok=True)
        shutil.copy(photo, folder)
    user.drop(files(tmp_path / "set"))
    user.wait_until_scored(16)
    user.click(page.templates.search)
    user.wait(page.templates.tuning.use.isVisible)
    after = user.desk.study.tuning.after
    user.click(page.templates.tuning.use)
    user.wait(lambda: page.accuracy.basis.text().startswith("right on 8 images (8 used"))
    assert page.accuracy.figure.text() == f"{after:.1%}"
