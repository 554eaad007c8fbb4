"""Reads the images to learn from, each with what is said of it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from clipcore.errors import UsageError
from clipcore.inputs.files import Unreadable
from clipcore.zeroshot.captions import read_captions
from clipcore.zeroshot.classifier import Classifier
from clipcore.zeroshot.definition import means_none
from clipcore.zeroshot.labelled import looks_labelled, read_labelled
from clipcore.zeroshot.labels import label_key
from clipcore.zeroshot.tables import has_columns
from clipcore.zeroshot.templates import DEFAULT_TEMPLATES, Template

_LEAD_IN = re.compile(r"^((an? )?(photo|picture|image) of )?((an?|the) )?", re.IGNORECASE)


@dataclass(frozen=True)
class Examples:
    """A label counts as a caption. Each caption has `wordings`, and is scored by the first."""

    images: dict[Path | Unreadable, set[int]]  # With the numbers of their captions.
    captions: list[str]
    wordings: list[list[str]]
    labelled: bool


def read_examples(data: Path, templates: Sequence[str] | None, *, from_scratch: bool) -> Examples:
    labelled = data.is_dir() or (not has_columns(data, ["caption"]) and looks_labelled(data))
    if templates and not labelled:
        raise UsageError("Captions are read as they are, without templates.")
    numbers: dict[str, int] = {}
    images: dict[Path | Unreadable, set[int]] = {}
    captions: list[str] = []
    for image, caption in read_labelled(data) if labelled else read_captions(data):
        if labelled and means_none(caption):
            continue
        number = numbers.setdefault(label_key(caption), len(numbers))
        images.setdefault(image, set()).add(number)
        if number == len(captions):
            captions.append(caption)
    if labelled:
        forms = Classifier("any", templates or None).templates  # Which checks them.
        wordings = [_label_wordings(label, forms) for label in captions]
    else:
        wordings = [_reworded(caption) if from_scratch else [caption] for caption in captions]
    return Examples(images, captions, wordings, labelled)


def _label_wordings(label: str, templates: Sequence[str]) -> list[str]:
    """A folder named "grey_heron" is also typed with a space."""
    spellings = dict.fromkeys([label, label.replace("_", " ")])
    return [text for each in spellings for text in (*_prompts(each, templates), each)]


def _reworded(caption: str) -> list[str]:
    """A new model knows no wording but those it sees, so it is shown a query's and a label's."""
    subject = _LEAD_IN.sub("", caption).rstrip(".") or caption
    return [caption, subject, *_prompts(subject, DEFAULT_TEMPLATES)]


def _prompts(label: str, templates: Sequence[str]) -> list[str]:
    return [Template(template).fill(label) for template in templates]
