"""Replaces a file in ways that can't lose it."""

import contextlib
import os
import secrets
import time
from pathlib import Path


def write_whole(path: Path, data: bytes) -> None:
    """A crash leaves either the old file or the new one."""
    path = path.resolve()  # A link stays a link.
    draft = path.with_name(f".clipdesk-{secrets.token_hex(6)}.tmp")
    try:
        with draft.open("xb") as stream:
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(path)
    finally:
        with contextlib.suppress(OSError):  # A read-only disk refuses even if there is none.
            draft.unlink()


def set_aside(path: Path, *endings: str) -> Path:
    """Give a damaged file a new name, with the files whose names add one of `endings` to it."""
    kept = path.with_stem(f"{path.stem}-unreadable-{time.time_ns()}")
    path.rename(kept)
    for ending in endings:
        with contextlib.suppress(FileNotFoundError):
            Path(f"{path}{ending}").rename(f"{kept}{ending}")
    return kept
