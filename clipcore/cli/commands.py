"""The commands that need only a model."""

import logging
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from clipcore.checkpoints.catalogue import list_models
from clipcore.cli import options
from clipcore.cli.options import ClassifierGroup, Format, LabelGroup, ModelGroup, grouped
from clipcore.cli.output import print_classification, print_records
from clipcore.cli.progress import progress_bar
from clipcore.errors import ClipError, UsageError
from clipcore.folders import user_path
from clipcore.inputs.files import Unreadable
from clipcore.units import memory_text, size_text
from clipcore.zeroshot import evaluation
from clipcore.zeroshot.classifier import expand_folders

log = logging.getLogger(__name__)

_LABELLED = "One subfolder per label, or a table with columns file and label."

commands = typer.Typer(
    help="Classify photos with words. Nothing leaves this machine.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


@commands.command()
@grouped
def classify(
    paths: Annotated[list[str], typer.Argument(metavar="PATH...", help="Images and folders.")],
    *,
    labels: ClassifierGroup,
    top: Annotated[int | None, typer.Option(min=1, metavar="K", help="The best K only.")] = None,
    model: ModelGroup,
    form: options.FormatOption = Format.TABLE,
) -> None:
    """Score each image against each label."""
    classifier = labels.classifier()
    images = list(expand_folders(paths))
    if not images:
        raise ClipError(f"There are no images in {', '.join(paths)}.")
    loaded = model.load()
    failed, unmatched = False, 0
    # On a terminal, the results themselves show the progress.
    with progress_bar("Classifying", hidden=sys.stdout.isatty()) as update:
        for done, result in enumerate(classifier.stream(loaded, images, top=top), 1):
            print_classification(result, form, first=done == 1, definition=classifier.definition)
            update(done, len(images))
            if isinstance(result, Unreadable):
                failed = True
                log.error("%s", result)
            elif not result.match:
                unmatched += 1
    if classifier.definition.hides_most(unmatched, len(images)):
        log.warning(
            f"{unmatched:,} of {len(images):,} images fit none of the labels. If they should, "
            "give a few --examples of each label, or lower the --threshold."
        )
    raise typer.Exit(int(failed))


@commands.command("eval")
@grouped
def evaluate(
    folder: Annotated[Path | None, typer.Argument(help=_LABELLED)] = None,
    captions: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A table with columns file and caption.")
    ] = None,
    *,
    labels: ClassifierGroup,
    model: ModelGroup,
    form: options.FormatOption = Format.TABLE,
) -> None:
    """Measure accuracy on labelled or captioned images."""
    source = folder or captions
    if not source or (folder and captions):
        raise UsageError("Give either a FOLDER or --captions FILE.")
    if captions and labels != ClassifierGroup():
        raise UsageError("Captions are read as they are, without labels, templates or examples.")
    if not user_path(source).exists():  # Say so before a download.
        raise ClipError(f"{source} does not exist.")
    # Labels are only ranked, so --multi-label and --threshold change nothing.
    chosen, templates = labels.read(), labels.template or None
    loaded = model.load()
    with progress_bar("Encoding") as update:
        result = (
            evaluation.evaluate_captions(loaded, source, progress=update)
            if captions
            else evaluation.evaluate(
                loaded, source, chosen, templates, examples=labels.examples, progress=update
            )
        )
    _report(result, form)
    raise typer.Exit(int(bool(result.unreadable)))


@commands.command()
@grouped
def tune(
    folder: Annotated[Path, typer.Argument(help=_LABELLED)],
    *,
    labels: LabelGroup,
    save: Annotated[Path | None, typer.Option(metavar="FILE", help="For the result.")] = None,
    model: ModelGroup,
    form: options.FormatOption = Format.TABLE,
) -> None:
    """Find the best templates on half of the images, and measure them on the rest."""
    chosen = labels.read()
    loaded = model.load()
    with progress_bar("Working") as update:
        result = evaluation.find_templates(loaded, folder, chosen, progress=update)
    _report(result, form, templates=list(result.classifier.templates))
    if save:  # After the report, which a name that can't be used must not cost.
        result.classifier.save(save, loaded)
    raise typer.Exit(int(bool(result.unreadable)))


def _report(result: evaluation.Evaluation | evaluation.Tuned, form: Format, **more: object) -> None:
    def shown(name: str, value: object) -> str:
        if isinstance(value, float):
            return f"{value:.2g}" if name == "p_value" else f"{value:.1%}"
        return " | ".join(value) if isinstance(value, list) else f"{value:,}"

    for file in result.unreadable:
        log.error("%s", file)
    record = {k: v for k, v in vars(result).items() if isinstance(v, int | float)} | more
    print_records([record], [(name, shown(name, value)) for name, value in record.items()], form)


@commands.command()
def models(form: options.FormatOption = Format.TABLE) -> None:
    """List the suggested models. Other CLIP and SigLIP checkpoints work too."""
    listed = list_models()
    table = [("Model", "Size", "Licence", "Languages", "ImageNet", "On disk")] + [
        (
            model.name,
            size_text(model.size),
            model.licence,
            model.languages,
            f"{model.imagenet_top1:.1%}",
            "yes" if model.downloaded else "no",
        )
        for model in listed
    ]
    print_records([asdict(model) for model in listed], table, form)


@commands.command()
def devices(form: options.FormatOption = Format.TABLE) -> None:
    """List the devices that a model can run on."""
    from clipcore.runtime.devices import list_devices, unusable_gpu  # Imports torch.

    found = list_devices()
    table = [("Device", "Name", "Memory")]
    table += [(device.device, device.name, memory_text(device.memory)) for device in found]
    print_records([asdict(device) for device in found], table, form)
    if reason := unusable_gpu():
        log.warning(reason)
