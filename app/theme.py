"""The light and dark looks."""

from dataclasses import asdict, dataclass
from importlib.resources import files
from pathlib import Path
from string import Template

import qtawesome
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QIcon, QPalette
from PySide6.QtWidgets import QApplication


@dataclass(frozen=True)
class Colours:
    window: str
    sidebar: str
    surface: str
    hover: str
    border: str
    outline: str
    text: str
    muted: str
    faint: str
    accent: str
    on_accent: str
    tint: str
    warning: str
    warning_tint: str


LIGHT = Colours(
    window="#f7f8fa",
    sidebar="#eff1f5",
    surface="#ffffff",
    hover="#e7e9ef",
    border="#e0e3ea",
    outline="#c3c8d4",
    text="#1b1e27",
    muted="#5f6575",
    faint="#969cab",
    accent="#4f5bd5",
    on_accent="#ffffff",
    tint="#e1e4fa",
    warning="#935800",
    warning_tint="#fcefd4",
)
DARK = Colours(
    window="#181a20",
    sidebar="#131419",
    surface="#21242c",
    hover="#2c303a",
    border="#2f333e",
    outline="#484e5d",
    text="#e9ebf1",
    muted="#9da3b4",
    faint="#6b7183",
    accent="#8d97ff",
    on_accent="#14162b",
    tint="#292d4d",
    warning="#f0b955",
    warning_tint="#3d3118",
)
# Mid-tones that show on either background. A label is always named beside its colour.
_LABEL_COLOURS = "#6470e8 #e8892b #1fa888 #dd5590 #35a0dc #a268dd #8aa62a #d95a4c"
_ICON_GREY = "#858a99"


def resource(name: str) -> Path:
    return Path(str(files("clipcore.resources").joinpath(name)))


def colours() -> Colours:
    return DARK if QApplication.palette().window().color().lightness() < 128 else LIGHT


def label_colour(index: int) -> QColor:
    shades = _LABEL_COLOURS.split()
    return QColor(shades[index % len(shades)])


def icon(name: str) -> QIcon:
    """A Material Design icon, in a grey that suits both looks."""
    return qtawesome.icon(f"mdi6.{name}", color=_ICON_GREY, color_disabled="#50858a99")


def apply(theme: str) -> None:
    """`theme` is "light", "dark" or "system"."""
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    hints = application.styleHints()
    schemes = {"light": Qt.ColorScheme.Light, "dark": Qt.ColorScheme.Dark}
    hints.setColorScheme(schemes.get(theme, Qt.ColorScheme.Unknown))  # For the title bar.
    chosen = DARK if schemes.get(theme, hints.colorScheme()) == Qt.ColorScheme.Dark else LIGHT

    role = QPalette.ColorRole
    palette = QPalette(QColor(chosen.surface), QColor(chosen.window))
    for colour, roles in (
        (chosen.text, (role.WindowText, role.Text, role.ButtonText)),
        (chosen.surface, (role.Base,)),
        (chosen.muted, (role.PlaceholderText,)),
        (chosen.accent, (role.Highlight, role.Accent, role.Link)),
        (chosen.on_accent, (role.HighlightedText,)),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    palette.setColor(QPalette.ColorGroup.Disabled, role.Text, QColor(chosen.muted))
    application.setPalette(palette)
    style = Template(resource("style.qss").read_text("utf-8"))
    pictures = {svg.stem: svg.as_posix().replace('"', r"\"") for svg in resource("").glob("*.svg")}
    application.setStyleSheet(style.substitute(asdict(chosen), **pictures))
