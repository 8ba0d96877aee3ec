"""Draws the program's icon in the formats that Windows and macOS want."""

from pathlib import Path

from contents import ROOT
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgRenderer

DRAWING = ROOT / "resources" / "icons" / "milgui.svg"
_SIZES = {".ico": 256, ".icns": 512}


def draw_icon(target: Path) -> str:
    size = _SIZES[target.suffix]
    image = QImage(size, size, QImage.Format.Format_ARGB32)
    image.fill(0)
    with QPainter(image) as painter:
        QSvgRenderer(str(DRAWING)).render(painter)
    if not image.save(str(target)):
        raise OSError(f"Qt could not write {target}.")
    return str(target)
