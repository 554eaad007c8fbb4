"""Loads a model by name, downloading it if need be."""

import os
from collections.abc import Callable, Iterable, Sequence
from functools import cache

from clipcore.arrays import Vectors
from clipcore.checkpoints import fingerprints, hub
from clipcore.checkpoints.download import DownloadProgress, fetched
from clipcore.inputs.picture import Pixels
from clipcore.runtime.model import Model
from clipcore.runtime.options import ModelInfo, check_device, check_precision
from clipcore.store.photos import VectorKind


def load(
    model: str | os.PathLike[str] = hub.DEFAULT_MODEL,
    *,
    device: str = "auto",
    precision: str = "auto",
    progress: Callable[[DownloadProgress], None] | None = None,
) -> Model:
    """Load a Hugging Face checkpoint from a hub name or a folder.

    Only a model that is not on disk yet is fetched. `progress` then hears how far that is,
    and may raise to cancel it.
    """
    device, precision = check_device(str(device)), check_precision(precision)
    name = hub.canonical(model)
    folder = fetched(name, progress)

    from clipcore.runtime.local import LocalModel  # Imports torch.

    return LocalModel(name, folder, device, precision)


class DeferredModel(Model):
    """Loads on first need. A command that finds nothing to encode then never imports torch."""

    def __init__(self, name: str, precision: str, load: Callable[[], Model]) -> None:
        self._folder, self._precision = hub.find(hub.canonical(name)), check_precision(precision)
        self._load = cache(load)

    @property
    def on_disk(self) -> bool:
        return self._folder is not None

    @property
    def info(self) -> ModelInfo:
        return self._load().info

    def vector_kind(self) -> VectorKind:
        if self._folder and (known := fingerprints.recall(fingerprints.of_files(self._folder))):
            return VectorKind.of(known, self._precision)
        return self._load().vector_kind()

    def encode_texts(self, texts: Iterable[str]) -> Vectors:
        return self._load().encode_texts(texts)

    def count_tokens(self, texts: Sequence[str]) -> list[int]:
        return self._load().count_tokens(texts)

    def encode_pixels(self, pixels: Pixels, fast: bool = False) -> Vectors:
        return self._load().encode_pixels(pixels, fast)
