"""One pass over an operation's journal, in either direction."""

import contextlib
import logging
import os

from clipcore.errors import LibraryError
from clipcore.library.library import Library
from clipcore.library.listing import has_content
from clipcore.organize.actions import Lost, Memo, handlers
from clipcore.organize.journal import Journal
from clipcore.organize.plan import Left, Plan, Refused, Step
from clipcore.steps import Progress
from clipcore.store.database import library_file

log = logging.getLogger(__name__)

Unit = list[tuple[int, Step]]


class Run:
    def __init__(
        self,
        journal: Journal,
        progress: Progress | None,
        library: Library | None,
        plan: Plan | None = None,
    ) -> None:
        self._journal, self._library = journal, library
        self._progress = progress or (lambda done, total: None)
        self._handlers = handlers(plan.trash if plan else None)
        self._sorting = bool(plan and plan.target)
        self._left: list[Left] = []
        self._done: list[Step] = []
        # For the library: a path that is gone, where its file is now, and that file's content.
        self._moves: list[tuple[str, str | None, str]] = []
        self._offline = {
            folder: drive
            for drive, folders in journal.drives.items()
            if not os.path.ismount(drive) and not has_content(os.fsencode(drive))
            for folder in folders
        }

    def _take_back(
        self, unit: Unit, memos: dict[int, Memo], *, failed: bool = False, held_by: str = ""
    ) -> tuple[list[int], list[Step], list[Left]]:
        """The steps that are now clear, those of them that took work, and the files left.

        If one of a photo's files has to stay, the others stay with it; unless the unit has just
        `failed`, when as much as possible goes back.
        """
        cleared, left, reversals = [], [], []
        for at, step in reversed(unit):
            path = subject_of(step, undoing=True)
            try:
                self._check_online(step)
                self._tidy(at, step)
                handler = self._handlers[step.action]
                if reversal := handler.reversal(step, memos[at], self._journal.spare(at)):
                    reversals.append((at, step, reversal))
                else:
                    cleared.append(at)
            except Lost as error:
                left.append(Left.because(path, error))
                cleared += [at] * failed
            except (OSError, Refused) as error:
                left.append(Left.because(path, error))
                held_by = "" if failed or step.action == "tag" else os.path.basename(path)
        done = []
        for at, step, reversal in reversals:
            path = subject_of(step, undoing=True)
            try:
                if held_by:
                    raise Refused(f"it stays with {held_by}")
                reversal()
                cleared.append(at)
                done.append(step)
            except (OSError, Refused) as error:
                left.append(Left.because(path, error))
                with contextlib.suppress(OSError):
                    self._tidy(at, step)
        return cleared, done, left

    def _tidy(self, at: int, step: Step) -> None:
        spare = self._journal.spare(at)
        spare.tidy(step.destination)
        spare.tidy(step.path)

    def _check_online(self, step: Step) -> None:
        """Otherwise a file would seem deleted, or be put under an empty mount point."""
        for path in (step.path,) if step.action == "trash" else (step.path, step.destination):
            if drive := self._offline.get(path.rpartition(os.sep)[0]):
                raise Refused(f"the drive at {drive} is offline")

    def _remove_empty_folders(self) -> list[str]:
        removed = []
        for folder in reversed(self._journal.new_folders):
            with contextlib.suppress(OSError):
                os.rmdir(folder)
                removed.append(folder)
        return removed

    def _tell_library(self, removed_folders: list[str] | None = None) -> None:
        moves, self._moves = self._moves, []
        if not (moves or removed_folders) or not (self._library or library_file().exists()):
            return
        try:
            with contextlib.nullcontext(self._library) if self._library else Library() as library:
                library.follow(moves, adopt=self._sorting, removed_folders=removed_folders or ())
        except LibraryError as error:
            log.warning("%s Indexing will find where the photos went.", error)


def subject_of(step: Step, *, undoing: bool) -> str:
    """The file that a user should look at."""
    at_destination = step.action == "tag" or (undoing and step.action != "trash")
    return step.destination if at_destination else step.path
