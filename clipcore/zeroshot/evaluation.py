"""Measures a model on images whose right answers are known."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from clipcore.errors import ClipError, describe
from clipcore.folders import user_path
from clipcore.inputs.files import PassedOver, PathLike, Unreadable, find_images, is_system_name
from clipcore.runtime.model import Model, Vectors
from clipcore.zeroshot.captions import read_captions
from clipcore.zeroshot.classifier import DEFAULT_TEMPLATES, Classifier, warn_too_long
from clipcore.zeroshot.labels import label_key

# Hears the number of images done, then their total.
Progress = Callable[[int, int], None]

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


def evaluate(
    model: Model,
    folder: PathLike,
    labels: str | Iterable[str] | None = None,
    templates: Iterable[str] = DEFAULT_TEMPLATES,
    *,
    progress: Progress | None = None,
) -> Evaluation:
    """Rank `labels`, or else the subfolders' names, for images kept in a subfolder per label."""
    examples = _labelled_images(user_path(folder))
    classifier = Classifier([name for _, name in examples] if labels is None else labels, templates)
    index_of = {_folder_key(label): index for index, label in enumerate(classifier.labels)}
    for _, name in examples:
        if _folder_key(name) not in index_of:
            raise ClipError(f"The subfolder “{name}” of {folder} is not a label. Add it to them.")
    encoded = classifier.encode(model)
    warn_too_long(sorted(encoded.too_long), model)
    vectors, read, unreadable = _encode(model, [image for image, _ in examples], progress)
    truth = np.array([index_of[_folder_key(name)] for _, name in examples])[read]
    top1, top5 = _recall(
        vectors,
        truth,
        encoded.vectors,
        np.array([index_of[_folder_key(x)] for x in classifier.labels]),
    )
    return Evaluation(len(vectors), top1, top5, unreadable)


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
        *_recall(images, ids, texts, owners),
        unreadable,
        *_recall(texts, owners, images, ids),
    )


def _folder_key(name: str) -> str:
    return label_key(name.replace("_", " "))


def _labelled_images(folder: Path) -> list[tuple[Path | Unreadable, str]]:
    try:
        subfolders = sorted(path for path in folder.iterdir() if path.is_dir())
    except OSError as error:
        raise ClipError(f"{folder} can't be read: {describe(error).lower()}.") from error
    examples = [
        (image, subfolder.name)
        for subfolder in subfolders
        if not is_system_name(subfolder.name)
        for image in find_images([subfolder])
        if not isinstance(image, PassedOver)
    ]
    if not examples:
        raise ClipError(f"{folder} needs one subfolder of images for each label, named after it.")
    return examples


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
    if not read.any():
        raise ClipError(f"No image could be read. {unreadable[0]}")
    vectors = [result.vector for result in results if not isinstance(result, Unreadable)]
    return np.array(vectors), read, unreadable


def _recall(
    queries: Vectors, wanted: NDArray[np.intp], answers: Vectors, given: NDArray[np.intp]
) -> tuple[float, float]:
    """The share of queries with a right answer first, then among the first five."""
    ranks = []
    for start in range(0, len(queries), _QUERIES_AT_ONCE):
        rows = slice(start, start + _QUERIES_AT_ONCE)
        cosines, right = queries[rows] @ answers.T, wanted[rows, None] == given
        best = np.where(right, cosines, -np.inf).max(axis=1, keepdims=True)
        ranks.append(((cosines >= best) & ~right).sum(axis=1))  # A tie counts as a miss.
    rank = np.concatenate(ranks)
    return float(np.mean(rank < 1)), float(np.mean(rank < 5))
