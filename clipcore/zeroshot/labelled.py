"""Finds images whose labels are known, in a folder for each label or in a table."""

import logging
import os
from pathlib import Path

from clipcore.errors import ClipError, describe
from clipcore.folders import user_path
from clipcore.inputs.files import (
    IMAGE_SUFFIXES,
    PassedOver,
    PathLike,
    Unreadable,
    find_images,
    is_system_name,
)
from clipcore.units import count_text
from clipcore.zeroshot.labels import HEADINGS, label_key
from clipcore.zeroshot.tables import has_columns, read_table

log = logging.getLogger(__name__)

_COLUMNS = [heading for heading in HEADINGS if heading != "name"]
TABLE_SUFFIXES = (".txt", ".csv", ".tsv")
_SPLITS = {"train", "training", "examples", "val", "valid", "validation", "test", "testing"}


def looks_labelled(path: Path) -> bool:
    """A folder of folders rather than of images, or a table with the right columns."""
    if not os.path.isdir(path):  # noqa: PTH112 - Path's raises if it may not look.
        return path.suffix.lower() in TABLE_SUFFIXES and has_columns(path, _COLUMNS)
    _, folders, files = next(os.walk(path), (path, [], []))
    own = [name for name in files if not is_system_name(name)]
    images = sum(Path(name).suffix.lower() in IMAGE_SUFFIXES for name in own)
    return sum(not is_system_name(name) for name in folders) > images


def read_labelled(source: PathLike) -> list[tuple[Path | Unreadable, str]]:
    """(image, label) pairs, with at least one."""
    path = user_path(source)
    return _from_table(path) if path.is_file() else _from_folder(path)


def _from_folder(folder: Path) -> list[tuple[Path | Unreadable, str]]:
    try:
        own = sorted(path for path in folder.iterdir() if not is_system_name(path.name))
        subfolders = [path for path in own if path.is_dir()]
    except OSError as error:
        raise ClipError(f"{folder} can't be read: {describe(error).lower()}.") from error
    if len(parts := [path for path in subfolders if path.name.lower() in _SPLITS]) > 1:
        raise ClipError(
            f"{folder} is split into “{parts[0].name}” and “{parts[1].name}”, which are no labels. "
            f"Give one part, such as {parts[0]}."
        )
    pairs = [
        (image, subfolder.name)
        for subfolder in subfolders
        for image in find_images([subfolder])
        if not isinstance(image, PassedOver)
    ]
    if not pairs:
        raise ClipError(f"{folder} needs one subfolder of images for each label, named after it.")
    if loose := [path for path in own if path.suffix.lower() in IMAGE_SUFFIXES and path.is_file()]:
        images = count_text(len(loose), "image")
        log.warning("%s: left out %s in no subfolder, such as %s.", folder, images, loose[0].name)
    return pairs


def _from_table(path: Path) -> list[tuple[Path | Unreadable, str]]:
    rows = read_table(path, _COLUMNS)
    labels: dict[Path, str] = {}
    for line, image, label in rows:
        if label and label_key(labels.setdefault(image, label)) != label_key(label):
            raise ClipError(
                f"{path}, line {line}: {image.name} is already labelled “{labels[image]}”. "
                "Give each file one label."
            )
    if not labels:
        raise ClipError(f"{path} has no labels below its header.")
    if blank := [line for line, _, label in rows if not label]:
        rows_left = count_text(len(blank), "row")
        log.warning("%s: left out %s with no label, from line %d.", path, rows_left, blank[0])
    return list(labels.items())
