"""Has a model read a classifier's words and examples, each only once."""

import logging
from collections.abc import Generator, Sequence
from dataclasses import dataclass

import numpy as np

from clipcore.arrays import Vectors
from clipcore.errors import ClipError, UsageError
from clipcore.runtime.model import Model
from clipcore.zeroshot.background import Background, background_of, warm_up
from clipcore.zeroshot.definition import Definition, Label
from clipcore.zeroshot.examples import encode_examples, what_is_needed
from clipcore.zeroshot.lessons import Lessons
from clipcore.zeroshot.scores import Scorer

log = logging.getLogger(__name__)

MAX_PROMPTS = 200_000
_SPARE_PROMPTS = 5_000  # Kept beside those in use, for switching a template back on.


@dataclass(frozen=True)
class Reading:
    """How far a slow preparation is."""

    what: str
    done: int
    total: int


class Preparer:
    """Keep one for each model, and use it from one thread."""

    def __init__(self) -> None:
        self._prompts: dict[str, tuple[Vectors, int]] = {}  # With the number of tokens.
        self._background: Background | None = None
        self._lessons: Lessons | None = None
        self._lessons_of: object = None
        self._unfound: set[object] = set()

    def steps(
        self, definition: Definition, model: Model, *, forgiving: bool = False
    ) -> Generator[Reading | None, None, Scorer]:
        """`forgiving` goes on with a warning where examples need another model."""
        wordings = [wording for label in definition.labels for wording in label.wordings]
        templates = definition.active_templates
        if len(wordings) * len(templates) > MAX_PROMPTS:
            raise UsageError(
                f"{len(wordings):,} labels and synonyms in {len(templates)} templates are more "
                f"than the limit of {MAX_PROMPTS:,} prompts. Use fewer templates."
            )
        prompts = [template.fill(wording) for template in templates for wording in wordings]
        read = yield from self._read(prompts, model)
        if not self._background:
            yield from warm_up(model)
            self._background = background_of(model)
        yield from self._find_examples(definition, model, forgiving)

        shape = (len(templates), len(wordings))
        vectors = np.array([vector for vector, _ in read]).reshape(*shape, -1)
        tokens = np.array([count for _, count in read]).reshape(shape)
        if len(wordings) > len(definition.labels):
            sizes = np.array([len(label.wordings) for label in definition.labels])
            starts = np.cumsum(sizes) - sizes
            vectors = np.add.reduceat(vectors, starts, axis=1) / sizes[:, None].astype(np.float32)
            tokens = np.maximum.reduceat(tokens, starts, axis=1)
        info, taught = model.info, self._learn(definition, model)
        return Scorer(
            definition,
            vectors,
            tokens,
            info.context,
            info.scale,
            self._background,
            self._lessons,
            taught,
        )

    def _read(
        self, prompts: Sequence[str], model: Model
    ) -> Generator[Reading | None, None, list[tuple[Vectors, int]]]:
        if len(self._prompts) > len(prompts) + _SPARE_PROMPTS:
            self._prompts = {text: self._prompts[text] for text in prompts if text in self._prompts}
        known = self._prompts  # Another job may replace it between two steps.
        missing = [text for text in dict.fromkeys(prompts) if text not in known]
        step = model.info.text_batch_size
        for start in range(0, len(missing), step):
            if len(missing) > step:
                yield Reading("prompts", len(prompts) - len(missing) + start, len(prompts))
            part = missing[start : start + step]
            read = zip(model.encode_texts(part), model.count_tokens(part), strict=True)
            known.update(zip(part, read, strict=True))
        return [known[text] for text in prompts]

    def _find_examples(
        self, definition: Definition, model: Model, forgiving: bool
    ) -> Generator[Reading, None, None]:
        if not definition.examples:
            return
        tower = model.vector_kind().model
        missing = [each for each in definition.examples if tower not in each.encodings]
        if not self._unfound.issuperset(missing):
            for done in encode_examples(missing, model):
                yield Reading("examples", done, len(missing))
            if needed := what_is_needed(missing, model):
                if not forgiving:
                    raise ClipError(needed)
                log.warning("%s Until then, it goes without them.", needed)
            self._unfound.update(each for each in missing if tower not in each.encodings)

    def _learn(self, definition: Definition, model: Model) -> list[int]:
        def usable(label: Label) -> tuple[str, ...]:
            return tuple(each.content for each in label.examples if tower in each.encodings)

        def vectors(label: Label) -> Vectors:
            found = (each.vector(model) for each in label.examples)
            return np.array([vector for vector in found if vector is not None])

        tower = model.vector_kind().model if definition.examples else ""
        labels, rejected = definition.labels, definition.none_of_these
        taught = [index for index, label in enumerate(labels) if label.examples and usable(label)]
        wanted = ([usable(labels[index]) for index in taught], usable(rejected))
        if wanted != self._lessons_of:
            self._lessons, self._lessons_of = None, wanted
            if any(wanted):
                groups = [vectors(labels[index]) for index in taught]
                self._lessons = Lessons(groups, vectors(rejected) if wanted[1] else None)
        return taught
