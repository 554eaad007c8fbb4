"""Plans a sort into one folder for each label."""

import os
import stat
from collections import Counter
from collections.abc import Iterable

from clipcore.errors import UsageError, describe
from clipcore.inputs.companions import Name
from clipcore.inputs.files import PathLike
from clipcore.organize import disk
from clipcore.organize.names import Folder, label_folders
from clipcore.organize.plan import Action, Left, OrganizeError, Plan, Refused, Step
from clipcore.organize.selection import Chosen, Result, absolute, choose
from clipcore.steps import Progress


def plan_sort(
    results: Iterable[Result],
    into: PathLike,
    *,
    move: bool = False,
    name: str | None = None,
    progress: Progress | None = None,
) -> Plan:
    """`name` is the label for search results.

    A photo with several labels is copied to each one's folder, or moved to the best one's.
    """
    plan = Plan("move" if move else "copy", target := check_target(into))
    photos, most = choose(results, name, plan), 1 if move else None
    try:
        paths = label_folders((label for photo in photos for label in photo.labels[:most]), target)
    except OSError as error:
        raise OrganizeError(f"{target} can't be read: {describe(error).lower()}.") from error
    sorter = _Sorter(plan, paths)
    for done, photo in enumerate(photos, 1):
        for label in photo.labels[:most]:
            try:
                sorter.add(photo, label)
            except (OSError, Refused) as error:
                plan.left.append(Left.because(photo.path(), error))
        if progress:
            progress(done, len(photos))
    return plan


def check_target(into: PathLike) -> str:
    """Returns its absolute path. It need not exist yet."""
    if not os.fspath(into).strip():  # As from an unset variable.
        raise UsageError("The name of the folder to sort into is empty.")
    target = absolute(into)
    missing = disk.missing_folders([target])
    nearest = os.path.dirname(missing[0]) if missing else target
    if not os.path.isdir(nearest):
        raise OrganizeError(f"{nearest} is not a folder. Choose another place to sort into.")
    return target


class _Sorter:
    def __init__(self, plan: Plan, paths: dict[str, str]) -> None:
        self._plan, self._paths = plan, paths
        self._folders: dict[str, Folder] = {}
        self._takers: Counter[tuple[str, Name]] = Counter()
        self._same_folder: dict[tuple[str, str], bool] = {}

    def add(self, photo: Chosen, label: str) -> None:
        if label not in self._folders:
            self._folders[label] = Folder(self._paths[label])
        plan, folder, names = self._plan, self._folders[label], photo.family.names
        if self._is_inside(photo, folder):
            plan.settled.append(photo.path())
            return
        sources = [photo.path(name) for name in names]
        stamps = [self._stamp(source) for source in sources]
        if plan.action == "copy" and any(
            all(
                os.path.isfile(c) and disk.same_bytes(s, c)
                for s, c in zip(sources[1:], copies[1:], strict=True)
            )
            for copies in folder.earlier_copies(names, sources[0], stamps[0][0])
        ):
            plan.settled.append(photo.path())
            return
        files = zip(names, sources, folder.claim(names), stamps, strict=True)
        plan.units.append(
            [Step(self._action(photo, n), s, to, (label,), stamp) for n, s, to, stamp in files]
        )

    def _action(self, photo: Chosen, name: Name) -> Action:
        """A shared sidecar is copied, until the last photo that it may belong to leaves."""
        if name in photo.family.shared:
            self._takers[photo.real_folder, name] += 1
            if self._takers[photo.real_folder, name] < photo.family.shared[name]:
                return "copy"
        return self._plan.action

    def _is_inside(self, photo: Chosen, folder: Folder) -> bool:
        pair = photo.real_folder, folder.path
        if pair not in self._same_folder:
            self._same_folder[pair] = os.path.isdir(folder.path) and os.path.samefile(*pair)
        return self._same_folder[pair]

    def _stamp(self, path: str) -> tuple[int, int]:
        about = os.stat(path, follow_symlinks=self._plan.action == "copy")
        if not stat.S_ISREG(about.st_mode):
            kind = "a link, which a move could break" if os.path.islink(path) else "not a file"
            raise Refused(f"{os.path.basename(path)} is {kind}")
        return about.st_size, about.st_mtime_ns
