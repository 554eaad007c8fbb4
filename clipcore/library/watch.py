"""Reports where files change, and when drives come and go."""

import contextlib
import os
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from clipcore import child
from clipcore.inputs.files import is_system_name
from clipcore.library.listing import has_content

_SECONDS_BETWEEN_LOOKS = 2
_MOST_PLACES = 50


class Watcher:
    """It runs in a child process, since a dead network share can block whoever looks at it."""

    def __init__(self, drives: Sequence[str], ignored: Sequence[str]) -> None:
        self._arguments = list(drives), list(ignored)
        self._child = child.Child()

    def run(self, on_change: Callable[[list[str]], None]) -> None:
        """Call `on_change` with directories to scan again, until the watcher is closed."""

        def hear(places: list[str]) -> None:
            if places:
                on_change(places)

        with contextlib.suppress(child.ChildDied):
            self._child.call(_watch, *self._arguments, on_report=hear)

    def close(self) -> None:
        self._child.close()


def _watch(drives: list[str], ignored: list[str]) -> None:
    online = _online(drives)
    while True:
        for paths in _changes(sorted(online)):
            places = {_place(path, online, ignored) for path in paths} - {""}
            if len(places) > _MOST_PLACES:
                places = {drive for drive in online if any(p.startswith(drive) for p in places)}
            before, online = online, _online(drives)
            # Even an empty report is sent, since sending is how a child learns that it is alone.
            child.report(sorted(places | (before ^ online)))
            if online != before:
                break


def _online(drives: list[str]) -> set[str]:
    return {drive for drive in drives if has_content(os.fsencode(drive))}


def _changes(drives: list[str]) -> Iterator[list[str]]:
    import watchfiles

    whole = [os.path.join(drive, "anything") for drive in drives]
    unwatched = whole  # What changed before the watch began has to be looked for.
    # Watching fails past the system's limit, or on a name that is not UTF-8. The drives are
    # then scanned whole, and watched again.
    with contextlib.suppress(Exception):
        for changes in watchfiles.watch(
            *drives,
            watch_filter=None,
            step=300,
            rust_timeout=1000 * _SECONDS_BETWEEN_LOOKS,
            yield_on_timeout=True,
            ignore_permission_denied=True,
        ):
            yield [path for _, path in changes] + unwatched
            unwatched = []
    yield whole
    if not unwatched:  # It worked until one event, so it is worth another try at once.
        return
    for _ in range(15):
        time.sleep(_SECONDS_BETWEEN_LOOKS)
        yield []


def _place(changed: str, drives: set[str], ignored: list[str]) -> str:
    """The nearest directory above a change that still exists. Empty if it does not matter."""
    path = Path(changed)
    drive = max((d for d in drives if path.is_relative_to(d)), key=len, default=None)
    if not drive or any(path.is_relative_to(folder) for folder in ignored):
        return ""
    if any(map(is_system_name, path.relative_to(drive).parts)) and path.suffix != ".icloud":
        return ""
    inside = (above for above in path.parents if above.is_relative_to(drive))
    return str(next(filter(os.path.isdir, inside), drive))
