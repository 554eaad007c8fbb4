"""One template's controls, with its preview and its problems."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QWheelEvent
from PySide6.QtWidgets import QDoubleSpinBox, QFrame, QLabel, QSizePolicy

from app import theme
from app.widgets.controls import button, close_button, restyle, share_keys, switch
from app.widgets.layouts import column, panel, row
from app.widgets.plain_text import showable, text
from app.widgets.slot_field import SlotField
from clipcore.zeroshot.evidence import Change
from clipcore.zeroshot.preview import Prompt
from clipcore.zeroshot.templates import MAX_WEIGHT, Template

# Takes a change to the row's template, and the name of the run of edits that it is part of.
Edit = Callable[[Callable[[Template], Template], str | None], object]


class _Handle(QLabel):
    dragged = Signal(QPoint)  # On the screen.
    held = Signal(bool)

    def __init__(self) -> None:
        super().__init__(
            textFormat=Qt.TextFormat.PlainText, pixmap=theme.icon("drag-vertical").pixmap(20, 20)
        )
        self.setCursor(Qt.CursorShape.SizeVerCursor)
        self.setToolTip("Drag to reorder, or press Alt+Up or Alt+Down in the template.")

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.held.emit(True)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.dragged.emit(event.globalPosition().toPoint())

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.held.emit(False)


class _Weight(QDoubleSpinBox):
    def __init__(self) -> None:
        super().__init__(prefix="× ", decimals=2, minimum=0.01, maximum=MAX_WEIGHT, singleStep=0.25)
        self.setAccessibleName("Weight")
        self.setToolTip("Its weight among the templates")
        self.setButtonSymbols(QDoubleSpinBox.ButtonSymbols.NoButtons)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setFixedSize(self.fontMetrics().horizontalAdvance("× 00.00") + 12, 32)
        self.setKeyboardTracking(False)
        share_keys(self)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # Scrolling past a weight must not change it.


class TemplateRow(QFrame):
    moved = Signal(int)  # By this many rows.
    removed, entered = Signal(), Signal()

    def __init__(self, edit: Edit) -> None:
        super().__init__()
        self.handle, self.field, self.weight = _Handle(), SlotField(), _Weight()
        self.enabled = switch("", lambda on: edit(lambda now: replace(now, enabled=on), None))
        self.enabled.setAccessibleName("Use this template")
        self.remove = close_button("Remove this template", self.removed.emit)
        self.preview = text(role="muted", wrap=True)
        self.problem, self.removal = text(role="warning", wrap=True), text(role="muted", wrap=True)
        self.add_slot = button("Add the slot", self.field.insert_slot, role="link")
        for line in (self.preview, self.problem, self.removal):
            line.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        problem = row(self.problem, self.add_slot)
        problem.setStretch(0, 1)
        notes = column(self.preview, problem, self.removal, gap=1)
        notes.setContentsMargins(56, 0, 8, 0)
        controls = row(self.handle, self.enabled, self.field, self.weight, self.remove, gap=4)
        # In panels, since Qt squeezes a bare layout that has wrapped text below it.
        self.setLayout(column(panel(controls), panel(notes), margin=4, gap=3))
        self.field.edited.connect(lambda new: edit(lambda now: replace(now, text=new), "text"))
        self.weight.valueChanged.connect(
            lambda new: edit(lambda now: replace(now, weight=new), "weight")
        )

    def show_template(self, template: Template) -> None:
        self.field.show_template(template.text)
        restyle(self.field, "off", not template.enabled)
        self.enabled.setChecked(template.enabled)
        if self.weight.value() != template.weight:
            self.weight.blockSignals(True)
            self.weight.setValue(template.weight)
            self.weight.blockSignals(False)

    def show_preview(self, prompts: Sequence[Prompt]) -> None:
        self.preview.setText(showable("\n".join(map(_preview_line, prompts))))

    def show_problem(self, problem: str, *, lacks_slot: bool) -> None:
        self.problem.setText(showable(problem))
        self.problem.setVisible(bool(problem))
        self.add_slot.setVisible(lacks_slot)
        self.field.setAccessibleDescription(showable(problem) or "Type {} for the label's slot.")
        restyle(self.field, "alert", bool(problem))

    def show_removal(self, change: Change | None) -> None:
        if change:
            fixed, broken = len(change.fixed), len(change.broken)
            effect = (
                f"fixes {fixed:,} and breaks {broken:,}" if fixed + broken else "changes nothing"
            )
            self.removal.setText(f"Removing it {effect}{', beyond chance' * change.beyond_chance}.")
        self.removal.setVisible(bool(change))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, alt = event.key(), event.modifiers() & Qt.KeyboardModifier.AltModifier
        if alt and key in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            self.moved.emit(-1 if key == Qt.Key.Key_Up else 1)
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self.field.hasFocus():
            self.entered.emit()
        else:
            super().keyPressEvent(event)


def _preview_line(prompt: Prompt) -> str:
    unread = f" (not read: “{prompt.unread.strip()[:80]}”)" if prompt.unread else ""
    count = f"{prompt.tokens:,} of {prompt.context} tokens".replace(" ", "\N{NO-BREAK SPACE}")
    return f"“{prompt.read}”{unread} · {count}"
