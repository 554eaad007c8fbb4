"""What the window remembers between runs."""

import json
import logging
import os
import time
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any

from clipcore.checkpoints.hub import DEFAULT_MODEL
from clipcore.errors import describe
from clipcore.folders import data_folder
from clipcore.runtime.options import check_device, check_precision

log = logging.getLogger(__name__)

VERSION = 1
THEMES = ("system", "light", "dark")


@dataclass
class Settings:
    model: str = DEFAULT_MODEL
    device: str = "auto"
    precision: str = "auto"
    theme: str = "system"
    labels: list[str] = field(default_factory=list)
    thumbnail_size: int = 150
    geometry: str = ""  # Qt's own record of the window, in hexadecimal, as is `splitter`.
    splitter: str = ""


def settings_file() -> Path:
    return data_folder() / "settings.json"


class SettingsFile:
    """A file that can't be understood is set aside, never overwritten."""

    def __init__(self) -> None:
        self._path = settings_file()
        self._writable = True

    def load(self) -> Settings:
        try:
            return _parse(json.loads(self._path.read_bytes()))
        except FileNotFoundError:
            pass
        except OSError as error:
            self._give_up(error)
        except (ValueError, RecursionError) as error:
            self._set_aside(error)
        return Settings()

    def save(self, settings: Settings) -> None:
        if not self._writable:
            return
        draft = self._path.with_suffix(f".{os.getpid()}.tmp")
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with draft.open("w", encoding="utf-8") as stream:
                json.dump({"version": VERSION} | asdict(settings), stream, indent=1)
                stream.flush()
                os.fsync(stream.fileno())
            draft.replace(self._path)
        except OSError as error:
            log.warning("Settings can't be saved to %s: %s.", self._path, describe(error))

    def _set_aside(self, cause: Exception) -> None:
        kept = self._path.with_name(f"settings-unreadable-{time.time_ns()}.json")
        try:
            self._path.rename(kept)
        except OSError as error:
            self._give_up(error)
        else:
            log.warning(
                "Settings could not be read (%s), so the defaults apply. The file is now %s.",
                describe(cause),
                kept,
            )

    def _give_up(self, error: OSError) -> None:
        self._writable = False
        log.warning("%s can't be used (%s), so nothing is remembered.", self._path, describe(error))


def _parse(raw: Any) -> Settings:
    if not isinstance(raw, dict) or raw.get("version") != VERSION:
        raise ValueError("they are not from this version of ClipDesk")
    settings = Settings()
    for name in {known.name for known in fields(Settings)} & raw.keys():
        if type(raw[name]) is not type(getattr(settings, name)):
            raise ValueError(f"“{name}” has the wrong type")
        setattr(settings, name, raw[name])
    if settings.theme not in THEMES or not all(isinstance(text, str) for text in settings.labels):
        raise ValueError("the theme or a label is not valid")
    if not 0 < settings.thumbnail_size < 10_000:
        raise ValueError("the thumbnail size is not valid")
    check_device(settings.device)
    check_precision(settings.precision)
    return settings
