"""The commands that act on results."""

import contextlib
import locale
import logging
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from clipcore.checkpoints import hub
from clipcore.cli import options
from clipcore.cli.library import NO_FOLDERS
from clipcore.cli.options import ClassifierGroup, Format, ModelGroup, grouped
from clipcore.cli.output import print_records, printable
from clipcore.cli.progress import progress_bar
from clipcore.cli.source import Name, Paths, Query, Source
from clipcore.errors import UsageError
from clipcore.inputs.files import Unreadable
from clipcore.library.library import Library
from clipcore.organize import applying, journal, undoing
from clipcore.organize import export as exports
from clipcore.organize.plan import Left, Plan, Report, Step
from clipcore.organize.sorting import check_target, plan_sort
from clipcore.organize.tagging import plan_tag
from clipcore.units import count_text, size_text

log = logging.getLogger(__name__)

commands = typer.Typer()

Apply = Annotated[bool, Option("--apply", help="Do it. Without this, it is only a preview.")]


@commands.command()
@grouped
def sort(
    into: Annotated[str, Option(metavar="FOLDER", help="Gets a folder for each label.")],
    paths: Paths = None,
    *,
    labels: ClassifierGroup,
    query: Query = None,
    name: Name = None,
    move: Annotated[bool, Option("--move", help="Move the files instead of copying.")] = False,
    apply: Apply = False,
    model: ModelGroup,
    form: options.FormatOption = Format.TABLE,
) -> None:
    """Copy or move photos into a folder for each label."""
    source = Source(paths, query, labels, model)
    name, target = source.name(name), check_target(into)
    _carry_out(plan_sort(source.results(), target, move=move, name=name), apply, form)


@commands.command()
@grouped
def tag(
    paths: Paths = None,
    *,
    labels: ClassifierGroup,
    query: Query = None,
    name: Name = None,
    apply: Apply = False,
    model: ModelGroup,
    form: options.FormatOption = Format.TABLE,
) -> None:
    """Add the labels as keywords to XMP sidecars. Photos are never written."""
    source = Source(paths, query, labels, model)
    name = source.name(name)
    _carry_out(plan_tag(source.results(), name=name), apply, form)


@commands.command()
@grouped
def export(
    to: Annotated[Path, Option(metavar="FILE", help="Its name ends in .csv or .json.")],
    paths: Paths = None,
    *,
    labels: ClassifierGroup,
    query: Query = None,
    replace: Annotated[bool, Option("--replace", help="Even if the file exists.")] = False,
    comma: Annotated[
        bool | None,
        Option("--decimal-comma/--decimal-point", help="For CSV. By default, as in your region."),
    ] = None,
    model: ModelGroup,
    form: options.FormatOption = Format.TABLE,
) -> None:
    """Save the scores, the model and the date taken as CSV or JSON."""
    source = Source(paths, query, labels, model)
    exports.check_export(to, replace=replace)
    results = source.results(top=None)
    with progress_bar("Exporting") as update:
        count = exports.export(
            results,
            to,
            model=hub.canonical(model.model),
            query=query or "",
            decimal_comma=_region_has_comma() if comma is None else comma,
            replace=replace,
            progress=update,
        )
    record = {"path": str(to), "photos": count}
    print_records([record], [(count_text(count, "photo"), str(to))], form)
    unreadable = [result for result in results if isinstance(result, Unreadable)]
    for file in unreadable:
        log.error("%s", file)
    raise typer.Exit(int(bool(unreadable)))


@commands.command()
def duplicates(form: options.FormatOption = Format.TABLE) -> None:
    """List the library's identical files and resized or recompressed copies, the best first."""
    with Library() as library, progress_bar("Comparing") as update:
        groups, has_folders = library.duplicates(progress=update), bool(library.drives())
    table: list[tuple[str, ...]] = []
    for group in groups:
        table += [("",) * 4] * bool(table)
        for at, copy in enumerate(group.copies):
            role = "identical" if copy.sha256 == group.copies[0].sha256 else "copy"
            path = copy.path if copy.online else f"{copy.path} (offline)"
            pixels = f"{copy.width} × {copy.height}"
            table.append((role if at else "best", pixels, size_text(copy.size), path))
    print_records([asdict(group) for group in groups], table, form)
    if not groups:
        log.warning("No duplicates." if has_folders else NO_FOLDERS)


@commands.command()
def undo(
    operation: Annotated[int | None, Argument(metavar="[ID]", help="From --list.")] = None,
    listing: Annotated[bool, Option("--list", help="Show the history instead.")] = False,
    form: options.FormatOption = Format.TABLE,
) -> None:
    """Undo an operation, by default the newest that is not undone."""
    if listing and operation is not None:
        raise UsageError("Give --list or an ID, not both.")
    if listing:
        past = journal.history()
        table = [(str(op.id), f"{op.time:%Y-%m-%d %H:%M}", op.state, op.title) for op in past]
        print_records([asdict(op) for op in past], table, form)
        if not past:
            _say("Nothing has been sorted, tagged or trashed yet.")
        return
    with progress_bar("Undoing") as update:
        report = undoing.undo("last" if operation is None else operation, progress=update)
    _print_steps(report.done, report.left, form, undone=True)
    words = f"Undid operation {report.operation} for {count_text(len(report.done), 'file')}."
    if report.left:
        words += f" `clipcore undo {report.operation}` tries the rest again."
    _say(words)
    raise typer.Exit(int(bool(report.left)))


def _carry_out(plan: Plan, apply: bool, form: Format) -> None:
    report = Report(None, plan.steps, [])
    if apply:
        try:
            with progress_bar("Working") as update:
                report = applying.apply(plan, progress=update)
        except KeyboardInterrupt:
            _say("Stopped. `clipcore undo` takes back what was done.")
            raise
    _print_steps(report.done, plan.left + report.left, form)
    if not plan.units:
        words = "There is nothing to do."
    elif not apply:
        words = f"Preview: {plan.title}. Nothing has changed; add --apply to do it."
    else:
        words = f"{plan.outcome(report)}. `clipcore undo {report.operation}` takes it back."
    _say(" ".join([words, *(f"{note}." for note in plan.notes)]))
    raise typer.Exit(int(bool(plan.left or report.left)))


def _print_steps(steps: list[Step], left: list[Left], form: Format, undone: bool = False) -> None:
    records: list[dict[str, object]] = [
        {"action": s.action, "path": s.path, "destination": s.destination, "labels": list(s.labels)}
        for s in steps
    ]
    if form is Format.JSON:
        records += [{"path": file.path, "error": file.reason} for file in left]

    def row(step: Step) -> tuple[str, ...]:
        verb = f"undo {step.action}" if undone else step.action
        if step.action == "tag":
            return verb, step.destination, ", ".join(step.labels)
        return verb, step.path, "" if step.action == "trash" else f"→ {step.destination}"

    print_records(records, map(row, steps), form)
    for file in left:
        log.error("%s", file)


def _say(words: str) -> None:
    sys.stdout.flush()
    print(printable(words), file=sys.stderr)


def _region_has_comma() -> bool:
    before = locale.setlocale(locale.LC_NUMERIC)
    with contextlib.suppress(locale.Error):
        locale.setlocale(locale.LC_NUMERIC, "")
    mark = locale.localeconv()["decimal_point"]
    locale.setlocale(locale.LC_NUMERIC, before)
    return mark == ","
