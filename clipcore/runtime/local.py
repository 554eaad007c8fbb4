"""A model that runs in this process."""

import threading
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from clipcore.arrays import Vectors
from clipcore.checkpoints.checkpoint import Checkpoint
from clipcore.inputs.picture import Pixels
from clipcore.inputs.tokenizer import Tokenizer
from clipcore.runtime import devices
from clipcore.runtime.backend import Backend
from clipcore.runtime.engine import Engine
from clipcore.runtime.fast import FastPath
from clipcore.runtime.model import Model, several
from clipcore.runtime.options import ModelInfo
from clipcore.store.photos import VectorKind
from clipcore.store.prompts import PromptCache

_PROMPTS_PER_WRITE = 256


class LocalModel(Model):
    """Threads may share one; their calls take turns."""

    def __init__(self, name: str, folder: Path, device: str, precision: str) -> None:
        self._name, self._precision = name, precision
        self._checkpoint = checkpoint = Checkpoint(folder)
        self._tokenizer = Tokenizer(
            folder, checkpoint.config, checkpoint.preprocessing.text_cleaning
        )
        self._engine = Engine(checkpoint, devices.choose(device), float32=precision == "float32")
        self._scale = float(self._engine.backend.network.logit_scale.exp())
        self._cache = PromptCache()
        self._fast: FastPath | None = None
        self._lock = threading.Lock()

    @property
    def info(self) -> ModelInfo:
        checkpoint, backend = self._checkpoint, self._engine.backend
        return ModelInfo(
            name=self._name,
            fingerprint=checkpoint.fingerprint,
            dim=checkpoint.config.embed_dim,
            context=checkpoint.config.max_text_len,
            scale=self._scale,
            preprocessing=checkpoint.preprocessing,
            precision=self._precision,
            device=backend.device,
            arithmetic=backend.arithmetic,
            batch_size=backend.image_batch,
            text_batch_size=backend.text_batch,
            has_int8=backend.is_packed and not (self._fast and self._fast.given_up),
            match_cosine=checkpoint.match_cosine,
        )

    def vector_kind(self) -> VectorKind:
        return VectorKind.of(self._checkpoint.image_fingerprint(), self._precision)

    def count_tokens(self, texts: Sequence[str]) -> list[int]:
        return [self._tokenizer.count(text) for text in several(texts)]

    def encode_pixels(self, pixels: Pixels, fast: bool = False) -> Vectors:
        with self._lock:
            return self._engine.run(partial(self._encode_pixels, pixels, fast))

    def encode_texts(self, texts: Iterable[str]) -> Vectors:
        encoded = [self._tokenizer.encode(text) for text in several(texts)]
        with self._lock:
            info = self.info
            encoder = f"{info.fingerprint} {info.device.device} {info.arithmetic}"
            keys = [self._cache.key(encoder, ids) for ids in encoded]
            vectors = self._cache.get(keys)
            missing = {
                key: ids for key, ids in zip(keys, encoded, strict=True) if key not in vectors
            }
            # Texts of like length go together, for the models that can skip padding.
            order = sorted(missing, key=lambda key: len(missing[key]))
            for start in range(0, len(order), _PROMPTS_PER_WRITE):
                part = order[start : start + _PROMPTS_PER_WRITE]
                fresh = self._encode_ids([missing[key] for key in part])
                vectors.update(zip(part, fresh, strict=True))
                if self.info.arithmetic == info.arithmetic:  # No other device has taken over.
                    self._cache.put({key: vectors[key] for key in part})
        return np.array([vectors[key] for key in keys], np.float32).reshape(-1, info.dim)

    def _encode_pixels(self, pixels: Pixels, fast: bool, backend: Backend) -> Vectors:
        if not (fast and self.info.has_int8):
            return backend.encode_pixels(pixels)
        if not self._fast:
            fingerprint = self._checkpoint.image_fingerprint()
            self._fast = FastPath(backend, fingerprint, asked_for=self._precision == "fast")
        return self._fast.encode(pixels)

    def _encode_ids(self, encoded: list[list[int]]) -> Vectors:
        tokens = np.array(self._tokenizer.pad(encoded), np.int64)
        return self._engine.run(lambda backend: backend.encode_tokens(tokens))
