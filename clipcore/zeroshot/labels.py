"""Reads labels as people type, paste and save them."""

import logging
import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path

from clipcore.errors import ClipError, UsageError
from clipcore.folders import user_path
from clipcore.inputs.textfile import read_text

log = logging.getLogger(__name__)

MAX_LABELS = 50_000
MAX_LABEL_LENGTH = 2_000
_MAX_FILE_MEGABYTES = 5

_SEPARATORS = ",;\t，、；،"
# One cell with the separator after it. Quotes protect separators, as in a spreadsheet's CSV.
_CELL = re.compile(rf' *(?:"((?:[^"]|"")*)" *|([^{_SEPARATORS}]*))([{_SEPARATORS}]|$)')
HEADINGS = ("label", "labels", "class name", "class", "classes", "category", "name")
_TITLE_ROWS = 5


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
    rows = [row for row in _rows(text) if any(row) and not re.match(r"#\s|```|sep=$", row[0])]
    try:
        labels = distinct_labels(_label_cells(rows, path))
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


def _label_cells(rows: list[list[str]], path: Path) -> list[str]:
    filled = [[cell for cell in row if cell] for row in rows]
    for index, row in enumerate(rows[: min(_TITLE_ROWS, len(rows) - 1)]):
        names, below = [label_key(cell.replace("_", " ")) for cell in row], rows[index + 1 :]
        # In a plain list, "name" or "class" is as likely a label, and so is any word past the top.
        headings = HEADINGS if len(filled[index]) > 1 else HEADINGS[: 0 if index else 2]
        column = next((names.index(name) for name in headings if name in names), None)
        if column is not None and all(len(other) >= len(filled[index]) for other in below):
            log.warning("%s: “%s” was taken as the heading of the labels.", path, row[column])
            return [other[column] for other in below if column < len(other)]
    if len(filled) > 1 and all(_is_numbered(row) for row in filled):
        return [row[1] for row in filled]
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
