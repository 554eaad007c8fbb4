"""One worker's connection to the library."""

from contextlib import suppress
from typing import TypeVar

from app.state.worker import Steps
from clipcore.errors import LibraryReplaced
from clipcore.library.library import Library
from clipcore.runtime.model import Model

T = TypeVar("T")


def until_replaced(steps: Steps[T]) -> Steps[T]:
    """For a job that runs again anyway once the overview has seen the new library."""
    with suppress(LibraryReplaced):
        yield from steps


class Handle:
    """Opened by the job that first needs it, since opening can wait or fail."""

    def __init__(self) -> None:
        self._library: Library | None = None
        self._model: Model | None = None

    def open(self, model: Model | None) -> Library:
        if not self._library or model is not self._model or self._library.is_replaced:
            self.close()
            self._library, self._model = Library(model), model
        return self._library

    def close(self) -> None:
        if self._library:
            self._library.close()
            self._library = None
