"""Reads labels as people type, paste and save them."""

import logging
import re
import unicodedata
from collections.abc import Iterable
from itertools import compress
from pathlib import Path

from clipcore.errors import ClipError, UsageError
from clipcore.folders import user_path
from clipcore.inputs.textfile import read_text
from clipcore.zeroshot import tables

log = logging.getLogger(__name__)

MAX_LABELS = 50_000
MAX_LABEL_LENGTH = 2_000
_MAX_FILE_MEGABYTES = 5

_SEPARATORS = ",;\t，、；،"
# One cell with the separator after it. Quotes protect separators, as in a spreadsheet's CSV.
_CELL = re.compile(rf' *(?:"((?:[^"]|"")*)" *|([^{_SEPARATORS}]*))([{_SEPARATORS}]|$)')
HEADINGS = ("label", "labels", "class name", "class", "classes", "category", "name")
_TITLE_ROWS = 5
_REMARK = re.compile(r'\s*"?(# |sep=.?"?$)')
_BULLET = re.compile(r"^([-*•]|\d+[.)])\s+")


def label_key(label: str) -> str:
    """Equal for labels that differ only in letter case, spacing or Unicode form."""
    return unicodedata.normalize("NFC", " ".join(label.split())).casefold()


def distinct_labels(labels: Iterable[str]) -> list[str]:
    """Drop blanks and repeats, keeping the first spelling."""
    kept: dict[str, str] = {}
    for label in labels:
        if len(label) > MAX_LABEL_LENGTH:
            raise UsageError(
                f"The label “{label[:30]}…” is over the limit of {MAX_LABEL_LENGTH:,} characters."
            )
        if label := " ".join(label.split()):
            kept.setdefault(label_key(label), label)
        if len(kept) > MAX_LABELS:
            raise UsageError(f"There are more labels than the limit of {MAX_LABELS:,}.")
    return list(kept.values())


def parse_labels(text: str) -> list[str]:
    """Split at line ends, commas, semicolons and tabs."""
    return distinct_labels(cell for row in _rows(text) for cell in row)


def split_typed(text: str) -> tuple[str, str]:
    """Split text that is being typed into its finished labels and the one in progress."""
    start, quoted = 0, False
    for index, char in enumerate(text):
        if char == '"' and (quoted or text[start:index].lstrip()[:1] in ("", '"')):
            quoted = not quoted
        elif char in "\r\n" or (char in _SEPARATORS and not quoted):
            start, quoted = index + 1, False
    return text[:start], text[start:]


def quoted(label: str) -> str:
    """The text that `parse_labels` reads back as this one label."""
    plain = not label.startswith('"') and parse_labels(label) == [label]
    return label if plain else '"' + label.replace('"', '""') + '"'


def read_labels(path: str | Path) -> list[str]:
    """Read a list, or the label column of a table."""
    path = user_path(path)
    text = read_text(path, _MAX_FILE_MEGABYTES)
    if re.match(r'\s*(\[\s*["{]|\{\s*")', text):
        raise ClipError(f"{path} looks like JSON. Save the labels one a line.")
    lines = ["\n" if _REMARK.match(line) else line for line in tables.lines_of(text)]
    try:
        labels = distinct_labels(_label_cells(lines, path))
    except UsageError as error:
        raise ClipError(f"{path}: {error}") from error
    if not labels:
        raise ClipError(f"{path} has no labels. Write one a line, or separate them with commas.")
    return labels


def _rows(text: str) -> list[list[str]]:
    return [
        [
            (cell[1].replace('""', '"') if cell[1] else cell[2] or "").strip()
            for cell in cells
            if cell[0]
        ]
        for cells in (_CELL.finditer(line.lstrip("\ufeff")) for line in text.splitlines())
    ]


def _label_cells(lines: list[str], path: Path) -> list[str]:
    rows = [[cell for row in _rows(line) for cell in row if cell] for line in lines]
    # A title may be a lone heading too, so a header of several columns goes first.
    found = sorted(tables.headers(lines, HEADINGS), key=lambda h: sum(map(bool, h.names)) < 2)
    if not (header := next((each for each in found if _is_header(each, lines, rows)), None)):
        return _listed(rows, path)
    column = header.column(HEADINGS)
    log.warning("%s: “%s” was taken as the heading of the labels.", path, header.names[column])
    if [name for name in header.names if name] == ["labels"]:  # A line of these may hold several.
        return _listed(rows[header.line :], path)
    return [cells[column] for _, cells in tables.whole_rows(lines, header, column, path)]


def _is_header(header: tables.Header, lines: list[str], rows: list[list[str]]) -> bool:
    """In a plain list, "name" or "class" is as likely a label, and so is any word past the top."""
    above, names = rows[: header.line - 1], [name for name in header.names if name]
    below = list(compress(lines, rows))[sum(map(bool, above)) + 1 :]
    if not below or sum(map(bool, above)) >= _TITLE_ROWS:
        return False
    if len(names) == 1:
        return names[0] in HEADINGS[:2] and not (above and above[-1])
    # A list whose lines hold several labels is ragged.
    return 2 * sum(line.count(header.separator) >= len(names) - 1 for line in below) > len(below)


def _listed(rows: list[list[str]], path: Path) -> list[str]:
    filled = [row for row in rows if row]
    if len(filled) > 1 and all(_is_numbered(row) for row in filled):
        return [row[1] for row in filled]
    if len(filled) > 1 and all(_BULLET.match(row[0]) for row in filled):
        filled = [[_BULLET.sub("", row[0]), *row[1:]] for row in filled]
    if len(filled) > 1 and (split := next((row for row in filled if len(row) > 1), None)):
        log.warning(
            "%s: the line “%s” was read as %d labels. Put quotes around a label that holds a "
            "comma, or head a table's column with “label”.",
            path,
            ", ".join(split)[:60],
            len(split),
        )
    return [cell for row in filled for cell in row]


def _is_numbered(row: list[str]) -> bool:
    """Like "7,cat", and unlike "1,000 dollars"."""
    return len(row) == 2 and row[0].isdigit() and not row[1][0].isdigit()
