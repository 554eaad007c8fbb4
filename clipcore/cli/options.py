"""The options that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Option

from clipcore.errors import UsageError
from clipcore.zeroshot.classifier import Classifier
from clipcore.zeroshot.labels import parse_labels, read_labels


class Format(StrEnum):
    TABLE = "table"
    JSON = "json"
    CSV = "csv"


FormatOption = Annotated[
    Format, Option("--format", case_sensitive=False, help="JSON is one object a line.")
]
ModelOption = Annotated[
    str, Option("--model", metavar="NAME|FOLDER", help="A Hugging Face name, or a folder.")
]
DeviceOption = Annotated[str, Option("--device", help="auto, cpu, cuda, cuda:N, mps or xpu.")]
PrecisionOption = Annotated[str, Option("--precision", help="auto, exact, fast or float32.")]
LabelsOption = Annotated[
    list[str] | None, Option("--labels", metavar='"cat, dog"', help="Separated by commas.")
]
LabelsFileOption = Annotated[
    Path | None, Option("--labels-file", metavar="FILE", help="One a line, or comma-separated.")
]
TemplateOption = Annotated[
    list[str] | None,
    Option("--template", help="A prompt with {} for the label. Repeat it to average several."),
]
ClassifierOption = Annotated[
    Path | None, Option("--classifier", metavar="FILE", help="A saved classifier.")
]
ExamplesOption = Annotated[
    Path | None,
    Option("--examples", metavar="FOLDER", help="Images to learn from, in a subfolder per label."),
]
MultiLabelOption = Annotated[
    bool, Option("--multi-label", help="Judge each label on its own, so that several can apply.")
]
ThresholdOption = Annotated[
    float | None,
    Option("--threshold", help="How well a label must fit. Usually 4, or 3 with --multi-label."),
]


def labels_from(
    typed: list[str] | None, file: Path | None, saved: Path | None
) -> list[str] | Classifier | None:
    if sum(map(bool, (typed, file, saved))) > 1:
        raise UsageError("Give only one of --labels, --labels-file and --classifier.")
    if saved:
        return Classifier.load(saved)
    if file:
        return read_labels(file)
    return parse_labels("\n".join(typed)) if typed else None


def classifier_from(
    typed: list[str] | None,
    file: Path | None,
    saved: Path | None,
    templates: list[str] | None,
    examples: Path | None,
    multi_label: bool,
    threshold: float | None,
) -> Classifier:
    labels = labels_from(typed, file, saved)
    if labels is None and not examples:
        raise UsageError(
            'Give labels, with --labels "cat, dog", --labels-file FILE or --classifier FILE.'
        )
    return Classifier(
        labels.definition if isinstance(labels, Classifier) else labels or (),
        templates or None,
        examples=examples,
        multi_label=multi_label or None,
        threshold=threshold,
    )
