"""Draws bags in true coordinates: a unit is equally long both ways, so that circles are round."""

from collections.abc import Collection
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPen, QPolygonF

from engine.runtime.arrays import Floats, Ints
from milgui.gui.widgets.layout import LEFT
from milgui.gui.widgets.plots.drawing import hue, number, write
from milgui.gui.widgets.plots.falcon_figures import draw_landmark, draw_tag
from milgui.gui.widgets.theme import colour
from .sketch import Sketch

_TURNS = np.linspace(0, 2 * np.pi, 24, endpoint=False)
_RING = np.column_stack([np.sin(_TURNS), -np.cos(_TURNS)])  # clockwise from the top
_MANY_INSTANCES = 150  # beyond this, their dots are smaller and plainer
_MOST_LETTERS = 14  # of a bag's name


class Viewport(NamedTuple):
    """Maps coordinates to the pixels of a rectangle."""

    rect: QRectF
    middle: Floats
    scale: float  # pixels per unit

    @classmethod
    def around(cls, points: Floats, rect: QRectF, margin: float) -> "Viewport":
        low, high = points.min(axis=0), points.max(axis=0)
        room = np.maximum([rect.width() - 2 * margin, rect.height() - 2 * margin], 10)
        units_per_pixel = float(((high - low) / room).max()) or 0.01
        return cls(rect, (low + high) / 2, 1 / units_per_pixel)

    def pixels(self, points: Floats) -> Floats:
        return np.asarray((points - self.middle) * [self.scale, -self.scale] + self._centre)

    def coordinates(self, pixels: Floats) -> Floats:
        return np.asarray((pixels - self._centre) / [self.scale, -self.scale] + self.middle)

    @property
    def box(self) -> Floats:
        """The rectangle's top left and bottom right, in pixels."""
        rect = self.rect
        return np.array([[rect.left(), rect.top()], [rect.right(), rect.bottom()]])

    @property
    def _centre(self) -> Floats:
        centre = self.rect.center()
        return np.array([centre.x(), centre.y()])


class Plane:
    """A sketch, placed in a viewport."""

    def __init__(self, sketch: Sketch, viewport: Viewport, line: float) -> None:
        """`line` is the height of a line of text. Marks grow with it."""
        self.sketch, self.viewport, self.line = sketch, viewport, line
        self.pixels = viewport.pixels(sketch.bags.matrix)
        self.dot_radius = line * (0.3 if len(self.pixels) <= _MANY_INSTANCES else 0.22)
        self.padding = 2.2 * self.dot_radius  # between an instance and its bag's outline

    @cached_property
    def points(self) -> list[QPointF]:
        return [QPointF(x, y) for x, y in self.pixels.tolist()]

    def outline(self, bag: int) -> QPolygonF:
        return _padded_hull(self.pixels[self.sketch.members(bag)].tobytes(), self.padding)

    def nearest_instance(self, at: QPointF) -> tuple[int, float]:
        """And how many pixels away it is."""
        gaps = np.linalg.norm(self.pixels - [at.x(), at.y()], axis=1)
        return int(gaps.argmin()), float(gaps.min())

    def bag_at(self, at: QPointF) -> int | None:
        """Where outlines overlap, the bag with the nearest instance."""
        gaps = np.linalg.norm(self.pixels - [at.x(), at.y()], axis=1)
        order = np.argsort(np.minimum.reduceat(gaps, self.sketch.bags.offsets[:-1])).tolist()
        rule = Qt.FillRule.OddEvenFill
        return next((bag for bag in order if self.outline(bag).containsPoint(at, rule)), None)

    def role(self, bag: int, query: int | None = None) -> str:
        """The query has no class's colour, since its label is what is asked."""
        return "text" if bag == query else hue(int(self.sketch.codes[bag]))

    def draw_axes(self, painter: QPainter) -> None:
        view, rect, line = self.viewport, self.viewport.rect, self.line
        (left, top), (right, bottom) = view.coordinates(view.box)
        step = _round_step(4 * line / view.scale)
        for axis, (low, high) in enumerate(((left, right), (bottom, top))):
            for value in np.arange(np.ceil(low / step), high / step)[:100] * step + 0.0:
                at = view.pixels(np.array([value, value]))[axis]
                painter.setPen(QPen(colour("border", 110), 1))
                if axis == 0:
                    painter.drawLine(QLineF(at, rect.top(), at, rect.bottom()))
                    box = QRectF(at + 3, rect.bottom() - line, 5 * line, line)
                else:
                    painter.drawLine(QLineF(rect.left(), at, rect.right(), at))
                    box = QRectF(rect.left() + 3, at - line, 5 * line, line)
                if rect.contains(box.adjusted(0, -axis * line, 0, axis * line)):
                    write(painter, box, number(value), "disabled", LEFT)
        across, upwards = (
            name[: 2 * _MOST_LETTERS] for name in self.sketch.bags.feature_names or ()
        )
        half = painter.fontMetrics().horizontalAdvance
        draw_tag(
            painter, rect.bottomRight() - QPointF(half(across) / 2 + 8, 0.6 * line), across, "muted"
        )
        draw_tag(
            painter, rect.topLeft() + QPointF(half(upwards) / 2 + 6, 0.6 * line), upwards, "muted"
        )

    def draw_outlines(
        self, painter: QPainter, lit: Collection[int], query: int | None = None
    ) -> None:
        """Bags that are not `lit` are faint, here and below."""
        for bag in range(len(self.sketch.bags)):
            role, is_lit = self.role(bag, query), bag in lit
            painter.setPen(QPen(colour(role, 210 if is_lit else 70), 1.5 if is_lit else 1))
            painter.setBrush(colour(role, (14 if bag == query else 34) if is_lit else 10))
            painter.drawPolygon(self.outline(bag))

    def draw_instances(
        self,
        painter: QPainter,
        lit: Collection[int],
        query: int | None = None,
        landmarks: Collection[int] = (),
    ) -> None:
        offsets, radius = self.sketch.bags.offsets.tolist(), self.dot_radius
        is_few = len(self.pixels) <= _MANY_INSTANCES  # a rim doubles the time to paint a dot
        for bag in range(len(self.sketch.bags)):
            role, members = self.role(bag, query), range(offsets[bag], offsets[bag + 1])
            painter.setOpacity(1 if bag in lit else 0.4)
            painter.setPen(QPen(colour("card"), 1) if is_few else QPen(Qt.PenStyle.NoPen))
            painter.setBrush(colour(role))
            for instance in members:
                if instance not in landmarks:
                    painter.drawEllipse(self.points[instance], radius, radius)
            for instance in set(members).intersection(landmarks):
                draw_landmark(painter, self.points[instance], 1.7 * radius, role)
        painter.setOpacity(1)

    def draw_names(
        self,
        painter: QPainter,
        lit: Collection[int],
        query: int | None = None,
        without: Collection[int] = (),
    ) -> None:
        """Each stands beside its outline, where other bags leave the most room."""
        painter.save()
        font = painter.font()
        font.setBold(True)
        painter.setFont(font)
        names = [
            name if len(name) <= _MOST_LETTERS else f"…{name[1 - _MOST_LETTERS :]}"
            for name in self.sketch.bags.ids.tolist()
        ]
        if query is not None:
            names[query] += " (query)"
        advance = painter.fontMetrics().horizontalAdvance
        halves = np.array([[advance(name) + 4, self.line] for name in names]) / 2
        boxes = np.hstack([self._room_beside_bags(halves) - halves - 2, 2 * halves + 4])
        for bag, box in enumerate(boxes.tolist()):
            if bag not in without:
                write(painter, QRectF(*box), names[bag], "text" if bag in lit else "disabled")
        painter.restore()

    def draw_pairs(self, painter: QPainter, pairs: Ints, pen: QPen) -> None:
        painter.setPen(pen)
        painter.drawLines([QLineF(self.points[a], self.points[b]) for a, b in pairs.tolist()])

    def draw_circle(self, painter: QPainter, instance: int, radius: float, pen: QPen) -> None:
        painter.setPen(pen)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        pixels = radius * self.viewport.scale
        painter.drawEllipse(self.points[instance], pixels, pixels)

    def _room_beside_bags(self, half_sizes: Floats) -> Floats:
        """Per bag, the best of eight places around it for the middle of a box."""
        directions, owners, halves = _RING[::3], self.sketch.owners, half_sizes[:, None]
        outermost = [
            own[(own @ directions.T).argmax(axis=0)]
            for own in np.split(self.pixels, self.sketch.bags.offsets[1:-1])
        ]
        places = outermost + directions * (self.padding + halves + 1)  # bags x directions x 2
        # Single precision is plenty for pixels, and quicker.
        at, reach, pixels = (each.astype(np.float32) for each in (places, halves, self.pixels))
        across, down = (
            np.abs(at[..., axis, None] - pixels[:, axis]) - reach[..., axis, None]
            for axis in (0, 1)
        )
        gaps = np.maximum(across, down)  # bags x directions x instances
        gaps[owners, :, np.arange(len(owners))] = np.inf  # a bag's own are not in the way
        room = gaps.min(axis=2).clip(max=2.5 * self.line)
        low, high = self.viewport.box
        room[((places - halves < low) | (places + halves > high)).any(axis=2)] = -np.inf
        return np.asarray(places[np.arange(len(places)), room.argmax(axis=1)])  # of equals, the top


@lru_cache(maxsize=128)
def _padded_hull(pixels: bytes, padding: float) -> QPolygonF:
    """Around a small circle at each point, so that it has an area even for a single one."""
    from scipy.spatial import ConvexHull

    points = (np.frombuffer(pixels).reshape(-1, 1, 2) + padding * _RING).reshape(-1, 2)
    return QPolygonF([QPointF(x, y) for x, y in points[ConvexHull(points).vertices].tolist()])


def _round_step(least: float) -> float:
    power = 10.0 ** np.floor(np.log10(least))
    return float(next(each * power for each in (1, 2, 5, 10) if each * power >= least))
