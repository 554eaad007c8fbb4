"""The commands, as thin views of the Python interface."""

import logging
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from clipcore.checkpoints.catalogue import list_models
from clipcore.checkpoints.hub import DEFAULT_MODEL
from clipcore.cli import options
from clipcore.cli.options import Format, labels_from
from clipcore.cli.output import print_classification, print_records
from clipcore.cli.progress import load_with_progress, progress_bar
from clipcore.errors import ClipError, UsageError
from clipcore.folders import user_path
from clipcore.inputs.files import Unreadable
from clipcore.units import memory_text, size_text
from clipcore.zeroshot import evaluation
from clipcore.zeroshot.classifier import DEFAULT_TEMPLATES, Classifier, expand_folders

log = logging.getLogger(__name__)

commands = typer.Typer(
    help="Classify photos with words. Nothing leaves this machine.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


@commands.command()
def classify(
    paths: Annotated[list[str], typer.Argument(metavar="PATH...", help="Images and folders.")],
    labels: options.LabelsOption = None,
    labels_file: options.LabelsFileOption = None,
    template: options.TemplateOption = None,
    top: Annotated[int | None, typer.Option(min=1, metavar="K", help="The best K only.")] = None,
    model: options.ModelOption = DEFAULT_MODEL,
    device: options.DeviceOption = "auto",
    precision: options.PrecisionOption = "auto",
    form: options.FormatOption = Format.TABLE,
) -> None:
    """Score each image against each label."""
    chosen = labels_from(labels, labels_file)
    if chosen is None:
        raise UsageError('Give labels, with --labels "cat, dog" or --labels-file FILE.')
    classifier = Classifier(chosen, template or DEFAULT_TEMPLATES)
    images = list(expand_folders(paths))
    if not images:
        raise ClipError(f"There are no images in {', '.join(paths)}.")
    loaded = load_with_progress(model, device, precision)
    failed = False
    # On a terminal, the results themselves show the progress.
    with progress_bar("Classifying", hidden=sys.stdout.isatty()) as update:
        for done, result in enumerate(classifier.stream(loaded, images, top=top), 1):
            print_classification(
                result, form, first=done == 1, one_label=len(classifier.labels) == 1
            )
            update(done, len(images))
            if isinstance(result, Unreadable):
                failed = True
                log.error("%s", result)
    raise typer.Exit(int(failed))


@commands.command("eval")
def evaluate(
    folder: Annotated[Path | None, typer.Argument(help="One subfolder per label.")] = None,
    captions: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A table with columns file and caption.")
    ] = None,
    labels: options.LabelsOption = None,
    labels_file: options.LabelsFileOption = None,
    template: options.TemplateOption = None,
    model: options.ModelOption = DEFAULT_MODEL,
    device: options.DeviceOption = "auto",
    precision: options.PrecisionOption = "auto",
    form: options.FormatOption = Format.TABLE,
) -> None:
    """Measure accuracy on labelled or captioned images."""
    source = folder or captions
    if not source or (folder and captions):
        raise UsageError("Give either a FOLDER or --captions FILE.")
    if captions and (labels or labels_file or template):
        raise UsageError("Captions are read as they are, without labels or templates.")
    if not user_path(source).exists():  # Say so before a download.
        raise ClipError(f"{source} does not exist.")
    chosen = labels_from(labels, labels_file)
    loaded = load_with_progress(model, device, precision)
    with progress_bar("Encoding") as update:
        result = (
            evaluation.evaluate_captions(loaded, source, progress=update)
            if captions
            else evaluation.evaluate(
                loaded, source, chosen, template or DEFAULT_TEMPLATES, progress=update
            )
        )
    for file in result.unreadable:
        log.error("%s", file)
    record = {name: value for name, value in vars(result).items() if name != "unreadable"}
    table = [(k, f"{v:.1%}" if isinstance(v, float) else f"{v:,}") for k, v in record.items()]
    print_records([record], table, form)
    raise typer.Exit(int(bool(result.unreadable)))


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
