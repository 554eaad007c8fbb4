"""Scores a query against every vector, at one byte a dimension."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import simsimd
from numpy.typing import NDArray

from clipcore.arrays import Vectors
from clipcore.runtime.pipeline import usable_cores

_BLOCK = 2**16  # Rows. The table grows by blocks, so growing never copies it.
_MOST_THREADS = 8  # Memory, not arithmetic, sets the pace.


class ByteVectors:
    """Rows by photo id. A cosine is off by about 0.002, so the best are scored again in full."""

    def __init__(self) -> None:
        self._codes: list[NDArray[np.int8]] = []
        self._steps: list[Vectors] = []

    def put(self, ids: NDArray[np.intp], vectors: Vectors) -> None:
        codes, steps = _quantised(vectors)
        blocks, rows = np.divmod(ids, _BLOCK)
        while len(self._codes) <= blocks.max():  # A block takes memory only as it is written.
            self._codes.append(np.zeros((_BLOCK, vectors.shape[1]), np.int8))
            self._steps.append(np.zeros(_BLOCK, np.float32))
        for block in np.unique(blocks):
            own = blocks == block
            self._codes[block][rows[own]], self._steps[block][rows[own]] = codes[own], steps[own]

    def cosines(self, query: Vectors, count: int) -> Vectors:
        """For the ids below `count`. An id with no vector scores zero."""
        # simsimd sets its thread's number of OpenMP threads, which torch would then go by.
        with ThreadPoolExecutor(1) as apart:
            return apart.submit(self._cosines, query, count).result()

    def _cosines(self, query: Vectors, count: int) -> Vectors:
        code, step = _quantised(query[None])
        cosines = np.zeros(count, np.float32)
        threads = min(usable_cores(), _MOST_THREADS)
        for start, codes, steps in zip(
            range(0, count, _BLOCK), self._codes, self._steps, strict=False
        ):
            rows = min(_BLOCK, count - start)
            dots = simsimd.cdist(code, codes[:rows], "dot", threads=threads, out_dtype="float32")
            np.multiply(np.asarray(dots).ravel(), steps[:rows], out=cosines[start : start + rows])
        cosines *= step[0]
        return cosines


def _quantised(vectors: Vectors) -> tuple[NDArray[np.int8], Vectors]:
    steps = np.maximum(vectors.max(axis=1), -vectors.min(axis=1)).clip(1e-12) / 127
    return np.rint(vectors / steps[:, None]).astype(np.int8), steps
