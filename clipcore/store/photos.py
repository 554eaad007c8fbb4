"""What the library keeps about each photo, whichever files hold it."""

import hashlib
import json
from array import array
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from clipcore.store.database import IN_SUBTREE, Database, subtree

DAYS_KEPT_AFTER_VANISHING = 30

_OF_KIND = "model = :model AND exact >= :least_exact"
HAS_VECTOR = f"EXISTS (SELECT 1 FROM vectors WHERE vectors.photo = {{}} AND {_OF_KIND})"


@dataclass(frozen=True)
class VectorKind:
    """The vectors that one model, at one precision, may use."""

    model: str
    only_exact: bool

    @classmethod
    def of(cls, image_fingerprint: str, precision: str) -> "VectorKind":
        return cls(image_fingerprint, precision in ("exact", "float32"))

    @property
    def parameters(self) -> dict[str, Any]:
        return {"model": bytes.fromhex(self.model), "least_exact": self.only_exact}


NO_VECTORS = VectorKind("", only_exact=False)


@dataclass(frozen=True)
class Facts:
    size: int
    taken: int
    camera: str
    format: str
    width: int
    height: int

    @property
    def moment(self) -> datetime:
        return datetime(1970, 1, 1) + timedelta(seconds=self.taken)


def content_of(stream: BinaryIO) -> bytes:
    return hashlib.file_digest(stream, "sha256").digest()  # type: ignore[call-overload]


def with_content(db: Database, content: bytes) -> int | None:
    return db.value("SELECT id FROM photos WHERE content = ?", [content])


def any_of_size(db: Database, size: int) -> bool:
    return bool(db.run("SELECT 1 FROM photos WHERE size = ? LIMIT 1", [size]))


def add(db: Database, content: bytes, facts: Facts, thumbnail: bytes) -> int:
    """Return the photo's id, which it may have already. Link a file to it in the same write."""
    if photo := with_content(db, content):
        return photo
    photo = db.value(
        "INSERT INTO photos (content, size, taken, camera, format, width, height)"
        " VALUES (:content, :size, :taken, :camera, :format, :width, :height) RETURNING id",
        vars(facts) | {"content": content},
    )
    db.run("INSERT INTO thumbnails VALUES (?, ?)", [photo, thumbnail])
    return photo


def add_vector(
    db: Database, photo: int, kind: VectorKind, vector: NDArray[np.float32], *, exact: bool
) -> None:
    db.run(
        "INSERT INTO vectors VALUES (?, ?, ?, ?) ON CONFLICT (photo, model) DO UPDATE"
        " SET exact = 1, vector = excluded.vector WHERE excluded.exact > exact",
        [photo, kind.parameters["model"], exact, vector.astype("<f2").tobytes()],
    )


def has_vector(db: Database, content: bytes, kind: VectorKind) -> bool:
    query = f"SELECT 1 FROM photos WHERE content = :content AND {HAS_VECTOR.format('id')}"
    return bool(db.run(query, kind.parameters | {"content": content}))


def vectors_of(db: Database, photos: Sequence[int], kind: VectorKind) -> dict[int, bytes]:
    query = (
        "SELECT photo, vector FROM json_each(:photos) CROSS JOIN vectors"
        f" ON photo = value AND {_OF_KIND}"
    )
    return dict(db.run(query, kind.parameters | {"photos": json.dumps(photos)}))


def vector_of(db: Database, photo: int, kind: VectorKind) -> NDArray[np.float32] | None:
    stored = vectors_of(db, [photo], kind).get(photo)
    return unpacked([stored])[0] if stored else None


def unpacked(vectors: Sequence[bytes]) -> NDArray[np.float32]:
    """(vectors, dim)."""
    return np.frombuffer(b"".join(vectors), "<f2").astype(np.float32).reshape(len(vectors), -1)


def facts_of(db: Database, photo: int) -> tuple[bytes, Facts] | None:
    """With the photo's content first."""
    columns = "content, size, taken, camera, format, width, height"
    rows = db.run(f"SELECT {columns} FROM photos WHERE id = ?", [photo])
    return (rows[0][0], Facts(*rows[0][1:])) if rows else None


def thumbnail_of(db: Database, photo: int) -> bytes | None:
    return db.value("SELECT jpeg FROM thumbnails WHERE photo = ?", [photo])


def thumbnails_of(db: Database, photos: Sequence[int]) -> list[tuple[int, bytes]]:
    query = "SELECT photo, jpeg FROM json_each(?) CROSS JOIN thumbnails ON photo = value"
    return db.run(query, [json.dumps(photos)])


def counters(db: Database) -> tuple[int, int]:
    """The revision, then the generation."""
    return db.run("SELECT revision, generation FROM counters")[0]


def changed_after(db: Database, mark: tuple[int, int], kind: VectorKind, most: int) -> list[Any]:
    """Rows of (revision, id, is present, taken, camera, format, vector), in order of change."""
    return db.run(
        f"""SELECT revision, id, vanished IS NULL, taken, camera, format,
            (SELECT vector FROM vectors WHERE photo = id AND {_OF_KIND})
        FROM photos WHERE (revision, id) > (:revision, :id) ORDER BY revision, id LIMIT :most""",
        kind.parameters | {"revision": mark[0], "id": mark[1], "most": most},
    )


def in_folder(db: Database, top: bytes, changed_since: int | None = None) -> "array[int]":
    """The photos with a file below `top`: all, or those whose revision is this or later."""
    inside = f"CROSS JOIN directories ON directories.id = directory AND {IN_SUBTREE.format('path')}"
    if changed_since is None:
        directories = f"SELECT id FROM directories WHERE {IN_SUBTREE.format('path')}"
        query = f"SELECT photo FROM files WHERE directory IN ({directories}) AND +photo NOTNULL"
    else:
        query = (
            f"SELECT photo FROM photos CROSS JOIN files ON photo = photos.id {inside}"
            " WHERE revision >= :since"
        )
    return db.ids(query, subtree(top) | {"since": changed_since})


def count(db: Database, kind: VectorKind) -> tuple[int, int]:
    """The photos that have a file, then those of them that have a vector."""
    # Whole indexes less the few vanished photos: a join would take a second for a million.
    vanished = "SELECT count(*) FROM photos WHERE vanished IS NOT NULL"
    return db.run(
        f"""SELECT (SELECT count(*) FROM photos) - ({vanished}),
            (SELECT count(*) FROM vectors WHERE {_OF_KIND})
            - ({vanished} AND {HAS_VECTOR.format("id")})""",
        kind.parameters,
    )[0]


def forget_long_vanished(db: Database) -> None:
    old = f"vanished < strftime('%s') - {DAYS_KEPT_AFTER_VANISHING} * 86400"
    if db.run(f"SELECT 1 FROM photos WHERE {old} LIMIT 1"):
        with db.writing():
            db.run(f"DELETE FROM photos WHERE {old}")
