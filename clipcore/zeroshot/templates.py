"""Templates, which turn a label into a prompt."""

import math
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files

from clipcore.errors import UsageError
from clipcore.zeroshot.labels import label_key

SLOT = "{}"
DEFAULT_TEMPLATES = ("a photo of a {}.",)
MAX_TEMPLATES, MAX_TEMPLATE_LENGTH, MAX_WEIGHT = 200, 2_000, 1_000


@dataclass(frozen=True)
class Template:
    text: str
    weight: float = 1.0
    enabled: bool = True

    def __post_init__(self) -> None:
        if not (math.isfinite(self.weight) and 0 < self.weight <= MAX_WEIGHT):
            raise UsageError(
                f"The weight of “{self.text}” must be above 0 and at most {MAX_WEIGHT:,}."
            )
        if len(self.text) > MAX_TEMPLATE_LENGTH:
            raise UsageError(f"A template is over the limit of {MAX_TEMPLATE_LENGTH:,} characters.")

    @property
    def slots(self) -> int:
        return self.text.count(SLOT)

    def fill(self, wording: str) -> str:
        return self.text.replace(SLOT, wording)


def faults(templates: Sequence[Template]) -> list[str | None]:
    """For each template, why it can't be used even when it is switched on."""
    found: list[str | None] = []
    seen = set()
    for template in templates:
        # No model here reads letter case, and a closing full stop says next to nothing.
        key = label_key(template.text.rstrip(". "))
        if template.slots != 1:
            found.append("It has more than one slot" if template.slots else "It has no slot")
        else:
            found.append("It repeats an earlier template" if key in seen else None)
        if template.enabled:
            seen.add(key)
    return found


def in_use(templates: Sequence[Template]) -> tuple[Template, ...]:
    pairs = zip(templates, faults(templates), strict=True)
    return tuple(template for template, fault in pairs if template.enabled and not fault)


def presets() -> dict[str, list[str]]:
    """Templates by the kind of picture that they suit."""
    return tomllib.loads(files("clipcore.resources").joinpath("templates.toml").read_text("utf-8"))
