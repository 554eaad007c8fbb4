"""Images whose label a person has given."""

import io
import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from clipcore.arrays import Vectors
from clipcore.errors import FileAccessError, describe
from clipcore.inputs.files import Unreadable
from clipcore.runtime.model import Model
from clipcore.store.lookup import LibraryPhoto
from clipcore.store.photos import content_of
from clipcore.units import count_text

log = logging.getLogger(__name__)

Source = Path | bytes | LibraryPhoto


@dataclass(frozen=True)
class Encoding:
    model: str  # Its name, for telling the user which model an example needs.
    vector: bytes  # Little-endian float16, so that a saved classifier scores as it did unsaved.


@dataclass(frozen=True)
class Example:
    """An image is its content. `path` is where it was last seen, and None if it was pasted."""

    content: str
    path: str | None
    # By the fingerprint of the image tower. It only grows, so that no model's vector is lost.
    encodings: dict[str, Encoding] = field(default_factory=dict, compare=False, repr=False)

    @classmethod
    def of(cls, source: Source) -> "Example":
        path = None if isinstance(source, bytes) else str(Path(source).absolute())
        return cls(content_id(source), path)

    def vector(self, model: Model) -> Vectors | None:
        encoding = self.encodings.get(model.vector_kind().model)
        return np.frombuffer(encoding.vector, "<f2").astype(np.float32) if encoding else None

    def remember(self, model: Model, vector: Vectors) -> None:
        encoding = Encoding(model.info.name, vector.astype("<f2").tobytes())
        self.encodings[model.vector_kind().model] = encoding


def content_id(source: Source) -> str:
    """The first 64 bits of the file's SHA-256."""
    if isinstance(source, LibraryPhoto):
        return source.content[:8].hex()
    try:
        if isinstance(source, Path) and source.exists() and not source.is_file():
            raise FileAccessError("it is not an ordinary file")  # A pipe would never end.
        with io.BytesIO(source) if isinstance(source, bytes) else source.open("rb") as stream:
            return content_of(stream)[:8].hex()
    except (OSError, ValueError) as error:
        raise FileAccessError(describe(error).lower()) from error


def encode_examples(examples: Sequence[Example], model: Model) -> Iterator[int]:
    """Give each a vector from its file, if that is still there. Yields the number done."""
    present = (example for example in examples if _is_unchanged(example))
    asked: list[Example] = []

    def paths() -> Iterator[str]:
        for example in present:
            asked.append(example)
            yield str(example.path)

    done = 0
    with closing(model.stream_images(paths(), use_library=True)) as batches:
        for batch in batches:
            for image in batch:
                if isinstance(image, Unreadable):
                    log.warning("%s It is left out of the examples.", image)
                else:
                    asked[done].remember(model, image.vector)
                done += 1
            yield done


def what_is_needed(examples: Sequence[Example], model: Model) -> str | None:
    """Says so if some examples were taught with another model, and can't be read again."""
    lost = [each for each in examples if each.encodings and each.vector(model) is None]
    if not lost:
        return None
    other = next(iter(lost[0].encodings.values())).model
    if other == model.info.name:
        other = f"other weights than {other} has now"
    example = lost[0].path or "a pasted image"
    return (
        f"{count_text(len(lost), 'example')} of this classifier, such as {example}, can't be "
        f"found for {model.info.name} to read. It was taught with {other}. Use that model, put "
        "the photos back, or remove those examples."
    )


def _is_unchanged(example: Example) -> bool:
    path = example.path
    try:
        return bool(path and os.path.isfile(path) and content_id(Path(path)) == example.content)  # noqa: PTH113
    except FileAccessError:
        return False
