"""Switches the window from one model to another."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from app.state.events import Event
from app.state.worker import Post, Steps, Worker, once
from clipcore.checkpoints import hub
from clipcore.checkpoints.download import Download, DownloadProgress
from clipcore.runtime.remote import RemoteModel


@dataclass(frozen=True)
class Choice:
    model: str
    device: str
    precision: str


@dataclass(frozen=True)
class Loading:
    choice: Choice
    download: DownloadProgress | None = None


@dataclass(frozen=True)
class NotLoaded:
    choice: Choice
    error: str | None  # None if the user cancelled.


class _Attempt:
    """Holds what ends the processes of one load, whichever of them have started."""

    def __init__(self) -> None:
        self._stops: list[Callable[[], None]] = []
        self._ended = False
        self._lock = threading.Lock()

    def on_end(self, stop: Callable[[], None]) -> None:
        with self._lock:
            self._stops.append(stop)
            if self._ended:
                stop()

    def end(self) -> None:
        with self._lock:
            self._ended = True
            for stop in self._stops:
                stop()


class Models:
    """The working model stays in use until its successor has loaded."""

    def __init__(self, post: Post) -> None:
        self.model: RemoteModel | None = None
        self.choice: Choice | None = None  # What `model` was loaded from.
        self.status: Loading | NotLoaded | None = None
        self.switched: Event[[]] = Event()
        self.status_changed: Event[[]] = Event()
        self._post = post
        self._loader, self._closer = Worker("load", post), Worker("unload", post)
        self._working, self._attempt = _Attempt(), _Attempt()
        self._ending: set[_Attempt] = set()

    def choose(self, choice: Choice) -> None:
        status = self.status
        if isinstance(status, Loading) and status.download and status.choice.model == choice.model:
            self._show(replace(status, choice=choice))  # The download goes on.
            return
        self._retire(self._attempt)
        self._attempt = attempt = _Attempt()
        self._show(Loading(choice))
        self._loader.submit(
            "load",
            self._load(choice, attempt),
            partial(self._switch, choice),
            on_error=lambda message: self._give_up(
                NotLoaded((self.status or Loading(choice)).choice, message)
            ),
        )

    def cancel(self) -> None:
        if isinstance(self.status, Loading):
            self._give_up(NotLoaded(self.status.choice, None))

    def dismiss(self) -> None:
        self._show(None)

    def close(self) -> None:
        self._loader.stop()
        self._closer.stop()
        for attempt in (self._attempt, self._working, *self._ending):
            attempt.end()
        self._loader.join()
        self._closer.join()

    def _load(self, choice: Choice, attempt: _Attempt) -> Steps[RemoteModel]:
        name = hub.canonical(choice.model)
        folder = hub.find(name)
        if not folder:
            download = Download(name)
            attempt.on_end(download.cancel)
            folder = download.run(partial(self._report, choice, attempt))
            self._report(choice, attempt, None)
        model = RemoteModel(name, folder, choice.device, choice.precision)
        attempt.on_end(model.close)
        model.load()
        yield model

    def _report(self, choice: Choice, attempt: _Attempt, download: DownloadProgress | None) -> None:
        def show() -> None:
            if attempt is self._attempt and isinstance(self.status, Loading):
                self._show(replace(self.status, download=download))
                if not download and self.status.choice != choice:
                    self.choose(self.status.choice)

        self._post(show)

    def _switch(self, choice: Choice, model: RemoteModel) -> None:
        previous, self._working, self._attempt = self._working, self._attempt, _Attempt()
        self.model, self.choice = model, Choice(model.info.name, choice.device, choice.precision)
        self.switched.emit()  # Its listeners cancel their jobs on the previous model.
        self._retire(previous)
        self._show(None)

    def _give_up(self, status: NotLoaded) -> None:
        self._loader.cancel("load")
        self._retire(self._attempt)
        self._attempt = _Attempt()
        self._show(status)

    def _retire(self, attempt: _Attempt) -> None:
        """A large process takes a while to end, which the GUI thread must not wait for."""
        self._ending.add(attempt)
        self._closer.submit(attempt, once(attempt.end), on_end=lambda: self._ending.remove(attempt))

    def _show(self, status: Loading | NotLoaded | None) -> None:
        self.status = status
        self.status_changed.emit()
