import psutil
import pytest
from PySide6.QtWidgets import QMessageBox

import clipcore
from app import theme
from app.state.settings import Settings, SettingsFile
from clipcore.checkpoints.hub import DEFAULT_MODEL
from tests.support.hub import NAME
from tests.support.photos import CAT, copies
from tests.support.user import files


def start_long_job(user, folder):
    user.type("cat, dog,")
    user.drop(files(copies(CAT, folder, 160)))
    user.wait(lambda: user.groups.get("cat"))
    user.window.show_page("Settings")
    return user.desk.models.model


def test_a_device_switched_mid_job_keeps_the_finished_images(user, tmp_path):
    first = start_long_job(user, tmp_path)
    user.pick(user.window.settings.device, "cpu")
    done = len(user.groups["cat"])
    user.wait(lambda: user.desk.models.model is not first)
    switched_at = user.session.ranking
    user.wait(lambda: user.session.ranking is not switched_at)
    assert done <= len(user.groups["cat"]) < 160

    user.wait_until_scored(160)
    assert list(user.groups) == ["cat"]
    assert user.desk.settings.device == "cpu"
    assert not psutil.pid_exists(first.pid)


def test_a_model_switched_mid_job_never_mixes_vectors(user, tmp_path, tiny_folder, tiny):
    start_long_job(user, tmp_path)
    user.load(tiny_folder)
    user.wait(lambda: user.desk.models.model.info.dim == 24)
    assert user.session.ranking.waiting
    user.wait_until_scored(160)

    [expected] = clipcore.Classifier("cat, dog").classify(tiny, [CAT])
    cosines = {score.label: score.cosine for score in expected.scores}
    assert {bar.label: bar.cosine for bar in user.bars} == pytest.approx(cosines, abs=0.02)
    assert (user.session.ranking.vectors[:160] @ tiny.encode_images([CAT])[0]).min() > 0.999


def test_precision_is_switched_without_a_restart(tiny_user):
    tiny_user.window.show_page("Settings")
    tiny_user.pick(tiny_user.window.settings.precision, "float32")
    tiny_user.wait(lambda: tiny_user.desk.settings.precision == "float32")
    assert tiny_user.window.settings.running.text().endswith("in float32.")


def test_a_failed_load_leaves_the_working_model(tiny_user, tiny_folder, tiny_copy):
    user = tiny_user
    user.wait(lambda: user.desk.models.model)
    (tiny_copy / "model.safetensors").write_bytes(b"\0" * 100)
    user.load(tiny_copy)
    user.wait(lambda: "damaged" in user.banner)
    assert "Still using" in user.banner
    assert user.desk.settings.model == str(tiny_folder)
    user.drop(files(CAT))
    user.type("cat")
    user.wait(lambda: user.bars)


def test_a_killed_model_process_is_replaced(tiny_user):
    tiny_user.wait(lambda: tiny_user.desk.models.model)
    psutil.Process(tiny_user.desk.models.model.pid).kill()
    tiny_user.drop(files(CAT))
    tiny_user.type("cat")
    tiny_user.wait(lambda: tiny_user.bars)
    assert "stopped unexpectedly" in tiny_user.notice


def test_a_first_run_download_is_cancelled_retried_and_later_deleted(open_window, hub, tiny_folder):
    SettingsFile().save(Settings(model=NAME))
    hub.flowing.clear()
    user = open_window()
    user.drop(files(CAT))
    user.type("cat")
    user.wait(lambda: hub.stalled.is_set() and " kB of " in user.banner)
    user.wait(lambda: not user.page.detail.preview.picture.isNull())
    user.click(user.window.banner.cancel)
    assert "cancelled" in user.banner
    user.wait(lambda: not list(hub.cache.rglob("*.incomplete")))

    hub.flowing.set()
    user.click(user.window.banner.retry)
    user.wait(lambda: user.bars)
    assert not user.banner

    user.load(tiny_folder)
    buttons = lambda: user.window.settings.disk.buttons  # noqa: E731
    user.wait(lambda: NAME in buttons() and buttons()[NAME].isEnabled())
    buttons()[NAME].click()
    question = user.window.findChild(QMessageBox)
    next(button for button in question.buttons() if button.text() == "Delete").click()
    user.wait(lambda: NAME not in buttons())
    assert not list(hub.cache.glob("models--*"))
    user.wait(lambda: not user.session.reading and user.bars)
    user.wait(lambda: not user.session.jobs.worker.has("rank"))  # It would refill the cache.
    buttons()["Label cache"].click()
    user.wait(lambda: user.desk.computer.disk.prompt_cache == 0)


def test_the_list_marks_the_model_and_the_theme_switches(user):
    page = user.window.settings
    user.window.show_page("Settings")
    user.wait(lambda: page.picker.buttons)
    assert page.picker.buttons[DEFAULT_MODEL].text() == "Selected"
    for name, colours in (("dark", theme.DARK), ("light", theme.LIGHT)):
        user.pick(page.theme, name)
        assert user.window.sidebar.grab().toImage().pixelColor(4, 160).name() == colours.sidebar


def test_a_precision_chosen_during_a_download_does_not_restart_it(open_window, hub):
    SettingsFile().save(Settings(model=NAME))
    hub.flowing.clear()
    user = open_window()
    user.wait(lambda: hub.stalled.is_set() and " kB of " in user.banner)
    requests = len(hub.requests)
    user.window.show_page("Settings")
    user.pick(user.window.settings.precision, "float32")
    hub.flowing.set()
    user.wait(lambda: user.desk.models.model)
    assert (user.desk.models.model.info.precision, len(hub.requests)) == ("float32", requests)
