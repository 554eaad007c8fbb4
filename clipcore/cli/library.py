"""The commands for the library."""

import logging
from dataclasses import asdict, replace
from datetime import datetime
from typing import Annotated

import typer
from typer import Argument, Option

from clipcore.cli import options
from clipcore.cli.options import Format, ModelGroup, grouped
from clipcore.cli.output import print_records
from clipcore.cli.progress import progress_bar
from clipcore.errors import LibraryError
from clipcore.library.library import Library
from clipcore.library.views import Status
from clipcore.units import count_text

log = logging.getLogger(__name__)

commands = typer.Typer()

_DAY = ["%Y-%m-%d"]
NO_FOLDERS = "The library has no folders yet. Add one with `clipcore index FOLDER`."


def warn_if_uncovered(status: Status) -> None:
    if status.covered < status.photos:
        log.warning(
            f"This model covers {status.covered:,} of {count_text(status.photos, 'photo')}. "
            "`clipcore index` encodes the rest."
        )


@commands.command()
@grouped
def index(
    folders: Annotated[list[str] | None, Argument(metavar="[FOLDER]...")] = None,
    retry: Annotated[bool, Option("--retry", help="Read the skipped files again.")] = False,
    *,
    model: ModelGroup,
    form: options.FormatOption = Format.TABLE,
) -> None:
    """Add folders to the library. With none, bring every known folder up to date."""
    with Library(model.deferred()) as library:
        added, failed = [], False
        for folder in folders or ():
            try:
                added.append(library.add_folder(folder))
            except LibraryError as error:
                failed = True
                log.error("%s", error)
        if failed and not added:
            raise typer.Exit(1)
        if not library.drives():
            raise LibraryError(NO_FOLDERS)
        if retry:
            library.retry_skipped()
        run = library.indexing(added or None)
        with progress_bar("Indexing") as update:
            for step in run.steps():
                update(step.done, step.total)
        record = asdict(run.report())
        for known in library.folders():
            for path in known.offline_parts if known.online else [known.path]:
                log.warning("%s is offline or empty. Any photos from it stay in the library.", path)
    print_records([record], [(name, f"{count:,}") for name, count in record.items()], form)
    if record["skipped"]:
        log.warning(
            "Skipped %s. `clipcore status` says why.", count_text(record["skipped"], "file")
        )
    raise typer.Exit(int(failed))


@commands.command()
@grouped
def search(
    text: Annotated[list[str] | None, Argument(metavar="[TEXT]")] = None,
    like: Annotated[list[str] | None, Option(metavar="IMAGE", help="An example.")] = None,
    avoid: Annotated[list[str] | None, Option("--not", metavar="TEXT", help="To avoid.")] = None,
    folder: Annotated[str | None, Option("--in", metavar="FOLDER")] = None,
    since: Annotated[datetime | None, Option(formats=_DAY, help="Taken on or after.")] = None,
    until: Annotated[datetime | None, Option(formats=_DAY, help="Taken on or before.")] = None,
    camera: Annotated[str | None, Option(help="Its name, or part of it.")] = None,
    kind: Annotated[str | None, Option("--type", help="Such as JPEG, HEIC or RAW.")] = None,
    top: Annotated[int | None, Option(min=1, metavar="K", help="The first K only.")] = None,
    everything: Annotated[bool, Option("--all", help="Also what does not match.")] = False,
    *,
    model: ModelGroup,
    form: options.FormatOption = Format.TABLE,
) -> None:
    """Find photos by words or by example. With neither, list them newest first."""
    words = " ".join(text or ())
    searching = bool(words.strip() or like or avoid)
    with Library(model.deferred() if searching else None) as library:
        if not library.drives():
            log.warning(NO_FOLDERS)
            return
        hits = library.search(
            words,
            like=like or (),
            avoid=avoid or (),
            folder=folder,
            since=since,
            until=until,
            camera=camera,
            format=kind,
            top=top,
            all=everything,
        )
        status = library.status(list_skipped=False)
    table = [
        (
            f"{hit.taken:%Y-%m-%d}" if hit.cosine is None else f"{hit.cosine:.3f}",
            hit.path,
            ", ".join(["no match"] * (not hit.match) + ["offline"] * (not hit.online)),
        )
        for hit in hits
    ]
    print_records([vars(hit) for hit in hits], table, form)
    if searching:
        warn_if_uncovered(status)
    if not hits:
        log.warning(
            "No matches." + " --all shows the nearest photos." * (searching and not everything)
        )


@commands.command()
@grouped
def status(
    *,
    model: ModelGroup,
    form: options.FormatOption = Format.TABLE,
) -> None:
    """Show the library's folders, and account for every file in them."""
    deferred = model.deferred()
    with Library() as library:
        has_photos = bool(library.status(list_skipped=False).photos)
    usable = has_photos and deferred.on_disk
    with Library(deferred if usable else None) as library:
        state = library.status()
    if not usable:  # A model that is not downloaded has encoded nothing.
        state = replace(state, pending=state.pending + state.photos)
    table = [(name, f"{getattr(state, name):,}") for name in ("photos", "covered", "pending")]
    for folder in state.folders:
        table.append(("online" if folder.online else "offline", folder.path))
        table += [("excluded", path) for path in folder.excluded]
    table += [("skipped", f"{file.path}: {file.reason}") for file in state.skipped]
    print_records([asdict(state)], table, form)


@commands.command()
def forget(folder: str, form: options.FormatOption = Format.TABLE) -> None:
    """Erase a folder from the library, or exclude a subfolder. Its files are not touched."""
    with Library() as library:
        before = library.status(list_skipped=False).photos
        library.remove_folder(folder)
        erased = before - library.status(list_skipped=False).photos
    print_records([{"erased": erased}], [("erased", count_text(erased, "photo"))], form)


@commands.command()
def relocate(old: str, new: str, form: options.FormatOption = Format.TABLE) -> None:
    """Point one of the library's folders at its new place."""
    with Library() as library:
        library.relocate_folder(old, new)
    print_records([{"old": old, "new": new}], [(old, "is now", new)], form)
