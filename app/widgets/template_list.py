"""The classifier's templates, as rows."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import QPoint, QTimer
from PySide6.QtWidgets import QMenu, QScrollArea, QWidget

from app.state.desk import Desk
from app.widgets.controls import add_item, button, menu_button, restyle
from app.widgets.layouts import column, panel, row, tab_to
from app.widgets.plain_text import text
from app.widgets.template_row import TemplateRow
from app.widgets.tuning_card import TuningCard
from clipcore.zeroshot.definition import Definition
from clipcore.zeroshot.templates import SLOT, Template, faults, in_use, presets


class TemplateList(QWidget):
    """A row shows whichever template is at its place, so rows are never moved."""

    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self._desk, self._document = desk, desk.document
        self.rows: list[TemplateRow] = []
        self._dragged: int | None = None
        self._rows = column(gap=2)
        self._bare = text("No template is in use, so each label is read by itself.", "warning")
        self._scroll = QScrollArea(widgetResizable=True)
        self._scroll.setFocusPolicy(self._bare.focusPolicy())
        self._scroll.setWidget(panel(column(self._rows, self._bare, None), "scrolled"))
        self.add = button("Add", self._add_empty, "plus")
        self.add.setAccessibleName("Add a template")
        self.presets = menu_button("Presets", self._offer_presets)
        self.search = button("Find the best templates", desk.study.find_templates)
        self.tuning = TuningCard(desk.study)
        layout = column(self._scroll, self.tuning, row(self.add, self.presets, None, self.search))
        layout.setContentsMargins(0, 8, 0, 0)
        layout.setStretch(0, 1)
        self.setLayout(layout)
        desk.document.changed.connect(self._show_templates)
        desk.study.templates_studied.connect(self._annotate)
        desk.study.tuned.connect(lambda: self.search.setEnabled(not desk.study.searching))
        self._show_templates()

    @property
    def _templates(self) -> tuple[Template, ...]:
        return self._document.definition.templates

    def _set(self, templates: Sequence[Template], run: Hashable = None) -> bool:
        return self._document.edit(lambda now: replace(now, templates=tuple(templates)), run)

    def _edit(self, at: int, change: Callable[[Template], Template], run: str | None) -> None:
        def edited(now: Definition) -> Definition:
            templates = now.templates
            return replace(
                now, templates=(*templates[:at], change(templates[at]), *templates[at + 1 :])
            )

        if not self._document.edit(edited, run and (run, at)):
            self._show_templates()

    def _insert(self, at: int, texts: Sequence[str]) -> bool:
        def longer(now: Definition) -> Definition:
            new = map(Template, texts)
            return replace(now, templates=(*now.templates[:at], *new, *now.templates[at:]))

        return self._document.edit(longer)

    def _add_empty(self, at: int | None = None) -> None:
        at = len(self._templates) if at is None else at
        if self._insert(at, [SLOT]):
            field = self.rows[at].field
            field.moveCursor(field.textCursor().MoveOperation.Start)
            field.setFocus()
            self._reveal(at)

    def _offer_presets(self, menu: QMenu) -> None:
        for name, texts in presets().items():
            add_item(menu, name, partial(self._add_preset, texts))

    def _add_preset(self, texts: list[str]) -> None:
        switched_on = [replace(t, enabled=t.enabled or t.text in texts) for t in self._templates]
        have = {template.text for template in switched_on}
        self._set([*switched_on, *(Template(text) for text in texts if text not in have)])
        self._reveal(len(self.rows) - 1)

    def _reveal(self, at: int) -> None:
        def scroll() -> None:
            if at < len(self.rows):
                self._scroll.ensureWidgetVisible(self.rows[at])

        QTimer.singleShot(20, self, scroll)  # Once the new rows have been laid out.

    def _remove(self, at: int) -> None:
        self._set([*self._templates[:at], *self._templates[at + 1 :]])

    def _move(self, at: int, to: int, run: Hashable = None) -> None:
        if 0 <= to < len(self.rows) and to != at:
            templates = list(self._templates)
            templates.insert(to, templates.pop(at))
            self._set(templates, run)
            self.rows[to].field.setFocus()

    def _hold(self, at: int, held: bool) -> None:
        self._dragged = at if held else None
        for place, each in enumerate(self.rows):
            restyle(each, "lifted", place == self._dragged)

    def _drag(self, point: QPoint) -> None:
        if (at := self._dragged) is not None:
            # Past a row's middle, so that rows of unequal height don't swap back and forth.
            middles = [each.mapToGlobal(each.rect().center()).y() for each in self.rows]
            to = sum(middle < point.y() for place, middle in enumerate(middles) if place != at)
            self._move(at, to, "drag")
            self._hold(to, True)
            self._scroll.ensureWidgetVisible(self.rows[to], 0, 0)

    def _show_templates(self) -> None:
        templates = self._templates
        while len(self.rows) > len(templates):
            gone = self.rows.pop()
            gone.hide()
            gone.deleteLater()
        while len(self.rows) < len(templates):
            self.rows.append(self._new_row(len(self.rows)))
        for each, template in zip(self.rows, templates, strict=True):
            each.show_template(template)
        self._bare.setVisible(not in_use(templates))
        self._annotate()

    def _new_row(self, at: int) -> TemplateRow:
        new = TemplateRow(partial(self._edit, at))
        new.removed.connect(lambda: self._remove(at))
        new.entered.connect(lambda: self._add_empty(at + 1))
        new.moved.connect(lambda by: self._move(at, at + by))
        new.field.lines_pasted.connect(lambda texts: self._insert(at + 1, texts))
        new.handle.held.connect(lambda held: self._hold(at, held))
        new.handle.dragged.connect(self._drag)
        self._rows.addWidget(new)
        for control in (new.enabled, new.field, new.weight, new.remove, new.add_slot):
            tab_to(control, before=self.add)
        return new

    def _annotate(self) -> None:
        study, templates, cut = self._desk.study, self._templates, self._too_long()
        for each, template, fault in zip(self.rows, templates, faults(templates), strict=True):
            if template.text in study.previews:  # Or the last one stays, so that nothing jumps.
                each.show_preview(study.previews[template.text])
            problem = f"{fault}, so it is not used." if fault else cut.get(template.text, "")
            each.show_problem(problem, lacks_slot=not template.slots)
            if fault or not template.enabled or not study.removals:
                each.show_removal(None)
            elif template in study.removals:
                each.show_removal(study.removals[template])

    def _too_long(self) -> dict[str, str]:
        """What to say about each template that the model has to cut."""
        if not (scorer := self._desk.session.ranking.scorer):
            return {}
        said = {}
        for template, tokens in zip(scorer.definition.active_templates, scorer.tokens, strict=True):
            if len(cut := np.flatnonzero(tokens > scorer.context)):
                more = f" and {len(cut) - 1:,} more" if len(cut) > 1 else ""
                name = scorer.labels[cut[0]][:40]
                said[template.text] = f"Too long with “{name}”{more}, so its end is not read."
        return said
