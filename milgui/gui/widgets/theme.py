"""Light and dark colours, for widgets, icons and plots alike.

Qt's own colour schemes do nothing on a bare X server and pyqtgraph ignores palettes, so this uses
the Fusion style with explicit colours. Views ask for a colour by its role, never by value.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from PySide6.QtCore import QByteArray, Qt
from PySide6.QtGui import QColor, QFontInfo, QIcon, QImage, QPainter, QPalette, QPixmap
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QApplication

from milgui.locations import resource

# Role: (light, dark). The hues follow Okabe and Ito's palette for colour-blind readers.
_COLOURS = {
    "window": ("#f2f4f7", "#171a1f"),
    "card": ("#ffffff", "#22262d"),
    "stripe": ("#f7f9fb", "#272c34"),
    "button": ("#fbfcfd", "#323842"),
    "border": ("#d9dee5", "#39404b"),
    "outline": ("#b4bdc9", "#5a6472"),
    "checked": ("#0b66b2", "#2b83cf"),
    "text": ("#1b2430", "#e8ecf1"),
    "muted": ("#566273", "#a3adbb"),
    "disabled": ("#9aa4b1", "#6a7482"),
    "accent": ("#0b66b2", "#5cb0f0"),
    "on_accent": ("#ffffff", "#0d1620"),
    "info": ("#e4f0fa", "#1d3347"),
    "success": ("#def3ea", "#173a30"),
    "warning": ("#fdf1d6", "#443718"),
    "error": ("#fce4dc", "#4b261c"),
    "grey": ("#6b7684", "#a3adbb"),
    "blue": ("#0072b2", "#56b4e9"),
    "orange": ("#e69f00", "#f0b12e"),
    "green": ("#00906a", "#2fc79b"),
    "red": ("#c85200", "#f58447"),
    "purple": ("#c2659a", "#dd94bd"),
}
SERIES = ("grey", "orange", "blue", "green", "purple", "red")

_PALETTE = {
    QPalette.ColorRole.Window: "window",
    QPalette.ColorRole.Base: "card",
    QPalette.ColorRole.AlternateBase: "stripe",
    QPalette.ColorRole.Button: "button",
    QPalette.ColorRole.WindowText: "text",
    QPalette.ColorRole.Text: "text",
    QPalette.ColorRole.ButtonText: "text",
    QPalette.ColorRole.PlaceholderText: "muted",
    QPalette.ColorRole.Highlight: "accent",
    QPalette.ColorRole.Accent: "accent",
    QPalette.ColorRole.Link: "accent",
    QPalette.ColorRole.HighlightedText: "on_accent",
}
_dark = False


class Themed:
    """A widget that holds colours of its own. `restyle` is called when the theme changes."""

    def restyle(self) -> None:
        raise NotImplementedError


def colour(role: str, alpha: int = 255) -> QColor:
    value = QColor(_COLOURS[role][_dark])
    value.setAlpha(alpha)
    return value


@contextmanager
def light_colours() -> Iterator[None]:
    """For plots that are made for a page rather than for the window."""
    global _dark
    was_dark, _dark = _dark, False
    try:
        yield
    finally:
        _dark = was_dark


def apply_theme(name: str) -> None:
    """`light` or `dark`; anything else follows the system."""
    global _dark
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    system_is_dark = application.styleHints().colorScheme() == Qt.ColorScheme.Dark
    _dark = {"light": False, "dark": True}.get(name, system_is_dark)
    style = resource("themes", "window.qss").read_text(encoding="utf-8")
    # Style sheets cannot size a font relative to the user's own.
    points = QFontInfo(application.font()).pointSizeF()
    style = re.sub(r"([\d.]+)em", lambda size: f"{round(float(size[1]) * points)}pt", style)
    style = style.replace("@icons", resource("icons").as_posix())
    for role in sorted(_COLOURS, key=len, reverse=True):
        style = style.replace(f"@{role}", colour(role).name())
    if style == application.styleSheet():
        return
    if not application.styleSheet():
        application.setStyle("Fusion")
    palette = QPalette(colour("button"), colour("window"))
    for part, role in _PALETTE.items():
        palette.setColor(part, colour(role))
        if role == "text":
            palette.setColor(QPalette.ColorGroup.Disabled, part, colour("disabled"))
    # Qt replaces one sheet by another by restyling each widget once for each of its ancestors.
    # Going through no sheet restyles each widget only twice.
    application.setStyleSheet("")
    application.setPalette(palette)
    application.setStyleSheet(style)
    for widget in application.allWidgets():
        if isinstance(widget, Themed):
            widget.restyle()


def icon(name: str, role: str = "text") -> QIcon:
    """An icon from `resources/icons`, drawn in one of the theme's colours."""
    result = QIcon()
    for mode, tint in ((QIcon.Mode.Normal, role), (QIcon.Mode.Disabled, "disabled")):
        result.addPixmap(QPixmap.fromImage(_drawn(name, colour(tint).name())), mode)
    return result


@cache
def _drawn(name: str, ink: str) -> QImage:
    source = resource("icons", f"{name}.svg").read_bytes()
    image = QImage(128, 128, QImage.Format.Format_ARGB32_Premultiplied)
    image.fill(Qt.GlobalColor.transparent)
    with QPainter(image) as painter:
        QSvgRenderer(QByteArray(source.replace(b"currentColor", ink.encode()))).render(painter)
    return image
