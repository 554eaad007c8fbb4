"""Opens an image file by what it holds, whatever its name."""

import errno
import io
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

from clipcore.errors import FileAccessError, ImageError, describe
from clipcore.inputs import signatures
from clipcore.inputs.formats import containers, heic, jxl, pillow, raw, tiff
from clipcore.inputs.picture import Picture


def open_image(source: Path | bytes, short_side: int, *, reduced: bool = False) -> Picture:
    """Decode a file, or a file's bytes, for use at `short_side` pixels.

    With `reduced`, a JPEG or HEIC skips the detail that this size can't show. An `ImageError` gives
    the cause alone, for the caller to put beside the file's name.
    """
    with open_file(source) as (stream, kind):
        picture = _decode(stream, kind, short_side, short_side * 5 // 4 if reduced else None)
        return replace(picture, format=picture.format or kind)


@contextmanager
def open_file(source: Path | bytes) -> Iterator[tuple[BinaryIO, str]]:
    """Give an image file's stream and format. Whatever fails meanwhile is an `ImageError`."""
    try:
        stream = _open(source)
    except (OSError, ValueError) as error:
        raise FileAccessError(describe(error).lower()) from error
    with stream:
        try:
            head = stream.read(signatures.HEAD_BYTES)
            if not (kind := signatures.format_of(head)):
                raise ImageError(signatures.why_not_an_image(head))
            stream.seek(0)
            yield stream, kind
        except ImageError:
            raise
        except MemoryError as error:
            raise FileAccessError("there is not enough memory to decode it") from error
        except Exception as error:  # Each decoder fails in ways of its own.
            if getattr(error, "errno", None) not in (None, errno.EINVAL):  # EINVAL: a bad offset.
                raise FileAccessError(describe(error).lower()) from error
            raise ImageError(f"it is damaged or can't be decoded ({describe(error)})") from error


def _open(source: Path | bytes) -> BinaryIO:
    if isinstance(source, bytes):
        return io.BytesIO(source)
    if not stat.S_ISREG(source.stat().st_mode):  # Opening a pipe would wait for ever.
        raise ImageError("it is not a file")
    return source.open("rb")


def _decode(stream: BinaryIO, kind: str, short_side: int, reduce_to: int | None) -> Picture:
    match kind:
        case "PNG":
            return pillow.read_png(stream)
        case "HEIC":
            return heic.read(containers.completed(stream, kind), reduce_to)
        case "AVIF" | "WEBP":
            return pillow.read(containers.completed(stream, kind), kind)
        case "JXL":
            return jxl.read(stream, reduce_to)
        case "TIFF":
            return tiff.read(stream, short_side, reduce_to)
        case "RAW":
            return raw.read(stream, short_side, reduce_to)
        case _:
            return pillow.read(stream, kind, reduce_to)
