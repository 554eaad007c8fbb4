"""Prints results to standard output."""

import csv
import json
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from datetime import datetime
from typing import Any

from rich.cells import cell_len, set_cell_size

from clipcore.cli.options import Format
from clipcore.inputs.files import Unreadable
from clipcore.organize.export import as_text
from clipcore.units import percent_text
from clipcore.zeroshot.classifier import Classification
from clipcore.zeroshot.definition import Definition

_BAR_WIDTH = 20


def printable(text: str) -> str:
    """Show the control characters in a user's text, which a terminal would obey."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", lambda char: ascii(char[0])[1:-1], text)


def print_records(
    records: Sequence[Mapping[str, Any]], table: Iterable[Sequence[str]], form: Format
) -> None:
    """`table` is the same facts for people, with its headings first."""
    if form is Format.TABLE:
        _print_table(table)
    elif form is Format.CSV:
        _print_csv([*map(list, records[:1]), *(record.values() for record in records)])
    else:
        for record in records:
            print(json.dumps(record, default=datetime.isoformat))


def print_classification(
    result: Classification | Unreadable, form: Format, *, first: bool, definition: Definition
) -> None:
    if form is Format.JSON:
        print(json.dumps(asdict(result)))
    elif form is Format.CSV:
        if first:
            _print_csv([("path", "rank", "label", "cosine", "probability", "match", "error")])
        _print_csv(_csv_rows(result))
    elif isinstance(result, Classification):
        verdict = "" if result.match else "  (none of these)"
        print(("" if first else "\n") + printable(str(result.path)) + verdict)
        _print_table(
            (
                f"{'✓' if score.match else ' '} {score.label}",
                *(_share(score.probability) if definition.has_odds else []),
                f"cosine {score.cosine:6.3f}",
            )
            for score in result.scores
        )
    sys.stdout.flush()


def _share(probability: float) -> list[str]:
    bar = ("█" * round(probability * _BAR_WIDTH)).ljust(_BAR_WIDTH, "·")
    return [bar, percent_text(probability).rjust(6)]


def _csv_rows(result: Classification | Unreadable) -> list[Sequence[object]]:
    if isinstance(result, Unreadable):
        return [(result.path, "", "", "", "", "", result.error)]
    return [
        (result.path, rank, score.label, score.cosine, score.probability, score.match, "")
        for rank, score in enumerate(result.scores, 1)
    ]


def _print_csv(rows: Iterable[Iterable[object]]) -> None:
    csv.writer(sys.stdout).writerows([_cell(value) for value in row] for row in rows)


def _cell(value: object) -> object:
    if isinstance(value, str):
        return as_text(value)
    if isinstance(value, list):
        return json.dumps(value)
    return str(value).lower() if isinstance(value, bool) else value


def _print_table(table: Iterable[Sequence[str]]) -> None:
    rows = [[printable(cell) for cell in row] for row in table]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(set_cell_size, row, widths)).rstrip())
