"""Reads tables as people and spreadsheets save them, such as one of files and captions."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from clipcore.errors import ClipError, describe
from clipcore.inputs.textfile import read_text

_MAX_FILE_MEGABYTES = 200
_FILE_HEADINGS = ("file", "filename", "file name", "path", "file path", "filepath", "image")
_TITLE_ROWS = 20
_LONGEST_HEADER = 100_000  # csv refuses a cell that is not much longer.


class Header(NamedTuple):
    line: int  # From 1.
    separator: str
    names: list[str]

    def column(self, headings: Sequence[str]) -> int:
        """That of the first of `headings` that it has."""
        return next(self.names.index(name) for name in headings if name in self.names)


def read_table(path: Path, headings: Sequence[str]) -> list[tuple[int, Path, str]]:
    """(line, image, text) rows. Files are relative to the table's folder. A text may be empty."""
    lines = lines_of(read_text(path, _MAX_FILE_MEGABYTES))
    if not (header := next(headers(lines, _FILE_HEADINGS, headings), None)):
        raise ClipError(f"{path} needs a header row with the columns “file” and “{headings[0]}”.")
    file_at, text_at, rows = header.column(_FILE_HEADINGS), header.column(headings), []
    for number, cells in whole_rows(lines, header, text_at, path):
        if not cells[file_at]:
            raise ClipError(f"{path}, line {number} has no file. Fill it in or delete it.")
        rows.append((number, path.parent / cells[file_at].replace("\\", "/"), cells[text_at]))
    if not rows:
        raise ClipError(f"{path} has no {headings[0]}s below its header.")
    return rows


def has_columns(path: Path, headings: Sequence[str]) -> bool:
    return any(headers(lines_of(read_text(path, _MAX_FILE_MEGABYTES)), _FILE_HEADINGS, headings))


def lines_of(text: str) -> list[str]:
    """The fence around a table that was copied from a page counts as an empty line."""
    lines = io.StringIO(text, newline=None)
    return ["\n" if line.startswith("```") else line for line in lines]


def headers(lines: Sequence[str], *wanted: Sequence[str]) -> Iterator[Header]:
    """The lines near the top that have a heading from each of the `wanted` groups."""
    for number, line in enumerate(lines[:_TITLE_ROWS], 1):
        for separator in ",;\t|":
            cells = csv.reader([line[:_LONGEST_HEADER]], delimiter=separator, skipinitialspace=True)
            names = [_heading(cell) for cell in next(cells, [])]
            if all(set(headings) & set(names) for headings in wanted):
                yield Header(number, separator, names)


def whole_rows(
    lines: Sequence[str], header: Header, text_at: int, path: Path
) -> Iterator[tuple[int, list[str]]]:
    """The rows that hold anything, with their line numbers and a cell for each heading."""
    names = header.names
    for number, row in _rows(lines, header, path):
        cells = [cell.strip() for cell in row]
        if not any(cells) or list(map(_heading, cells)) == names:
            continue
        if any(cells[len(names) :]):
            if text_at != len(names) - 1:
                raise ClipError(
                    f"{path}, line {number} has too many cells. Quote its {names[text_at]}."
                )
            cells[text_at] = header.separator.join(row[text_at:]).strip()  # It was not quoted.
        yield number, cells + [""] * (len(names) - len(cells))


def _heading(cell: str) -> str:
    return " ".join(cell.replace("_", " ").lower().split())


def _rows(lines: Sequence[str], header: Header, path: Path) -> Iterator[tuple[int, list[str]]]:
    start, separator, _ = header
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
