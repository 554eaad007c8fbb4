"""Finds what the default library has for an image, without ever adding to it."""

import contextlib
import logging
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from clipcore.errors import LibraryError
from clipcore.store import files, photos
from clipcore.store.database import Database, library_file

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class LibraryPhoto:
    """A photo that a library knows, whose vector serves even while its file is offline."""

    content: bytes
    path: str
    online: bool

    def __fspath__(self) -> str:
        return self.path


class StoredPhotos:
    def __init__(self, kind: Callable[[], photos.VectorKind], wanted: bool) -> None:
        self._db: Database | None = None
        if wanted and os.path.isfile(library_file()):
            try:
                self._db = Database(library_file())
                has_photos = self._db.run("SELECT 1 FROM photos LIMIT 1")
                self._kind = kind() if has_photos else photos.NO_VECTORS
            except LibraryError as error:
                self._kind = photos.NO_VECTORS
                log.warning("%s", error)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._db:
            self._db.close()

    def find(self, image: Path | LibraryPhoto) -> tuple[NDArray[np.float32], bytes | None] | None:
        """Its vector and thumbnail. Any trouble is for the decoder to meet and report."""
        with contextlib.suppress(OSError, ValueError, LibraryError):
            if self._db and (photo := identify(self._db, image)):
                vector = photos.vector_of(self._db, photo, self._kind)
                return None if vector is None else (vector, photos.thumbnail_of(self._db, photo))
        return None


def identify(db: Database, image: Path | LibraryPhoto) -> int | None:
    """A file is known by its place and stamp or, if its size allows, by its content."""
    if isinstance(image, LibraryPhoto):
        return photos.with_content(db, image.content)
    stat = image.stat()
    if photo := files.photo_at(db, os.fsencode(image.resolve()), files.stamp_of(stat)):
        return photo
    if not image.is_file() or not photos.any_of_size(db, stat.st_size):
        return None
    with image.open("rb") as stream:
        return photos.with_content(db, photos.content_of(stream))
