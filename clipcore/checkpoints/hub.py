"""Finds a model on disk from its folder or its hub name. Nothing here connects."""

import os
import re
from pathlib import Path

from clipcore.checkpoints import layout
from clipcore.errors import CheckpointError
from clipcore.folders import user_path

DEFAULT_MODEL = "google/siglip2-base-patch16-224"


def canonical(model: str | os.PathLike[str]) -> str:
    """A folder as its absolute path, or a hub name as it is. Anything else is an error.

    A name that looks like a mistyped path is never sent to the hub.
    """
    name = os.fspath(model).strip()
    path = user_path(name)
    if name and path.is_dir():
        return str(path.absolute())
    if path.is_file():
        raise CheckpointError(f"{name} is a file. Choose the folder that holds the model.")
    # A folder named like the owner may be chance, so a model that is already cached still loads.
    beside = path.parent.is_dir() and not cached_repository(name).is_dir() and name != DEFAULT_MODEL
    if (
        isinstance(model, str)
        and not beside
        and re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", name, re.ASCII)
    ):
        return name
    raise CheckpointError(
        f"There is no folder {name}, and it is not a Hugging Face name such as {DEFAULT_MODEL}."
    )


def find(name: str) -> Path | None:
    """The folder for a `canonical` name, or None if some of the model has yet to be downloaded."""
    if Path(name).is_absolute():
        return Path(name)
    repository = cached_repository(name)
    try:
        folder = repository / "snapshots" / (repository / "refs" / "main").read_text().strip()
        layout.weight_files(folder)
    except (OSError, CheckpointError):
        return None
    return folder


def cached_repository(name: str) -> Path:
    """Where the Hugging Face cache keeps a repository, by its documented layout."""
    from huggingface_hub import constants

    return Path(constants.HF_HUB_CACHE) / f"models--{name.replace('/', '--')}"
