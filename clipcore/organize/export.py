"""Writes results as a table for a spreadsheet, or as JSON."""

import contextlib
import csv
import json
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import fields
from datetime import datetime
from itertools import chain
from pathlib import Path
from typing import Any, TextIO

from clipcore.atomic import replacing
from clipcore.errors import ImageError, UsageError, describe
from clipcore.folders import user_path
from clipcore.inputs.capture import details_from_header
from clipcore.inputs.files import PathLike, Unreadable
from clipcore.library.views import Hit, Photo
from clipcore.organize import disk
from clipcore.organize.plan import OrganizeError
from clipcore.organize.selection import Result, absolute, check_result
from clipcore.runtime.decoders import Decoders
from clipcore.runtime.model import Model, several
from clipcore.runtime.pipeline import run_ahead
from clipcore.steps import Progress
from clipcore.zeroshot.classifier import Classification

VERSION = 1
MOST_LABELS_IN_CSV = 8000  # Two columns each, of Excel's 16,384.
_CLASSIFIED = ("path", "label", "match", "labels", "taken", "model", "error")
_FOUND = ("path", "query", "match", "cosine", "taken", "model", "camera", "online")
_SCORES = ("probability", "cosine")

Record = dict[str, Any]


def export(
    results: Iterable[Result],
    file: PathLike,
    *,
    model: Model | str,
    query: str = "",
    labels: Sequence[str] | None = None,
    decimal_comma: bool = False,
    replace: bool = False,
    progress: Progress | None = None,
) -> int:
    """Write a .csv or a .json file, whole or not at all. Returns the number of photos.

    `decimal_comma` writes 0,5 and puts semicolons between cells, as Excel expects in languages
    that do so. `labels` orders the columns, and spares holding all results to find them.
    """
    path = check_export(file, replace=replace)
    name = model if isinstance(model, str) else model.info.name
    results = several(results)
    if labels is None:
        results = list(results)
        scores = (s for r in results if isinstance(r, Classification) for s in r.scores)
        labels = sorted({score.label for score in scores})
    total, done = len(results) if isinstance(results, Sequence) else 0, 0

    def records() -> Iterator[Record]:
        nonlocal done
        with closing(run_ahead(_record, results, 64)) as batches:
            for batch in batches:
                yield from ({"query": query} | r if "camera" in r else r for r in batch)
                done += len(batch)
                if progress:
                    progress(done, total)

    with _whole(path, replace) as stream, closing(records()) as rows:  # type: ignore[type-var]
        if path.suffix.lower() == ".json":
            _write_json(stream, rows, name)
        else:
            _write_csv(stream, rows, name, labels, decimal_comma)
    return done


def check_export(file: PathLike, *, replace: bool) -> Path:
    """The name must be a table's, so that no slip replaces a photo."""
    path = user_path(file).absolute()
    if not {path.suffix.lower(), path.resolve().suffix.lower()} <= {".csv", ".json"}:
        raise UsageError(f"Can't export to “{os.fspath(file)}”. End its name in .csv or .json.")
    if not path.parent.is_dir():
        raise OrganizeError(f"{path} can't be written: its folder does not exist.")
    if os.path.lexists(path) and not replace:
        raise OrganizeError(f"{path} exists. Choose another name, or ask to replace it.")
    return path


def as_text(value: str) -> str:
    """A spreadsheet would run what starts like a formula."""
    runs = value.lstrip().startswith(("=", "+", "-", "@")) or value.startswith(("\t", "\r"))
    return f"'{value}" if runs else value


def _record(decoders: Decoders, result: Result) -> Record:
    check_result(result)
    if isinstance(result, Photo):
        hit = result if isinstance(result, Hit) else None
        known = {field.name: getattr(result, field.name) for field in fields(Photo)[1:]}
        return known | {"match": not hit or hit.match, "cosine": hit and hit.cosine}
    path = result.path and absolute(result.path)
    if isinstance(result, Unreadable):
        return {"path": path, "error": result.error}
    taken = None
    with contextlib.suppress(ImageError):
        taken = decoders.call(details_from_header, Path(path)).taken if path else None
    scores = [vars(score) for score in result.scores]
    return vars(result) | {"path": path, "taken": taken, "scores": scores}


def _write_json(stream: TextIO, records: Iterable[Record], model: str) -> None:
    stream.write(f'{{"version": {VERSION}, "model": {json.dumps(model)}, "photos": [')
    for at, record in enumerate(records):
        stream.write(f"{',' * bool(at)}\n{json.dumps(record, default=datetime.isoformat)}")
    stream.write("\n]}\n")


def _write_csv(
    stream: TextIO, records: Iterator[Record], model: str, labels: Sequence[str], comma: bool
) -> None:
    if len(labels) > MOST_LABELS_IN_CSV:
        raise OrganizeError(
            f"A spreadsheet has columns for at most {MOST_LABELS_IN_CSV:,} labels. Export JSON."
        )

    def cell(value: object) -> object:
        if isinstance(value, float):
            return f"{value:.6f}".replace(".", "," if comma else ".")
        if isinstance(value, bool):  # Excel knows TRUE and FALSE only in its own language.
            return int(value)
        if isinstance(value, list | tuple):
            value = ", ".join(value)
        return as_text(value) if isinstance(value, str) else value

    first = next(records, None)
    columns = [*(_FOUND if first and "query" in first else _CLASSIFIED)]
    columns += [f"{kind}: {label}" for kind in _SCORES for label in labels]
    stream.write("\ufeff")  # Without it, Excel reads the text in the system's old code page.
    table = csv.writer(stream, delimiter=";" if comma else ",", quoting=csv.QUOTE_ALL)
    table.writerow(columns)
    for record in chain([first] if first else [], records):
        scores = record.get("scores", ())
        row = record | {f"{k}: {score['label']}": score[k] for score in scores for k in _SCORES}
        table.writerow([cell(model if name == "model" else row.get(name)) for name in columns])


@contextlib.contextmanager
def _whole(path: Path, replace: bool) -> Iterator[TextIO]:
    try:
        with (
            replacing(path, os.replace if replace else disk.rename_new) as draft,
            # A file name need not be valid in any encoding.
            draft.open("w", encoding="utf-8", errors="backslashreplace", newline="") as stream,
        ):
            yield stream
    except OSError as error:
        raise OrganizeError(f"{path} can't be written: {describe(error).lower()}.") from error
