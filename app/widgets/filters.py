"""Narrows the library by folder, date, camera or file type."""

from datetime import date
from pathlib import Path

from PySide6.QtCore import QDate
from PySide6.QtWidgets import QDateEdit, QWidget

from app import pickers
from app.state.desk import Desk
from app.widgets.basics import Choices, panel, row, showable, text

_OTHER = "…"


class _Filter(Choices):
    """Its values stay in Python, since Qt would mangle a path that is not UTF-8."""

    def __init__(self, name: str, anything: str) -> None:
        super().__init__(name)
        self.setMinimumContentsLength(8)
        self._anything = anything
        self._titles: dict[str, str] = {}
        self.offer({})

    @property
    def value(self) -> str | None:
        return list(self._titles)[self.currentIndex()] or None

    def offer(self, titles: dict[str, str], chosen: str | None = None) -> None:
        titles = {"": self._anything} | titles
        if titles != self._titles and not self.view().isVisible():
            self._titles = titles
            self.clear()
            self.addItems([showable(title) for title in titles.values()])
        if not self.view().isVisible():
            self.setCurrentIndex(list(self._titles).index(chosen or ""))


class Filters(QWidget):
    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self._search, self._overview = desk.search, desk.overview
        self._year: str | None = None
        self.folder, self.date = _Filter("Folder", "All folders"), _Filter("Date taken", "Any date")
        self.camera, self.format = _Filter("Camera", "Any camera"), _Filter("File type", "Any type")
        today = QDate.currentDate()
        self.since, self.until = self._day("From", today.addYears(-1)), self._day("Until", today)
        self._range = panel(row(self.since, text("to", "muted"), self.until, gap=6))
        self.setLayout(row(self.folder, self.date, self._range, self.camera, self.format))
        self.folder.activated.connect(self._choose_folder)
        self.date.activated.connect(self._choose_dates)
        self.camera.activated.connect(lambda: self._search.change(camera=self.camera.value))
        self.format.activated.connect(lambda: self._search.change(format=self.format.value))
        desk.search.facets_changed.connect(self._refresh)
        self._refresh()

    def _day(self, name: str, day: QDate) -> QDateEdit:
        field = QDateEdit(day)
        field.setDisplayFormat("yyyy-MM-dd")
        field.setCalendarPopup(True)
        field.setAccessibleName(name)
        field.dateChanged.connect(self._choose_dates)
        return field

    def _choose_folder(self) -> None:
        folder = self.folder.value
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
        self.folder.offer(names | {_OTHER: "A subfolder…"}, query.folder)
        years = [*map(str, reversed(facets.years)), self._year]
        self.date.offer(_as_titles(years) | {_OTHER: "Between…"}, self._year)
        self.camera.offer(_as_titles([*facets.cameras, query.camera]), query.camera)
        self.format.offer(_as_titles([*facets.formats, query.format]), query.format)
        self._range.setVisible(self._year == _OTHER)


def _as_titles(values: list[str | None]) -> dict[str, str]:
    return {value: value for value in values if value}
