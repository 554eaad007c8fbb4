"""Looks at the outer structure of HEIC, AVIF, JPEG XL and WebP files."""

import io
from collections.abc import Iterator
from typing import BinaryIO

from clipcore.inputs.picture import check_missing


def boxes(stream: BinaryIO) -> Iterator[tuple[bytes, int, int]]:
    """The type, start of content and declared end of each top-level ISO media box."""
    position, length = 0, stream.seek(0, io.SEEK_END)
    while position + 8 <= length:
        stream.seek(position)
        head = stream.read(16)
        size, header = int.from_bytes(head[:4]), 8
        if size == 1:
            size, header = int.from_bytes(head[8:]), 16
        elif size == 0:
            size = length - position
        if size < header:
            return
        yield head[4:8], position + header, position + size
        position += size


def content(stream: BinaryIO, *kinds: bytes, limit: int) -> tuple[bytes, bytes]:
    """The type and first `limit` bytes of the first box of these kinds. Empty without one."""
    for kind, start, end in boxes(stream):
        if kind in kinds:
            stream.seek(start)
            return kind, stream.read(min(limit, end - start))
    return b"", b""


def completed(stream: BinaryIO, kind: str) -> BinaryIO:
    """Pad a file that lacks a little of its declared length, which decoders refuse outright."""
    if kind == "WEBP":
        stream.seek(4)
        declared = 8 + int.from_bytes(stream.read(4), "little")
    else:
        declared = max((end for box, _, end in boxes(stream) if box == b"mdat"), default=0)
    missing = declared - stream.seek(0, io.SEEK_END)
    stream.seek(0)
    if missing <= 0:
        return stream
    check_missing(missing / declared)
    return io.BytesIO(stream.read() + bytes(missing))
