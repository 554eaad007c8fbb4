"""Narrows the library by folder, date, camera or file type."""

from datetime import date
from pathlib import Path

from PySide6.QtCore import QDate, Qt
from PySide6.QtGui import QTextCharFormat
from PySide6.QtWidgets import QDateEdit, QWidget

from app import pickers
from app.state.desk import Desk
from app.widgets.controls import Choices
from app.widgets.layouts import panel, row
from app.widgets.plain_text import text

_OTHER = "…"


class Filters(QWidget):
    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self._search, self._overview = desk.search, desk.overview
        self._year = ""
        self.folder, self.date = Choices("Folder", 8), Choices("Date taken", 8)
        self.camera, self.format = Choices("Camera", 8), Choices("File type", 8)
        today = QDate.currentDate()
        self.since, self.until = self._day("From", today.addYears(-1)), self._day("Until", today)
        self._range = panel(row(self.since, text("to", "muted"), self.until, gap=6))
        self.setLayout(row(self.folder, self.date, self._range, self.camera, self.format))
        self.folder.activated.connect(self._choose_folder)
        self.date.activated.connect(self._choose_dates)
        self.camera.activated.connect(lambda: self._search.change(camera=self.camera.value or None))
        self.format.activated.connect(lambda: self._search.change(format=self.format.value or None))
        desk.search.facets_changed.connect(self._refresh)
        self._refresh()

    def _day(self, name: str, day: QDate) -> QDateEdit:
        field = QDateEdit(day)
        field.setDisplayFormat("yyyy-MM-dd")
        field.setCalendarPopup(True)
        for weekend in (Qt.DayOfWeek.Saturday, Qt.DayOfWeek.Sunday):  # Which would be red.
            field.calendarWidget().setWeekdayTextFormat(weekend, QTextCharFormat())
        field.setAccessibleName(name)
        field.dateChanged.connect(self._choose_dates)
        return field

    def _choose_folder(self) -> None:
        folder = self.folder.value or None
        if folder == _OTHER:
            start = self._overview.status.folders[0].path
            chosen = pickers.folder(self, "Search in a folder", start)
            folder = str(chosen) if chosen and self._is_known(str(chosen)) else None
        self._search.change(folder=folder)
        self._refresh()

    def _choose_dates(self) -> None:
        self._year, since, until = self.date.value, None, None
        if self._year == _OTHER:
            days = (field.date() for field in (self.since, self.until))
            since, until = sorted(date(day.year(), day.month(), day.day()) for day in days)
        elif self._year:
            since, until = date(int(self._year), 1, 1), date(int(self._year), 12, 31)
        self._search.change(since=since, until=until)
        self._refresh()

    def _is_known(self, folder: str) -> bool:
        return any(Path(folder).is_relative_to(root.path) for root in self._overview.status.folders)

    def _refresh(self) -> None:
        query, facets = self._search.query, self._search.facets
        if query.folder and not self._is_known(query.folder):
            self._search.change(folder=None)
            query = self._search.query
        paths = [*(root.path for root in self._overview.status.folders), query.folder]
        names = {path: Path(path).name or path for path in paths if path}
        if len(set(names.values())) < len(names):  # As with "Photos" on two drives.
            names = {path: path for path in names}
        self.folder.offer(
            {"": "All folders"} | names | {_OTHER: "A subfolder…"}, query.folder or ""
        )
        years = [*map(str, reversed(facets.years)), self._year]
        self.date.offer(_as_titles("Any date", *years) | {_OTHER: "Between…"}, self._year)
        self.camera.offer(
            _as_titles("Any camera", *facets.cameras, query.camera), query.camera or ""
        )
        self.format.offer(_as_titles("Any type", *facets.formats, query.format), query.format or "")
        self._range.setVisible(self._year == _OTHER)


def _as_titles(anything: str, *values: str | None) -> dict[str, str]:
    return {"": anything} | {value: value for value in values if value}
