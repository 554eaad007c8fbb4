"""Shows progress on standard error."""

import contextlib
import sys
from collections.abc import Callable, Iterator

from rich import progress
from rich.console import Console

from clipcore.checkpoints.download import DownloadProgress
from clipcore.runtime.loading import load
from clipcore.runtime.model import Model
from clipcore.units import size_text


@contextlib.contextmanager
def progress_bar(
    title: str, amount: progress.ProgressColumn | None = None, *, hidden: bool = False
) -> Iterator[Callable[[int, int | None], None]]:
    """Give a function that takes the amount done and the total. Only a terminal shows the bar."""
    bar = progress.Progress(
        progress.TextColumn(title),
        progress.BarColumn(),
        amount or progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        disable=hidden or not sys.stderr.isatty(),
    )
    task = bar.add_task(title, total=None)
    with contextlib.nullcontext() if bar.disable else bar:
        yield lambda done, total: bar.update(task, completed=done, total=total)


def load_with_progress(model: str, device: str, precision: str) -> Model:
    with contextlib.ExitStack() as stack:
        update = None

        def show(download: DownloadProgress) -> None:
            nonlocal update
            if update is None:
                size = size_text(download.total)
                print(f"Downloading {download.name} ({size}). Ctrl+C cancels.", file=sys.stderr)
                update = stack.enter_context(progress_bar("Downloading", progress.DownloadColumn()))
            update(download.done, download.total)

        return load(model, device=device, precision=precision, progress=show)
