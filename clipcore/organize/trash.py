"""Plans the removal of duplicates."""

import os
from collections.abc import Callable, Iterable, Sequence

from clipcore.errors import UsageError
from clipcore.library.duplicates import Copy
from clipcore.organize import disk
from clipcore.organize.plan import Left, Plan, Step


def plan_trash(choices: Iterable[tuple[Copy, Sequence[Copy]]], trash: Callable[[str], str]) -> Plan:
    """Each choice is a copy to keep, and those to remove in its favour.

    `trash` sends a file to the system's trash and returns its path there, or raises `OSError`.
    """
    plan, kept_paths = Plan("trash", trash=trash), set()
    for kept, others in choices:
        kept_paths.add(kept.path)
        for copy in others:
            if not os.path.isfile(kept.path):
                plan.left.append(Left(copy.path, f"the copy to keep, {kept.path}, is offline"))
                continue
            try:
                stamp, contents = disk.stamp_of(copy.path), (copy.sha256, kept.sha256)
            except OSError as error:
                plan.left.append(Left.because(copy.path, error))
            else:
                plan.units.append([Step("trash", copy.path, kept.path, (), stamp, "", contents)])
    if both := kept_paths & {step.path for step in plan.steps}:
        raise UsageError(f"{min(both)} is to be both kept and removed.")
    return plan
