"""Long work is a generator of small steps, so that a window can do other things between them."""

from collections.abc import Callable, Generator
from typing import Any, TypeVar

T = TypeVar("T")
# Hears the amount done and the total. It may raise `Cancelled`.
Progress = Callable[[int, int], object]


def finish(steps: Generator[Any, None, T], watch: Callable[[Any], object] | None = None) -> T:
    """Take every step now, and give the result."""
    while True:
        try:
            step = next(steps)
        except StopIteration as end:
            return end.value
        if watch and step is not None:
            watch(step)
