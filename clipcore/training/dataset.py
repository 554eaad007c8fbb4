"""The examples in the form that the learner reads."""

import hashlib
from collections.abc import Generator, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from clipcore.inputs.files import Unreadable
from clipcore.inputs.tokenizer import Tokenizer
from clipcore.model.preprocessing import Preprocessing
from clipcore.runtime.pipeline import Decoded, Recipe, decode_ahead
from clipcore.steps import Progress
from clipcore.store.lookup import StoredPhotos
from clipcore.store.photos import NO_VECTORS
from clipcore.training.errors import TrainingError
from clipcore.training.examples import Examples
from clipcore.training.learner import Learner
from clipcore.training.rows import Rows

Numbers = NDArray[np.int64]

_AT_ONCE = 16


@dataclass(frozen=True)
class Images:
    """Copies of a picture are one image, so none is both trained on and held out."""

    paths: list[Path]
    captions: list[list[int]]
    fronts: Rows
    unreadable: list[Unreadable]
    digest: str


@dataclass(frozen=True)
class Texts:
    tokens: Tensor  # (wordings, tokens)
    first: Numbers  # Where each caption's wordings start, and then where the last one's end.
    fronts: Rows


@dataclass(frozen=True)
class Dataset:
    images: Images
    texts: Texts
    learner: Learner

    def image_vectors(self, images: Numbers) -> Tensor:
        return self.learner.image_vectors(self.images.fronts.take(images))

    def text_vectors(self, wordings: Numbers) -> Tensor:
        return self.learner.text_vectors(
            self.texts.fronts.take(wordings), self.texts.tokens[wordings]
        )

    def matches(self, images: Numbers, captions: Numbers) -> Tensor:
        """(images, captions): which captions are true of which images."""
        distinct, columns = np.unique(captions, return_inverse=True)
        column_of = {caption: column for column, caption in enumerate(distinct.tolist())}
        true = np.zeros((len(images), len(distinct)), bool)
        for row, image in enumerate(images):
            true[row, [column_of[c] for c in self.images.captions[image] if c in column_of]] = True
        return torch.from_numpy(true[:, columns]).to(self.learner.device)

    def loss(self, images: Numbers, random: np.random.Generator) -> Tensor:
        """Pair each image with one of its captions, in one of its wordings."""
        own = [self.images.captions[image] for image in images]
        picks = random.integers([len(some) for some in own])
        captions = np.array([some[pick] for some, pick in zip(own, picks, strict=True)])
        # Images that share a caption share its wording too, which is then encoded once.
        distinct, columns = np.unique(captions, return_inverse=True)
        wordings = random.integers(self.texts.first[distinct], self.texts.first[distinct + 1])
        texts = self.text_vectors(wordings)
        # Unlike indexing, a product sums its gradients in a fixed order.
        spread = torch.eye(len(texts))[columns].to(texts)
        return self.learner.network.compare(
            self.image_vectors(images), spread @ texts, self.matches(images, captions)
        )[1]


def decoded(
    images: Iterable[Path | Unreadable], steps: Preprocessing
) -> Generator[list[Decoded | Unreadable], None, None]:
    recipe, no_library = Recipe(steps, False, False), StoredPhotos(lambda: NO_VECTORS, False)
    with closing(decode_ahead(images, recipe, _AT_ONCE, no_library)) as batches:
        for batch in batches:
            yield [image for image in batch if isinstance(image, Decoded | Unreadable)]


@torch.no_grad()
def read_images(
    examples: Examples, steps: Preprocessing, learner: Learner, fronts: Rows, report: Progress
) -> Images:
    captions: dict[bytes, set[int]] = {}
    paths, unreadable, done = [], [], 0
    said = iter(examples.images.values())
    with closing(decoded(examples.images, steps)) as batches:
        for batch in filter(None, batches):
            fresh = []
            for image, own in zip(batch, said, strict=False):
                if isinstance(image, Unreadable):
                    unreadable.append(image)
                    continue
                if (content := hashlib.sha256(image.pixels.tobytes()).digest()) not in captions:
                    fresh.append(image.pixels)
                    paths.append(Path(str(image.path)))
                captions.setdefault(content, set()).update(own)
            if fresh:
                fronts.extend(learner.image_front(torch.from_numpy(np.stack(fresh))))
            report(done := done + len(batch), len(examples.images))
    if not captions:
        raise TrainingError(f"No image could be read. {unreadable[0]}")
    lists = [sorted(own) for own in captions.values()]
    digest = hashlib.sha256(b"".join(captions) + repr(lists).encode()).hexdigest()
    return Images(paths, lists, fronts, unreadable, digest)


@torch.no_grad()
def read_texts(
    wordings: Sequence[Sequence[str]],
    tokenizer: Tokenizer,
    learner: Learner,
    fronts: Rows,
    report: Progress,
) -> Texts:
    encoded = [tokenizer.encode(text) for some in wordings for text in some]
    tokens = torch.tensor(tokenizer.pad(encoded))
    for start in range(0, len(tokens), _AT_ONCE):
        fronts.extend(learner.text_front(tokens[start : start + _AT_ONCE]))
        report(min(start + _AT_ONCE, len(tokens)), len(tokens))
    return Texts(tokens, np.array([0, *accumulate(map(len, wordings))]), fronts)
