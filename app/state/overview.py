"""What the library holds, kept current whoever changes it."""

import os
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from app.state.events import Event
from app.state.handle import Handle
from app.state.indexer import Indexer
from app.state.models import Models
from app.state.worker import Post, Worker, once
from clipcore.library.views import Skipped, Status
from clipcore.runtime.model import Model
from clipcore.store.database import library_file

# Network shares announce no changes, and a file that was still arriving must be tried again.
_SECONDS_BETWEEN_RESCANS = 600


@dataclass(frozen=True)
class _Snapshot:
    version: tuple[object, object]
    status: Status
    skipped: Counter[str]
    drives: list[str]


_NO_LIBRARY = _Snapshot((None, None), Status(0, 0, 0, [], []), Counter(), [])


class Overview:
    def __init__(self, post: Post, models: Models, indexer: Indexer) -> None:
        self.status = Status(0, 0, 0, [], [])
        self.skipped: Counter[str] = Counter()  # By reason.
        self.error: str | None = None
        self.changed: Event[[]] = Event()
        self.replaced: Event[[]] = Event()  # By a new library, in which ids mean other photos.
        self._models, self._indexer = models, indexer
        self._worker, self._handle = Worker("overview", post), Handle()
        self._version: object = None
        self._file: object = None
        self._rescanned = time.monotonic()
        indexer.changed_library.connect(self.refresh)
        models.switched.connect(self.refresh)
        self.refresh()

    def poll(self) -> None:
        """Call it about once a second."""
        if time.monotonic() - self._rescanned > _SECONDS_BETWEEN_RESCANS:
            self._rescanned = time.monotonic()
            self._indexer.rescan()
        if not self._worker.has("look"):
            self._look(self._version)

    def refresh(self) -> None:
        self._look(None)

    def list_skipped(self, show: Callable[[list[Skipped]], object]) -> None:
        model = self._models.model
        self._worker.submit(
            "skipped", once(lambda: self._handle.open(model).status().skipped), show
        )

    def stop_workers(self) -> None:
        self._worker.stop()

    def join_workers(self) -> None:
        self._worker.join()
        self._handle.close()

    def _look(self, known: object) -> None:
        steps = once(partial(self._snapshot, self._models.model, known))
        self._worker.submit("look", steps, self._take, on_error=self._fail)

    def _snapshot(self, model: Model | None, known: object) -> _Snapshot | None:
        if not os.path.exists(library_file()):  # noqa: PTH110 - Looking must not create one.
            return _NO_LIBRARY if known != _NO_LIBRARY.version else None
        library = self._handle.open(model)
        if (version := library.version()) == known:
            return None
        status = library.status(list_skipped=False)
        return _Snapshot(version, status, library.count_skipped(), library.drives())

    def _take(self, snapshot: _Snapshot) -> None:
        self._version, self.error = snapshot.version, None
        self.status, self.skipped = snapshot.status, snapshot.skipped
        self._indexer.follow(snapshot.drives)
        before, self._file = self._file, snapshot.version[0]
        if before not in (None, self._file):
            self._indexer.start_over()
            self.replaced.emit()
        self.changed.emit()

    def _fail(self, error: str) -> None:
        self._version = None
        if error != self.error:
            self.error = error
            self.changed.emit()
