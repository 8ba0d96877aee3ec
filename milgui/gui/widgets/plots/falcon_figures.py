"""The figures that explain FALCON: a bound against its threshold, the heap, and a triangle."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPen, QPolygonF

from engine.methods.citation.explaining.skips import Skip
from milgui.gui.state.skip_words import length
from milgui.gui.widgets.layout import CENTRED, LEFT, RIGHT
from milgui.gui.widgets.theme import colour
from .drawing import write

KNOWN, BOUND, THRESHOLD = "green", "purple", "red"  # colour roles
GAUGE_LINES = 3.6  # the height of `draw_gauge`, in lines of text
_MOST_SLOTS = 15


class Reading(NamedTuple):
    """What is known about a distance, and what it is compared with."""

    lower: float
    upper: float
    threshold: float  # infinite if there is none yet
    threshold_name: str

    @classmethod
    def of(cls, skip: Skip, limit_name: str) -> "Reading":
        lower, upper = (0, skip.bound) if skip.proof.is_upper_bound else (skip.bound, math.inf)
        return cls(lower, upper, skip.limit, limit_name)

    @property
    def words(self) -> str:
        """Only the end of the range that settles the comparison."""
        if self.lower == self.upper:
            return length(self.lower)
        return f"≤ {length(self.upper)}" if self.is_below else f"≥ {length(self.lower)}"

    @property
    def is_below(self) -> bool:
        return self.upper <= self.threshold


class HeapEntry(NamedTuple):
    name: str
    distance: str
    fill: str  # a colour role
    is_new: bool = False


def draw_gauge(painter: QPainter, area: QRectF, reading: Reading) -> None:
    """A ruler from 0, with the threshold and the range in which the distance must lie."""
    line, is_exact = painter.fontMetrics().height(), reading.lower == reading.upper
    value, has_threshold = (
        reading.upper if reading.is_below else reading.lower,
        reading.threshold < math.inf,
    )
    scale = area.width() / (1.3 * max(value, reading.threshold if has_threshold else 0) or 1)
    left, y, half = area.left(), area.top() + 1.8 * line, 0.5 * line
    painter.fillRect(QRectF(left, y - 0.5, area.width(), 1), colour("outline"))
    if has_threshold:
        limit = left + reading.threshold * scale
        painter.fillRect(QRectF(left, y - half, limit - left, 2 * half), colour(THRESHOLD, 28))
        painter.fillRect(QRectF(limit - 1, y - 1.4 * half, 2, 2.8 * half), colour(THRESHOLD))
        name = reading.threshold_name.removeprefix("the ")
        words = f"{name[0].upper()}{name[1:]}: {length(reading.threshold)}"
        _write_near(painter, QRectF(left, area.top(), area.width(), line), limit, words, THRESHOLD)
    role, at = KNOWN if is_exact else BOUND, left + value * scale
    if not is_exact:
        start, end = (left + min(each * scale, area.width()) for each in reading[:2])
        painter.fillRect(QRectF(start, y - 3, end - start, 6), colour(role, 130))
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(colour(role))
    painter.drawEllipse(QPointF(at, y), 0.35 * line, 0.35 * line)
    kind = "Distance" if is_exact else "At most" if reading.is_below else "At least"
    below = QRectF(left, y + 1.5 * half, area.width(), line)
    _write_near(painter, below, at, f"{kind} {length(value)}", role)


def _write_near(painter: QPainter, row: QRectF, x: float, text: str, role: str) -> None:
    width = min(painter.fontMetrics().horizontalAdvance(text) + 4, row.width())
    left = min(max(x - width / 2, row.left()), row.right() - width)
    write(painter, QRectF(left, row.top(), width, row.height()), text, role)


def draw_heap(
    painter: QPainter,
    area: QRectF,
    entries: Sequence[HeapEntry],
    n_slots: int,
    pushed_out: HeapEntry | None = None,
) -> None:
    """A max-heap as a tree. With little room, an entry takes one line and deep levels are cut."""
    line, slots = painter.fontMetrics().height(), min(n_slots, _MOST_SLOTS)
    is_roomy = slots.bit_length() * (2 * line + 8) <= area.height()
    height = (2 if is_roomy else 1) * line + 4
    while slots > 1 and slots.bit_length() * (height + 2) > area.height():
        slots = 2 ** (slots.bit_length() - 1) - 1
    pitch = min((area.height() - height - 2) / max(slots.bit_length() - 1, 1), height * 1.7)
    boxes, widest = [], (6 if is_roomy else 7) * line
    for slot in range(slots):
        level = int(math.log2(slot + 1))
        share = area.width() / 2**level
        is_alone = slots == 2**level  # on its level, so it may take its neighbour's room
        width = min(share * (2 if is_alone else 1) - 4, widest)
        left = max((slot + 1.5 - 2**level) * share - width / 2, 1)
        boxes.append(QRectF(area.left() + left, area.top() + level * pitch, width, height))
    painter.setPen(QPen(colour("outline"), 1.2))
    for slot in range(1, slots):
        painter.drawLine(boxes[(slot - 1) // 2].center(), boxes[slot].center())
    for slot, box in enumerate(boxes):
        draw_entry(painter, box, entries[slot] if slot < len(entries) else None)
    corner = QRectF(area.left(), area.top(), boxes[0].left() - area.left() - 4, line)
    if slots < n_slots:
        write(painter, corner, f"{slots} of {n_slots}", "muted", LEFT)
    if pushed_out:
        width = min(widest, area.right() - boxes[0].right() - 1.5 * line)
        out = QRectF(area.right() - width - 1, area.top(), width, height)
        draw_entry(painter, out, pushed_out)
        between = QRectF(boxes[0].topRight(), out.bottomLeft()).adjusted(2, 0, -4, 0)
        write(painter, between, "out →" if between.width() > 3 * line else "→", THRESHOLD, RIGHT)


def draw_entry(painter: QPainter, box: QRectF, entry: HeapEntry | None) -> None:
    is_new = entry is not None and entry.is_new
    pen = QPen(colour("text" if is_new else "outline"), 2 if is_new else 1)
    pen.setStyle(Qt.PenStyle.SolidLine if entry else Qt.PenStyle.DashLine)
    painter.setPen(pen)
    painter.setBrush(colour(entry.fill if entry else "card"))
    painter.drawRoundedRect(box, 6, 6)
    if entry and box.height() < 2 * painter.fontMetrics().height():
        write(painter, box.adjusted(2, 0, -2, 0), f"{entry.name}  {entry.distance}")
    elif entry:
        half = box.height() / 2
        write(painter, box.adjusted(3, 2, -3, -half), entry.name)
        write(painter, box.adjusted(1, half, -1, -2), entry.distance, "muted")


def draw_tag(painter: QPainter, at: QPointF, text: str, role: str) -> None:
    """A few letters on a plate, so that they can be read over lines."""
    metrics = painter.fontMetrics()
    plate = QRectF(0, 0, metrics.horizontalAdvance(text) + 8, metrics.height())
    plate.moveCenter(at)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(colour("card", 225))
    painter.drawRoundedRect(plate, 4, 4)
    painter.setPen(colour(role))
    painter.drawText(plate, CENTRED, text)


def draw_landmark(painter: QPainter, at: QPointF, radius: float, role: str) -> None:
    painter.setPen(QPen(colour("text"), 1.3))
    painter.setBrush(colour(role))
    corners = ((0, -1), (1, 0), (0, 1), (-1, 0))
    painter.drawPolygon(QPolygonF([at + QPointF(x, y) * radius for x, y in corners]))


class SkipDrawing(NamedTuple):
    """A skip's known lengths, its circles, and the length that was only bounded."""

    skip: Skip
    pivot: QPointF
    first: QPointF
    second: QPointF
    scale: float  # pixels per unit
    middle: QPointF  # of the picture; the circles' radii point towards it, to stay in sight

    def draw_lines(self, painter: QPainter) -> None:
        for centre, radius in self._circles:
            painter.setPen(QPen(colour(KNOWN), 1.4))
            painter.setBrush(colour(KNOWN, 16))
            painter.drawEllipse(centre, radius * self.scale, radius * self.scale)
            painter.drawLine(centre, centre + self._sideways * radius * self.scale)
        if self.skip.is_triangle:
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(colour(BOUND, 36))
            painter.drawPolygon(QPolygonF([self.pivot, self.first, self.second]))
        painter.setPen(QPen(colour(KNOWN), 2.6))
        painter.drawLines([QLineF(self.pivot, self.first), QLineF(self.pivot, self.second)])
        if gap := self._gap:
            painter.setPen(QPen(colour(BOUND), 2.8, Qt.PenStyle.DashLine))
            painter.drawLine(gap)

    def draw_lengths(self, painter: QPainter) -> None:
        """Each outside the triangle."""
        skip, line = self.skip, painter.fontMetrics().height()
        for centre, radius in self._circles:
            at = centre + self._sideways * max(0.7 * radius * self.scale, line)
            draw_tag(painter, at, length(radius), KNOWN)
        opposite = self.first if skip.is_triangle else self.first + self._sideways
        sides = [(QLineF(self.pivot, self.second), opposite, length(skip.to_second), KNOWN)]
        if skip.is_triangle:
            sides += [(QLineF(self.pivot, self.first), self.second, length(skip.to_first), KNOWN)]
        if gap := self._gap:
            sign = "≤" if skip.proof.is_upper_bound else "≥"
            sides += [(gap, self.pivot, f"{sign} {length(skip.bound)}", BOUND)]
        for side, away_from, text, role in sides:
            draw_tag(painter, _beside(painter, side, away_from, text), text, role)

    @property
    def _circles(self) -> list[tuple[QPointF, float]]:
        both = ((self.first, self.skip.first_radius), (self.second, self.skip.second_radius))
        return [each for each in both if each[1] > 0]

    @property
    def _along(self) -> QPointF:
        """One pixel from the first corner towards the second."""
        return (self.second - self.first) / (QLineF(self.first, self.second).length() or 1)

    @property
    def _sideways(self) -> QPointF:
        across = QPointF(self._along.y(), -self._along.x())
        return across if QPointF.dotProduct(across, self.middle - self.first) >= 0 else -across

    @property
    def _gap(self) -> QLineF | None:
        """What the bound is about: from corner to corner, or to the rim of a corner's circle."""
        skip = self.skip
        if not (skip.is_triangle or self._circles):
            return None
        step = self._along * self.scale * (-1 if skip.proof.is_upper_bound else 1)
        gap = QLineF(self.first + step * skip.first_radius, self.second - step * skip.second_radius)
        return gap if skip.is_triangle else gap.translated(self._sideways * 6)  # beside the known


def _beside(painter: QPainter, side: QLineF, opposite: QPointF, text: str) -> QPointF:
    """Where a text clears a side, away from the opposite corner."""
    if side.length() == 0:
        return side.p1()
    normal, metrics = QPointF(side.dy(), -side.dx()) / side.length(), painter.fontMetrics()
    if QPointF.dotProduct(normal, opposite - side.p1()) > 1e-6:
        normal = -normal
    extent = (
        abs(normal.x()) * (metrics.horizontalAdvance(text) + 8) + abs(normal.y()) * metrics.height()
    )
    return side.center() + normal * (extent / 2 + 2)
