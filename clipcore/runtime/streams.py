"""Spreads pieces of work over the CPU's cores, each of which works through its own.

Threads that share one matrix product wait for each other after every layer, and all of them stall
when a decoder takes a core from one.
"""

import math
import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache
from typing import TypeVar

import torch

T = TypeVar("T")
R = TypeVar("R")

_MOST_STREAMS = 8  # More would queue for the GIL, so beyond this each gets several cores.


@cache
def count() -> int:
    cores = torch.get_num_threads()
    return cores // math.ceil(cores / _MOST_STREAMS)


def shares(images: int) -> list[int]:
    """Larger pieces are quicker, and smaller ones at the end let the streams finish together."""
    sizes = []
    while images:
        sizes.append(next((size for size in (4, 2) if images >= size * count()), 1))
        images -= sizes[-1]
    return sizes


def spread(work: Callable[[T], R], pieces: Sequence[T]) -> list[R]:
    """Results in order. A lone piece has all the cores to itself."""
    work = torch.inference_mode()(work)
    if len(pieces) == 1:
        return [work(pieces[0])]
    futures = [_pool().submit(work, piece) for piece in pieces]
    wait(futures)
    return [future.result() for future in futures]


@cache
def _pool() -> ThreadPoolExecutor:
    cores, streams = torch.get_num_threads(), count()
    pool, started = ThreadPoolExecutor(streams, "stream"), threading.Barrier(streams)

    def take_share(_: int) -> None:
        torch.get_num_threads()  # Or torch would apply its default later, on first use.
        torch.set_num_threads(max(1, cores // streams))
        started.wait()

    list(pool.map(take_share, range(streams)))
    torch.set_num_threads(cores)  # Each thread has its own number, but new ones take the last set.
    return pool


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)
