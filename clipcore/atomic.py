"""Writes a file so that a crash leaves either the old one or the new one."""

import os
import secrets
from pathlib import Path


def write_whole(path: Path, data: bytes) -> None:
    path = path.resolve()  # A link stays a link.
    draft = path.with_name(f".clipdesk-{secrets.token_hex(6)}.tmp")
    try:
        with draft.open("xb") as stream:
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
