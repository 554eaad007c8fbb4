"""Replaces a file in ways that can't lose it."""

import contextlib
import os
import secrets
import time
from collections.abc import Callable, Iterator
from pathlib import Path

DRAFTS = ".clipdesk-*.tmp"


@contextlib.contextmanager
def replacing(path: Path, put: Callable[[str, str], object] = os.replace) -> Iterator[Path]:
    """Give a draft to write, which is then `put` at `path` whole or not at all."""
    path = path.resolve()  # A link stays a link.
    draft = path.with_name(DRAFTS.replace("*", secrets.token_hex(6)))
    try:
        draft.touch(exist_ok=False)
        mode = draft.stat().st_mode
        yield draft
        if draft.stat().st_mode != mode:  # safetensors makes its files private.
            draft.chmod(mode)
        with draft.open("rb+") as stream:
            os.fsync(stream.fileno())
        put(str(draft), str(path))
    finally:
        with contextlib.suppress(OSError):  # A read-only disk refuses even if there is none.
            draft.unlink()


def write_whole(path: Path, data: bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(data)


def set_aside(path: Path, *endings: str) -> Path:
    """Give a damaged file a new name, with the files whose names add one of `endings` to it."""
    kept = path.with_stem(f"{path.stem}-unreadable-{time.time_ns()}")
    path.rename(kept)
    for ending in endings:
        with contextlib.suppress(FileNotFoundError):
            Path(f"{path}{ending}").rename(f"{kept}{ending}")
    return kept
