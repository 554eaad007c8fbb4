"""How each kind of step is taken, and taken back.

Taking one back goes by what is on the disk, so it is right however far the step got.
"""

import base64
import contextlib
import hashlib
import os
import time
import zlib
from collections.abc import Callable
from functools import partial
from typing import Any, Protocol

from clipcore.organize import disk, xmp
from clipcore.organize.disk import CHANGED, Spare
from clipcore.organize.plan import Refused, Step

# What undoing a step needs to know. It is in the journal before the step is taken.
Memo = dict[str, Any]
Reversal = Callable[[], object] | None


class Lost(Refused):
    """A file that is in neither place, and so keeps no other from going back."""


class Handler(Protocol):
    def prepare(self, step: Step) -> Memo:
        """Changes nothing."""

    def take(self, step: Step, memo: Memo, spare: Spare) -> Memo | None:
        """Returns what could not be known before."""

    def reversal(self, step: Step, memo: Memo, spare: Spare) -> Reversal:
        """Changes nothing. None if the step is not in effect; `Refused` if it must stay."""


class Copy:
    def prepare(self, step: Step) -> Memo:
        _check_free(step.destination)
        return {}

    def take(self, step: Step, memo: Memo, spare: Spare) -> None:
        disk.copy(step.path, step.destination, step.stamp, spare)

    def reversal(self, step: Step, memo: Memo, spare: Spare) -> Reversal:
        copy, original = step.destination, step.path
        if _is_absent(copy):
            return None
        if not os.path.isfile(original):
            raise Refused(f"its original, {original}, is missing")
        seen, kept = _plain_file(copy), (original, disk.identity(original))
        if not disk.same_bytes(copy, original):
            raise Refused("it, or its original, has changed since")
        return partial(disk.remove, copy, seen, spare, kept)


class Move:
    def prepare(self, step: Step) -> Memo:
        _check_free(step.destination)
        return {"content": disk.digest(step.path)}

    def take(self, step: Step, memo: Memo, spare: Spare) -> None:
        if _plain_file(step.path)[1:] != step.stamp:
            raise Refused(f"{CHANGED} the preview")
        disk.move(step.path, step.destination, memo["content"], step.stamp[1], spare)

    def reversal(self, step: Step, memo: Memo, spare: Spare) -> Reversal:
        return _way_back(step.destination, step, memo["content"], spare)


class Tag:
    def __init__(self) -> None:
        self._prepared: dict[Step, tuple[bytes | None, bytes]] = {}

    def prepare(self, step: Step) -> Memo:
        os.stat(step.path)
        start = old = xmp.read(step.destination)
        if start is None:
            # A sidecar hides the photo's other XMP from those who read it, so it must repeat that.
            start = (step.template and xmp.read(step.template)) or xmp.embedded(step.path)
        new = xmp.with_keywords(start, step.labels)
        self._prepared[step] = old, new
        memo: Memo = {"content": hashlib.sha256(new).hexdigest()}
        if old is not None:
            memo["old"] = base64.b64encode(zlib.compress(old)).decode()
            memo["modified"] = disk.stamp_of(step.destination)[1]
        return memo

    def take(self, step: Step, memo: Memo, spare: Spare) -> None:
        old, new = self._prepared.pop(step)
        if new != old:
            disk.write(step.destination, new, old, spare, time.time_ns())

    def reversal(self, step: Step, memo: Memo, spare: Spare) -> Reversal:
        path = step.destination
        old = zlib.decompress(base64.b64decode(memo["old"])) if "old" in memo else None
        if _is_absent(path):
            if old is not None:
                raise Lost("it is no longer there")
            if _is_absent(step.path):  # A later sort may have taken both.
                raise Lost("it and its photo have moved, so undo any later move first")
            return None
        seen, now = _plain_file(path), xmp.read(path) or b""
        if now == old:
            return None
        if hashlib.sha256(now).hexdigest() != memo["content"]:
            raise Refused(CHANGED)
        if old is None:
            return partial(disk.remove, path, seen, spare)
        return partial(disk.write, path, old, now, spare, memo["modified"])


class Trash:
    def __init__(self, send: Callable[[str], str] | None) -> None:
        self._send = send

    def prepare(self, step: Step) -> Memo:
        return {}

    def take(self, step: Step, memo: Memo, spare: Spare) -> Memo:
        """Both files are read at the last moment."""
        assert self._send
        kept, (content, kept_content) = step.destination, step.contents
        try:
            kept_as = disk.identity(kept)
            intact = disk.digest(kept) == kept_content
        except OSError as error:
            raise Refused(f"the copy to keep, {kept}, is offline or can't be read") from error
        seen = _plain_file(step.path)
        if os.path.samefile(kept, step.path):
            raise Refused(f"it and {kept} are links to one file")
        if disk.digest(step.path) != content or disk.identity(step.path) != seen:
            raise Refused(f"{CHANGED} it was indexed")
        if not intact or disk.identity(kept) != kept_as:
            raise Refused(f"the copy to keep, {kept}, has changed since it was indexed")
        return {"trashed": self._send(step.path)}

    def reversal(self, step: Step, memo: Memo, spare: Spare) -> Reversal:
        if not (trashed := memo.get("trashed")):
            if os.path.lexists(step.path):
                return None
            raise Lost("restore it from the system's trash, where ClipDesk can't find it")
        if not (bring_back := _way_back(trashed, step, step.contents[0], spare)):
            return None

        def restore() -> None:
            bring_back()
            _forget_trashed(trashed)

        return restore


def handlers(trash: Callable[[str], str] | None = None) -> dict[str, Handler]:
    return {"copy": Copy(), "move": Move(), "tag": Tag(), "trash": Trash(trash)}


def _way_back(moved: str, step: Step, content: str, spare: Spare) -> Reversal:
    home = step.path
    if _is_absent(moved):
        if os.path.isfile(home) and disk.digest(home) == content:
            return None
        raise Lost("it is no longer there")
    seen = _plain_file(moved)
    if disk.digest(moved) != content:
        raise Refused(CHANGED)
    if os.path.lexists(home):  # A move that stopped halfway leaves both.
        if not os.path.isfile(home) or os.path.islink(home):
            raise Refused(f"something else is now at {home}")
        kept = home, disk.identity(home)
        if disk.digest(home) != content:
            raise Refused(f"another file is now at {home}")
        return partial(disk.remove, moved, seen, spare, kept)

    def move_back() -> None:
        os.makedirs(os.path.dirname(home), exist_ok=True)
        disk.move(moved, home, content, step.stamp[1], spare)

    return move_back


def _forget_trashed(path: str) -> None:
    """Remove the note that the system keeps beside a trashed file."""
    folder, name = os.path.split(path)
    with contextlib.suppress(OSError):
        if os.path.basename(folder) == "files":  # As freedesktop.org specifies.
            os.unlink(os.path.join(os.path.dirname(folder), "info", f"{name}.trashinfo"))
        elif name.startswith("$R") and "$recycle.bin" in folder.lower():
            os.unlink(os.path.join(folder, f"$I{name[2:]}"))


def _is_absent(path: str) -> bool:
    """Raises for a path that is only out of reach."""
    try:
        os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return True
    return False


def _plain_file(path: str) -> tuple[int, int, int]:
    seen = disk.identity(path)
    if os.path.islink(path) or not os.path.isfile(path):
        raise Refused("it has been replaced by a link or a folder")
    return seen


def _check_free(path: str) -> None:
    if os.path.lexists(path):
        raise Refused(f"another file has appeared at {path} since the preview")
