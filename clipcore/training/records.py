"""What a run is told and what it reports. These need no torch."""

import math
from dataclasses import dataclass

from clipcore.errors import UsageError
from clipcore.inputs.files import Unreadable
from clipcore.training.presets import PRESETS


@dataclass(frozen=True)
class Settings:
    """All that decides a run's result, beside its data. None stands for the default."""

    preset: str | None
    start_from: str | None
    templates: tuple[str, ...] | None
    epochs: int | None
    batch_size: int | None
    learning_rate: float | None
    blocks: int | None
    blend: float
    held_out: float
    seed: int

    def __post_init__(self) -> None:
        if self.preset is not None and self.start_from is not None:
            raise UsageError("Give a preset or a model to start from, not both.")
        if self.start_from is None and self.preset not in PRESETS:
            raise UsageError(f"Unknown preset {self.preset!r}. Use {' or '.join(PRESETS)}.")
        if self.start_from is None and (self.blocks is not None or self.blend):
            raise UsageError("Blocks and blending are for fine-tuning. Give a model to start from.")
        for name, least in (("epochs", 1), ("batch_size", 2), ("blocks", 0), ("seed", 0)):
            if (value := getattr(self, name)) is not None and value < least:
                raise UsageError(f"The {name.replace('_', ' ')} must be at least {least}.")
        if self.learning_rate is not None and not 0 < self.learning_rate < math.inf:
            raise UsageError("The learning rate must be above 0.")
        for name, share in (("blend", self.blend), ("held-out share", self.held_out)):
            if not 0 <= share < 1:
                raise UsageError(f"The {name} must be at least 0 and below 1, such as 0.2.")


@dataclass(frozen=True)
class HeldOutScores:
    """`top1` is for an image finding its label or one of its captions. Shares are 0 to 1."""

    loss: float
    top1: float
    text_to_image_r1: float


@dataclass(frozen=True)
class TrainingResult:
    """`before` scores the starting model, and `after` the saved one, if images were held out."""

    folder: str
    images: int  # Trained on.
    held_out: int
    epochs: int
    steps: int
    arithmetic: str
    before: HeldOutScores | None
    after: HeldOutScores | None
    unreadable: list[Unreadable]
