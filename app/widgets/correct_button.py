"""Lets the user say what the selected image really shows."""

from functools import partial

from PySide6.QtWidgets import QMenu, QPushButton

from app.state.desk import Desk
from app.widgets.controls import add_item, menu_button
from clipcore.zeroshot.definition import NONE_OF_THESE

_MOST_LABELS = 25


def correct_button(desk: Desk) -> QPushButton:
    def fill(menu: QMenu) -> None:
        photo, ranking = desk.session.selected, desk.session.ranking
        vector = ranking.vector_of(photo.id) if photo else None
        if photo and ranking.scorer and vector is not None:
            answer = partial(desk.teacher.answer, [photo])
            for score in ranking.scorer.scores(vector).top(_MOST_LABELS):
                add_item(menu, score.label, partial(answer, score.label))
            menu.addSeparator()
            add_item(menu, NONE_OF_THESE, partial(answer, None))
        else:
            why = "This image is not scored yet" if ranking.scorer else "Type some labels first"
            menu.addAction(why).setEnabled(False)

    control = menu_button("This is", fill)
    control.setToolTip("Teach the classifier with this image. Undo takes it back.")
    return control
