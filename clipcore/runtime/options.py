"""The values that choose and describe how a model runs. They need no torch."""

import re
from dataclasses import dataclass

from clipcore.errors import UsageError
from clipcore.model.preprocessing import Preprocessing

PRECISIONS = ("auto", "exact", "fast", "float32")
IMAGES_PER_STREAM = 16  # In a CPU's batch, at whose end its streams wait for each other.
LARGE_BATCH = 64  # From this many images, `auto` is fast. Fewer would not repay setting that up.


def check_device(device: str) -> str:
    if not re.fullmatch(r"auto|cpu|mps|(cuda|xpu)(:\d+)?", device.lower()):
        raise UsageError(f"Unknown device {device!r}. Use auto, cpu, cuda, cuda:N, mps or xpu.")
    return device.lower()


def check_precision(precision: str) -> str:
    if precision.lower() not in PRECISIONS:
        raise UsageError(f"Unknown precision {precision!r}. Use one of {', '.join(PRECISIONS)}.")
    return precision.lower()


@dataclass(frozen=True)
class Device:
    device: str  # What `--device` takes.
    name: str
    memory: int  # Bytes.


@dataclass(frozen=True)
class ModelInfo:
    """A loaded model as it runs now. After a failure, `device` is not the one asked for."""

    name: str
    fingerprint: str
    dim: int
    context: int
    scale: float  # Turns cosines into logits.
    preprocessing: Preprocessing
    precision: str
    device: Device
    arithmetic: str
    batch_size: int
    text_batch_size: int
    has_int8: bool  # Whether a fast encoding may differ from an exact one.
    match_cosine: float | None  # From which a text fits an image, if trained from scratch.

    @property
    def interactive_batch_size(self) -> int:
        """Typed text waits for the batch in progress, and a CPU gains little from a larger one."""
        on_cpu = self.device.device == "cpu"
        return max(1, self.batch_size // IMAGES_PER_STREAM) if on_cpu else self.batch_size

    def is_fast_for(self, images: int) -> bool:
        return self.precision == "fast" or (self.precision == "auto" and images >= LARGE_BATCH)

    @property
    def vector_space(self) -> str:
        """Image vectors may stand in for each other only if this is equal."""
        return f"{self.fingerprint} {self.precision}"
