"""Measures a model on images whose right answers are known."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import compress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from clipcore.arrays import Ids, Vectors
from clipcore.errors import ClipError, ImageError
from clipcore.folders import user_path
from clipcore.inputs.files import PathLike, Unreadable
from clipcore.runtime.model import Model
from clipcore.steps import Progress, finish
from clipcore.units import count_text
from clipcore.zeroshot.captions import read_captions
from clipcore.zeroshot.classifier import Classifier, Examples, Labels, Templates, warn_too_long
from clipcore.zeroshot.definition import Definition, means_none
from clipcore.zeroshot.evidence import Known, truth_of
from clipcore.zeroshot.examples import content_id
from clipcore.zeroshot.labelled import read_labelled
from clipcore.zeroshot.scoreboard import Scoreboard
from clipcore.zeroshot.tuning import tuning_steps

log = logging.getLogger(__name__)


_QUERIES_AT_ONCE = 256


@dataclass(frozen=True)
class Evaluation:
    """Shares from 0 to 1. `images` leaves out the `unreadable` ones."""

    images: int
    top1: float
    top5: float
    unreadable: list[Unreadable]


@dataclass(frozen=True)
class CaptionEvaluation(Evaluation):
    """Here `top1` and `top5` are for an image finding one of its own captions."""

    text_to_image_r1: float
    text_to_image_r5: float


@dataclass(frozen=True)
class Tuned:
    """`before` and `after` are top-1 on the `images` that had no part in the choice."""

    classifier: Classifier
    images: int
    before: float
    after: float
    fixed: int
    broken: int
    p_value: float
    unreadable: list[Unreadable]


def evaluate(
    model: Model,
    images: PathLike,
    labels: Labels | Classifier | None = None,
    templates: Templates | None = None,
    *,
    examples: Examples | None = None,
    progress: Progress | None = None,
) -> Evaluation:
    """Rank `labels`, or else the images' own, for a folder per label or a table of labels."""
    pairs, classifier = _labelled(images, labels, templates, examples)
    scorer = classifier.encode(model)
    vectors, known, unreadable = _encode_labelled(model, pairs, progress)
    ids, truth = truth_of(classifier.definition, known)
    if len(ids) < len(known):
        left_out = count_text(len(known) - len(ids), "image")
        log.warning("Not counted, having served as examples or for tuning: %s.", left_out)
    if not len(ids):
        raise ClipError(f"No image in {images} is new to the classifier. Give it other images.")
    top1, top5 = _recall(
        vectors[ids], truth, lambda part: scorer.measure(part).logits, np.arange(len(scorer.labels))
    )
    return Evaluation(len(ids), top1, top5, unreadable)


def find_templates(
    model: Model,
    images: PathLike,
    labels: Labels | Classifier | None = None,
    *,
    progress: Progress | None = None,
) -> Tuned:
    """Pick from the presets on half of the labelled images, and measure on the other half."""
    pairs, classifier = _labelled(images, labels, None, None)
    classifier.encode(model)  # Which says so if its examples need another model.
    vectors, known, unreadable = _encode_labelled(model, pairs, progress)
    steps = tuning_steps(classifier.definition, model, Scoreboard.of(vectors), known)
    found = finish(steps, lambda step: progress and progress(step.done, step.total))
    return Tuned(
        Classifier(found.applied_to(classifier.definition)),
        found.images,
        found.before,
        found.after,
        len(found.change.fixed),
        len(found.change.broken),
        found.change.p_value,
        unreadable,
    )


def evaluate_captions(
    model: Model, file: PathLike, *, progress: Progress | None = None
) -> CaptionEvaluation:
    """Search a table's images by its captions, and the other way round."""
    pairs = read_captions(user_path(file))
    index_of = {image: index for index, image in enumerate(dict(pairs))}
    images, read, unreadable = _encode(model, list(index_of), progress)
    pairs = [(image, caption) for image, caption in pairs if read[index_of[image]]]
    captions = [caption for _, caption in pairs]
    counts = zip(captions, model.count_tokens(captions), strict=True)
    warn_too_long([caption for caption, count in counts if count > model.info.context], model)
    parts = []
    for start in range(0, len(captions), _QUERIES_AT_ONCE):
        if progress:
            progress(start, len(captions))
        parts.append(model.encode_texts(captions[start : start + _QUERIES_AT_ONCE]))
    texts, owners = np.concatenate(parts), np.array([index_of[image] for image, _ in pairs])
    ids = np.flatnonzero(read)
    return CaptionEvaluation(
        len(images),
        *_recall(images, ids, lambda part: part @ texts.T, owners),
        unreadable,
        *_recall(texts, owners, lambda part: part @ images.T, ids),
    )


def _labelled(
    images: PathLike,
    labels: Labels | Classifier | None,
    templates: Templates | None,
    examples: Examples | None,
) -> tuple[list[tuple[Path | Unreadable, str]], Classifier]:
    pairs = read_labelled(images)
    if labels is None:
        definition = Definition().including(name for _, name in pairs)
    else:
        definition = (labels if isinstance(labels, Classifier) else Classifier(labels)).definition
    strangers = {name for _, name in pairs if definition.index_of(name) is None}
    for name in sorted(strangers):
        if not means_none(name):
            raise ClipError(f"“{name}” in {images} is not one of the labels. Add it to them.")
    classifier = Classifier(definition, templates, examples=examples)
    return [(image, name) for image, name in pairs if name not in strangers], classifier


def _encode_labelled(
    model: Model, pairs: Sequence[tuple[Path | Unreadable, str]], progress: Progress | None
) -> tuple[Vectors, dict[int, Known], list[Unreadable]]:
    """Vectors, with what is known about each row."""
    vectors, read, unreadable = _encode(model, [image for image, _ in pairs], progress)
    known = {}
    for row, (image, name) in enumerate(compress(pairs, read)):
        assert isinstance(image, Path)
        try:
            known[row] = Known(name, content_id(image))
        except ImageError as error:
            unreadable.append(Unreadable(str(image), str(error)))
    return vectors, known, unreadable


def _encode(
    model: Model, images: Sequence[Path | Unreadable], progress: Progress | None
) -> tuple[Vectors, NDArray[np.bool_], list[Unreadable]]:
    """The vectors of the readable images, which of `images` those are, and the rest."""
    results = []
    for batch in model.stream_images(images):
        results += batch
        if progress:
            progress(len(results), len(images))
    read = np.array([not isinstance(result, Unreadable) for result in results])
    unreadable = [result for result in results if isinstance(result, Unreadable)]
    if not results:
        raise ClipError("There is no image with one of the labels.")
    if not read.any():
        raise ClipError(f"No image could be read. {unreadable[0]}")
    vectors = [result.vector for result in results if not isinstance(result, Unreadable)]
    return np.array(vectors), read, unreadable


def _recall(
    queries: Vectors, wanted: Ids, score: Callable[[Vectors], Vectors], given: Ids
) -> tuple[float, float]:
    """The share of queries with a right answer first, then among the first five."""
    ranks = []
    for start in range(0, len(queries), _QUERIES_AT_ONCE):
        rows = slice(start, start + _QUERIES_AT_ONCE)
        scores, right = score(queries[rows]), wanted[rows, None] == given
        best = np.where(right, scores, -np.inf).max(axis=1, keepdims=True)
        ranks.append(((scores >= best) & ~right).sum(axis=1))  # A tie counts as a miss.
    rank = np.concatenate(ranks)
    return float(np.mean(rank < 1)), float(np.mean(rank < 5))
