import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.state.settings import Settings, SettingsFile, settings_file


@settings(max_examples=30)
@given(st.text())
def test_any_model_name_comes_back(name):
    saved = Settings(model=name)
    SettingsFile().save(saved)
    assert SettingsFile().load() == saved


@pytest.mark.parametrize(
    "content",
    [b"", b'{"version": 1, "lab', b"[]", b"\xff\xfe\xfd", b'{"version": 2, "labels": ["a"]}']
    + [b'{"version": 1, %s}' % part for part in (b'"theme": "x"', b'"device": "x"', b'"model": 3')],
)
def test_a_file_that_is_not_understood_is_set_aside(content, caplog):
    settings_file().parent.mkdir()
    settings_file().write_bytes(content)
    file = SettingsFile()
    assert file.load() == Settings()
    file.save(Settings())
    [kept] = settings_file().parent.glob("settings-unreadable-*")
    assert kept.read_bytes() == content
    assert str(kept) in caplog.text


def test_a_home_that_cannot_be_written_is_reported(home, caplog):
    (home / "data").write_text("a file where the folder should be")
    SettingsFile().save(Settings())
    assert "can't be saved" in caplog.text


def test_a_file_damaged_while_the_window_is_open_is_set_aside_too():
    file = SettingsFile()
    file.save(Settings())
    settings_file().write_bytes(b"{")
    file.save(Settings(theme="dark"))
    [kept] = settings_file().parent.glob("settings-unreadable-*")
    assert (kept.read_bytes(), file.load().theme) == (b"{", "dark")
