"""The labels, with the selected one's words and examples."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QLineEdit, QPlainTextEdit, QWidget

from app import pickers
from app.state.desk import Desk
from app.state.photos import Photo
from app.widgets.chips import Chips
from app.widgets.controls import button, share_keys, switch
from app.widgets.label_field import LabelField
from app.widgets.layouts import column, panel, row
from app.widgets.photo_tiles import PhotoTiles
from app.widgets.plain_text import OneLine, showable, text
from app.widgets.tiles import Heading
from clipcore.zeroshot.definition import Definition, Label
from clipcore.zeroshot.examples import Example
from clipcore.zeroshot.labels import MAX_LABEL_LENGTH, distinct_labels, label_key


class _Examples(PhotoTiles):
    def __init__(self, desk: Desk) -> None:
        super().__init__("Examples", desk.pictures)
        self.setAccessibleDescription("Delete removes an example. Its file is not touched.")
        self._desk = desk
        self._sections: list[tuple[str, tuple[Example, ...]]] = []
        self._examples: list[Example] = []
        self._absent: dict[Example, Photo] = {}  # Those that are not among the session's photos.
        self.set_cell_size(84)

    def show_label(self, label: Label, none_of_these: Label) -> None:
        sections = [
            ("Examples", label.examples),
            ("Answers that only measure", label.checks),
            ("Examples that fit no label", none_of_these.examples),
        ]
        if (sections := [section for section in sections if section[1]]) != self._sections:
            position, self._sections = self.position, sections
            self._examples = [example for _, examples in sections for example in examples]
            self.lay_out([len(examples) for _, examples in sections])
            self.mark(None if position is None else min(position, len(self._examples) - 1))

    def heading(self, section: int) -> Heading:
        title, examples = self._sections[section]
        return Heading(title, len(examples))

    def photo_at(self, position: int | None) -> Photo | None:
        if position is None:
            return None
        example = self._examples[position]
        source = Path(example.path) if example.path else b""
        stand_in = Photo(-1 - len(self._absent), example.path or "Pasted image", source)
        return self._desk.session.photo_of(example) or self._absent.setdefault(example, stand_in)

    def remove_current(self) -> None:
        if self.position is not None:
            content = self._examples[self.position].content
            self._desk.document.edit(lambda now: now.without({content}))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
            self.remove_current()
        else:
            super().keyPressEvent(event)


class LabelEditor(QWidget):
    def __init__(self, desk: Desk, paste: Callable[[], None]) -> None:
        super().__init__()
        self._desk, self._study = desk, desk.study
        self._filling = False
        self.field, self.chips = LabelField(desk.labels, paste), Chips(desk, selecting=True)
        self.name = QLineEdit(maxLength=MAX_LABEL_LENGTH)
        self.name.setAccessibleName("Name")
        self.read_name = switch("Use it too", self._use_name)
        self.read_name.setToolTip(
            "Use the name beside the synonyms. Switch it off for a mere code."
        )
        self.synonyms = QPlainTextEdit(tabChangesFocus=True, undoRedoEnabled=False)
        self.synonyms.setObjectName("field")
        self.synonyms.setAccessibleName("Synonyms or descriptions")
        self.synonyms.setPlaceholderText("Synonyms or descriptions, one a line")
        self.synonyms.setFixedHeight(2 * self.fontMetrics().lineSpacing() + 26)
        for field in (self.name, self.synonyms, self.synonyms.viewport()):
            field.setAcceptDrops(False)
        share_keys(self.synonyms)
        share_keys(self.name, undo=lambda: not self.name.isModified())
        self.examples = _Examples(desk)
        self.add = button("Add examples…", self._add_examples, "image-plus")
        self.remove = button("Remove", self.examples.remove_current, role="quiet")
        self._hint = OneLine("muted")
        self._hint.setText("Or drop images on a label.")
        actions = row(self.add, self._hint, self.remove)
        actions.setStretch(1, 1)
        self.examples.setMinimumHeight(1)
        form = column(
            row(text("Name"), self.name, self.read_name),
            self.synonyms,
            actions,
            self.examples,
            margin=12,
        )
        self._form = panel(form, "card")
        layout = column(self.field, self.chips, self._form, None)
        layout.setContentsMargins(0, 10, 0, 0)
        layout.setStretch(2, 1000)
        self.setLayout(layout)

        self.chips.emptied.connect(self.field.setFocus)
        self.chips.selectionModel().currentChanged.connect(self._select)
        self.name.editingFinished.connect(self._rename)
        self.synonyms.textChanged.connect(self._use_synonyms)
        desk.document.changed.connect(self._refresh)
        desk.study.selection_changed.connect(self._refresh)
        self._refresh()

    def _select(self) -> None:
        if (at := self.chips.currentIndex().row()) >= 0:
            self._study.select(at)

    def _edit(self, change: Callable[[Label], Label], run: Hashable = None) -> None:
        def edited(now: Definition) -> Definition:
            return now.with_label(at, change(now.labels[at]))

        at = self._study.selected
        if self._study.label and not self._desk.document.edit(edited, run and (run, at)):
            self._refresh()

    def _rename(self) -> None:
        if self.name.isModified():
            self.name.setModified(False)
            if name := " ".join(self.name.text().split()):
                self._edit(lambda label: label.renamed(name))
            self._refresh()

    def _use_name(self, read: bool) -> None:
        self._edit(lambda label: replace(label, read_name=read))

    def _use_synonyms(self) -> None:
        if not self._filling:
            lines = self.synonyms.toPlainText().splitlines()
            self._edit(lambda now: replace(now, synonyms=tuple(distinct_labels(lines))), "synonyms")

    def _add_examples(self) -> None:
        if (label := self._study.label) and (paths := pickers.images(self, "Add examples")):
            self._desk.teacher.teach_files(paths, label.name)

    def _refresh(self) -> None:
        label = self._study.label
        self._form.setVisible(bool(label))
        self.chips.setVisible(bool(label))
        if not label:
            return
        self.chips.setCurrentIndex(self.chips.model().index(self._study.selected, 0))
        if not self.name.isModified():
            self.name.setText(showable(label.name))
        typed = dict.fromkeys(map(label_key, self.synonyms.toPlainText().splitlines()))
        if [key for key in typed if key] != [label_key(showable(each)) for each in label.synonyms]:
            self._filling = True
            self.synonyms.setPlainText(showable("\n".join(label.synonyms)))
            self._filling = False
        self.read_name.setChecked(label.read_name)
        self.read_name.setVisible(bool(label.synonyms))
        self.examples.show_label(label, self._desk.document.definition.none_of_these)
        self.remove.setVisible(bool(self.examples.cells.count))
