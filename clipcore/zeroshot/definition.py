"""Everything that a person decides about a classifier, as one value."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

from clipcore.errors import UsageError
from clipcore.zeroshot.examples import Example
from clipcore.zeroshot.labels import distinct_labels, label_key
from clipcore.zeroshot.templates import DEFAULT_TEMPLATES, MAX_TEMPLATES, SLOT, Template, in_use

NONE_OF_THESE = "None of these"
MAX_EXAMPLES = 20_000
_MANY_IMAGES = 10
# How far above chance a label must stand. A label that is one of several in a scene stands lower.
USUAL_THRESHOLD, USUAL_MULTI_LABEL_THRESHOLD = 4.0, 2.8


@dataclass(frozen=True)
class Label:
    name: str
    synonyms: tuple[str, ...] = ()  # Or descriptions. Each goes through every template.
    read_name: bool = True  # False for a name that means nothing to the model, such as a code.
    formerly: tuple[str, ...] = ()  # So that a renamed label still finds its labelled images.
    examples: tuple[Example, ...] = ()  # They teach.
    checks: tuple[Example, ...] = ()  # They measure accuracy.

    @cached_property
    def wordings(self) -> tuple[str, ...]:
        if not self.synonyms:
            return (self.name,)
        return tuple(distinct_labels([self.name if self.read_name else "", *self.synonyms]))

    def renamed(self, name: str) -> Self:
        formerly = tuple(old for old in (*self.formerly, self.name) if old != name)
        return replace(self, name=name, formerly=formerly)


@dataclass(frozen=True)
class Definition:
    """It may be unfinished, with no labels or with faulty templates. A `Classifier` may not."""

    labels: tuple[Label, ...] = ()
    templates: tuple[Template, ...] = tuple(map(Template, DEFAULT_TEMPLATES))
    multi_label: bool = False
    threshold: float | None = None  # None is the usual one for the mode.
    none_of_these: Label = field(default_factory=lambda: Label(NONE_OF_THESE))
    tuned_on: frozenset[str] = frozenset()  # The contents of the images that chose the templates.

    def __post_init__(self) -> None:
        if len(self.templates) > MAX_TEMPLATES:
            raise UsageError(f"There are more templates than the limit of {MAX_TEMPLATES}.")
        if len(self.examples) > MAX_EXAMPLES:
            raise UsageError(f"There are more examples than the limit of {MAX_EXAMPLES:,}.")
        if self.threshold is not None and not math.isfinite(self.threshold):
            raise UsageError("The threshold must be a number, such as 4.")

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(label.name for label in self.labels)

    @cached_property
    def examples(self) -> list[Example]:
        return [each for label in (*self.labels, self.none_of_these) for each in label.examples]

    @cached_property
    def seen(self) -> frozenset[str]:
        """The contents of the images that shaped it, which no accuracy may count."""
        return self.tuned_on | {example.content for example in self.examples}

    @cached_property
    def active_templates(self) -> tuple[Template, ...]:
        return in_use(self.templates) or (Template(SLOT),)

    @property
    def usual_bar(self) -> float:
        return USUAL_MULTI_LABEL_THRESHOLD if self.multi_label else USUAL_THRESHOLD

    @property
    def bar(self) -> float:
        """The threshold in force."""
        return self.usual_bar if self.threshold is None else self.threshold

    @property
    def has_odds(self) -> bool:
        """Whether a probability says anything. The softmax over one label is always 1."""
        return len(self.labels) > 1 or self.multi_label

    def hides_most(self, unmatched: int, images: int) -> bool:
        """Whether to tell the user how many images fit no label.

        Words fit some kinds of image badly, such as satellite tiles, and the threshold then
        hides right answers.
        """
        return self.threshold is None and images >= _MANY_IMAGES and unmatched > images / 2

    def index_of(self, name: str) -> int | None:
        """The label that a folder or a table means by this name."""
        if label_key(name) in self._index:
            return self._index[label_key(name)]
        return self._loose_index.get(_loose_key(name))

    def with_names(self, names: Iterable[str]) -> Self:
        """A label that stays keeps all that it has."""
        kept = {label_key(label.name): label for label in self.labels}
        labels = ((name, kept.get(label_key(name))) for name in distinct_labels(names))
        return replace(
            self,
            labels=tuple(
                label if label and label.name == name else replace(label or Label(name), name=name)
                for name, label in labels
            ),
        )

    def including(self, names: Iterable[str]) -> Self:
        """Add a label for each of the folders' or a table's names that has none."""
        new = {
            _loose_key(name): name
            for name in dict.fromkeys(names)
            if self.index_of(name) is None and not means_none(name)
        }
        return self.with_names([*self.names, *new.values()]) if new else self

    def with_label(self, index: int, label: Label) -> Self:
        if self._index.get(label_key(label.name), index) != index:
            raise UsageError(f"There is already a label “{label.name}”.")
        return replace(self, labels=(*self.labels[:index], label, *self.labels[index + 1 :]))

    def with_answer(self, images: Sequence[Example], index: int | None, *, teach: bool) -> Self:
        """Give images to a label, or with no index to "None of these", and to no other."""
        cleared = self.without({image.content for image in images})
        label = cleared.none_of_these if index is None else cleared.labels[index]
        new = tuple({image.content: image for image in images}.values())
        if teach:
            label = replace(label, examples=label.examples + new)
        else:
            label = replace(label, checks=label.checks + new)
        if index is None:
            return replace(cleared, none_of_these=label)
        return cleared.with_label(index, label)

    def without(self, contents: set[str]) -> Self:
        def cleared(label: Label) -> Label:
            if not label.examples and not label.checks:
                return label
            return replace(
                label,
                examples=tuple(each for each in label.examples if each.content not in contents),
                checks=tuple(each for each in label.checks if each.content not in contents),
            )

        labels = tuple(map(cleared, self.labels))
        return replace(self, labels=labels, none_of_these=cleared(self.none_of_these))

    def finished(self) -> Self:
        """The same scores, with the templates that lack one slot switched off."""
        kept = tuple(
            replace(template, enabled=template.enabled and template.slots == 1)
            for template in self.templates
            if template.text.strip()
        )
        return replace(self, templates=kept if in_use(kept) else (*kept, Template(SLOT)))

    @cached_property
    def _index(self) -> dict[str, int]:
        return {label_key(name): index for index, name in enumerate(self.names)}

    @cached_property
    def _loose_index(self) -> dict[str, int]:
        labels = list(enumerate(self.labels))
        synonyms = [(name, index) for index, label in labels for name in label.synonyms]
        former = [(name, index) for index, label in labels for name in label.formerly]
        own = [(label.name, index) for index, label in labels]
        return {_loose_key(name): index for name, index in (*synonyms, *former, *own)}


def means_none(name: str) -> bool:
    """Whether a folder of this name holds images that fit no label."""
    return _loose_key(name) == label_key(NONE_OF_THESE)


def _loose_key(name: str) -> str:
    return label_key(name.replace("_", " "))
