"""Takes an operation back."""

import contextlib
import os
from typing import Literal

from clipcore.errors import Cancelled
from clipcore.inputs.companions import Families
from clipcore.library.library import Library
from clipcore.organize import journal as journals
from clipcore.organize.actions import Memo
from clipcore.organize.journal import Journal
from clipcore.organize.plan import Report, Step
from clipcore.organize.run import Run
from clipcore.steps import Progress


def undo(
    operation: int | Literal["last"] | None = "last",
    *,
    progress: Progress | None = None,
    library: Library | None = None,
) -> Report:
    """Undo an operation of `history()`, by default the newest that is not undone.

    What it has to leave is named in the report, and tried again by the next call. None, from the
    report of a plan that had nothing to do, undoes nothing.
    """
    if operation is None:
        return Report(None, [], [])
    with journals.exclusively():
        journal = Journal.read(journals.latest() if operation == "last" else operation)
        return _Undoing(journal, progress, library).backwards()


class _Undoing(Run):
    def backwards(self) -> Report:
        memos, cancelled, seen = self._journal.in_effect, False, 0
        units = [[s for s in unit if s[0] in memos] for unit in self._journal.numbered_units()]
        families, ours = Families(), {step.destination for unit in units for _, step in unit}
        try:
            for unit in filter(None, reversed(units)):
                self._progress(seen, len(memos))
                newcomer = _newcomer(unit[0][1], families, ours)
                cleared, done, left = self._take_back(unit, memos, held_by=newcomer)
                self._journal.note(clear=cleared)
                self._done += done
                self._left += left
                seen += len(unit)
                self._moves += filter(
                    None, (_undone(s, memos[at]) for at, s in unit if at in cleared)
                )
        except Cancelled:
            cancelled = True
        finally:
            self._tell_library(self._remove_empty_folders())
        self._journal.note(state="partly undone" if self._left or cancelled else "undone")
        return Report(self._journal.id, self._done, self._left, cancelled)


def _newcomer(step: Step, families: Families, ours: set[str]) -> str:
    """A sidecar that a sorted photo has gained since, whose edits an undo would part from it."""
    folder, name = os.path.split(step.destination)
    with contextlib.suppress(OSError):
        for other in (
            families.of(folder, name).companions if step.action in ("copy", "move") else ()
        ):
            if os.path.join(folder, str(other)) not in ours:
                return f"{other}, which is new"
    return ""


def _undone(step: Step, memo: Memo) -> tuple[str, str | None, str] | None:
    match step.action:
        case "move":
            return step.destination, step.path, memo["content"]
        case "copy":
            return step.destination, None, ""
        case "trash":
            return "", step.path, step.contents[0]
    return None
