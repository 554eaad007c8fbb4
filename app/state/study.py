"""What the Prompts page knows about the classifier beyond its scores."""

import logging
from collections.abc import Sequence
from functools import partial

from app.state.document import Document
from app.state.events import Event
from app.state.model_jobs import IMAGES, RANK, SELECTED
from app.state.session import Session
from app.state.worker import Steps
from clipcore.runtime.model import Model
from clipcore.zeroshot.definition import Definition, Label
from clipcore.zeroshot.evidence import Change, Evidence
from clipcore.zeroshot.preparer import Reading
from clipcore.zeroshot.preview import Prompt, as_read
from clipcore.zeroshot.scoreboard import Scoreboard
from clipcore.zeroshot.scores import Scorer
from clipcore.zeroshot.templates import Template
from clipcore.zeroshot.tuning import Tuning, tuning_steps

log = logging.getLogger(__name__)

_STAND_IN = Label("cat")
_MOST_WORDINGS_SHOWN = 8


class Study:
    """It does its slower work only while `watched`."""

    def __init__(self, session: Session, document: Document) -> None:
        self.selected = 0  # The label that is being edited, and previewed.
        self.previews: dict[str, list[Prompt]] = {}  # By the template's text.
        self.removals: dict[Template, Change] = {}
        self.change: Change | None = None  # What the last edit did.
        self.tuning: Tuning | None = None
        self.searching = False
        self.selection_changed: Event[[]] = Event()
        self.templates_studied: Event[[]] = Event()
        self.measured: Event[[]] = Event()
        self.tuned: Event[[]] = Event()

        self._session, self._document = session, document
        self._watched = False
        self._step = document.step
        self._before: Evidence | None = None
        self._shown: Evidence | None = None
        self._previewed: object = None
        document.changed.connect(self._take_edit)
        session.ranked.connect(self._take_ranking)
        session.restarted.connect(self._restart)

    @property
    def label(self) -> Label | None:
        labels = self._document.definition.labels
        return labels[self.selected] if labels else None

    def watch(self, watched: bool) -> None:
        self._watched = watched
        self._preview()
        self._weigh_templates()

    def select(self, index: int) -> None:
        if index != self.selected:
            self.selected = index
            self.selection_changed.emit()
            self._preview()

    def find_templates(self) -> None:
        definition, known = self._document.definition, self._session.known_now()

        def search(model: Model, board: Scoreboard) -> Steps[Tuning | Reading]:
            yield (yield from tuning_steps(definition, model, board, known))

        def take(step: Tuning | Reading) -> None:
            if isinstance(step, Tuning):
                self.tuning = step
            else:
                self._session.jobs.show_reading("tuning", step)

        # It comes after the images that are still being encoded.
        self.tuning = None
        self.searching = self._session.jobs.run(
            "tuning", search, take, IMAGES - 1, self._end_search
        )
        self.tuned.emit()

    def use_tuning(self) -> None:
        if tuning := self.tuning:
            self._document.edit(tuning.applied_to)
        self.drop_tuning()

    def drop_tuning(self) -> None:
        self._session.jobs.cancel("tuning")
        self.tuning = None
        self._end_search()

    def _end_search(self) -> None:
        self.searching = False
        self._session.jobs.show_reading("tuning", None)
        self.tuned.emit()

    def _take_edit(self) -> None:
        if self._step != self._document.step:
            self._step, self._before = self._document.step, self._shown
        if self.tuning or self.searching:  # Its figures were for the classifier as it was.
            self.drop_tuning()
        self.select(max(0, min(self.selected, len(self._document.definition.labels) - 1)))
        self._session.jobs.cancel("removals")
        self._preview()

    def _restart(self) -> None:
        self._before = self._shown = self._previewed = None
        self.drop_tuning()
        self._preview()

    def _take_ranking(self) -> None:
        self._shown = evidence = self._session.evidence
        before = self._before
        self.change = evidence.change_since(before) if evidence and before else None
        self.measured.emit()
        self._weigh_templates()

    def _preview(self) -> None:
        definition, label = self._document.definition, self.label or _STAND_IN
        wanted = ({template.text for template in definition.templates}, label.wordings)
        if self._watched and wanted != self._previewed:
            steps = partial(_previews, definition, label.wordings[:_MOST_WORDINGS_SHOWN])
            if self._session.jobs.run("preview", steps, self._take_previews, RANK + 1):
                self._previewed = wanted

    def _take_previews(self, previews: dict[str, list[Prompt]]) -> None:
        self.previews = previews
        self.templates_studied.emit()

    def _weigh_templates(self) -> None:
        scorer, evidence = self._session.ranking.scorer, self._session.evidence
        worth_it = scorer and len(scorer.by_template) > 1 and evidence and len(evidence.ids)
        if not self._watched:
            self._session.jobs.cancel("removals")
        elif scorer and evidence and worth_it and not self._session.ranking.waiting:
            steps = partial(_removals, scorer, evidence)
            self._session.jobs.run("removals", steps, self._take_removals, SELECTED)
        else:
            self._session.jobs.cancel("removals")
            self._take_removals({})

    def _take_removals(self, removals: dict[Template, Change]) -> None:
        self.removals = removals
        self.templates_studied.emit()


def _previews(
    definition: Definition, wordings: Sequence[str], model: Model, _: Scoreboard
) -> Steps[dict[str, list[Prompt]]]:
    templates, count = definition.templates, len(wordings)
    prompts = as_read([each.fill(wording) for each in templates for wording in wordings], model)
    yield {each.text: prompts[at * count : (at + 1) * count] for at, each in enumerate(templates)}


def _removals(
    scorer: Scorer, evidence: Evidence, _: Model, board: Scoreboard
) -> Steps[dict[Template, Change]]:
    changes = {}
    for row, template in enumerate(scorer.definition.active_templates):
        changes[template] = evidence.without_template(row, scorer, board)
        yield None
    yield changes
