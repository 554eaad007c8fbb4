"""Keeps one tensor for each image or text on disk, so that memory doesn't grow with the data."""

import shutil
from collections.abc import Iterable
from io import BufferedRandom
from pathlib import Path

import torch
from torch import Tensor

from clipcore.training.errors import TrainingError
from clipcore.units import size_text


class Rows:
    """Up to `expected` rows of one shape and type, in a temporary `file` within `folder`."""

    def __init__(self, file: BufferedRandom, folder: Path, expected: int) -> None:
        self._file, self._folder, self._expected = file, folder, expected
        self._shape: tuple[int, ...] | None = None
        self._dtype = torch.uint8

    def extend(self, rows: Tensor) -> None:
        if self._shape is None:
            self._check_space(self._expected * rows[0].nbytes)
            self._shape, self._dtype = tuple(rows.shape[1:]), rows.dtype
        self._file.write(rows.cpu().contiguous().view(torch.uint8).numpy().data)

    def take(self, numbers: Iterable[int]) -> Tensor:
        numbers = list(numbers)
        rows = torch.empty((len(numbers), *(self._shape or ())), dtype=self._dtype)
        for number, row in zip(numbers, rows.view(torch.uint8).numpy(), strict=True):
            self._file.seek(number * row.nbytes)
            self._file.readinto(row.data)
        return rows

    def _check_space(self, needed: int) -> None:
        if needed > (free := shutil.disk_usage(self._folder).free):
            raise TrainingError(
                f"Training needs {size_text(needed)} of working space in {self._folder}, which "
                f"has {size_text(free)} free. Choose an output folder on a larger disk."
            )
