"""Decodes images ahead of the model, through a window of bounded size."""

import io
import os
from collections import deque
from collections.abc import Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from PIL import Image

from clipcore.errors import ImageError, UsageError, describe
from clipcore.inputs.files import PathLike, Unreadable
from clipcore.inputs.images import open_image
from clipcore.inputs.picture import Picture, Pixels
from clipcore.model.preprocessing import Preprocessing
from clipcore.runtime.decoders import Decoders

# A file, a file's bytes, or a decoded image.
ImageSource = PathLike | bytes | Image.Image

THUMBNAIL_SIDE = 256
_MAX_DECODERS = 16
_LONGEST_WAIT = 0.02


@dataclass(frozen=True)
class Recipe:
    preprocessing: Preprocessing
    reduced: bool
    thumbnail: bool


@dataclass(frozen=True)
class Decoded:
    path: str | None
    pixels: Pixels
    thumbnail: bytes | None


def decode_ahead(
    images: Iterable[ImageSource | Unreadable], recipe: Recipe, batch_size: int
) -> Generator[list[Decoded | Unreadable], None, None]:
    """Yield batches in order, and an empty one now and then while a slow file holds one up."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    count = min(cores or 1, _MAX_DECODERS)
    decoders, threads = Decoders(), ThreadPoolExecutor(count, "decode")
    waiting = iter(images)
    window: deque[Future[Decoded | Unreadable]] = deque()
    try:
        while True:
            for image in islice(waiting, 2 * batch_size + count - len(window)):
                window.append(threads.submit(_decode, decoders, _detached(image), recipe))
            if not window:
                return
            batch = list(islice(window, batch_size))
            if wait(batch, _LONGEST_WAIT).not_done:
                yield []
            else:
                yield [window.popleft().result() for _ in batch]
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
        decoders.close()
        threads.shutdown()


def jpeg_of(image: Image.Image, quality: int) -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, "JPEG", quality=quality)
    return buffer.getvalue()


def thumbnail_of(picture: Picture) -> bytes:
    return jpeg_of(picture.square(THUMBNAIL_SIDE), quality=75)


def _detached(image: ImageSource | Unreadable) -> ImageSource | Unreadable:
    """Load a caller's image here: it may be closed or listed twice, and threads can't share it."""
    if isinstance(image, Image.Image):
        try:
            image.load()
        except (OSError, ValueError) as error:
            return Unreadable(None, describe(error))
    elif not isinstance(image, str | os.PathLike | bytes | Unreadable):
        raise UsageError(f"An image is a path, bytes or a PIL image, not {type(image).__name__}.")
    return image


def _decode(
    decoders: Decoders, image: ImageSource | Unreadable, recipe: Recipe
) -> Decoded | Unreadable:
    if isinstance(image, Unreadable):
        return image
    path = None if isinstance(image, bytes | Image.Image) else os.fspath(image)
    try:
        if isinstance(image, Image.Image):
            return _prepare(None, Picture.of(image), recipe)
        if not isinstance(image, bytes):
            image = Path(os.path.expanduser(image)).absolute()  # noqa: PTH111
        return decoders.call(_open_and_prepare, path, image, recipe)
    except ImageError as error:
        return Unreadable(path, str(error))


def _open_and_prepare(path: str | None, source: Path | bytes, recipe: Recipe) -> Decoded:
    picture = open_image(source, recipe.preprocessing.size, reduced=recipe.reduced)
    return _prepare(path, picture, recipe)


def _prepare(path: str | None, picture: Picture, recipe: Recipe) -> Decoded:
    thumbnail = thumbnail_of(picture) if recipe.thumbnail else None
    return Decoded(path, picture.pixels(recipe.preprocessing), thumbnail)
