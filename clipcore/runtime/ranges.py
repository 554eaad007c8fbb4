"""The values that reach each linear layer of an image tower, which set its int8 grid."""

import contextlib
import io
import logging
import threading
from collections.abc import Iterator
from functools import partial
from importlib.resources import files
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from clipcore.atomic import set_aside, write_whole
from clipcore.folders import cache_folder

log = logging.getLogger(__name__)

LAYERS = ("attention.qkv", "attention.out", "feed_forward.up", "feed_forward.down")

# By a layer's name within the tower's blocks: (3, channels), its inputs' lowest, highest and mean.
Ranges = dict[str, Tensor]


@contextlib.contextmanager
def watching(blocks: nn.Module, ranges: Ranges) -> Iterator[None]:
    """Widen `ranges` to hold whatever passes through the blocks meanwhile."""
    turn = threading.Lock()

    def note(name: str, _: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        rows = inputs[0].flatten(0, -2)
        seen = torch.stack([rows.amin(0).float(), rows.amax(0).float(), rows.float().mean(0)])
        with turn:
            if (before := ranges.get(name)) is not None:
                low, high = torch.minimum(before[0], seen[0]), torch.maximum(before[1], seen[1])
                seen = torch.stack([low, high, before[2].lerp(seen[2], 0.1)])
            ranges[name] = seen

    with contextlib.ExitStack() as hooks:
        for name, layer in blocks.named_modules():
            if name.endswith(LAYERS):
                hooks.enter_context(layer.register_forward_pre_hook(partial(note, name)))
        yield


def recall(fingerprint: str, blocks: nn.Module) -> Ranges:
    """Those from an earlier run or, for the default model, those that come with ClipDesk."""
    names = {name for name, _ in blocks.named_modules() if name.endswith(LAYERS)}
    cached, shipped = _cache_file(fingerprint), files("clipcore.resources") / file_name(fingerprint)
    with contextlib.suppress(OSError):
        data = cached.read_bytes()
        with contextlib.suppress(Exception):  # A damaged archive fails in many ways.
            return _from_bytes(data, names)
        log.warning("Cached int8 ranges were damaged, and are set aside as %s.", set_aside(cached))
    return _from_bytes(shipped.read_bytes(), names) if shipped.is_file() else {}


def remember(fingerprint: str, ranges: Ranges) -> None:
    with contextlib.suppress(OSError):  # They can be measured again.
        _cache_file(fingerprint).parent.mkdir(parents=True, exist_ok=True)
        write_whole(_cache_file(fingerprint), as_bytes(ranges))


def as_bytes(ranges: Ranges) -> bytes:
    buffer = io.BytesIO()
    arrays = {name: values.clamp(-6e4, 6e4).half().numpy() for name, values in ranges.items()}
    np.savez(buffer, allow_pickle=False, **arrays)
    return buffer.getvalue()


def _from_bytes(data: bytes, names: set[str]) -> Ranges:
    with np.load(io.BytesIO(data)) as stored:
        return {name: torch.from_numpy(stored[name]).float() for name in names}


def file_name(fingerprint: str) -> str:
    return f"ranges-{fingerprint}.npz"


def _cache_file(fingerprint: str) -> Path:
    return cache_folder() / "ranges-v1" / file_name(fingerprint)
