"""A loaded model, as every feature sees it."""

from abc import ABC, abstractmethod
from collections.abc import Generator, Iterable, Sequence
from contextlib import closing
from operator import length_hint
from typing import TypeVar

import numpy as np
from PIL import Image

from clipcore.arrays import Vectors
from clipcore.errors import ImageError
from clipcore.inputs.files import PathLike, Unreadable
from clipcore.inputs.picture import Pixels
from clipcore.runtime.options import LARGE_BATCH, ModelInfo
from clipcore.runtime.pipeline import Decoded, Encoded, ImageSource, Recipe, decode_ahead
from clipcore.store.lookup import StoredPhotos
from clipcore.store.photos import VectorKind

T = TypeVar("T")


def several(items: Iterable[T]) -> Iterable[T]:
    """Take a lone text, path or image as a list of one, not as its characters."""
    lone = isinstance(items, str | bytes | Image.Image) or not isinstance(items, Iterable)
    return [items] if lone else items  # type: ignore[list-item]


class Model(ABC):
    """It owns its tokenizer and preprocessing, so they can't be mismatched."""

    @property
    @abstractmethod
    def info(self) -> ModelInfo: ...

    @abstractmethod
    def encode_texts(self, texts: Iterable[str]) -> Vectors:
        """(texts, dim) float32 unit vectors. A text past the context is cut."""

    @abstractmethod
    def count_tokens(self, texts: Sequence[str]) -> list[int]:
        """The tokens that each text needs. More than `info.context` means that it gets cut."""

    @abstractmethod
    def encode_pixels(self, pixels: Pixels, fast: bool = False) -> Vectors:
        """(images, size, size, 3) -> (images, dim). `fast` allows int8."""

    @abstractmethod
    def vector_kind(self) -> VectorKind:
        """Which of a library's vectors are this model's."""

    def encode_images(self, images: Iterable[PathLike | bytes | Image.Image]) -> Vectors:
        """(images, dim) float32 unit vectors. Raises `ImageError` for an unreadable image."""
        vectors = []
        with closing(self.stream_images(images)) as batches:
            for batch in batches:
                for image in batch:
                    if isinstance(image, Unreadable):
                        raise ImageError(str(image))
                    vectors.append(image.vector)
        return np.array(vectors, np.float32).reshape(-1, self.info.dim)

    def stream_images(
        self,
        images: Iterable[ImageSource | Unreadable],
        *,
        thumbnails: bool = False,
        use_library: bool = False,
        batch_size: int | None = None,
        in_bulk: bool | None = None,
    ) -> Generator[list[Encoded | Unreadable], None, None]:
        """Yield one result for each image, in order, a batch at a time.

        While a slow file is decoded the batches are empty, which lets a caller do other work.
        With `use_library`, a photo that the default library has indexed is not encoded again.
        `auto` is fast `in_bulk`, which by default goes by the number of these images.
        """
        info = self.info
        images = several(images)
        if in_bulk is None:
            in_bulk = length_hint(images) >= LARGE_BATCH
        fast = info.is_fast_for(LARGE_BATCH if in_bulk else 1)
        recipe = Recipe(info.preprocessing, fast, thumbnails)
        with (
            StoredPhotos(self.vector_kind, use_library and info.precision != "float32") as stored,
            closing(decode_ahead(images, recipe, batch_size or info.batch_size, stored)) as batches,
        ):
            for batch in batches:
                pixels = [image.pixels for image in batch if isinstance(image, Decoded)]
                vectors = iter(self.encode_pixels(np.stack(pixels), fast) if pixels else ())
                yield [
                    Encoded(image.path, next(vectors), image.thumbnail)
                    if isinstance(image, Decoded)
                    else image
                    for image in batch
                ]
