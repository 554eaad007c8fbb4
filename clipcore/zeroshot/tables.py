"""Reads a table that says one thing, such as a caption or a label, about each image file."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from clipcore.errors import ClipError, describe
from clipcore.inputs.textfile import read_text

_MAX_FILE_MEGABYTES = 200
_FILE_HEADINGS = ("file", "filename", "file name", "path", "file path", "filepath", "image")
_TITLE_ROWS = 20


def read_table(path: Path, headings: Sequence[str]) -> list[tuple[int, Path, str]]:
    """(line, image, text) rows. Files are relative to the table's folder.

    The text is in the column with the first of `headings` that the table has, and may be empty.
    """
    lines = _lines(path)
    first, separator, names = _header(lines, headings, path)
    file_at, text_at = (
        next(names.index(name) for name in wanted if name in names)
        for wanted in (_FILE_HEADINGS, headings)
    )
    noun, rows = headings[0], []
    for number, row in _rows(lines, first + 1, separator, path):
        cells = [cell.strip() for cell in row]
        if not any(cells) or list(map(_heading, cells)) == names:
            continue
        if any(cells[len(names) :]):
            if text_at != len(names) - 1:
                raise ClipError(f"{path}, line {number} has too many cells. Quote its {noun}.")
            cells[text_at] = separator.join(row[text_at:]).strip()  # It was not quoted.
        cells += [""] * len(names)
        if not cells[file_at]:
            raise ClipError(f"{path}, line {number} has no file. Fill it in or delete it.")
        rows.append((number, path.parent / cells[file_at].replace("\\", "/"), cells[text_at]))
    if not rows:
        raise ClipError(f"{path} has no {noun}s below its header.")
    return rows


def has_columns(path: Path, headings: Sequence[str]) -> bool:
    lines = _lines(path)
    try:
        return bool(_header(lines, headings, path))
    except ClipError:
        return False


def _lines(path: Path) -> list[str]:
    return io.StringIO(read_text(path, _MAX_FILE_MEGABYTES), newline=None).readlines()


def _heading(cell: str) -> str:
    return cell.strip().strip('"').strip().lower().replace("_", " ")


def _header(lines: list[str], headings: Sequence[str], path: Path) -> tuple[int, str, list[str]]:
    for index, line in enumerate(lines[:_TITLE_ROWS]):
        for separator in "\t,;|":
            names = [_heading(name) for name in line.split(separator)]
            if set(_FILE_HEADINGS) & set(names) and set(headings) & set(names):
                return index, separator, names
    raise ClipError(f"{path} needs a header row with the columns “file” and “{headings[0]}”.")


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
