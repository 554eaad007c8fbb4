"""Turns classifications and search results into photos to act on."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from clipcore.errors import UsageError
from clipcore.folders import user_path
from clipcore.inputs.companions import Families, Family
from clipcore.inputs.files import Unreadable
from clipcore.library.views import Hit, Photo
from clipcore.organize.plan import Left, Plan
from clipcore.runtime.model import several
from clipcore.zeroshot.classifier import Classification

Result = Classification | Unreadable | Photo


@dataclass(frozen=True)
class Chosen:
    folder: str  # Absolute.
    real_folder: str  # With links resolved.
    family: Family
    labels: tuple[str, ...]

    def path(self, name: object | None = None) -> str:
        return os.path.join(self.folder, str(name or self.family.images[0]))


def choose(results: Iterable[Result], name: str | None, plan: Plan) -> list[Chosen]:
    """Each photo once, however often its files are given. The plan accounts for the others.

    A RAW+JPEG pair takes its JPEG's labels, or its RAW file's if the JPEG has none.
    """
    families = Families()
    folders: dict[str, tuple[str, str]] = {}
    chosen: dict[Family, Chosen] = {}
    unmatched: dict[Family, str] = {}
    for path, labels in _labelled(results, name, plan):
        given, file = os.path.split(path)
        if given not in folders:
            folders[given] = absolute(given), os.path.realpath(user_path(given))
        folder, real = folders[given]
        try:
            family = families.of(real, file)
        except OSError as error:
            plan.left.append(Left.because(path, error))
            continue
        if not labels:
            unmatched[family] = path
        elif family not in chosen or file == str(family.images[0]):
            chosen[family] = Chosen(folder, real, family, labels)
    plan.unmatched += [path for family, path in unmatched.items() if family not in chosen]
    return list(chosen.values())


def check_result(result: object) -> None:
    if not isinstance(result, Result):
        raise UsageError("Give the results of `Classifier.classify` or `Library.search`.")


def absolute(path: str | os.PathLike[str]) -> str:
    """Links keep their names, as in the library, unless a ".." could lead out of one."""
    given = user_path(path)
    return os.path.realpath(given) if ".." in given.parts else os.path.abspath(given)


def _labelled(
    results: Iterable[Result], name: str | None, plan: Plan
) -> Iterator[tuple[str, tuple[str, ...]]]:
    if name is not None and not name.strip():
        raise UsageError("The name for these photos is empty.")
    for result in several(results):
        check_result(result)
        if result.path is None:
            plan.left.append(Left("An image", "it was passed in memory, and has no file"))
        elif isinstance(result, Unreadable):
            plan.left.append(Left(result.path, result.error))
        elif isinstance(result, Classification):
            yield result.path, (name.strip(),) if name and result.labels else tuple(result.labels)
        elif not name:
            raise UsageError("Search results have no label. Give them a name, as in name='dogs'.")
        elif isinstance(result, Hit) and not result.match:
            plan.unmatched.append(result.path)
        elif not result.online:  # Opening a cloud placeholder would download it.
            plan.left.append(Left(result.path, "it is offline"))
        else:
            yield result.path, (name.strip(),)
