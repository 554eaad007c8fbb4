"""Fetches the details and thumbnails of the library photos that are on screen."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from app.state.events import Event
from app.state.handle import Handle, until_replaced
from app.state.overview import Overview
from app.state.worker import Post, Steps, Worker
from clipcore.library.views import Photo

_MOST_KEPT, _PER_STEP = 2000, 12


@dataclass(frozen=True)
class Card:
    photo: Photo | None  # None if it has gone since the search.
    thumbnail: bytes


class Cards:
    def __init__(self, post: Post, overview: Overview) -> None:
        self.known: dict[int, Card] = {}
        self.arrived: Event[[]] = Event()
        self._worker, self._handle = Worker("cards", post), Handle()
        self._fresh: set[int] = set()  # The others are shown, but fetched again.
        self._asked: set[int] = set()
        self._folder: str | None = None
        overview.replaced.connect(self.known.clear)
        overview.changed.connect(self._doubt)

    def prefer(self, folder: str | None) -> None:
        """Of a photo's copies, name the one in this folder."""
        if folder != self._folder:
            self._folder = folder
            self._doubt()

    def want(self, ids: Sequence[int]) -> None:
        missing = [photo for photo in ids if photo not in self._fresh]
        if not self._asked.issuperset(missing):
            self._asked = set(missing)
            steps = until_replaced(self._fetch(missing, self._folder))
            self._worker.submit("cards", steps, self._take, priority=1)

    def with_photos(self, ids: Sequence[int], use: Callable[[list[Photo]], object]) -> None:
        """Call `use` with these photos as they are now."""

        def fetch(folder: str | None) -> Steps[list[Photo]]:
            photos: list[Photo] = []
            for start in range(0, len(ids), 500):
                found = self._handle.open(None).photos(ids[start : start + 500], folder)
                photos += filter(None, found)
                yield None
            yield photos

        self._worker.submit(use, fetch(self._folder), use)

    def close(self) -> None:
        self._worker.stop()
        self._worker.join()
        self._handle.close()

    def _fetch(self, ids: list[int], folder: str | None) -> Steps[dict[int, Card]]:
        library = self._handle.open(None)
        for start in range(0, len(ids), _PER_STEP):
            part = ids[start : start + _PER_STEP]
            photos = zip(part, library.photos(part, folder), strict=True)
            yield {at: Card(photo, library.thumbnail(at) or b"") for at, photo in photos}

    def _take(self, cards: dict[int, Card]) -> None:
        self.known |= cards
        self._fresh.update(cards)
        self._asked.difference_update(cards)
        while len(self.known) > _MOST_KEPT:
            self._fresh.discard(oldest := next(iter(self.known)))
            del self.known[oldest]
        self.arrived.emit()

    def _doubt(self) -> None:
        self._worker.cancel("cards")
        self._fresh, self._asked = set(), set()
        self.arrived.emit()
