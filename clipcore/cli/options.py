"""The options that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Option

from clipcore.errors import UsageError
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


def labels_from(typed: list[str] | None, file: Path | None) -> list[str] | None:
    if typed and file:
        raise UsageError("Give --labels or --labels-file, not both.")
    if file:
        return read_labels(file)
    return parse_labels("\n".join(typed)) if typed else None
