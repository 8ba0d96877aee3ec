"""A bag among its voters, after the FALCON paper's Figure 2."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF, Signal
from PySide6.QtGui import QMouseEvent, QPainter

from milgui.gui.widgets.focus import point_out
from milgui.gui.widgets.layout import CENTRED, LEFT, RIGHT
from milgui.gui.widgets.plots.drawing import (
    Canvas,
    dark_ink,
    draw_arrow,
    draw_mark,
    draw_ring,
    hue,
    write,
)

_RADIUS = 11
_NAME_WIDTH = 72


class Voter(NamedTuple):
    bag: int
    name: str
    code: int
    is_reference: bool
    is_citer: bool


class VoteDiagram(Canvas):
    """Voters go round clockwise from the top, the nearest first."""

    picked = Signal(object)  # a voter's bag

    def __init__(self) -> None:
        super().__init__("The bag and its voters", interactive=True)
        self.voters: Sequence[Voter] = ()
        self.winner = -1
        self.chosen: int | None = None

    def places(self) -> list[QPointF]:
        """Of as many voters as there is room for."""
        line = self.fontMetrics().height()
        across = self.width() / 2 - _RADIUS - _NAME_WIDTH
        down = self.height() / 2 - _RADIUS - line
        shown = min(len(self.voters), max(4, int(min(across, down) / 5)))
        angles = (2 * math.pi * (place + 0.5) / shown for place in range(shown))
        middle = QRectF(self.rect()).center()
        return [middle + QPointF(across * math.sin(at), -down * math.cos(at)) for at in angles]

    def draw(self, painter: QPainter) -> None:
        middle, places = QRectF(self.rect()).center(), self.places()
        line = painter.fontMetrics().height()
        for voter, at in zip(self.voters, places, strict=False):
            if voter.is_reference:
                draw_arrow(painter, middle, at, _RADIUS + 5, dashed=False)
            if voter.is_citer:
                draw_arrow(painter, at, middle, _RADIUS + 5, dashed=True)
            draw_mark(painter, at, _RADIUS, voter.code)
            if voter.bag == self.chosen:
                draw_ring(painter, at, _RADIUS + 3, "text")
            if voter.is_reference and voter.is_citer:
                ink = dark_ink() if hue(voter.code) == "orange" else "card"
                write(painter, QRectF(at.x() - 15, at.y() - 10, 30, 20), "×2", ink)
            self._name(painter, voter.name, at, middle, line)
        draw_mark(painter, middle, _RADIUS + 1, self.winner, hollow=True)
        write(painter, QRectF(middle.x() - 10, middle.y() - 10, 20, 20), "?")
        if hidden := len(self.voters) - len(places):
            corner = QRectF(0, self.height() - line, self.width(), line)
            write(painter, corner, f"+{hidden:,} more", "muted", RIGHT)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if voter := self._voter_at(event.position()):
            self.picked.emit(voter.bag)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        voter = self._voter_at(event.position())
        point_out(self, event.position(), f"Bag {voter.name}" if voter else "")

    def step(self, across: int, down: int) -> None:
        if bags := [voter.bag for voter in self.voters]:
            place = bags.index(self.chosen) + across + down if self.chosen in bags else 0
            self.picked.emit(bags[place % len(bags)])

    def _voter_at(self, point: QPointF) -> Voter | None:
        for voter, at in zip(self.voters, self.places(), strict=False):
            if (point - at).manhattanLength() <= 1.6 * _RADIUS:
                return voter
        return None

    def _name(self, painter: QPainter, name: str, at: QPointF, middle: QPointF, line: int) -> None:
        """On the side away from the arrows."""
        gap, top = _RADIUS + 6, at.y() - line / 2
        if abs(at.x() - middle.x()) < self.width() / 9:
            top += math.copysign(gap + line / 2 - 3, at.y() - middle.y())
            # A name keeps to its own half, or two neighbours' would overlap.
            # With an odd number of voters, it also keeps clear of the one at the very bottom.
            is_odd = len(self.places()) % 2 == 1
            margin = gap if is_odd and at.y() > middle.y() else 4
            side, half = round(at.x() - middle.x()), middle.x() - margin
            left = 0 if side < 0 else half + 2 * margin if side else middle.x() - half / 2
            align = RIGHT if side < 0 else LEFT if side else CENTRED
            write(painter, QRectF(left, top, half, line), name, align=align)
        elif at.x() > middle.x():
            room = self.width() - at.x() - gap
            write(painter, QRectF(at.x() + gap, top, room, line), name, align=LEFT)
        else:
            write(painter, QRectF(0, top, at.x() - gap, line), name, align=RIGHT)
