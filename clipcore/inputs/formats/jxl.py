"""Reads JPEG XL files."""

import io
from typing import BinaryIO

from clipcore.inputs.formats import containers, pillow
from clipcore.inputs.picture import Picture, check_size
from clipcore.inputs.tones import image_from_samples

_CODESTREAM = b"\xff\x0a"
_RATIOS = {1: (1, 1), 2: (12, 10), 3: (4, 3), 4: (3, 2), 5: (16, 9), 6: (5, 4), 7: (2, 1)}


def read(stream: BinaryIO, reduce_to: int | None) -> Picture:
    import imagecodecs

    head = stream.read(16)
    was_jpeg = False
    if not head.startswith(_CODESTREAM):
        kind, head = containers.content(stream, b"jxlc", b"jxlp", limit=20)
        head = head[4:] if kind == b"jxlp" else head  # A part starts with its number.
        was_jpeg = any(box == b"jbrd" for box, _, _ in containers.boxes(stream))
    check_size(*_size(head))
    stream.seek(0)
    if was_jpeg:  # The rebuilt JPEG has the colour profile, which imagecodecs does not pass on.
        jpeg = imagecodecs.jpegxl_decode_jpeg(stream.read(), numthreads=1)
        return pillow.read(io.BytesIO(jpeg), "JPEG", reduce_to)
    return Picture.of(image_from_samples(imagecodecs.jpegxl_decode(stream.read(), index=0)))


def _size(codestream: bytes) -> tuple[int, int]:
    """Read the SizeHeader of ISO 18181-1, since imagecodecs tells the size only by decoding."""
    bits = int.from_bytes(codestream[len(_CODESTREAM) :], "little")

    def take(count: int) -> int:
        nonlocal bits
        bits, value = divmod(bits, 1 << count)
        return value

    def side() -> int:
        return 8 * (take(5) + 1) if in_eighths else take((9, 13, 18, 30)[take(2)]) + 1

    in_eighths = take(1)
    height = side()
    if ratio := _RATIOS.get(take(3)):
        return height * ratio[0] // ratio[1], height
    return side(), height
