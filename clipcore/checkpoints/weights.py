"""Reads single tensors from weight files, without running anything that the files hold."""

import pickle
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor

from clipcore.errors import CheckpointError, describe


@dataclass(frozen=True)
class StoredTensor:
    shape: tuple[int, ...]
    read: Callable[[], Tensor]
    # Backed by the file, so that only the pages in use take memory.
    map: Callable[[], Tensor]


def open_weights(files: list[Path]) -> dict[str, StoredTensor]:
    tensors: dict[str, StoredTensor] = {}
    for file in files:
        try:
            _refuse_pointer(file)
            tensors.update((_safetensors if file.suffix == ".safetensors" else _pickled)(file))
        except (SafetensorError, OSError, RuntimeError, EOFError, zipfile.BadZipFile) as error:
            raise CheckpointError(
                f"{file} is damaged or cut short ({describe(error)}). Copy or download it again."
            ) from error
    return tensors


def _refuse_pointer(file: Path) -> None:
    with file.open("rb") as stream:
        if (head := stream.read(64)).startswith(b"version https://git-lfs"):
            raise CheckpointError(
                f"{file} is a Git LFS pointer, not the weights. Run `git lfs pull` in its folder."
            )
    zip_or_pickle = head.startswith((b"PK", b"\x80"))
    if file.suffix != ".safetensors" and not zip_or_pickle:
        raise OSError("it is not a PyTorch file")


def _safetensors(file: Path) -> Iterator[tuple[str, StoredTensor]]:
    # Reading through the map would keep the whole file resident beside the converted weights.
    copied, mapped = safe_open(file, "pt", backend="pread"), safe_open(file, "pt")
    names = mapped.keys()
    for name in names:
        shape = tuple(mapped.get_slice(name).get_shape())
        yield (
            name,
            StoredTensor(shape, partial(copied.get_tensor, name), partial(mapped.get_tensor, name)),
        )


def _pickled(file: Path) -> Iterator[tuple[str, StoredTensor]]:
    refusal = f"{file} holds code, not only tensors. Use the model's model.safetensors instead."
    if zipped := zipfile.is_zipfile(file):
        with zipfile.ZipFile(file) as archive:
            if any(name.endswith("constants.pkl") for name in archive.namelist()):  # TorchScript
                raise CheckpointError(refusal)
    try:
        state = torch.load(file, map_location="cpu", weights_only=True, mmap=zipped)
    except pickle.UnpicklingError as error:
        raise CheckpointError(refusal) from error
    if isinstance(state, dict):  # open_clip's trainer saves the optimiser beside the weights.
        state = state.get("state_dict", state)
    if not isinstance(state, dict) or not all(isinstance(v, Tensor) for v in state.values()):
        raise CheckpointError(f"{file} is not a plain table of tensors.")
    for name, tensor in state.items():
        stored = StoredTensor(tuple(tensor.shape), tensor.detach().clone, tensor.detach)
        yield str(name).removeprefix("module."), stored  # As trained on several GPUs.
