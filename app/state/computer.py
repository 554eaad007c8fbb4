"""What the settings page tells about this computer."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from app.state.events import Event
from app.state.worker import Post, Worker, once
from clipcore.checkpoints import owned
from clipcore.checkpoints.catalogue import ListedModel, StoredModel, list_models, stored_models
from clipcore.child import Child
from clipcore.runtime.options import Device
from clipcore.runtime.remote import survey_devices
from clipcore.store import prompts


@dataclass(frozen=True)
class Disk:
    listed: list[ListedModel]
    stored: list[StoredModel]
    prompt_cache: int


class Computer:
    def __init__(self, post: Post) -> None:
        self.devices: list[Device] = []
        self.unusable_gpu: str | None = None
        self.disk: Disk | None = None
        self.devices_found: Event[[]] = Event()
        self.disk_measured: Event[[]] = Event()
        self._worker = Worker("computer", post)
        self._survey: Child | None = None

    def refresh(self) -> None:
        self._worker.submit("disk", once(_measure_disk), self._take_disk, priority=1)
        if not self._survey:
            self._survey = Child()
            self._worker.submit("devices", once(partial(_survey, self._survey)), self._take_devices)

    def delete_model(self, name: str) -> None:
        self._free(partial(owned.delete, name))

    def clear_prompt_cache(self) -> None:
        self._free(prompts.clear_cache)

    def close(self) -> None:
        self._worker.stop()
        if self._survey:
            self._survey.close()
        self._worker.join()

    def _free(self, delete: Callable[[], None]) -> None:
        self._worker.submit(delete, once(delete), priority=2, on_end=self.refresh)

    def _take_disk(self, disk: Disk) -> None:
        self.disk = disk
        self.disk_measured.emit()

    def _take_devices(self, survey: tuple[list[Device], str | None]) -> None:
        self.devices, self.unusable_gpu = survey
        self.devices_found.emit()


def _measure_disk() -> Disk:
    return Disk(list_models(), stored_models(), prompts.cache_size())


def _survey(child: Child) -> tuple[list[Device], str | None]:
    try:
        return survey_devices(child)
    finally:
        child.close()
