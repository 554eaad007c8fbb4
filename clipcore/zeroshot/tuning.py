"""Picks templates on one part of the labelled images, and measures them on the rest."""

from collections.abc import Generator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from clipcore.arrays import Ids
from clipcore.errors import ClipError
from clipcore.runtime.model import Model
from clipcore.zeroshot.definition import Definition
from clipcore.zeroshot.evidence import Change, Known, truth_of
from clipcore.zeroshot.preparer import Reading
from clipcore.zeroshot.scoreboard import NO_LABEL, Scoreboard
from clipcore.zeroshot.scores import Scorer, softmax
from clipcore.zeroshot.templates import MAX_TEMPLATES, Template, in_use, presets

_FEWEST_IMAGES, _MOST_FOR_TUNING = 10, 2_000
_MOST_CHOSEN = 5  # Each one lengthens the wait for a new label.
_LEAST_GAIN = 0.002
_SHARPENING = 5  # Without it, a template that is sure of itself beats one that is right.


@dataclass(frozen=True, eq=False)
class Tuning:
    templates: tuple[Template, ...]
    is_new: bool  # False when nothing did better than the templates that it began with.
    tuned_on: frozenset[str]
    images: int  # The unseen ones, on which the rest was measured.
    before: float
    after: float
    change: Change

    def applied_to(self, definition: Definition) -> Definition:
        """The templates that lost are switched off, not deleted."""
        chosen = {template.text for template in self.templates}
        lost = (replace(t, enabled=False) for t in definition.templates if t.text not in chosen)
        templates = (*self.templates, *lost)[:MAX_TEMPLATES]
        return replace(
            definition, templates=templates, tuned_on=definition.tuned_on | self.tuned_on
        )


def tuning_steps(
    definition: Definition, model: Model, board: Scoreboard, known: Mapping[int, Known]
) -> Generator[Reading | None, None, Tuning]:
    known = {image: each for image, each in known.items() if board.has(image)}
    ids, truth = truth_of(replace(definition, tuned_on=frozenset()), known)
    ids, truth = ids[truth != NO_LABEL], truth[truth != NO_LABEL]
    contents = [known[image].content for image in ids.tolist()]
    tuned_on = _split(contents, truth, definition.tuned_on)
    tuning = np.array([content in tuned_on for content in contents], np.bool_)
    if len(ids) < _FEWEST_IMAGES or tuning.all() or not tuning.any() or len(set(truth)) < 2:
        raise ClipError(
            f"Finding templates needs at least {_FEWEST_IMAGES} labelled images that are not "
            "examples, with several each of two labels or more."
        )
    texts = [text for group in presets().values() for text in group]
    texts += [template.text for template in definition.active_templates]
    pool = in_use([Template(text) for text in texts])[:MAX_TEMPLATES]
    steps = board.preparer.steps
    current = yield from steps(definition, model, forgiving=True)
    every = yield from steps(replace(definition, templates=pool), model, forgiving=True)
    best = yield from _choose(current, every, board, ids[tuning], truth[tuning])

    unseen, answers = ids[~tuning], truth[~tuning]
    before, after = (board.judge(each, unseen)["best"] == answers for each in (current, best))
    return Tuning(
        best.definition.active_templates,
        best is not current,
        tuned_on,
        len(unseen),
        float(before.mean()),
        float(after.mean()),
        Change.between(unseen, before, after),
    )


def _split(contents: list[str], truth: Ids, earlier: frozenset[str]) -> frozenset[str]:
    """Half of each label's images, by content, so that a copy can't be on both sides."""
    by_label: dict[int, set[str]] = {}
    for content, label in zip(contents, truth.tolist(), strict=True):
        by_label.setdefault(label, set()).add(content)
    chosen = set(earlier.intersection(contents))
    share = min(0.5, _MOST_FOR_TUNING / max(1, len(contents)))
    for group in by_label.values():
        wanted = min(len(group) // 2, max(1, int(share * len(group)))) - len(group & earlier)
        chosen.update(sorted(group - earlier)[: max(0, wanted)])
    return frozenset(chosen)


def _choose(
    current: Scorer, every: Scorer, board: Scoreboard, ids: Ids, truth: Ids
) -> Generator[Reading, None, Scorer]:
    """Add the template that helps most, for as long as one does."""
    images = board.vectors[ids]
    notes = every.notes(images)

    def merit(scorer: Scorer) -> float:
        """The right label's mean share, which unlike accuracy moves with every image."""
        shares = softmax(_SHARPENING * scorer.measure(images, notes).logits)
        return float(shares[np.arange(len(ids)), truth].mean())

    chosen: list[int] = []
    reached, count = 0.0, len(every.by_template)
    while len(chosen) < _MOST_CHOSEN:
        merits = np.zeros(count)
        for row in set(range(count)) - set(chosen):
            yield Reading("templates", len(chosen) * count + row, _MOST_CHOSEN * count)
            merits[row] = merit(every.with_only([*chosen, row]))
        if merits.max() < reached + _LEAST_GAIN:
            break
        chosen.append(int(merits.argmax()))
        reached = merits.max()
    return every.with_only(chosen) if reached >= merit(current) + _LEAST_GAIN else current
