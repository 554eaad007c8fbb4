"""Loads a model by name, downloading it if need be."""

import os
from collections.abc import Callable

from clipcore.checkpoints import hub
from clipcore.checkpoints.download import Download, DownloadProgress
from clipcore.runtime.model import Model
from clipcore.runtime.options import check_device, check_precision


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
    folder = hub.find(name) or Download(name).run(progress)

    from clipcore.runtime.local import LocalModel  # Imports torch.

    return LocalModel(name, folder, device, precision)
