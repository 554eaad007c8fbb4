"""The worker on which the Classify and Prompts pages use the model."""

from collections.abc import Callable, Hashable
from typing import TypeVar

from app.state.events import Event
from app.state.models import Models
from app.state.worker import Post, Steps, Worker
from clipcore.runtime.model import Model
from clipcore.zeroshot.preparer import Reading
from clipcore.zeroshot.scoreboard import Scoreboard

T = TypeVar("T")

RANK, SELECTED, IMAGES = 2, 1, 0  # Priorities.


class ModelJobs:
    def __init__(self, post: Post, models: Models, progressed: Event[[]]) -> None:
        self.worker = Worker("model", post)
        self.readings: dict[str, Reading] = {}  # How far the slow jobs are.
        self._models, self._progressed = models, progressed
        self._boards: dict[str, Scoreboard] = {}  # Going back to a model encodes nothing again.

    @property
    def board(self) -> Scoreboard:
        """The current model's."""
        model = self._models.model
        space, dim = (model.info.vector_space, model.info.dim) if model else ("", 0)
        if space not in self._boards:
            self._boards[space] = Scoreboard(dim)
        return self._boards[space]

    def run(
        self,
        kind: Hashable,
        steps: Callable[[Model, Scoreboard], Steps[T]],
        on_result: Callable[[T], object],
        priority: int,
        on_end: Callable[[], object] | None = None,
    ) -> bool:
        """Return False if there is no model."""
        if model := self._models.model:
            job = steps(model, self.board)
            self.worker.submit(kind, job, on_result, priority=priority, on_end=on_end)
        return bool(model)

    def cancel(self, kind: Hashable) -> None:
        self.worker.cancel(kind)

    def show_reading(self, job: str, reading: Reading | None) -> None:
        if reading:
            self.readings[job] = reading
        else:
            self.readings.pop(job, None)
        self._progressed.emit()
