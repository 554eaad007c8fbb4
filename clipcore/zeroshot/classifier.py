"""Classifies images by the labels that describe them best."""

import logging
import os
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass

import numpy as np

from clipcore.errors import UsageError
from clipcore.inputs.files import PassedOver, Unreadable, find_images
from clipcore.runtime.model import Model, several
from clipcore.runtime.pipeline import ImageSource
from clipcore.store.lookup import LibraryPhoto
from clipcore.zeroshot.labels import distinct_labels, parse_labels
from clipcore.zeroshot.scores import LabelVectors, Score

log = logging.getLogger(__name__)

SLOT = "{}"
DEFAULT_TEMPLATES = ("a photo of a {}.",)


@dataclass(frozen=True)
class Classification:
    path: str | None  # None for an image that was passed in memory.
    label: str
    match: bool  # Always true: the best label is reported however poorly it fits.
    scores: list[Score]


class Classifier:
    """Labels, with the templates that turn each into prompts. It works with any model."""

    def __init__(
        self, labels: str | Iterable[str], templates: str | Iterable[str] = DEFAULT_TEMPLATES
    ) -> None:
        self.labels = tuple(
            parse_labels(labels) if isinstance(labels, str) else distinct_labels(labels)
        )
        self.templates: tuple[str, ...] = tuple(dict.fromkeys(several(templates)))
        if not self.labels:
            raise UsageError("There are no labels. Give at least one, as in “cat, dog”.")
        if not self.templates:
            raise UsageError(f"There are no templates. Give one, as in “{DEFAULT_TEMPLATES[0]}”")
        for template in self.templates:
            if template.count(SLOT) != 1:
                raise UsageError(
                    f"The template “{template}” needs exactly one {SLOT} for the label."
                )

    def encode(self, model: Model) -> LabelVectors:
        """A label's vector is the direction of the mean of its prompts' vectors."""
        prompts = [form.replace(SLOT, label) for label in self.labels for form in self.templates]
        shape = (len(self.labels), len(self.templates))
        vectors = model.encode_texts(prompts).reshape(*shape, -1).mean(axis=1)
        longest = np.reshape(model.count_tokens(prompts), shape).max(axis=1)
        return LabelVectors(
            self.labels,
            vectors / np.linalg.norm(vectors, axis=1, keepdims=True),
            model.info.scale,
            frozenset(self.labels[i] for i in np.flatnonzero(longest > model.info.context)),
        )

    def classify(
        self, model: Model, images: Iterable[ImageSource], *, top: int | None = None
    ) -> list[Classification | Unreadable]:
        """One result for each image, in order. A folder stands for the images in it."""
        return list(self.stream(model, expand_folders(images), top=top))

    def stream(
        self, model: Model, images: Iterable[ImageSource | Unreadable], *, top: int | None = None
    ) -> Generator[Classification | Unreadable, None, None]:
        """Yield each image's result as soon as it is known. `top` limits its scores."""
        if top is not None and top < 1:
            raise UsageError("`top` must be at least 1.")
        labels = self.encode(model)
        warn_too_long([label for label in self.labels if label in labels.too_long], model)
        with closing(model.stream_images(images, use_library=True)) as batches:
            for batch in batches:
                for image in batch:
                    if isinstance(image, Unreadable):
                        yield image
                    else:
                        scores = labels.scores(image.vector, top)
                        yield Classification(image.path, scores[0].label, True, scores)


def expand_folders(images: Iterable[ImageSource]) -> Iterator[ImageSource | Unreadable]:
    passed_over = []
    for image in several(images):
        if isinstance(image, LibraryPhoto) or not isinstance(image, str | os.PathLike):
            yield image
            continue
        for found in find_images([image]):
            if isinstance(found, PassedOver):
                passed_over.append(found.path)
            else:
                yield found
    if passed_over:
        log.warning("Passed over as not images: %s.", _first_of(passed_over))


def warn_too_long(texts: Sequence[str], model: Model) -> None:
    if texts:
        log.warning(
            "Too long for the model's context of %d tokens, and cut to fit: %s.",
            model.info.context,
            _first_of([f"“{text[:60]}…”" for text in texts]),
        )


def _first_of(names: Sequence[str]) -> str:
    return names[0] if len(names) == 1 else f"{names[0]} and {len(names) - 1:,} more"
