import gc

import pytest

from app.state.settings import Settings, SettingsFile
from app.window import Window
from tests.support.user import User


@pytest.fixture
def open_window(qtbot):
    """Opens real windows, and closes them after the test."""
    windows = []
    gc.disable()  # As in the program, where only the GUI thread collects.

    def open_window():
        windows.append(Window())
        windows[-1].show()
        qtbot.waitUntil(windows[-1].isActiveWindow)
        return User(windows[-1], qtbot)

    yield open_window
    for window in windows:
        window.close()
        window.deleteLater()
    qtbot.wait(1)
    gc.enable()


@pytest.fixture
def user(open_window, model):
    """At a window with the default model."""
    return open_window()


@pytest.fixture
def tiny_user(open_window, tiny_folder):
    """At a window with a random-weight model, where scores don't matter."""
    SettingsFile().save(Settings(model=str(tiny_folder)))
    return open_window()
