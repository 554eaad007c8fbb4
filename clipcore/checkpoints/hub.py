"""Finds a model on disk from its folder or its hub name. Nothing here connects."""

import json
import os
import re
from pathlib import Path

from clipcore.checkpoints import layout
from clipcore.errors import CheckpointError
from clipcore.folders import user_path

DEFAULT_MODEL = "google/siglip2-base-patch16-224"
_LONGEST_HEADER = 10**8  # The format's own limit.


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
    files = _cached_weights(name)
    return files[0].parent if files and all(map(_is_whole, files)) else None


def damaged_weights(name: str) -> list[Path]:
    return [file for file in _cached_weights(name) if not _is_whole(file)]


def cached_repository(name: str) -> Path:
    """Where the Hugging Face cache keeps a repository, by its documented layout."""
    from huggingface_hub import constants

    return Path(constants.HF_HUB_CACHE) / f"models--{name.replace('/', '--')}"


def _cached_weights(name: str) -> list[Path]:
    repository = cached_repository(name)
    try:
        commit = (repository / "refs" / "main").read_text().strip()
        return layout.weight_files(repository / "snapshots" / commit)
    except (OSError, ValueError, CheckpointError):
        return []


def _is_whole(weights: Path) -> bool:
    """A safetensors file says in its header how long it is. Loading judges all other trouble."""
    if weights.suffix != ".safetensors":
        return True
    try:
        with weights.open("rb") as stream:
            length = int.from_bytes(stream.read(8), "little")
            header = json.loads(stream.read(length if length < _LONGEST_HEADER else 0))
        header.pop("__metadata__", None)
        end = max((tensor["data_offsets"][1] for tensor in header.values()), default=0)
        return bool(weights.stat().st_size >= 8 + length + end)
    except OSError:
        return True
    except (ValueError, LookupError, TypeError, AttributeError):
        return False
