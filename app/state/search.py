"""The Library page's query, kept answered."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import Any

import numpy as np

from app.state.events import Event
from app.state.handle import Handle, until_replaced
from app.state.models import Models
from app.state.overview import Overview
from app.state.rerun import Rerun
from app.state.worker import Post, Steps, Worker
from clipcore.library.query import Query
from clipcore.library.ranking import Results
from clipcore.library.views import Hit
from clipcore.runtime.model import Model

_SECONDS_BETWEEN_KEYS = 0.3
_HITS_PER_STEP = 1000


@dataclass(frozen=True, eq=False)
class Answer:
    query: Query
    results: Results
    months: list[tuple[date, int]]  # When browsing, with the number of photos in each.


@dataclass(frozen=True)
class Facets:
    """What there is to filter by."""

    cameras: list[str]
    formats: list[str]
    years: list[int]


class Search:
    def __init__(self, post: Post, models: Models, overview: Overview) -> None:
        self.query = Query()
        self.answer: Answer | None = None  # None while there is no model to answer with.
        self.error: str | None = None
        self.facets = Facets([], [], [])
        self.answered: Event[[]] = Event()
        self.facets_changed: Event[[]] = Event()
        self._models, self._overview = models, overview
        self._worker, self._handle = Worker("search", post), Handle()
        self._active = False
        self._again = Rerun(self._refresh, lambda: self.busy)
        self._changed_at = -_SECONDS_BETWEEN_KEYS
        overview.changed.connect(self._again.soon)
        models.switched.connect(self._use_new_model)

    @property
    def busy(self) -> bool:
        return self._worker.has("search")

    @property
    def being_typed(self) -> bool:
        return time.monotonic() - self._changed_at < _SECONDS_BETWEEN_KEYS

    def set_active(self, active: bool) -> None:
        """A page that is not shown is not kept current, and takes no memory until it first is."""
        self._active = active
        self._again.soon()

    def change(self, **values: Any) -> None:
        self.query, self._changed_at = replace(self.query, **values), time.monotonic()
        self._run()

    def with_hits(
        self, answer: Answer, ids: Sequence[int], use: Callable[[list[Hit]], object]
    ) -> None:
        """Call `use` with these photos of an answer, and their exact cosines."""

        def fetch(model: Model | None) -> Steps[list[Hit]]:
            library, hits = self._handle.open(model), []
            matches = set(answer.results.ids[: answer.results.matches].tolist())
            for start in range(0, len(ids), _HITS_PER_STEP):
                part = ids[start : start + _HITS_PER_STEP]
                cosines = library.searcher.cosines(answer.query, part)
                for photo, cosine in zip(
                    library.photos(part, answer.query.folder), cosines, strict=True
                ):
                    if photo:
                        hits.append(Hit(**vars(photo), cosine=cosine, match=photo.id in matches))
                yield None
            yield hits

        self._worker.submit(use, fetch(self._models.model), use)

    def stop_workers(self) -> None:
        self._worker.stop()

    def join_workers(self) -> None:
        self._worker.join()
        self._handle.close()

    def _use_new_model(self) -> None:
        self._worker.cancel("prepare")
        self._worker.cancel("search")
        if not self.query.is_browsing:
            self._take(None)
        self._again.now()

    def _refresh(self) -> None:
        if self._active:
            self._run()
            if self._overview.status.folders:
                steps = until_replaced(self._prepare(self._models.model))
                self._worker.submit("prepare", steps, self._take_facets)

    def _run(self) -> None:
        model = self._models.model
        if not self._overview.status.folders or not (model or self.query.is_browsing):
            self._worker.cancel("search")
            self._take(None)
        else:
            steps = self._answer(self.query, model)
            self._worker.submit(
                "search",
                steps,
                self._take,
                priority=1,
                on_error=self._fail,
                on_end=self._again.job_ended,
            )

    def _answer(self, query: Query, model: Model | None) -> Steps[Answer]:
        searcher = self._handle.open(model).searcher
        yield from searcher.catch_up()
        if not query.is_browsing:
            yield from searcher.warm_up()
        results = searcher.run(query)
        yield Answer(query, results, _months(results))

    def _prepare(self, model: Model | None) -> Steps[Facets]:
        searcher = self._handle.open(model).searcher
        yield from searcher.catch_up()
        shelf = searcher.shelf
        yield Facets(shelf.cameras(), shelf.formats(), shelf.years())
        yield from searcher.warm_up()

    def _take(self, answer: Answer | None) -> None:
        self.error, self.answer = None, answer
        self.answered.emit()

    def _fail(self, error: str) -> None:
        self.error, self.answer = error, None
        self.answered.emit()

    def _take_facets(self, facets: Facets) -> None:
        self.facets = facets
        self.facets_changed.emit()


def _months(results: Results) -> list[tuple[date, int]]:
    if results.taken is None or not len(results.taken):
        return []
    rising = results.taken[::-1].astype("datetime64[s]")
    first, last = rising[[0, -1]].astype("datetime64[M]")
    months = np.arange(first, last + 2)
    counts = np.diff(np.searchsorted(rising, months.astype(rising.dtype)))
    return [(months[at].item(), int(counts[at])) for at in np.flatnonzero(counts)[::-1]]
