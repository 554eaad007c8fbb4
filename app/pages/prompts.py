"""The Prompts page."""

from pathlib import Path

from PySide6.QtCore import QMimeData
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QMenu, QSplitter, QStackedWidget, QTabWidget, QWidget

from app import drops, pickers
from app.state.desk import Desk
from app.widgets.accuracy_card import AccuracyCard
from app.widgets.activity import Activity
from app.widgets.confusion import Confusion
from app.widgets.controls import add_item, button, close_button, menu_button
from app.widgets.empty_state import EmptyState
from app.widgets.image_study import Choice, ImageStudy
from app.widgets.label_editor import LabelEditor
from app.widgets.layouts import column, panel, row
from app.widgets.plain_text import OneLine, showable, text
from app.widgets.review import ReviewPanel
from app.widgets.strictness import Strictness
from app.widgets.template_list import TemplateList
from app.widgets.unreadable import UnreadableList
from clipcore.arrays import Ids


class PromptsPage(QWidget):
    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self._desk, document = desk, desk.document
        self.title = OneLine("heading")
        self.undo = close_button("Undo", document.undo, "undo")
        self.redo = close_button("Redo", document.redo, "redo")
        self.save_button = button("Save", self.save, "content-save-outline")
        top = row(
            self.title,
            self.undo,
            self.redo,
            button("Open…", self.open_classifier, "folder-open-outline"),
            self.save_button,
            menu_button("Add images", self._offer_sources, "image-plus"),
        )
        top.setStretch(0, 1)

        self.templates, self.labels = TemplateList(desk), LabelEditor(desk, self.paste)
        self.editors = QTabWidget()
        self.editors.addTab(self.templates, "Templates")
        self.editors.addTab(self.labels, "Labels")
        self.drop_area = self._evidence_side()
        splitter = QSplitter(childrenCollapsible=False, handleWidth=16)
        splitter.addWidget(self.editors)
        splitter.addWidget(self.drop_area)
        splitter.setStretchFactor(1, 1)
        splitter.setSizes([420, 560])
        self.activity, self.strictness = Activity(desk), Strictness(document)
        bottom = row(self.activity, self.strictness, gap=12)
        bottom.setStretch(0, 1)
        layout = column(top, splitter, UnreadableList(desk.session), bottom)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.setFocusProxy(self.editors)

        document.changed.connect(self._show_document)
        document.filed.connect(self._show_document)
        desk.study.measured.connect(self._show_evidence)
        self._show_document()

    def take(self, data: QMimeData) -> None:
        drops.take(data, self._desk, labelled=True)

    def paste(self) -> None:
        self.take(drops.on_clipboard())

    def open_folder(self) -> None:
        if folder := pickers.folder(self, "Add a folder with a subfolder for each label"):
            self._desk.session.add_labelled([folder])

    def open_classifier(self) -> None:
        if path := pickers.file(self, "Open a classifier", pickers.CLASSIFIERS):
            self._desk.document.open(path)

    def save(self) -> None:
        if path := self._desk.document.file:
            self._desk.document.save(path)
        else:
            self.save_as()

    def save_as(self) -> None:
        suggestion = self._desk.document.file or Path("classifier.json")
        if path := pickers.new_file(self, "Save the classifier", pickers.CLASSIFIERS, suggestion):
            self._desk.document.save(path)

    def start_review(self) -> None:
        self.views.setCurrentWidget(self.review)
        self.review.setFocus()

    def showEvent(self, event: QShowEvent) -> None:
        self._desk.study.watch(True)
        self._show_evidence()

    def hideEvent(self, event: QHideEvent) -> None:
        self._desk.study.watch(False)

    def _evidence_side(self) -> QStackedWidget:
        desk = self._desk
        self.accuracy = AccuracyCard(desk, lambda: self._show_images(self._changed_images))
        self.confusion, self.images, self.review = Confusion(), ImageStudy(desk), ReviewPanel(desk)
        self.confusion.opened.connect(self._open_cell)
        self._legend = text(role="muted", wrap=True)
        matrix = column(self._legend, self.confusion)
        matrix.setContentsMargins(0, 8, 0, 0)
        self.views = QTabWidget()
        self.views.addTab(panel(matrix), "Accuracy")
        self.views.addTab(self.images, "Images")
        self.views.addTab(self.review, "Review")
        self.views.tabBarClicked.connect(
            lambda at: self.start_review() if self.views.widget(at) is self.review else None
        )
        self.empty = EmptyState(
            "folder-multiple-image",
            button("Choose a folder…", self.open_folder, role="primary"),
            button("Choose a table…", self._open_table),
        )
        self.empty.say(
            "Drop labelled images here",
            "A folder with a subfolder for each label, or a table with the columns “file” and "
            "“label”. The accuracy then follows every edit.",
            inviting=True,
        )
        side = QStackedWidget()
        side.addWidget(self.empty)
        side.addWidget(panel(column(self.accuracy, self.views)))
        return side

    def _offer_sources(self, menu: QMenu) -> None:
        add_item(menu, "A folder with a subfolder for each label…", self.open_folder)
        add_item(menu, "A table of files and labels…", self._open_table)
        add_item(menu, "Images without labels, to review…", self._open_unlabelled)
        menu.addSeparator()
        add_item(menu, "Clear the images", self._desk.session.clear)

    def _open_table(self) -> None:
        if path := pickers.file(self, "Add a table of files and labels", pickers.TABLES):
            self._desk.session.add_labelled([path])

    def _open_unlabelled(self) -> None:
        if folder := pickers.folder(self, "Add a folder of images to review"):
            self._desk.session.add_paths([folder])
            self.start_review()

    def _show_images(self, choice: Choice) -> None:
        self.views.setCurrentWidget(self.images)
        self.images.choose(choice)

    def _changed_images(self) -> list[tuple[str, Ids]]:
        change = self._desk.study.change
        return [("Fixed", change.fixed), ("Broken", change.broken)] if change else []

    def _open_cell(self, truth: int, answer: int) -> None:
        def images() -> list[tuple[str, Ids]]:
            evidence = self._desk.session.evidence
            if not evidence or max(truth, answer) >= len(evidence.labels):
                return []
            name, given = evidence.labels[truth], evidence.labels[answer]
            title = f"{name}, found" if truth == answer else f"{name}, taken for {given}"
            return [(title, evidence.images_in(truth, answer))]

        self._show_images(images)

    def _show_document(self) -> None:
        document = self._desk.document
        name = document.file.name if document.file else "Untitled classifier"
        edited = " (edited)" if document.file and not document.is_saved else ""
        self.title.setText(showable(name + edited))
        self.undo.setEnabled(document.can_undo)
        self.redo.setEnabled(document.can_redo)
        count = len(document.definition.labels)
        self.save_button.setEnabled(bool(count))
        self.editors.setTabText(1, f"Labels ({count:,})" if count else "Labels")

    def _show_evidence(self) -> None:
        if self.isVisible():
            session = self._desk.session
            evidence = session.evidence if session.evidence and len(session.evidence.ids) else None
            self.drop_area.setCurrentIndex(int(bool(session.photos)))
            self.confusion.show_evidence(evidence)
            self._legend.setText(
                "Rows are the true labels, and numbered columns the answers. Click a cell to see "
                "its images."
                if evidence
                else "These images have no labels to measure against. Add labelled ones, or give "
                "answers under Review with teaching switched off."
            )
