"""A run's output folder."""

import json
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import filelock
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor

from clipcore.atomic import DRAFTS, replacing, write_whole
from clipcore.errors import describe
from clipcore.inputs.files import is_system_name
from clipcore.training.errors import TrainingError
from clipcore.training.records import Settings
from clipcore.training.rows import Rows

VERSION = 1  # Of the checkpoint, the metrics and the summary.
METRICS, PICTURE, SUMMARY = "metrics.jsonl", "training.png", "training.json"
LAST_GOOD = "last-good"
_UNFINISHED = "unfinished-training"


@dataclass
class History:
    losses: list[float] = field(default_factory=list)  # One for each step taken.
    epochs: list[dict[str, Any]] = field(default_factory=list)  # The starting model is epoch 0.


class Workspace:
    """Until the run ends, a subfolder holds its checkpoint and its working files."""

    def __init__(self, folder: Path, settings: Settings, files: ExitStack) -> None:
        self.folder, self.scratch = folder, folder / _UNFINISHED
        self._checkpoint = self.scratch / "checkpoint.safetensors"
        self._files = files
        self._notes = {"version": VERSION, "settings": json.loads(json.dumps(asdict(settings)))}

    @property
    def resumable(self) -> bool:
        return self._checkpoint.is_file()

    def rows(self, expected: int) -> Rows:
        file = self._files.enter_context(tempfile.TemporaryFile(dir=self.scratch))  # noqa: SIM115
        return Rows(file, self.folder, expected)

    def check_settings(self) -> None:
        if not self.resumable:
            if not all(is_system_name(p.name) or p == self.scratch for p in self.folder.iterdir()):
                raise TrainingError(f"{self.folder} is not empty. Choose a new output folder.")
            return
        saved = self._saved_notes()
        for name, value in self._notes["settings"].items():
            if (old := saved["settings"].get(name)) != value:
                was = "the default" if old is None else old
                raise self._another_run(f"with another {name.replace('_', ' ')} ({was})")

    def check_inputs(self, digest: str) -> None:
        """`digest` stands for the images, the texts and the starting weights."""
        self._notes["inputs"] = digest
        if self.resumable and self._saved_notes()["inputs"] != digest:
            raise self._another_run("whose images, captions or starting model have since changed")

    def save(self, tensors: dict[str, Tensor], history: History) -> None:
        losses = {"losses": torch.tensor(history.losses, dtype=torch.float64)}
        notes = json.dumps(self._notes | {"epochs": history.epochs})
        with replacing(self._checkpoint) as part:
            save_file(tensors | losses, part, {"run": notes})

    def load(self) -> tuple[dict[str, Tensor], History]:
        tensors = load_file(self._checkpoint)
        return tensors, History(tensors.pop("losses").tolist(), self._saved_notes()["epochs"])

    def write_metrics(self, history: History) -> None:
        lines = "".join(f"{json.dumps(row)}\n" for row in history.epochs)
        write_whole(self.folder / METRICS, lines.encode())

    def finish(self) -> None:
        self._checkpoint.unlink()
        for draft in self.folder.glob(DRAFTS):  # Which a killed run may have left.
            draft.unlink()

    def _saved_notes(self) -> dict[str, Any]:
        try:
            with safe_open(self._checkpoint, "pt") as file:
                notes = json.loads(file.metadata()["run"])
        except (SafetensorError, KeyError, TypeError, ValueError) as error:
            raise self._another_run(f"whose checkpoint is damaged ({describe(error)})") from error
        if notes["version"] != VERSION:
            raise self._another_run("from another version of ClipDesk")
        return notes

    def _another_run(self, difference: str) -> TrainingError:
        return TrainingError(
            f"{self.folder} holds an unfinished run {difference}. A run goes on only as it was "
            "started. To start afresh, choose another output folder or delete this one."
        )


@contextmanager
def open_workspace(folder: Path, settings: Settings) -> Iterator[Workspace]:
    """Take `folder` for one run. A run that leaves no checkpoint leaves no working files."""
    files = ExitStack()
    workspace = Workspace(folder, settings, files)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        workspace.check_settings()
        workspace.scratch.mkdir(exist_ok=True)
        files.enter_context(filelock.FileLock(workspace.scratch / "lock", blocking=False))
        try:
            with files:
                yield workspace
        finally:
            if not workspace.resumable:
                shutil.rmtree(workspace.scratch, ignore_errors=True)
    except filelock.Timeout as error:
        raise TrainingError(f"Another run is training into {folder}. Wait for it.") from error
    except (OSError, SafetensorError) as error:
        raise TrainingError(
            f"{folder} can't be written: {describe(error).lower()}. Check the folder and the "
            "free disk space, then run the same command again."
        ) from error
