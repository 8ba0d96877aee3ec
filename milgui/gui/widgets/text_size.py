"""Larger text for the whole window, as a projector needs."""

from functools import cache

from PySide6.QtGui import QFont, QFontInfo
from PySide6.QtWidgets import QApplication

# The name in the settings: (the menu's words, the factor).
TEXT_SIZES = {
    "normal": ("&Normal", 1.0),
    "large": ("&Large", 1.25),
    "projector": ("For a &projector", 1.5),
}


def set_text_size(name: str) -> None:
    """Call `apply_theme` afterwards, since the style sheet's sizes follow the font."""
    font, factor = QFont(_system_font()), TEXT_SIZES[name][1]
    if factor != 1:
        font.setPointSizeF(QFontInfo(font).pointSizeF() * factor)
    if font != QApplication.font():
        QApplication.setFont(font)


@cache
def _system_font() -> QFont:
    return QApplication.font()
