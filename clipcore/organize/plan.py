"""What a sort, a tag or a clean-up is going to do, for a preview and for the journal."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from clipcore.errors import ClipError, describe
from clipcore.units import count_text

Action = Literal["copy", "move", "tag", "trash"]


class OrganizeError(ClipError):
    """An operation that can't be started, continued or undone."""


class Refused(ClipError):
    """One file that must be left as it is. The message is the cause alone."""


class Step(NamedTuple):
    action: Action
    path: str
    destination: str  # The new file; when tagging, the sidecar; when trashing, the kept copy.
    labels: tuple[str, ...] = ()
    stamp: tuple[int, int] = (0, 0)  # The size and time modified of `path`, as previewed.
    template: str = ""  # The sidecar that a new one starts from.
    contents: tuple[str, str] = ("", "")  # When trashing, the SHA-256 of both files.


@dataclass(frozen=True)
class Left:
    path: str
    reason: str

    @classmethod
    def because(cls, path: str, error: BaseException) -> "Left":
        if isinstance(error, FileNotFoundError):
            return cls(path, "it is missing, or its drive is offline")
        if isinstance(error, FileExistsError):
            return cls(path, "another file is in the way")
        return cls(path, str(error) if isinstance(error, ClipError) else describe(error).lower())

    def __str__(self) -> str:
        return f"{self.path} was left alone: {self.reason}."


@dataclass
class Plan:
    """Making one changes nothing. `apply` carries it out."""

    action: Action
    target: str = ""  # The folder that a sort fills.
    units: list[list[Step]] = field(default_factory=list)  # Each is done whole or not at all.
    left: list[Left] = field(default_factory=list)  # What can't be done.
    unmatched: list[str] = field(default_factory=list)  # Photos that fit no label.
    settled: list[str] = field(default_factory=list)  # Photos that are as wanted already.
    # Sends a file to the system's trash, and returns its path there.
    trash: Callable[[str], str] | None = None

    @property
    def steps(self) -> list[Step]:
        return [step for unit in self.units for step in unit]

    @property
    def title(self) -> str:
        count = sum(map(len, self.units))
        if self.action == "tag":
            return f"Write keywords to {count_text(count, 'sidecar')}"
        if self.action == "trash":
            return f"Send {count_text(count, 'duplicate')} to the trash"
        return f"{self.action.capitalize()} {count_text(count, 'file')} into {self.target}"

    def outcome(self, report: "Report") -> str:
        done, total = len(report.done), sum(map(len, self.units))
        files = count_text(total, "sidecar" if self.action == "tag" else "file")
        verb = {"copy": "Copied", "move": "Moved", "tag": "Wrote", "trash": "Trashed"}[self.action]
        return f"{verb} {files}" if done == total else f"{verb} {done:,} of {files}"

    @property
    def notes(self) -> list[str]:
        """Accounts for the photos that have no step."""
        settled = "tagged" if self.action == "tag" else "there"
        parts = (
            (self.unmatched, "with no label"),
            (self.settled, f"{settled} already"),
            (self.left, "left alone"),
        )
        return [f"{count_text(len(paths), 'photo')} {why}" for paths, why in parts if paths]


@dataclass(frozen=True)
class Report:
    operation: int | None  # Its number in the history. None if there was nothing to do.
    done: list[Step]
    left: list[Left]
    cancelled: bool = False
