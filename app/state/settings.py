"""What the window remembers between runs."""

import json
from dataclasses import asdict, dataclass, fields
from pathlib import Path

from app.state.kept_file import KeptFile
from clipcore.atomic import write_whole
from clipcore.checkpoints.hub import DEFAULT_MODEL
from clipcore.folders import data_folder
from clipcore.runtime.options import check_device, check_precision

VERSION = 1
THEMES = ("system", "light", "dark")


@dataclass
class Settings:
    model: str = DEFAULT_MODEL
    device: str = "auto"
    precision: str = "auto"
    theme: str = "system"
    thumbnail_size: int = 150
    geometry: str = ""  # Qt's own record of the window, in hexadecimal, as is `splitter`.
    splitter: str = ""


class SettingsFile(KeptFile[Settings]):
    def __init__(self) -> None:
        super().__init__(settings_file(), "Settings", _read, _write)

    def load(self) -> Settings:
        return super().load() or Settings()


def settings_file() -> Path:
    return data_folder() / "settings.json"


def _write(settings: Settings, path: Path) -> None:
    write_whole(path, json.dumps({"version": VERSION} | asdict(settings), indent=1).encode())


def _read(path: Path) -> Settings:
    raw = json.loads(path.read_bytes())
    if not isinstance(raw, dict) or raw.get("version") != VERSION:
        raise ValueError("they are not from this version of ClipDesk")
    settings = Settings()
    for name in {known.name for known in fields(Settings)} & raw.keys():
        if type(raw[name]) is not type(getattr(settings, name)):
            raise ValueError(f"“{name}” has the wrong type")
        setattr(settings, name, raw[name])
    if settings.theme not in THEMES:
        raise ValueError("the theme is not valid")
    if not 0 < settings.thumbnail_size < 10_000:
        raise ValueError("the thumbnail size is not valid")
    check_device(settings.device)
    check_precision(settings.precision)
    return settings
