"""Reads a table of image files with their captions."""

import csv
import io
import re
from collections.abc import Iterator
from pathlib import Path

from clipcore.errors import ClipError, describe
from clipcore.inputs.textfile import read_text

_MAX_FILE_MEGABYTES = 200
_COLUMNS = ("file", "caption")
_TITLE_ROWS = 20


def read_captions(path: Path) -> list[tuple[Path, str]]:
    """(image, caption) pairs. Files are relative to the table's folder."""
    lines = io.StringIO(read_text(path, _MAX_FILE_MEGABYTES), newline=None).readlines()
    first, separator, names = _header(lines, path)
    file_at, caption_at = map(names.index, _COLUMNS)
    pairs = []
    for number, row in _rows(lines, first + 1, separator, path):
        cells = [cell.strip() for cell in row]
        if not any(cells) or [cell.lower() for cell in cells] == names:
            continue
        if any(cells[len(names) :]):
            if caption_at != len(names) - 1:
                raise ClipError(f"{path}, line {number} has too many cells. Quote its caption.")
            cells[caption_at] = separator.join(row[caption_at:]).strip()  # It was not quoted.
        cells += [""] * len(names)
        if not cells[file_at] or not cells[caption_at]:
            lacking = "caption" if cells[file_at] else "file"
            raise ClipError(f"{path}, line {number} has no {lacking}. Fill it in or delete it.")
        pairs.append((path.parent / cells[file_at].replace("\\", "/"), cells[caption_at]))
    if not pairs:
        raise ClipError(f"{path} has no captions below its header.")
    return pairs


def _header(lines: list[str], path: Path) -> tuple[int, str, list[str]]:
    for index, line in enumerate(lines[:_TITLE_ROWS]):
        for separator in "\t,;|":
            names = [name.strip().strip('"').strip().lower() for name in line.split(separator)]
            if set(_COLUMNS) <= set(names):
                return index, separator, names
    raise ClipError(f"{path} needs a header row with the columns “file” and “caption”.")


def _rows(
    lines: list[str], start: int, separator: str, path: Path
) -> Iterator[tuple[int, list[str]]]:
    if separator == "\t":
        # Scripts write tab-separated text with bare quotes; spreadsheets quote whole cells.
        for number, line in enumerate(lines[start:], start + 1):
            yield number, [_unquoted(cell) for cell in line.rstrip("\n").split("\t")]
        return
    spaced = f"{separator} " in lines[start - 1]  # As in the header "file, caption".
    reader = csv.reader(lines[start:], delimiter=separator, skipinitialspace=spaced, strict=True)
    try:
        for row in reader:
            yield start + reader.line_num, row
    except csv.Error as error:
        raise ClipError(
            f"{path}, line {start + reader.line_num}: {describe(error)}. Check its quotes."
        ) from error


def _unquoted(cell: str) -> str:
    whole = re.fullmatch(r'"((?:[^"]|"")*)"', cell.strip())
    return whole[1].replace('""', '"') if whole else cell
