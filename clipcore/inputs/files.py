"""Finds the images among files and folders."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from clipcore.errors import describe
from clipcore.folders import user_path
from clipcore.inputs import signatures

PathLike = str | os.PathLike[str]

# A file with such a name is meant to be an image, so it is reported if it is not one.
IMAGE_SUFFIXES = frozenset(
    f".{suffix}"
    for suffixes in (
        "jpg jpeg jpe jfif mpo png webp heic heif hif avif jxl tif tiff gif bmp",
        "dng cr2 cr3 crw nef nrw arw srf sr2 raf orf rw2 rwl pef srw 3fr iiq mrw x3f",
    )
    for suffix in suffixes.split()
)
SYSTEM_NAMES = frozenset(
    (
        "thumbs.db",
        "ehthumbs.db",
        "__macosx",
        "lost+found",
        "recycler",
        "#snapshot",
        "@recycle",
        "desktop.ini",
        "@eadir",
        "#recycle",
        "$recycle.bin",
        "system volume information",
    )
)


@dataclass(frozen=True)
class Unreadable:
    """A file that gave no picture. `path` is None for an image that was passed in memory."""

    path: str | None
    error: str

    def __str__(self) -> str:
        return f"{self.path or 'An image'} can't be read: {self.error}."


@dataclass(frozen=True)
class PassedOver:
    """A file in a folder that is no image, such as a sidecar or a video."""

    path: str


def find_images(paths: Iterable[PathLike]) -> Iterator[Path | Unreadable | PassedOver]:
    """Each file as it is given, and the images at any depth of each folder, in name order."""
    for given in paths:
        path = user_path(given)
        if given == "":  # As from an unset variable. pathlib would make it the working folder.
            yield Unreadable("", "its name is empty")
        elif os.path.isdir(path):  # noqa: PTH112 - Path's raises if it may not look.
            yield from _walk(path)
        else:
            yield path


def is_system_name(name: str) -> bool:
    return name.startswith(".") or name.lower() in SYSTEM_NAMES


def _walk(root: Path) -> Iterator[Path | Unreadable | PassedOver]:
    waiting, seen = [root], set()
    while waiting:
        folder = waiting.pop()
        try:
            if (real := folder.resolve()) in seen:  # A link back to where we have been.
                continue
            seen.add(real)
            with os.scandir(folder) as listing:
                entries = sorted(listing, key=lambda entry: entry.name)
        except OSError as error:
            yield Unreadable(str(folder), describe(error).lower())
            continue
        below = []
        for entry in entries:
            if is_system_name(entry.name):
                continue
            path = folder / entry.name
            try:
                if entry.is_dir():
                    below.append(path)
                elif path.suffix.lower() in IMAGE_SUFFIXES or (entry.is_file() and _is_image(path)):
                    yield path
                else:
                    yield PassedOver(str(path))
            except OSError as error:
                yield Unreadable(str(path), describe(error).lower())
        waiting += reversed(below)


def _is_image(path: Path) -> bool:
    with path.open("rb") as stream:
        return signatures.format_of(stream.read(signatures.HEAD_BYTES)) is not None
