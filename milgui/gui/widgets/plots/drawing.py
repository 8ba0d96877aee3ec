"""Drawing with QPainter: marks of classes, arrows and numbers, a canvas and a legend."""

import html
import math
from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QKeyEvent, QPainter, QPaintEvent, QPen, QPixmap, QPolygonF
from PySide6.QtWidgets import QLabel, QSizePolicy, QWidget

from engine.runtime.arrays import Array
from milgui.gui.widgets.focus import ARROWS, draw_focus_ring, shows_focus
from milgui.gui.widgets.layout import CENTRED
from milgui.gui.widgets.theme import Themed, colour

SPRITE_SIZE = 14
_HUES = ("blue", "orange", "green", "purple", "grey")
# Five hues are all that can be told apart, so further classes differ in shape.
_SHAPES = (
    ("●", ()),
    ("■", ((-0.85, -0.85), (0.85, -0.85), (0.85, 0.85), (-0.85, 0.85))),
    ("▲", ((0, -1.2), (1.15, 0.9), (-1.15, 0.9))),
    ("◆", ((0, -1.2), (1.2, 0), (0, 1.2), (-1.2, 0))),
)


def hue(code: int) -> str:
    return _HUES[code % len(_HUES)] if code >= 0 else "disabled"


def dark_ink() -> str:
    """The theme's darkest colour role, for drawing on top of a class's colour."""
    return min(("text", "card"), key=lambda role: colour(role).lightness())


def glyph(code: int) -> str:
    return _SHAPES[max(code, 0) // len(_HUES) % len(_SHAPES)][0]


def number(value: float) -> str:
    """Four significant digits."""
    text = f"{value:,.0f}" if 1e3 <= abs(value) < 1e7 else f"{value:.4g}"
    return text.replace("-", "−")


def term(value: float) -> str:
    """A decision value, or a part of one, with its sign."""
    return (f"{value:+.3f}" if abs(value) >= 0.01 else f"{value:+.2g}").replace("-", "−")


def draw_mark(
    painter: QPainter, at: QPointF, radius: float, code: int, hollow: bool = False
) -> None:
    painter.setPen(QPen(colour(hue(code)), 1.6) if hollow else QPen(colour("card"), 0.7))
    painter.setBrush(colour("card" if hollow else hue(code)))
    corners = _SHAPES[max(code, 0) // len(_HUES) % len(_SHAPES)][1]
    if corners:
        painter.drawPolygon(QPolygonF([at + QPointF(x, y) * radius for x, y in corners]))
    else:
        painter.drawEllipse(at, radius, radius)


def sprite(radius: float, code: int, hollow: bool, crossed: bool, ratio: float) -> QPixmap:
    """A mark that is quick to draw many times."""
    picture = QPixmap(round(SPRITE_SIZE * ratio), round(SPRITE_SIZE * ratio))
    picture.setDevicePixelRatio(ratio)
    picture.fill(Qt.GlobalColor.transparent)
    middle = QPointF(SPRITE_SIZE, SPRITE_SIZE) / 2
    with QPainter(picture) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        draw_mark(painter, middle, radius, code, hollow)
        if crossed:
            painter.setPen(QPen(colour(dark_ink()), radius / 3.2))
            for arm in (QPointF(1, 1) * radius * 0.6, QPointF(1, -1) * radius * 0.6):
                painter.drawLine(middle - arm, middle + arm)
    return picture


def draw_ring(painter: QPainter, at: QPointF, radius: float, role: str, width: float = 2) -> None:
    painter.setPen(QPen(colour(role), width))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawEllipse(at, radius, radius)


def draw_arrow(
    painter: QPainter, start: QPointF, end: QPointF, gap: float, *, dashed: bool
) -> None:
    """An arrow, shifted a little to one side so that two opposite arrows both show."""
    length = math.hypot(end.x() - start.x(), end.y() - start.y())
    if length < 2 * gap + 4:
        return
    along = (end - start) / length
    across = QPointF(-along.y(), along.x())
    tail, tip = start + along * gap + across * 3, end - along * gap + across * 3
    ink = colour("muted" if dashed else "text")
    painter.setPen(QPen(ink, 1.4, Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine))
    painter.drawLine(tail, tip - along * 4)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(ink)
    base = tip - along * 8
    painter.drawPolygon(QPolygonF([tip, base + across * 3.3, base - across * 3.3]))


def write(
    painter: QPainter,
    area: QRectF,
    text: str,
    role: str = "text",
    align: Qt.AlignmentFlag = CENTRED,
) -> None:
    painter.setPen(colour(role))
    shown = painter.fontMetrics().elidedText(
        " ".join(text.splitlines()), Qt.TextElideMode.ElideMiddle, int(area.width())
    )
    painter.drawText(area, align, shown)


def shades(start: str, end: str, steps: int) -> Array:
    """Pixel values from one colour role to another."""
    ends = [(each.red(), each.green(), each.blue()) for each in (colour(start), colour(end))]
    red, green, blue = np.linspace(ends[0], ends[1], steps).astype(np.uint32).T
    return np.asarray(0xFF000000 | red << 16 | green << 8 | blue, np.uint32)


def blend(start: str, end: str, share: float) -> QColor:
    """A colour between those of two roles."""
    return QColor(int(shades(start, end, 256)[round(255 * min(share, 1))]))


class Canvas(QWidget):
    """A drawing that fills the room it is given, in a slightly smaller font."""

    def __init__(self, name: str, *, interactive: bool = False) -> None:
        """If `interactive`, it follows the pointer, and the arrow keys call `step`."""
        super().__init__(accessibleName=name, mouseTracking=interactive)
        if interactive:
            self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMinimumSize(120, 70)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            font = painter.font()
            font.setPointSizeF(painter.fontInfo().pointSizeF() * 0.9)
            painter.setFont(font)
            painter.save()
            self.draw(painter)
            painter.restore()
            if shows_focus(self):
                draw_focus_ring(painter, QRectF(self.rect()))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in ARROWS:
            self.step(*ARROWS[event.key()])
        else:
            event.ignore()

    def step(self, across: int, down: int) -> None:
        raise NotImplementedError

    def draw(self, painter: QPainter) -> None:
        raise NotImplementedError

    def plot_area(self, inset: int = 1) -> QRectF:
        """The area to draw in, without the room for the names of the axes."""
        margin = self.fontMetrics().height() + 3
        return QRectF(self.rect()).adjusted(margin, inset, -inset, -margin)

    def name_axes(self, painter: QPainter, area: QRectF, across: str, upwards: str) -> None:
        write(
            painter, QRectF(area.left(), area.bottom(), area.width(), area.left()), across, "muted"
        )
        painter.save()
        painter.translate(0, area.bottom())
        painter.rotate(-90)
        write(painter, QRectF(0, 0, area.bottom(), area.left()), upwards, "muted")
        painter.restore()


class Legend(QLabel, Themed):
    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "small")
        self.setTextFormat(Qt.TextFormat.RichText)
        self.setWordWrap(True)
        self.setMinimumWidth(1)
        self._entries: Sequence[tuple[str, str, str]] = ()

    def set(self, entries: Sequence[tuple[str, str, str]]) -> None:
        """Each entry is (mark, colour role, text)."""
        self._entries = entries
        self.restyle()

    def restyle(self) -> None:
        self.setText(
            " &nbsp; ".join(
                f'<span style="color: {colour(role).name()}">{mark}</span>&nbsp;'
                + html.escape(text if len(text) < 61 else text[:59] + "…").replace(" ", "&nbsp;")
                for mark, role, text in self._entries
            )
        )
