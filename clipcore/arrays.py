"""Tables with a row for each photo."""

from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

T = TypeVar("T", bound=np.generic)
Ids = NDArray[np.intp]
Vectors = NDArray[np.float32]


def grown(array: NDArray[T], rows: int) -> NDArray[T]:
    larger = np.zeros((rows, *array.shape[1:]), array.dtype)  # Takes memory only once written.
    larger[: len(array)] = array
    return larger
