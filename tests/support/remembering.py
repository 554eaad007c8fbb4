"""Lets several tests use the same public images at the cost of encoding them once."""

import hashlib

import numpy as np

from clipcore.runtime.model import Model


class Remembering(Model):
    def __init__(self, model):
        self._model, self._images, self._texts = model, {}, {}

    @property
    def info(self):
        return self._model.info

    def vector_kind(self):
        return self._model.vector_kind()

    def count_tokens(self, texts):
        return self._model.count_tokens(texts)

    def encode_texts(self, texts):
        return _recall(self._texts, texts, texts, self._model.encode_texts)

    def encode_pixels(self, pixels, fast=False):
        keys = [(fast, hashlib.sha256(image.tobytes()).digest()) for image in pixels]
        return _recall(
            self._images, keys, pixels, lambda new: self._model.encode_pixels(np.array(new), fast)
        )


def _recall(known, keys, inputs, encode):
    if new := {key: each for key, each in zip(keys, inputs, strict=True) if key not in known}:
        known.update(zip(new, encode(list(new.values())), strict=True))
    return np.array([known[key] for key in keys])
