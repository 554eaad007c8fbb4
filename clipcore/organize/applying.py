"""Carries a plan out."""

import contextlib
import os
import time
from collections.abc import Iterator

from clipcore.errors import Cancelled
from clipcore.library.library import Library
from clipcore.organize import journal as journals
from clipcore.organize.actions import Memo
from clipcore.organize.journal import Journal, State
from clipcore.organize.names import is_real_folder
from clipcore.organize.plan import Left, Plan, Refused, Report
from clipcore.organize.run import Run, Unit, subject_of
from clipcore.steps import Progress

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
        return _Applying(Journal.begin(plan), progress, library, plan).forwards()


class _Applying(Run):
    def __init__(
        self, journal: Journal, progress: Progress | None, library: Library | None, plan: Plan
    ) -> None:
        super().__init__(journal, progress, library, plan)
        self._ready: set[str] = set()  # Destination folders.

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
                self._left.append(Left.because(subject_of(step, undoing=False), error))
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
            self._left.append(Left.because(subject_of(step, undoing=False), error))
            return
        self._done += [step for _, step in unit]
        for at, step in unit:
            if step.action == "move":
                self._moves.append((step.path, step.destination, memos[at]["content"]))
            elif step.action == "trash":
                self._moves.append((step.path, None, ""))

    def _make_folder(self, folder: str) -> None:
        if folder not in self._ready:
            os.makedirs(folder, exist_ok=True)
            if not is_real_folder(folder):
                raise Refused(f"{folder} has become a link since the preview")
            self._ready.add(folder)
