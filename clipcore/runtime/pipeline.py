"""Decodes images ahead of the model, through a window of bounded size."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from clipcore.errors import ImageError, UsageError, describe
from clipcore.folders import user_path
from clipcore.inputs.files import PathLike, Unreadable
from clipcore.inputs.images import open_image
from clipcore.inputs.picture import Picture, Pixels
from clipcore.model.preprocessing import Preprocessing
from clipcore.runtime.decoders import Decoders
from clipcore.runtime.previews import thumbnail_of
from clipcore.store.lookup import LibraryPhoto, StoredPhotos

# A file, a file's bytes, or a decoded image.
ImageSource = PathLike | bytes | Image.Image

T = TypeVar("T")
R = TypeVar("R")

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


@dataclass(frozen=True)
class Encoded:
    path: str | None
    vector: NDArray[np.float32]
    thumbnail: bytes | None


def decode_ahead(
    images: Iterable[ImageSource | Unreadable],
    recipe: Recipe,
    batch_size: int,
    stored: StoredPhotos,
) -> Generator[list[Decoded | Encoded | Unreadable], None, None]:
    return run_ahead(partial(_decode, recipe, stored), map(_detached, images), batch_size)


def run_ahead(
    task: Callable[[Decoders, T], R], items: Iterable[T], batch_size: int
) -> Generator[list[R], None, None]:
    """Yield batches in order, and an empty one now and then while a slow file holds one up."""
    count = min(usable_cores(), _MAX_DECODERS)
    decoders, threads = Decoders(), ThreadPoolExecutor(count, "decode")
    waiting = iter(items)
    window: deque[Future[R]] = deque()
    try:
        while True:
            for item in islice(waiting, 2 * batch_size + count - len(window)):
                window.append(threads.submit(task, decoders, item))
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


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _detached(image: ImageSource | Unreadable) -> ImageSource | Unreadable:
    """Copy a caller's image, which may be closed or on its next frame before it is read."""
    if isinstance(image, Image.Image):
        try:
            return image.copy()
        except (OSError, ValueError) as error:
            return Unreadable(None, describe(error))
    elif not isinstance(image, str | os.PathLike | bytes | Unreadable):
        raise UsageError(f"An image is a path, bytes or a PIL image, not {type(image).__name__}.")
    return image


def _decode(
    recipe: Recipe, stored: StoredPhotos, decoders: Decoders, image: ImageSource | Unreadable
) -> Decoded | Encoded | Unreadable:
    if isinstance(image, Unreadable):
        return image
    path = None if isinstance(image, bytes | Image.Image) else os.fspath(image)
    try:
        if isinstance(image, Image.Image):
            return _prepare(None, Picture.of(image), recipe)
        if not isinstance(image, bytes):
            file = user_path(image).absolute()
            if found := stored.find(image if isinstance(image, LibraryPhoto) else file):
                return Encoded(path, *found)
            if isinstance(image, LibraryPhoto) and not image.online:
                raise ImageError("it is offline, and this model has no vector for it")
            image = file
        return decoders.call(_open_and_prepare, path, image, recipe)
    except ImageError as error:
        return Unreadable(path, str(error))


def _open_and_prepare(path: str | None, source: Path | bytes, recipe: Recipe) -> Decoded:
    picture = open_image(source, recipe.preprocessing.size, reduced=recipe.reduced)
    return _prepare(path, picture, recipe)


def _prepare(path: str | None, picture: Picture, recipe: Recipe) -> Decoded:
    thumbnail = thumbnail_of(picture) if recipe.thumbnail else None
    return Decoded(path, picture.pixels(recipe.preprocessing), thumbnail)
