"""The options that several commands share."""

from collections.abc import Callable
from dataclasses import dataclass, fields, is_dataclass
from enum import StrEnum
from functools import wraps
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from clipcore.checkpoints.hub import DEFAULT_MODEL
from clipcore.cli import progress
from clipcore.errors import UsageError
from clipcore.runtime.loading import DeferredModel
from clipcore.runtime.model import Model
from clipcore.runtime.options import check_device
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
TemplateOption = Annotated[
    list[str] | None,
    Option("--template", help="A prompt with {} for the label. Repeat it to average several."),
]
ExamplesOption = Annotated[
    Path | None,
    Option("--examples", metavar="FOLDER", help="Images to learn from, in a subfolder per label."),
]


@dataclass(frozen=True)
class ModelGroup:
    model: ModelOption = DEFAULT_MODEL
    device: DeviceOption = "auto"
    precision: PrecisionOption = "auto"

    def load(self) -> Model:
        return progress.load_with_progress(self.model, self.device, self.precision)

    def deferred(self) -> DeferredModel:
        check_device(self.device)
        return DeferredModel(self.model, self.precision, self.load)


@dataclass(frozen=True)
class LabelGroup:
    labels: Annotated[
        list[str] | None, Option(metavar='"cat, dog"', help="Separated by commas.")
    ] = None
    labels_file: Annotated[
        Path | None, Option(metavar="FILE", help="One a line, or comma-separated.")
    ] = None
    saved: Annotated[
        Path | None, Option("--classifier", metavar="FILE", help="A saved classifier.")
    ] = None

    def read(self) -> list[str] | Classifier | None:
        if sum(map(bool, (self.labels, self.labels_file, self.saved))) > 1:
            raise UsageError("Give only one of --labels, --labels-file and --classifier.")
        if self.saved:
            return Classifier.load(self.saved)
        if self.labels_file:
            return read_labels(self.labels_file)
        return parse_labels("\n".join(self.labels)) if self.labels else None


@dataclass(frozen=True)
class ClassifierGroup(LabelGroup):
    template: TemplateOption = None
    examples: ExamplesOption = None
    multi_label: Annotated[
        bool, Option("--multi-label", help="Judge each label on its own, so several can apply.")
    ] = False
    threshold: Annotated[
        float | None,
        Option(help="How well a label must fit. Usually 4, or 2.8 with --multi-label."),
    ] = None

    def classifier(self) -> Classifier:
        labels = self.read()
        if labels is None and not self.examples:
            raise UsageError(
                'Give labels, with --labels "cat, dog", --labels-file FILE or --classifier FILE.'
            )
        return Classifier(
            labels.definition if isinstance(labels, Classifier) else labels or (),
            self.template or None,
            examples=self.examples,
            multi_label=self.multi_label or None,
            threshold=self.threshold,
        )


def grouped(command: Callable[..., None]) -> Callable[..., None]:
    """A parameter whose type is a dataclass stands for an option for each of its fields."""
    own = signature(command).parameters
    groups: dict[str, Any] = {n: p.annotation for n, p in own.items() if is_dataclass(p.annotation)}

    @wraps(command)
    def run(**given: Any) -> None:
        for name, group in groups.items():
            given[name] = group(**{field.name: given.pop(field.name) for field in fields(group)})
        command(**given)

    flat = [
        option.replace(kind=Parameter.KEYWORD_ONLY)
        for name, each in own.items()
        for option in (signature(groups[name]).parameters.values() if name in groups else [each])
    ]
    run.__signature__ = Signature(flat)  # type: ignore[attr-defined]
    run.__annotations__ = {option.name: option.annotation for option in flat}
    return run
