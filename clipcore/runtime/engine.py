"""Keeps a model running on the best device that gives right answers."""

import logging
from collections.abc import Callable
from functools import cached_property

import numpy as np
import torch

from clipcore.arrays import Vectors
from clipcore.checkpoints.checkpoint import Checkpoint
from clipcore.errors import ClipError, describe
from clipcore.runtime import devices, packed
from clipcore.runtime.backend import Backend
from clipcore.runtime.options import Device

log = logging.getLogger(__name__)

# Half precision agrees with float32 to 0.999 or better; a faulty back end is far below this.
_MIN_AGREEMENT = 0.995


class Engine:
    """Tries the GPU in half precision, then the GPU in float32, then the CPU."""

    def __init__(self, checkpoint: Checkpoint, device: Device, *, float32: bool) -> None:
        self._checkpoint = checkpoint
        cpu = devices.cpu()
        self._untried = [] if float32 or device == cpu else [(device, torch.float16)]
        self._untried += [] if device == cpu else [(device, torch.float32)]
        self._untried += [
            (cpu, torch.float32 if float32 or not packed.has_bf16() else torch.bfloat16)
        ]
        self.backend = self._next_backend()

    def run(self, work: Callable[[Backend], Vectors]) -> Vectors:
        """Do `work`, moving to the next device each time that one fails."""
        while True:
            try:
                return work(self.backend)
            except (RuntimeError, MemoryError) as error:
                self._report(self.backend.device, error)
            self.backend = self._next_backend()

    def _next_backend(self) -> Backend:
        while True:
            device, dtype = self._untried.pop(0)
            try:
                backend = Backend(self._checkpoint, device, dtype)
                if device.device != "cpu":
                    self._check(backend)
                return backend
            except (RuntimeError, MemoryError) as error:
                self._report(device, error)

    def _report(self, device: Device, error: BaseException) -> None:
        failure = f"{device.name} ({device.device}) failed: {describe(error)}."
        if not self._untried:
            raise ClipError(f"{failure} Free some memory, or try another model.") from error
        retry = self._untried[0][0] == device
        log.warning(f"{failure} {'Trying it in float32' if retry else 'The CPU takes over'}.")

    def _check(self, backend: Backend) -> None:
        agreement = (self._known_answers(backend) * self._right_answers).sum(axis=1).min()
        if agreement < _MIN_AGREEMENT:
            raise RuntimeError(f"its results differ from the CPU's (cosine {agreement:.3f})")

    @cached_property
    def _right_answers(self) -> Vectors:
        return self._known_answers(Backend(self._checkpoint, devices.cpu(), torch.float32))

    def _known_answers(self, backend: Backend) -> Vectors:
        """Two images and two texts, since some faults show only past a batch's first row."""
        config = self._checkpoint.config
        random = np.random.default_rng(0)
        side = config.image_size
        ramp = np.linspace(0, 1, side)
        shades = ramp[:, None, None] * random.uniform(0, 190, (2, 1, 1, 3)) * ramp[::-1, None]
        pixels = (shades + random.uniform(0, 64, (2, side, side, 3))).astype(np.uint8)
        tokens = random.integers(config.vocab_size, size=(2, config.max_text_len))
        tokens[:, -1] = config.end_token or config.vocab_size - 1
        return np.concatenate([backend.encode_pixels(pixels), backend.encode_tokens(tokens)])
