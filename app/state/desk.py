"""All of one window's state, put together."""

import logging
from dataclasses import replace
from functools import partial
from pathlib import Path

from app.state.cards import Cards
from app.state.computer import Computer
from app.state.document import Document
from app.state.events import Event
from app.state.indexer import Indexer
from app.state.labels import Labels
from app.state.models import Choice, Models
from app.state.organizer import Organizer
from app.state.overview import Overview
from app.state.pictures import Pictures
from app.state.search import Search
from app.state.session import Session
from app.state.settings import SettingsFile
from app.state.study import Study
from app.state.teacher import Teacher
from app.state.worker import Post, Worker, once
from clipcore.runtime import decoders
from clipcore.zeroshot.labels import read_labels


class _Notices(logging.Handler):
    """A warning from anywhere in the program is shown in the window."""

    def __init__(self, post: Post, noticed: Event[[str]]) -> None:
        super().__init__(logging.WARNING)
        self._post, self._noticed = post, noticed

    def emit(self, record: logging.LogRecord) -> None:
        self._post(partial(self._noticed.emit, record.getMessage()))


class Desk:
    def __init__(self, post: Post) -> None:
        self.noticed: Event[[str]] = Event()
        self._notices = _Notices(post, self.noticed)
        for package in ("app", "clipcore"):
            logging.getLogger(package).addHandler(self._notices)

        self._file = SettingsFile()
        self._files = Worker("files", post)
        self.settings = self._file.load()
        self.models = Models(post)
        self.document = Document(self._files)
        self.labels = Labels(self.document)
        self.pictures = Pictures(post)
        self.session = Session(post, self.models, self.labels, self.pictures)
        self.teacher = Teacher(self.session, self.document)
        self.study = Study(self.session, self.document)
        self.computer = Computer(post)
        self.indexer = Indexer(post, self.models, must_wait=self._user_is_waiting)
        self.overview = Overview(post, self.models, self.indexer)
        self.search = Search(post, self.models, self.overview)
        self.cards = Cards(post, self.overview)
        self.organizer = Organizer(post, self.overview)
        self.models.switched.connect(self._remember_model)

    @property
    def choice(self) -> Choice:
        """The last choice that loaded, or the default."""
        return Choice(self.settings.model, self.settings.device, self.settings.precision)

    def import_labels(self, path: Path) -> None:
        steps = once(partial(read_labels, path))
        self._files.submit(path, steps, self.labels.add)

    def save(self) -> None:
        self._files.submit("settings", once(partial(self._file.save, replace(self.settings))))

    def close(self) -> None:
        """Join every worker, and end every child process."""
        self._files.finish()  # A save that was asked for must not be lost.
        self._file.save(self.settings)
        self.document.remember_now(self.labels.scored)
        self.organizer.close()
        using_model = (self.session, self.indexer, self.overview, self.search)
        for part in using_model:
            part.stop_workers()
        self.models.close()  # Which interrupts the batch in progress.
        for part in using_model:
            part.join_workers()
        self.cards.close()
        self.pictures.close()
        self.computer.close()
        decoders.stop_idle()
        for package in ("app", "clipcore"):
            logging.getLogger(package).removeHandler(self._notices)

    def _user_is_waiting(self) -> bool:
        return self.session.encoding or self.search.being_typed

    def _remember_model(self) -> None:
        assert self.models.choice
        self.settings = replace(self.settings, **vars(self.models.choice))
        self.save()
