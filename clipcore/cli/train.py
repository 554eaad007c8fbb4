"""The command that trains a model."""

import sys
import time
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer
from rich.progress import DownloadColumn
from typer import Argument, Option

from clipcore.checkpoints.download import DownloadProgress
from clipcore.cli import options
from clipcore.cli.options import Format
from clipcore.cli.output import print_records, printable
from clipcore.cli.progress import progress_bar
from clipcore.training.progress import TrainingProgress
from clipcore.training.records import TrainingResult
from clipcore.units import count_text, duration_text

commands = typer.Typer()

_SECONDS_BEFORE_A_LINE, _SECONDS_BETWEEN_LINES = 2, 15


@commands.command()
def train(
    data: Annotated[
        Path, Argument(help="A table with columns file and caption, or one subfolder per label.")
    ],
    out: Annotated[Path, Option(metavar="FOLDER", help="A new folder for the model.")],
    preset: Annotated[
        str | None, Option(metavar="tiny|vit-b-32", help="Train this model from scratch.")
    ] = None,
    start_from: Annotated[
        str | None,
        Option("--from", metavar="NAME|FOLDER", help="Fine-tune this model, not the default."),
    ] = None,
    blocks: Annotated[
        int | None, Option(metavar="N", help="Fine-tune the last N blocks.  [default: 2]")
    ] = None,
    blend: Annotated[
        float, Option(metavar="SHARE", help="Mix in the starting weights, to keep general skill.")
    ] = 0.0,
    template: Annotated[
        list[str] | None, Option(help="A prompt with {} for the label. It may be repeated.")
    ] = None,
    epochs: Annotated[int | None, Option(metavar="N", help="Passes over the images.")] = None,
    batch_size: Annotated[int | None, Option(metavar="N", help="Images in a step.")] = None,
    learning_rate: Annotated[float | None, Option(metavar="RATE", help="At its peak.")] = None,
    held_out: Annotated[
        float, Option(metavar="SHARE", help="Images kept back to measure the result.")
    ] = 0.1,
    seed: Annotated[int, Option(metavar="N", help="The same seed gives the same model.")] = 0,
    device: options.DeviceOption = "auto",
    precision: Annotated[str, Option(help="auto (mixed) or float32.")] = "auto",
    form: options.FormatOption = Format.TABLE,
) -> None:
    """Fine-tune a model, or train one from scratch. Repeat the command to resume it."""
    from clipcore.training import run  # Imports torch.

    with _Display() as display:
        result = run.train(
            data,
            out,
            preset=preset,
            start_from=start_from,
            templates=template,
            epochs=epochs,
            batch_size=batch_size,
            learning_rate=learning_rate,
            blocks=blocks,
            blend=blend,
            held_out=held_out,
            seed=seed,
            device=device,
            precision=precision,
            progress=display.training,
            download_progress=display.download,
        )
    record = asdict(result)
    if form is Format.CSV:
        for side in ("before", "after"):
            record |= {f"{side}_{name}": value for name, value in (record.pop(side) or {}).items()}
    print_records([record], _table(result), form)
    print(
        f"Saved in {printable(result.folder)}. Use it with --model, or Folder… in Settings.",
        file=sys.stderr,
    )


def _table(result: TrainingResult) -> list[tuple[str, ...]]:
    title = f"Trained on {count_text(result.images, 'image')}"
    if not (result.before and result.after):
        return [(f"{title}. None was held out, so the result is not measured.",)]
    both = result.before, result.after
    return [
        (f"{title}; on {result.held_out:,} held out", "Before", "After"),
        ("Image finds its text first", *(f"{scores.top1:.1%}" for scores in both)),
        ("Text finds its image first", *(f"{scores.text_to_image_r1:.1%}" for scores in both)),
        ("Loss", *(f"{scores.loss:.3f}" for scores in both)),
    ]


class _Display(ExitStack):
    """A bar for each stage on a terminal, and a line now and then for a log."""

    def __init__(self) -> None:
        super().__init__()
        self._stage = ""
        self._line_due = 0.0

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        super().__exit__(None, None, None)
        if kind is KeyboardInterrupt:
            print("Stopped. Run the same command to go on.", file=sys.stderr)

    def download(self, progress: DownloadProgress) -> None:
        self._show_bar("Downloading", progress.done, progress.total, DownloadColumn())

    def training(self, progress: TrainingProgress) -> None:
        self._show_bar(progress.stage, progress.done, progress.total)
        loss = "" if progress.loss is None else f", loss {progress.loss:.3f}"
        if time.monotonic() >= self._line_due and (loss or not sys.stderr.isatty()):
            self._line_due = time.monotonic() + _SECONDS_BETWEEN_LINES
            print(
                f"{progress.stage}: {progress.done:,} of {progress.total:,}{loss}, "
                f"{duration_text(progress.seconds_left)} left",
                file=sys.stderr,
            )

    def _show_bar(
        self, stage: str, done: int, total: int, amount: DownloadColumn | None = None
    ) -> None:
        if stage != self._stage:
            self.close()
            self._line_due = time.monotonic() + _SECONDS_BEFORE_A_LINE
            self._stage, self._bar = stage, self.enter_context(progress_bar(stage, amount))
        self._bar(done, total)
