"""The images that are kept from training, to measure it by."""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor

from clipcore.training.dataset import Dataset, Numbers
from clipcore.training.records import HeldOutScores

_MOST_IMAGES = 1000
_AT_ONCE = 64


def split(
    captions: Sequence[Sequence[int]], share: float, seed: int, *, labelled: bool
) -> tuple[Numbers, Numbers]:
    """The images to train on, then those held out. Every label keeps an image to train on."""
    firsts = np.array([own[0] for own in captions])
    random = np.random.default_rng(seed)
    count = min(round(share * len(captions)), _MOST_IMAGES, len(captions) - 2)
    # Even steps through the images, in order of caption, give each caption its share.
    order = np.lexsort((random.random(len(firsts)), random.permutation(firsts.max() + 1)[firsts]))
    left, held = Counter(firsts.tolist()), []
    for image in order[np.linspace(0, len(order), max(count, 0), endpoint=False).astype(int)]:
        if left[firsts[image]] > 1 or not labelled:
            left[firsts[image]] -= 1
            held.append(image)
    return np.setdiff1d(order, held), np.array(sorted(held), np.int64)


class HeldOut:
    """Images choose among all labels, or else among the captions of all held-out images."""

    def __init__(self, dataset: Dataset, images: Numbers, *, labelled: bool) -> None:
        self._dataset, self._images = dataset, images
        captions = dataset.images.captions
        rivals = captions if labelled else [captions[image] for image in images]
        self._captions = np.array(sorted({caption for own in rivals for caption in own}), np.int64)
        self._own = np.searchsorted(self._captions, [captions[image][0] for image in images])
        self._matches = dataset.matches(images, self._captions)

    @torch.no_grad()
    def scores(self) -> HeldOutScores | None:
        if not len(self._images):
            return None
        images, texts = vectors(self._dataset, self._images, self._captions)
        cosines, matches = images @ texts.T, self._matches
        compare = self._dataset.learner.network.compare
        losses = [
            compare(images[rows], texts[self._own[rows]], matches[rows][:, self._own[rows]])[1]
            for rows in _mixed_batches(len(images))
        ]
        asked = matches.any(dim=0)
        return HeldOutScores(
            float(torch.stack(losses).mean()),
            _right_first(cosines, matches),
            _right_first(cosines.T[asked], matches.T[asked]),
        )

    def match_cosine(self) -> float:
        """The line that best divides true pairs from false ones, by their F1 score."""
        images, texts = vectors(self._dataset, self._images, self._captions)
        cosines, order = (images @ texts.T).flatten().sort(descending=True)
        found = self._matches.flatten()[order].cumsum(0)
        f1 = found / (torch.arange(1, len(found) + 1, device=found.device) + found[-1])
        last = int(f1.argmax())
        return round(float(cosines[last : last + 2].mean()), 4)


@torch.no_grad()
def vectors(dataset: Dataset, images: Numbers, captions: Numbers) -> tuple[Tensor, Tensor]:
    dataset.learner.network.eval()
    return (
        _in_batches(dataset.image_vectors, images),
        _in_batches(dataset.text_vectors, dataset.texts.first[captions]),
    )


def _in_batches(encode: Callable[[Numbers], Tensor], rows: Numbers) -> Tensor:
    return torch.cat([encode(rows[at : at + _AT_ONCE]) for at in range(0, len(rows), _AT_ONCE)])


def _mixed_batches(count: int) -> list[Numbers]:
    batches = -(-count // _AT_ONCE)
    return [np.arange(start, count, batches) for start in range(batches)]


def _right_first(cosines: Tensor, matches: Tensor) -> float:
    """A tie counts as a miss."""
    right = cosines.masked_fill(~matches, -torch.inf).amax(dim=1)
    wrong = cosines.masked_fill(matches, -torch.inf).amax(dim=1)
    return int((right > wrong).sum()) / len(cosines)
