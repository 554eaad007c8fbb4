"""The record of each operation, which undo goes by.

An operation is one file of JSON lines: a header, a line for each unit of the plan, and then marks.

    {"begun": {"7": memo}}   these steps may be in effect; it is on the disk before they are taken
    {"clear": [7]}           these are not, or no longer
    {"state": "done"}        how a run ended
"""

import contextlib
import json
import logging
import os
import secrets
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

from filelock import FileLock, Timeout

from clipcore.errors import describe
from clipcore.folders import data_folder
from clipcore.organize import disk
from clipcore.organize.actions import Memo
from clipcore.organize.plan import OrganizeError, Plan, Step

log = logging.getLogger(__name__)

VERSION = 1
State = Literal["done", "partly done", "cancelled", "unfinished", "partly undone", "undone"]
_LAST_LINE_BYTES = 200
_DAMAGE = (ValueError, KeyError, TypeError)


@dataclass(frozen=True)
class Operation:
    id: int
    time: datetime
    action: str
    title: str
    state: State


def history() -> list[Operation]:
    """Past operations, newest first."""
    operations = []
    for number in _numbers():
        try:
            operations.append(_summary(number))
        except OrganizeError as error:
            log.warning("%s", error)
    return operations


def latest() -> int:
    """The newest operation that is not wholly undone. A damaged one is not passed over."""
    for number in _numbers():
        if _summary(number).state != "undone":
            return number
    raise OrganizeError("There is nothing to undo.")


@contextlib.contextmanager
def exclusively() -> Iterator[None]:
    """One operation at a time, across all processes. A killed one's lock ends with it."""
    lock = FileLock(_folder() / "lock", timeout=0)
    with _explained(_folder()):
        _folder().mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire()
        except Timeout as error:
            raise OrganizeError(
                "ClipDesk is already changing files, in this or another window or command. "
                "Try again when that has ended."
            ) from error
    try:
        yield
    finally:
        lock.release()


class Journal:
    """Use it only inside `exclusively`."""

    def __init__(self, number: int, header: dict[str, Any], units: list[list[Step]]) -> None:
        self.id = number
        self.drives: dict[str, list[str]] = header["drives"]
        self.new_folders: list[str] = header["new_folders"]
        self.in_effect: dict[int, Memo] = {}  # As read: the steps that may be.
        self._token, self._units = header["token"], units

    @classmethod
    def begin(cls, plan: Plan) -> "Journal":
        steps = plan.steps
        sources = {step.path.rpartition(os.sep)[0] for step in steps}
        destinations = {step.destination.rpartition(os.sep)[0] for step in steps}
        header = {
            "version": VERSION,
            "time": datetime.now().astimezone().isoformat(timespec="seconds"),
            "action": plan.action,
            "title": plan.title,
            "units": len(plan.units),
            "token": secrets.token_hex(6),
            "drives": disk.drives_of(sources | destinations),
            "new_folders": disk.missing_folders(destinations) if plan.target else [],
        }
        number, part = max(_numbers(), default=0) + 1, _folder() / "new.part"
        with _explained(_folder()):
            try:
                with part.open("w", encoding="ascii") as stream:
                    stream.writelines(f"{json.dumps(line)}\n" for line in (header, *plan.units))
                disk.sync(str(part))
                disk.rename_new(str(part), str(_file(number)))
            finally:
                part.unlink(missing_ok=True)
            disk.sync_folder(str(_folder()))
        return cls(number, header, plan.units)

    @classmethod
    def read(cls, number: int) -> "Journal":
        if number not in _numbers():
            raise OrganizeError(f"There is no operation {number} in the history.")
        with _explained(_file(number)), _file(number).open("rb") as stream:
            header = _header(stream.readline(), number)
            units = [json.loads(stream.readline()) for _ in range(header["units"])]
            journal = cls(number, header, [[_step(row) for row in unit] for unit in units])
            for mark in map(_mark, stream):
                journal.in_effect |= {int(at): memo for at, memo in mark.get("begun", {}).items()}
                for at in mark.get("clear", ()):
                    journal.in_effect.pop(at, None)
        return journal

    def numbered_units(self) -> Iterator[list[tuple[int, Step]]]:
        first = 0
        for unit in self._units:
            yield list(enumerate(unit, first))
            first += len(unit)

    def spare(self, step: int) -> disk.Spare:
        return disk.Spare(f"{self._token}-{step}")

    def promise(self, memos: dict[int, Memo]) -> None:
        """Returns only once these are on the disk."""
        with _explained(_file(self.id)):
            self._append({"begun": memos}, durably=True)

    def note(self, **mark: object) -> None:
        """Undo can do without these, and must work on a full disk."""
        with contextlib.suppress(OSError):
            self._append(mark, durably=False)

    def _append(self, mark: dict[str, Any], *, durably: bool) -> None:
        with _file(self.id).open("a", encoding="ascii") as stream:
            stream.write(f"\n{json.dumps(mark)}")  # Which ends any line that a crash cut short.
            if durably:
                stream.flush()
                disk.flush(stream.fileno())


def _summary(number: int) -> Operation:
    with _explained(_file(number)), _file(number).open("rb") as stream:
        header = _header(stream.readline(), number)
        stream.seek(max(0, stream.seek(0, os.SEEK_END) - _LAST_LINE_BYTES))
        state = _mark(stream.read().rpartition(b"\n")[2]).get("state", "unfinished")
        time = datetime.fromisoformat(header["time"])
        return Operation(number, time, header["action"], header["title"], state)


def _header(line: bytes, number: int) -> dict[str, Any]:
    header = json.loads(line)
    if header["version"] > VERSION:
        raise OrganizeError(f"{_file(number)} is from a newer ClipDesk. Upgrade to undo it.")
    return header


def _step(row: list[Any]) -> Step:
    return Step._make(tuple(value) if isinstance(value, list) else value for value in row)


def _mark(line: bytes) -> dict[str, Any]:
    """A line that was cut short promised nothing."""
    with contextlib.suppress(ValueError):
        if isinstance(mark := json.loads(line), dict):
            return mark
    return {}


def _folder() -> Path:
    return data_folder() / "journal"


def _file(number: int) -> Path:
    return _folder() / f"{number}.jsonl"


def _numbers() -> list[int]:
    stems = (file.stem for file in _folder().glob("*.jsonl"))
    return sorted((int(stem) for stem in stems if stem.isdecimal()), reverse=True)


@contextlib.contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OrganizeError(
            f"The undo journal {path} can't be used: {describe(error).lower()}. No file is "
            "changed without it, so check that its disk has space and may be written."
        ) from error
    except _DAMAGE as error:
        raise OrganizeError(f"The undo journal {path} is damaged. Move it elsewhere.") from error
