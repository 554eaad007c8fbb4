"""Says which photos a page offers to sort, tag or export."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TypeVar

from app.state.desk import Desk
from app.state.organizer import Results, Scope
from clipcore.inputs.files import Unreadable
from clipcore.organize.selection import Result
from clipcore.steps import Progress
from clipcore.store.lookup import LibraryPhoto
from clipcore.units import count_text
from clipcore.zeroshot.classifier import Classification
from clipcore.zeroshot.scoreboard import NO_LABEL

T = TypeVar("T")


def classified(desk: Desk) -> list[Scope]:
    """All scored images, then each label's group. None while the scores are out of date."""
    session, model = desk.session, desk.models.model
    ranking, photos = session.ranking, dict(session.photos)
    scorer = ranking.scorer
    if not model or not scorer or scorer.definition != desk.labels.scored:
        return []

    def results(ids: list[int], scored: bool, progress: Progress) -> Iterator[Result]:
        for image in _counted(ids, progress):
            photo, vector = photos.get(image), ranking.vector_of(image)
            if not photo or vector is None:
                continue
            if not scored and isinstance(photo.source, LibraryPhoto) and not photo.source.online:
                yield Unreadable(photo.name, "it is offline")
                continue
            path = None if isinstance(photo.source, bytes) else desk.organizer.place_of(photo.name)
            yield Classification.of(path, scorer.scores(vector), None if scored else 1)

    def scope(title: str, ids: list[int]) -> Scope:
        def load(scored: bool, use: Callable[[Results], object]) -> None:
            use(partial(results, ids, scored))

        return Scope(title, load, model.info.name, None, scorer.labels)

    if not (everything := ranking.scored.tolist()):
        return []
    count = count_text(len(everything), "photo")
    whole = scope(f"The {count} scored so far" if ranking.waiting else f"All {count}", everything)
    return [whole] + [
        scope(f"Only “{scorer.labels[group.label]}”  ({len(group.ids):,})", group.ids.tolist())
        for group in ranking.groups
        if group.label is not None and group.label != NO_LABEL and len(ranking.groups) > 1
    ]


def found(desk: Desk, selection: list[int]) -> list[Scope]:
    """The library's selected photos, then all that match."""
    answer, model = desk.search.answer, desk.models.model
    if not answer:
        return []

    def load(ids: list[int], scored: bool, use: Callable[[Results], object]) -> None:
        # A selected photo is wanted whether it matches or not, so only an export takes hits.
        fetch = partial(desk.search.with_hits, answer) if scored else desk.cards.with_photos
        fetch(ids, lambda photos: use(partial(_counted, photos)))

    matches = answer.results.ids[: answer.results.matches].tolist()
    noun = "photo" if answer.query.is_browsing else "matching photo"
    offered = [
        (count_text(len(selection), "selected photo"), selection),
        (f"All {count_text(len(matches), noun)}", matches),
    ]
    name, words = model.info.name if model else "", answer.query.text.strip()
    return [Scope(title, partial(load, ids), name, words) for title, ids in offered if ids]


def _counted(items: Sequence[T], progress: Progress) -> Iterator[T]:
    for done, item in enumerate(items):
        progress(done, len(items))
        yield item
