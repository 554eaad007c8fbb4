"""Keeps prompt vectors on disk, so that a label is encoded once."""

import contextlib
import hashlib
import logging
import sqlite3
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from clipcore.atomic import set_aside
from clipcore.errors import describe
from clipcore.folders import cache_folder, why_unwritable
from clipcore.store.rescue import is_damage

log = logging.getLogger(__name__)

MAX_PROMPTS = 50_000  # About 200 MB. Beyond it the oldest go.


def cache_file() -> Path:
    return cache_folder() / "prompts-v2.sqlite"


def cache_size() -> int:
    return sum(file.stat().st_size for file in _files())


def clear_cache() -> None:
    for file in _files():
        file.unlink(missing_ok=True)


def _files() -> list[Path]:
    return list(cache_folder().glob("prompts-*"))


class PromptCache:
    """Vectors by a hash of their tokens, so the file does not spell out what was typed.

    It connects for each call, so the file can be deleted at any time. A damaged one is set aside.
    One that can't be used is reported once, and costs only time.
    """

    def __init__(self) -> None:
        self._reported = False

    @staticmethod
    def key(encoder: str, tokens: Sequence[int]) -> bytes:
        """`encoder` must name the weights, and the arithmetic that runs them."""
        return hashlib.sha256(f"{encoder} {tokens}".encode()).digest()[:16]

    def get(self, keys: Sequence[bytes]) -> dict[bytes, NDArray[np.float32]]:
        found = {}
        with self._forgiving(), _connect() as db:
            for key in keys:
                if row := db.execute("SELECT vector FROM prompts WHERE key = ?", [key]).fetchone():
                    found[key] = _unpacked(key, row[0])
        return found

    def put(self, vectors: dict[bytes, NDArray[np.float32]]) -> None:
        rows = [
            (key, _packed(key, vector.astype("<f4").tobytes())) for key, vector in vectors.items()
        ]
        with self._forgiving(), _connect() as db:
            db.executemany("INSERT OR REPLACE INTO prompts VALUES (?, ?)", rows)
            db.execute(
                "DELETE FROM prompts WHERE rowid <= (SELECT max(rowid) FROM prompts) - ?",
                [MAX_PROMPTS],
            )

    @contextlib.contextmanager
    def _forgiving(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError, ValueError) as error:
            if is_damage(error) or isinstance(error, ValueError):
                with contextlib.suppress(OSError):
                    kept = set_aside(cache_file(), "-journal")
                    log.warning("The label cache was damaged, and is set aside as %s.", kept)
                    return
            if not self._reported:
                self._reported = True
                log.warning(
                    "The label cache %s can't be used, so labels take longer. %s",
                    cache_file(),
                    why_unwritable(cache_folder()) or f"It is safe to delete ({describe(error)}).",
                )


def _packed(key: bytes, vector: bytes) -> bytes:
    """SQLite would not notice changed bytes, which would change a label's scores in silence."""
    return vector + zlib.crc32(key + vector).to_bytes(4)


def _unpacked(key: bytes, stored: object) -> NDArray[np.float32]:
    if not isinstance(stored, bytes) or stored != _packed(key, stored[:-4]):
        raise ValueError("a vector is damaged")
    return np.frombuffer(stored[:-4], "<f4")


@contextlib.contextmanager
def _connect() -> Iterator[sqlite3.Connection]:
    cache_folder().mkdir(parents=True, exist_ok=True)
    with contextlib.closing(sqlite3.connect(cache_file(), timeout=2)) as db, db:
        db.execute("CREATE TABLE IF NOT EXISTS prompts (key BLOB PRIMARY KEY, vector BLOB)")
        yield db
