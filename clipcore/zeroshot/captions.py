"""Reads a table of image files with their captions."""

from pathlib import Path

from clipcore.errors import ClipError
from clipcore.zeroshot.tables import read_table


def read_captions(path: Path) -> list[tuple[Path, str]]:
    """(image, caption) pairs. Files are relative to the table's folder."""
    rows = read_table(path, ["caption"])
    for line, _, caption in rows:
        if not caption:
            raise ClipError(f"{path}, line {line} has no caption. Fill it in or delete it.")
    return [(image, caption) for _, image, caption in rows]
