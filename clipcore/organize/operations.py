"""Carries plans out, and undoes them."""

import contextlib
import logging
import os
import time
from collections.abc import Iterator
from typing import Literal

from clipcore.errors import Cancelled, LibraryError
from clipcore.inputs.companions import Families
from clipcore.library.library import Library
from clipcore.library.listing import has_content
from clipcore.organize import journal as journals
from clipcore.organize.actions import Lost, Memo, handlers
from clipcore.organize.journal import Journal, State
from clipcore.organize.names import is_real_folder
from clipcore.organize.plan import Left, Plan, Refused, Report, Step
from clipcore.steps import Progress
from clipcore.store.database import library_file

log = logging.getLogger(__name__)

Unit = list[tuple[int, Step]]

# Waiting for the journal's disk once a batch, and not once a file, is what makes a sort quick.
_STEPS_IN_BATCH, _SECONDS_TO_PREPARE = 500, 0.2


def apply(
    plan: Plan, *, progress: Progress | None = None, library: Library | None = None
) -> Report:
    """A file that fails costs only its own photo. `progress` may raise `Cancelled` to stop.

    `library`, or else the default one, learns where its photos went.
    """
    if not plan.units:
        return Report(None, [], [])
    with journals.exclusively():
        return _Run(Journal.begin(plan), progress, library, plan).forwards()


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
        return _Run(journal, progress, library).backwards()


class _Run:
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
        self._ready: set[str] = set()  # Destination folders.
        # For the library: a path that is gone, where its file is now, and that file's content.
        self._moves: list[tuple[str, str | None, str]] = []
        self._offline = {
            folder: drive
            for drive, folders in journal.drives.items()
            if not os.path.ismount(drive) and not has_content(os.fsencode(drive))
            for folder in folders
        }

    def forwards(self) -> Report:
        state: State = "unfinished"
        units = list(self._journal.numbered_units())
        total = sum(map(len, units))
        try:
            for batch, memos in self._prepared(units):
                self._journal.promise(memos)
                untouched = set(memos)
                try:
                    for unit in batch:
                        self._progress(unit[0][0], total)
                        self._take(unit, memos, untouched)
                finally:
                    self._journal.note(clear=sorted(untouched))
                    self._tell_library()
            state = "partly done" if self._left else "done"
            self._progress(total, total)
        except Cancelled:
            state = "cancelled" if state == "unfinished" else state
        except KeyboardInterrupt:
            state = "cancelled"
            raise
        finally:
            self._remove_empty_folders()
            self._journal.note(state=state)
        return Report(self._journal.id, self._done, self._left, state == "cancelled")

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

    def _prepared(self, units: list[Unit]) -> Iterator[tuple[list[Unit], dict[int, Memo]]]:
        batch: list[Unit] = []
        memos: dict[int, Memo] = {}
        started = time.monotonic()
        for unit in units:
            own = {}
            try:
                for at, step in unit:
                    own[at] = self._handlers[step.action].prepare(step)
            except (OSError, Refused) as error:
                self._left.append(Left.because(_subject(step, undoing=False), error))
                continue
            batch.append(unit)
            memos |= own
            if len(memos) >= _STEPS_IN_BATCH or time.monotonic() - started > _SECONDS_TO_PREPARE:
                yield batch, memos
                batch, memos, started = [], {}, time.monotonic()
        if batch:
            yield batch, memos

    def _take(self, unit: Unit, memos: dict[int, Memo], untouched: set[int]) -> None:
        """All of a photo's files, or none."""
        tried: Unit = []
        try:
            for at, step in unit:
                if self._sorting:
                    self._make_folder(step.destination.rpartition(os.sep)[0])
                tried.append((at, step))
                untouched.discard(at)
                handler = self._handlers[step.action]
                if learnt := handler.take(step, memos[at], self._journal.spare(at)):
                    memos[at] = learnt
                    self._journal.note(begun={at: learnt})
        except (OSError, Refused, KeyboardInterrupt) as error:
            if tried and isinstance(error, FileExistsError):  # What is there is not ours.
                with contextlib.suppress(OSError):
                    self._tidy(*tried[-1])
                    untouched.add(tried.pop()[0])
            untouched.update(self._take_back(tried, memos, failed=True)[0])
            if isinstance(error, KeyboardInterrupt):
                raise
            self._left.append(Left.because(_subject(step, undoing=False), error))
            return
        self._done += [step for _, step in unit]
        for at, step in unit:
            if step.action == "move":
                self._moves.append((step.path, step.destination, memos[at]["content"]))
            elif step.action == "trash":
                self._moves.append((step.path, None, ""))

    def _take_back(
        self, unit: Unit, memos: dict[int, Memo], *, failed: bool = False, held_by: str = ""
    ) -> tuple[list[int], list[Step], list[Left]]:
        """The steps that are now clear, those of them that took work, and the files left.

        If one of a photo's files has to stay, the others stay with it; unless the unit has just
        `failed`, when as much as possible goes back.
        """
        cleared, left, reversals = [], [], []
        for at, step in reversed(unit):
            path = _subject(step, undoing=True)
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
            path = _subject(step, undoing=True)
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

    def _make_folder(self, folder: str) -> None:
        if folder not in self._ready:
            os.makedirs(folder, exist_ok=True)
            if not is_real_folder(folder):
                raise Refused(f"{folder} has become a link since the preview")
            self._ready.add(folder)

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


def _subject(step: Step, *, undoing: bool) -> str:
    """The file that a user should look at."""
    at_destination = step.action == "tag" or (undoing and step.action != "trash")
    return step.destination if at_destination else step.path


def _undone(step: Step, memo: Memo) -> tuple[str, str | None, str] | None:
    match step.action:
        case "move":
            return step.destination, step.path, memo["content"]
        case "copy":
            return step.destination, None, ""
        case "trash":
            return "", step.path, step.contents[0]
    return None
