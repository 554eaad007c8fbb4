"""The queue of images that the classifier is least certain about."""

from app.state.document import Document
from app.state.events import Event
from app.state.photos import Photo
from app.state.session import Session
from app.state.teacher import Teacher

KEYS = "123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"  # 0 is "None of these".


class Review:
    """A photo and its keys stay as they are until it is answered, whatever the scores do.

    Photos that came with a label are not asked about. Teaching with the hardest of them would
    take those out of the accuracy, and flatter it.
    """

    def __init__(self, session: Session, document: Document, teacher: Teacher) -> None:
        self.photo: Photo | None = None
        self.labels: list[str] = []
        self.suggested: int | None = None  # A place in `labels`.
        self.teach = True
        self.changed: Event[[]] = Event()
        self._session, self._document, self._teacher = session, document, teacher
        self._skipped: set[int] = set()
        self._given: list[Photo] = []

    def answer(self, place: int | None) -> None:
        if self.photo and (place is None or place < len(self.labels)):
            label = None if place is None else self.labels[place]
            self._teacher.answer([self.photo], label, teach=self.teach)
            self._given.append(self.photo)
            self.refresh()

    def skip(self) -> None:
        if self.photo:
            self._skipped.add(self.photo.id)
            self.refresh()

    def refresh(self) -> None:
        session, before = self._session, self.photo
        ranking, definition = session.ranking, self._document.definition
        answered = {photo.id for photo in map(session.photo_of, definition.examples) if photo}
        closed = answered | session.known_now().keys() | self._teacher.pending | self._skipped

        def is_open(image: int) -> bool:
            encoded = ranking.vector_of(image) is not None
            return encoded and image in session.photos and image not in closed

        if self._given and is_open(self._given[-1].id):  # Its answer was undone.
            self.photo = self._given.pop()
        elif not self.photo or not is_open(self.photo.id):
            image = next(filter(is_open, map(int, ranking.least_certain())), None)
            self.photo = None if image is None else session.photos[image]
        vector = ranking.vector_of(self.photo.id) if self.photo else None
        if ranking.scorer and vector is not None:
            order, names = ranking.scorer.scores(vector).order.tolist(), ranking.scorer.labels
            gone = not set(self.labels) <= set(names)
            if self.photo is not before or gone or len(self.labels) < min(len(names), len(KEYS)):
                # Where every label has a key, it is always the same one.
                few = len(names) <= len(KEYS)
                self.labels = list(names) if few else [names[at] for at in order[: len(KEYS)]]
            ranked = (names[at] for at in order)
            self.suggested = self.labels.index(next(filter(self.labels.__contains__, ranked)))
        else:
            self.photo, self.labels, self.suggested = None, [], None
        self.changed.emit()
