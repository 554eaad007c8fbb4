"""Classifies images by the labels that describe them best."""

import logging
import os
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Self

from clipcore.errors import ClipError, ImageError, UsageError
from clipcore.folders import user_path
from clipcore.inputs.files import PassedOver, PathLike, Unreadable, find_images
from clipcore.runtime.model import Model, several
from clipcore.runtime.pipeline import ImageSource
from clipcore.steps import finish
from clipcore.store.lookup import LibraryPhoto
from clipcore.zeroshot.classifier_file import read_definition, write_definition
from clipcore.zeroshot.definition import Definition, Label, means_none
from clipcore.zeroshot.examples import Example
from clipcore.zeroshot.labelled import read_labelled
from clipcore.zeroshot.labels import distinct_labels, label_key, parse_labels
from clipcore.zeroshot.preparer import Preparer
from clipcore.zeroshot.scores import Score, Scorer, Scores
from clipcore.zeroshot.templates import DEFAULT_TEMPLATES, SLOT, Template

log = logging.getLogger(__name__)

Labels = str | Iterable[str | Label]
Templates = str | Iterable[str | Template]
# A folder with a subfolder for each label, a table of files and labels, or images by label.
Examples = PathLike | Mapping[str, PathLike | Iterable[PathLike]]


@dataclass(frozen=True)
class Classification:
    path: str | None  # None for an image that was passed in memory.
    label: str  # The best, however poorly it fits.
    match: bool  # False when none of the labels fits.
    labels: list[str]  # Those that apply: none, the best or, in multi-label mode, several.
    scores: list[Score]

    @classmethod
    def of(cls, path: str | None, scores: Scores, top: int | None = None) -> Self:
        return cls(path, scores[0].label, scores.match, scores.matching, scores.top(top))


class Classifier:
    """Labels, the templates that turn each into prompts, and any examples. It fits any model."""

    def __init__(
        self,
        labels: Labels | Definition = (),
        templates: Templates | None = None,
        *,
        examples: Examples | None = None,
        multi_label: bool | None = None,
        threshold: float | None = None,
    ) -> None:
        """Given a `Definition`, the other arguments change it."""
        given = labels if isinstance(labels, Definition) else Definition(_as_labels(labels))
        if templates is not None:
            rows = (Template(t) if isinstance(t, str) else t for t in several(templates))
            given = replace(given, templates=tuple(rows))
        if multi_label is not None and multi_label != given.multi_label:
            given = replace(given, multi_label=multi_label, threshold=None)
        if threshold is not None:
            given = replace(given, threshold=threshold)
        self.definition = _checked(given if examples is None else _taught(given, examples))

    @classmethod
    def load(cls, path: PathLike) -> Self:
        definition = read_definition(user_path(path))
        try:
            return cls(definition)
        except UsageError as error:
            raise ClipError(f"{path}: {error}") from error

    def save(self, path: PathLike, model: Model | None = None) -> None:
        """The file holds the examples' vectors for `model`, and for each one used so far."""
        if model and self.definition.examples:
            self.encode(model)
        if any(not example.encodings for example in self.definition.examples) and not model:
            log.warning("%s needs its example photos in place. Save it with a model.", path)
        write_definition(self.definition, user_path(path))

    @property
    def labels(self) -> tuple[str, ...]:
        return self.definition.names

    @property
    def templates(self) -> tuple[str, ...]:
        return tuple(template.text for template in self.definition.active_templates)

    def encode(self, model: Model) -> Scorer:
        scorer = finish(Preparer().steps(self.definition, model))
        warn_too_long([label for label in self.labels if label in scorer.too_long], model)
        return scorer

    def classify(
        self, model: Model, images: Iterable[ImageSource], *, top: int | None = None
    ) -> list[Classification | Unreadable]:
        """One result for each image, in order. A folder stands for the images in it."""
        found = expand_folders(images)
        # Counted where that is safe, since many are encoded another way than a few.
        return list(
            self.stream(model, found if isinstance(images, Iterator) else list(found), top=top)
        )

    def stream(
        self, model: Model, images: Iterable[ImageSource | Unreadable], *, top: int | None = None
    ) -> Generator[Classification | Unreadable, None, None]:
        """Yield each image's result as soon as it is known. `top` limits its scores."""
        if top is not None and top < 1:
            raise UsageError("`top` must be at least 1.")
        scorer = self.encode(model)
        with closing(model.stream_images(images, use_library=True)) as batches:
            for batch in batches:
                for image in batch:
                    if isinstance(image, Unreadable):
                        yield image
                    else:
                        yield Classification.of(image.path, scorer.scores(image.vector), top)


def _as_labels(given: Labels) -> tuple[Label, ...]:
    labels = parse_labels(given) if isinstance(given, str) else list(given)
    full = {label_key(each.name): each for each in reversed(labels) if isinstance(each, Label)}
    names = distinct_labels(each.name if isinstance(each, Label) else each for each in labels)
    return tuple(
        replace(label, name=name, synonyms=tuple(distinct_labels(several(label.synonyms))))
        if (label := full.get(label_key(name)))
        else Label(name)
        for name in names
    )


def _checked(definition: Definition) -> Definition:
    if not definition.labels:
        raise UsageError("There are no labels. Give at least one, as in “cat, dog”.")
    enabled = [template for template in definition.templates if template.enabled]
    if not enabled:
        raise UsageError(f"There are no templates. Give one, as in “{DEFAULT_TEMPLATES[0]}”")
    for template in enabled:
        if template.slots != 1:
            raise UsageError(
                f"The template “{template.text}” needs exactly one {SLOT} for the label."
            )
    return definition


def _taught(definition: Definition, examples: Examples) -> Definition:
    if isinstance(examples, Mapping):
        pairs = [
            (image, name)
            for name, images in examples.items()
            for image in find_images(several(images))  # type: ignore[arg-type]
            if not isinstance(image, PassedOver)
        ]
    else:
        pairs = read_labelled(examples)
    by_name: dict[str, list[Example]] = {}
    for image, name in pairs:
        try:
            if isinstance(image, Unreadable):
                raise ImageError(image.error)
            by_name.setdefault(name, []).append(Example.of(image))
        except ImageError as error:
            path = image.path if isinstance(image, Unreadable) else str(image)
            log.warning("%s It is left out of the examples.", Unreadable(path, str(error)))
    if not definition.labels:
        definition = definition.including(name for _, name in pairs)
    for name, images in by_name.items():
        index = definition.index_of(name)
        if index is None and not means_none(name):
            raise ClipError(
                f"There are examples of “{name}”, which is not a label. Add it to them."
            )
        definition = definition.with_answer(images, index, teach=True)
    return definition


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
