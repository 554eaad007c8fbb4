"""Encodes images in int8 for as long as that proves right and faster on this machine."""

import logging
import time

import numpy as np
from torch import nn

from clipcore.arrays import Vectors
from clipcore.errors import describe
from clipcore.inputs.picture import Pixels
from clipcore.runtime import ranges
from clipcore.runtime.backend import Backend
from clipcore.runtime.quantised import quantised

log = logging.getLogger(__name__)

_IMAGES_FOR_RANGES, _IMAGES_FOR_TRIAL = 32, 4
_LEAST_MEAN_COSINE, _LEAST_COSINE = 0.985, 0.97
_FIRST_GAP, _LONGEST_GAP = 32, 256  # Images between two samples, which doubles as they agree.
_MOST_FAILURES = 2  # In a row. Each is followed by new ranges, from the images at hand.
_SLOWEST, _MOST_TIMINGS = 0.95, 3  # As a share of the exact path's time.


class FastPath:
    """Its first images, and a sample of the rest, go through the exact tower as well."""

    def __init__(self, backend: Backend, fingerprint: str, *, asked_for: bool) -> None:
        self.backend, self.given_up = backend, False
        self._fingerprint, self._level = fingerprint, logging.WARNING if asked_for else logging.INFO
        self._exact = backend.network.image
        self._ranges = ranges.recall(fingerprint, self._exact.blocks)
        self._to_watch = 0 if self._ranges else _IMAGES_FOR_RANGES
        self._tower: nn.Module | None = None
        self._has_new_ranges = False
        self._quickest: dict[bool, float] = {}  # Seconds an image, by whether it was int8.
        self._random = np.random.default_rng(0)
        self._failures = self._timings = 0
        self._to_try, self._gap, self._until_sample = _IMAGES_FOR_TRIAL, _FIRST_GAP, _FIRST_GAP

    def encode(self, pixels: Pixels) -> Vectors:
        if not self.given_up and self._to_watch <= 0:
            try:
                vectors = self._encode_and_check(pixels)
                if vectors is not None:
                    return vectors
            except (RuntimeError, MemoryError, AttributeError) as error:  # Or a missing operator.
                self._give_up(f"it failed: {describe(error)}")
        if self.given_up:
            return self.backend.encode_pixels(pixels)
        self._to_watch -= len(pixels)
        self._has_new_ranges = True
        with ranges.watching(self._exact.blocks, self._ranges):
            return self.backend.encode_pixels(pixels)

    def _encode_and_check(self, pixels: Pixels) -> Vectors | None:
        self._tower = self._tower or quantised(self._exact, self._ranges, self.backend.dtype)
        vectors = self._timed(pixels, self._tower)
        self._until_sample -= len(pixels)
        on_trial = self._to_try > 0
        if not on_trial and self._until_sample > 0:
            return vectors
        sample = self._random.permutation(len(pixels))[: _IMAGES_FOR_TRIAL if on_trial else 1]
        cosines = (vectors[sample] * self._timed(pixels[sample], None)).sum(axis=1)
        least_mean = _LEAST_MEAN_COSINE if len(sample) > 1 else _LEAST_COSINE
        if cosines.min() < _LEAST_COSINE or cosines.mean() < least_mean:
            self._fail(float(cosines.mean()))
            return None
        if not on_trial:
            self._failures, self._gap = 0, min(2 * self._gap, _LONGEST_GAP)
        self._until_sample = self._gap
        self._to_try -= len(sample)
        if self._to_try <= 0:
            self._end_trial()
        return None if self.given_up else vectors

    def _timed(self, pixels: Pixels, tower: nn.Module | None) -> Vectors:
        started = time.process_time()  # Which other programs disturb little.
        vectors = self.backend.encode_pixels(pixels, tower)
        each, is_fast = (time.process_time() - started) / len(pixels), tower is not None
        self._quickest[is_fast] = min(each, self._quickest.get(is_fast, each))
        return vectors

    def _end_trial(self) -> None:
        if self._has_new_ranges:
            ranges.remember(self._fingerprint, self._ranges)
            self._has_new_ranges = False
        if self._quickest[True] > _SLOWEST * self._quickest[False]:
            self._to_try, self._timings = 1, self._timings + 1  # A first pass also builds kernels.
            if self._timings == _MOST_TIMINGS:
                self._give_up("it is no faster here")

    def _fail(self, cosine: float) -> None:
        self._failures += 1
        self._tower, self._to_watch = None, _IMAGES_FOR_RANGES
        self._to_try, self._gap = _IMAGES_FOR_TRIAL, _FIRST_GAP
        if self._failures > _MOST_FAILURES:
            self._give_up(f"its vectors differ from the exact ones (cosine {cosine:.3f})")

    def _give_up(self, reason: str) -> None:
        self.given_up, self._tower = True, None
        log.log(self._level, "The exact path takes over from the fast one, since %s.", reason)
