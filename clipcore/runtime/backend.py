"""A network placed on one device, in one number type."""

import ctypes
import platform
from collections.abc import Callable

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional as F

from clipcore.arrays import Vectors
from clipcore.checkpoints.checkpoint import Checkpoint
from clipcore.inputs.picture import Pixels
from clipcore.runtime import packed, streams
from clipcore.runtime.options import IMAGES_PER_STREAM, Device

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


class Backend:
    """Raises `RuntimeError` or `MemoryError` when the device fails."""

    def __init__(self, checkpoint: Checkpoint, device: Device, dtype: torch.dtype) -> None:
        self.device, self.dtype = device, dtype
        self.arithmetic = str(dtype).removeprefix("torch.")
        self.network = checkpoint.network(device.device, dtype)
        on_cpu = device.device == "cpu"
        self.is_packed = on_cpu and packed.can_pack()
        if self.is_packed:
            packed.pack(self.network)
        if on_cpu:
            keep_freed_memory()
        self.image_batch, self.text_batch = (
            (IMAGES_PER_STREAM * streams.count(), 16) if on_cpu else (64, 256)
        )
        steps = checkpoint.preprocessing
        self._mean = torch.tensor(steps.mean, device=device.device)
        self._std = torch.tensor(steps.std, device=device.device)

    def encode_pixels(self, pixels: Pixels, tower: nn.Module | None = None) -> Vectors:
        """(images, size, size, 3) -> (images, dim), through `tower` in place of its own."""
        on_cpu = self.device.device == "cpu"

        def encode(batch: Tensor) -> Tensor:
            if pinned := self.device.device.startswith("cuda"):
                batch = batch.pin_memory()
            images = (batch.to(self.device.device, non_blocking=pinned) - self._mean) / self._std
            vectors = (tower or self.network.image)(images.permute(0, 3, 1, 2))
            return F.normalize(vectors.float(), dim=-1)

        def in_streams(batch: Tensor) -> Tensor:
            return torch.cat(streams.spread(encode, batch.split(streams.shares(len(batch)))))

        run = in_streams if on_cpu else encode
        vectors, self.image_batch = self._in_batches(run, pixels, self.image_batch)
        return vectors

    def encode_tokens(self, tokens: NDArray[np.int64]) -> Vectors:
        """(texts, tokens) -> (texts, dim)."""
        encode = self.network.encode_text
        vectors, self.text_batch = self._in_batches(encode, tokens, self.text_batch)
        return vectors

    @torch.inference_mode()
    def _in_batches(
        self, encode: Callable[[Tensor], Tensor], rows: NDArray[np.generic], size: int
    ) -> tuple[Vectors, int]:
        """Return the vectors with the batch size that fitted in memory."""
        parts, done = [], 0
        while done < len(rows):
            batch = torch.tensor(rows[done : done + size])
            try:
                parts.append(encode(batch).cpu().numpy())
                done += len(batch)
            except (RuntimeError, MemoryError) as error:
                if len(batch) == 1 or not is_out_of_memory(error):
                    raise
                size = len(batch) // 2
        vectors = np.concatenate(parts)
        # An overflow gives NaN, and a dead kernel often gives zeros.
        if not np.allclose(np.linalg.norm(vectors, axis=1), 1, atol=0.01):
            raise RuntimeError("its results are not valid numbers")
        return vectors, size


def is_out_of_memory(error: BaseException) -> bool:
    # Only CUDA and XPU have an exception class for it.
    return isinstance(error, torch.OutOfMemoryError | MemoryError) or any(
        words in str(error).lower()
        for words in ("out of memory", "allocate memory", "alloc_failed")
    )


def keep_freed_memory() -> None:
    """glibc hands each layer's buffers back to the system, and the next layer faults them in."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_THRESHOLD, 32 * 2**20)
        libc.mallopt(_M_TRIM_THRESHOLD, 128 * 2**20)
