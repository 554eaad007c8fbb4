"""Finds the sketches that are nearly equal, without comparing every pair."""

import numpy as np
from numpy.typing import NDArray

_ORDERS, _NEAREST_IN_ORDER = 16, 3
_MOST_DISTANCE = 5.0  # Root mean square, in levels out of 255.


def distances(first: NDArray[np.uint8], second: NDArray[np.uint8]) -> NDArray[np.float32]:
    difference = first.astype(np.float32) - second
    return np.sqrt(np.einsum("id,id->i", difference, difference) / first.shape[1])


def near_pairs(sketches: NDArray[np.uint8]) -> NDArray[np.intp]:
    """(pairs, 2) rows of a (photos, pixels) table, the lower first.

    Each sketch gets 64 bits for its side of random planes. Sorting by them puts a copy beside its
    original in most of the orders, and only those neighbours are compared. So the time does not
    grow with the square of the number of photos, even among thousands of frames of one scene.
    """
    count, random = len(sketches), np.random.default_rng(0)
    centred = sketches.astype(np.float32)
    centred -= centred.mean(axis=1, keepdims=True)
    found = np.zeros(0, np.int64)
    for _ in range(_ORDERS):
        planes = random.standard_normal((sketches.shape[1], 64), np.float32)
        order = np.argsort(np.packbits(centred @ planes > 0, axis=1).view(">u8")[:, 0])
        ordered, codes = sketches[order], [found]
        for gap in range(1, _NEAREST_IN_ORDER + 1):
            at = np.flatnonzero(distances(ordered[:-gap], ordered[gap:]) <= _MOST_DISTANCE)
            low, high = np.sort([order[at], order[at + gap]], axis=0)
            codes.append(low * count + high)
        found = np.unique(np.concatenate(codes))
    return np.stack(np.divmod(found, max(count, 1)), axis=1)
