"""A model that runs in a child process.

Importing torch, like loading a tokenizer, holds the GIL for tenths of a second, which would
freeze a window from any thread. A process of its own also lets a load be cancelled, gives all
of a model's memory back, and survives a GPU driver that crashes.
"""

import logging
import threading
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from clipcore.arrays import Vectors
from clipcore.child import Child, ChildDied
from clipcore.errors import Cancelled, ClipError
from clipcore.inputs.picture import Pixels
from clipcore.runtime.model import Model, several
from clipcore.runtime.options import Device, ModelInfo, check_device, check_precision
from clipcore.store.photos import VectorKind

log = logging.getLogger(__name__)

_hosted: Model  # In the child.


class RemoteModel(Model):
    """Call `load` before anything else. Any thread may `close` it at any time."""

    def __init__(self, name: str, folder: Path, device: str, precision: str) -> None:
        self._name, self._folder = name, folder
        self._device, self._precision = check_device(device), check_precision(precision)
        self._closed = False
        self._kind: VectorKind | None = None
        self._turn = threading.Lock()
        self._child = Child()

    def load(self) -> None:
        try:
            self._info = self._child.call(
                _load, self._name, self._folder, self._device, self._precision
            )
        except ChildDied as error:
            self._restart(error, retry=self._device != "cpu")

    @property
    def info(self) -> ModelInfo:
        return self._info

    @property
    def pid(self) -> int:
        return self._child.pid

    def encode_texts(self, texts: Iterable[str]) -> Vectors:
        return self._call("encode_texts", list(several(texts)))

    def count_tokens(self, texts: Sequence[str]) -> list[int]:
        return self._call("count_tokens", texts)

    def encode_pixels(self, pixels: Pixels, fast: bool = False) -> Vectors:
        return self._call("encode_pixels", pixels, fast)

    def vector_kind(self) -> VectorKind:
        self._kind = self._kind or self._call("vector_kind")
        return self._kind

    def close(self) -> None:
        self._closed = True
        self._child.close()

    def _call(self, method: str, *arguments: object) -> Any:
        with self._turn:
            for retry in (True, False):
                try:
                    result, self._info = self._child.call(_call, method, *arguments)
                    return result
                except ChildDied as error:
                    self._restart(error, retry=retry)

    def _restart(self, error: ChildDied, *, retry: bool) -> None:
        self._child.close()
        if self._closed:
            raise Cancelled(f"{self._name} was unloaded.") from error
        if not retry:
            raise ClipError(
                f"{self._name} stopped unexpectedly, perhaps for lack of memory. "
                "Close other programs, or choose a smaller model."
            ) from error
        before = getattr(self, "_info", None)
        on_cpu = before and before.device.device == "cpu"
        step = "It is started again" if on_cpu else "The CPU takes over"
        log.warning("The model stopped unexpectedly. %s.", step)
        self._device, self._child = "cpu", Child()
        if self._closed:  # `close` came between the check above and the new child.
            self._child.close()
        try:
            self.load()
            if before and before.fingerprint != self._info.fingerprint:
                # Its vectors must not join those of the old weights.
                raise ClipError(f"The files of {self._name} have changed. Choose it in Settings.")
        except ClipError:
            self._child.close()  # So the next call tries again.
            raise


def survey_devices(child: Child) -> tuple[list[Device], str | None]:
    """The usable devices, and why a GPU is not among them, without importing torch here."""
    return child.call(_survey_devices)


def _survey_devices() -> tuple[list[Device], str | None]:
    from clipcore.runtime import devices

    return devices.list_devices(), devices.unusable_gpu()


def _load(name: str, folder: Path, device: str, precision: str) -> ModelInfo:
    from clipcore.runtime.local import LocalModel

    global _hosted
    _hosted = LocalModel(name, folder, device, precision)
    return _hosted.info


def _call(method: str, *arguments: object) -> tuple[Any, ModelInfo]:
    return getattr(_hosted, method)(*arguments), _hosted.info
