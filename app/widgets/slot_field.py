"""A field for a template, in which the label's slot is a chip."""

import math

from PySide6.QtCore import QEvent, QMimeData, QRect, QSize, Qt, QUrl, Signal
from PySide6.QtGui import (
    QImage,
    QKeyEvent,
    QPainter,
    QTextCharFormat,
    QTextCursor,
    QTextDocument,
    QTextImageFormat,
)
from PySide6.QtWidgets import QTextEdit

from app import theme
from app.widgets.controls import share_keys
from app.widgets.painting import draw_rounded, draw_text
from app.widgets.plain_text import showable
from clipcore.zeroshot.templates import SLOT

_CHIP = "\ufffc"  # What Qt puts in the text for a picture.
_CHIP_URL = "clipdesk:slot"
_ONE_LINE = 32


class SlotField(QTextEdit):
    """Typing or pasting {} makes a chip, and a copied chip is {} again."""

    edited = Signal(str)
    lines_pasted = Signal(list)  # Those after the first.

    def __init__(self) -> None:
        super().__init__(acceptRichText=False, tabChangesFocus=True, undoRedoEnabled=False)
        self.setObjectName("field")
        self.setAccessibleName("Template")
        self.setAccessibleDescription("Type {} for the label's slot.")
        self.setPlaceholderText("Type {} where the label goes")
        self.setAcceptDrops(False)
        self.viewport().setAcceptDrops(False)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._filling = False
        share_keys(self)
        self._draw_chip()
        self.document().documentLayout().documentSizeChanged.connect(self._fit)
        self.textChanged.connect(self._take_edit)
        self.setFixedHeight(_ONE_LINE)

    @property
    def template(self) -> str:
        return self.document().toRawText().replace(_CHIP, SLOT).replace("\u2029", " ")

    def show_template(self, template: str) -> None:
        if showable(template) != self.template:
            cursor = self.textCursor()
            cursor.select(QTextCursor.SelectionType.Document)
            self._filling = True
            self._insert(cursor, showable(template))
            self._filling = False
            self.setTextCursor(cursor)

    def insert_slot(self) -> None:
        cursor = self.textCursor()
        after_word = (
            cursor.position() and not self.document().characterAt(cursor.position() - 1).isspace()
        )
        self._insert(cursor, f" {SLOT}" if after_word else SLOT)
        self.setFocus()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        moves_row = event.modifiers() & Qt.KeyboardModifier.AltModifier and event.key() in (
            Qt.Key.Key_Up,
            Qt.Key.Key_Down,
        )
        if moves_row or event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            event.ignore()  # For its row.
        else:
            super().keyPressEvent(event)

    def createMimeDataFromSelection(self) -> QMimeData:
        data = QMimeData()
        data.setText(self.textCursor().selectedText().replace(_CHIP, SLOT))
        return data

    def insertFromMimeData(self, source: QMimeData) -> None:
        lines = [line for line in source.text().splitlines() if line.strip()]
        if lines:
            self._insert(self.textCursor(), lines[0].strip() if lines[1:] else lines[0])
        if lines[1:]:
            self.lines_pasted.emit([line.strip() for line in lines[1:]])

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() in (QEvent.Type.PaletteChange, QEvent.Type.StyleChange):
            self._draw_chip()

    def _insert(self, cursor: QTextCursor, words: str) -> None:
        chip = QTextImageFormat()
        chip.setName(_CHIP_URL)
        chip.setWidth(self._chip_size().width())
        chip.setHeight(self._chip_size().height())
        chip.setVerticalAlignment(QTextCharFormat.VerticalAlignment.AlignMiddle)
        cursor.beginEditBlock()
        cursor.removeSelectedText()
        for number, part in enumerate(" ".join(words.replace(_CHIP, "").splitlines()).split(SLOT)):
            if number:
                cursor.insertImage(chip)
            cursor.insertText(part, QTextCharFormat())
        cursor.endEditBlock()

    def _take_edit(self) -> None:
        if self._filling:
            return
        self._filling = True
        while not (typed := self.document().find(SLOT)).isNull():
            self._insert(typed, SLOT)
        self._filling = False
        self.edited.emit(self.template)

    def _fit(self) -> None:
        self.setFixedHeight(max(_ONE_LINE, math.ceil(self.document().size().height()) + 6))

    def _chip_size(self) -> QSize:
        return QSize(
            self.fontMetrics().horizontalAdvance("label") + 18, self.fontMetrics().height() + 2
        )

    def _draw_chip(self) -> None:
        size, colours, sharpness = self._chip_size(), theme.colours(), 2 * self.devicePixelRatio()
        picture = QImage(size * sharpness, QImage.Format.Format_ARGB32_Premultiplied)
        picture.setDevicePixelRatio(sharpness)
        picture.fill(Qt.GlobalColor.transparent)
        with QPainter(picture) as painter:
            area = QRect(1, 0, size.width() - 2, size.height())
            draw_rounded(painter, area, colours.accent, size.height() / 2)
            painter.setFont(self.font())
            draw_text(painter, area, "label", colours.on_accent, Qt.AlignmentFlag.AlignHCenter)
        smooth = picture.scaled(
            size * self.devicePixelRatio(), mode=Qt.TransformationMode.SmoothTransformation
        )
        self.document().addResource(
            QTextDocument.ResourceType.ImageResource, QUrl(_CHIP_URL), smooth
        )
