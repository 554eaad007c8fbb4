"""The values that choose and describe how a model runs. They need no torch."""

import re
from dataclasses import dataclass

from clipcore.errors import UsageError
from clipcore.model.preprocessing import Preprocessing

PRECISIONS = ("auto", "exact", "fast", "float32")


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

    @property
    def interactive_batch_size(self) -> int:
        """Typed text waits for the batch in progress, and a CPU gains little from a larger one."""
        return 1 if self.device.device == "cpu" else self.batch_size

    @property
    def vector_space(self) -> str:
        """Image vectors may stand in for each other only if this is equal."""
        return f"{self.fingerprint} {'exact' if self.precision == 'auto' else self.precision}"
