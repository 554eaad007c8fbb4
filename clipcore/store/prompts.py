"""Keeps prompt vectors on disk, so that a label is encoded once."""

import contextlib
import hashlib
import logging
import sqlite3
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from clipcore.errors import describe
from clipcore.folders import cache_folder

log = logging.getLogger(__name__)

MAX_PROMPTS = 50_000  # About 200 MB. Beyond it the oldest go.


def cache_file() -> Path:
    return cache_folder() / "prompts-v1.sqlite"


def cache_size() -> int:
    return sum(file.stat().st_size for file in _files())


def clear_cache() -> None:
    for file in _files():
        file.unlink(missing_ok=True)


def _files() -> list[Path]:
    return list(cache_folder().glob(f"{cache_file().name}*"))


class PromptCache:
    """Vectors by a hash of their tokens, so the file does not spell out what was typed.

    It connects for each call, so the file can be deleted at any time. A cache that can't be
    used is reported once, and costs only time.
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
                    found[key] = np.frombuffer(row[0], "<f4")
        return found

    def put(self, vectors: dict[bytes, NDArray[np.float32]]) -> None:
        rows = [(key, vector.astype("<f4").tobytes()) for key, vector in vectors.items()]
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
            if not self._reported:
                self._reported = True
                log.warning(
                    "The label cache %s can't be used (%s), so labels take longer. "
                    "It is safe to delete.",
                    cache_file(),
                    describe(error),
                )


@contextlib.contextmanager
def _connect() -> Iterator[sqlite3.Connection]:
    cache_folder().mkdir(parents=True, exist_ok=True)
    with contextlib.closing(sqlite3.connect(cache_file(), timeout=2)) as db, db:
        db.execute("CREATE TABLE IF NOT EXISTS prompts (key BLOB PRIMARY KEY, vector BLOB)")
        yield db
