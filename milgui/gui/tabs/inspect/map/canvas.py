"""The map's drawing. Painted directly, so that panning stays smooth."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QImage, QPainter, QPen, QPixmap

from engine.data.bag_facts import Categories
from engine.inspection.bag_index import BagIndex
from engine.runtime.arrays import Bools, Floats, Ints, offsets_of
from milgui.gui.widgets.plots.drawing import (
    SPRITE_SIZE,
    Canvas,
    draw_arrow,
    draw_mark,
    draw_ring,
    hue,
    sprite,
    write,
)
from milgui.gui.widgets.theme import colour

if TYPE_CHECKING:
    from engine.inspection.projection import Projection

_RADIUS = 4.5  # of a bag’s mark, unless there is a crowd
_REACH = 9  # pixels, within which the pointer is on a bag
_MOST_MARKS = 6_000  # in sight; more are drawn as dots
_MOST_DOTS = 150_000  # more instances are thinned evenly
_MOST_ARROWS = 200
_MOST_RINGS = 300


class MapCanvas(Canvas):
    def __init__(self) -> None:
        super().__init__("Map of the bags", interactive=True)
        self.bag_index: BagIndex | None = None
        self.projection: Projection | None = None
        self.selected: Ints = np.empty(0, np.int64)
        self.arrows: Sequence[tuple[int, int, bool]] = ()  # from, to, and whether from a citer
        self.shows_instances = False
        self.colouring: Categories | None = None  # in place of the labels
        self.hovered: int | None = None
        self._centre, self._span = np.zeros(2), np.ones(2)
        self.band: QRectF | None = None  # being dragged out
        self._kept: tuple[object, QPixmap] | None = None
        self._sprites: dict[object, QPixmap] = {}

    @property
    def area(self) -> QRectF:
        return self.plot_area()

    def colour_by(self, colouring: Categories | None) -> None:
        self.colouring, self._kept = colouring, None
        self.update()

    def _marks(self, bag_index: BagIndex) -> tuple[Ints, Bools]:
        """Per bag: the code of its colour and shape, and whether it is hollow."""
        if self.colouring:
            return self.colouring.codes, np.zeros(len(bag_index.ids), bool)
        hollow = bag_index.codes < 0
        return np.where(hollow, bag_index.predicted, bag_index.codes), hollow

    def fit(self) -> None:
        if self.projection:
            points = self.projection.instances if self.shows_instances else self.projection.bags
            low, high = points.min(axis=0), points.max(axis=0)
            self._centre = (low + high) / 2
            self._span = np.where(high - low > 1e-9, high - low, 1) * 1.1
        self.update()

    def pixels(self, points: Floats) -> Floats:
        middle = self.area.center()
        return np.asarray((points - self._centre) * self._scale() + (middle.x(), middle.y()))

    def bag_at(self, at: QPointF) -> int | None:
        """The nearest bag in reach, or else the owner of the nearest instance on show."""
        if self.projection is None or self.bag_index is None:
            return None
        bag = self._nearest(self.projection.bags, at)
        if bag is None and self.shows_instances:
            step = _thinning(self.projection)
            row = self._nearest(self.projection.instances[::step], at)
            if row is not None:
                return (
                    int(np.searchsorted(offsets_of(self.bag_index.sizes), row * step, "right")) - 1
                )
        return bag

    def draw(self, painter: QPainter) -> None:
        projection, bag_index, area = self.projection, self.bag_index, self.area
        if projection is None or bag_index is None:
            write(painter, area, "Drawing the map…", "muted")
            return
        first, second = (
            f"Principal component {axis} ({share:.0%} of the variance)"
            for axis, share in enumerate(projection.explained, 1)
        )
        self.name_axes(painter, area, first, second)
        painter.setClipRect(area)
        radius = _RADIUS if within(self.pixels(projection.bags), area).sum() < 600 else 3.2
        painter.drawPixmap(0, 0, self._background(projection, bag_index, radius))
        painter.setPen(colour("border"))
        painter.drawRect(area.adjusted(0.5, 0.5, -0.5, -0.5))
        self._draw_selection(painter, projection, bag_index, radius)
        if self.band is not None:
            painter.setPen(QPen(colour("accent"), 1))
            painter.setBrush(colour("accent", 40))
            painter.drawRect(self.band)

    def pan(self, by: QPointF) -> None:
        self._centre = self._centre - (by.x(), by.y()) / self._scale()
        self.update()

    def zoom(self, steps: float, about: QPointF) -> None:
        factor = 0.8**steps
        if self._span.min() * factor > 1e-10 and self._span.max() * factor < 1e6:
            self.pan((about - self.area.center()) * (factor - 1))
            self._span = self._span * factor

    def _scale(self) -> Floats:
        return np.asarray((self.area.width(), -self.area.height()) / self._span)

    def _nearest(self, points: Floats, at: QPointF) -> int | None:
        gaps = np.square(self.pixels(points) - (at.x(), at.y())).sum(axis=1)
        return int(gaps.argmin()) if gaps.min() <= _REACH**2 else None

    def _background(self, projection: Projection, bag_index: BagIndex, radius: float) -> QPixmap:
        """All that does not depend on the selection, kept until the view changes."""
        ratio, card = self.devicePixelRatioF(), colour("card")
        view = (*self._centre, *self._span, self.size(), ratio, card, self.shows_instances)
        if self._kept is None or self._kept[0] != (projection, bag_index, view):
            layer = QPixmap(self.size() * ratio)
            layer.setDevicePixelRatio(ratio)
            layer.fill(card)
            with QPainter(layer) as painter:
                if self.shows_instances:
                    step = _thinning(projection)
                    codes = np.repeat((self.colouring or bag_index).codes, bag_index.sizes)[::step]
                    self._draw_dots(
                        painter, self.pixels(projection.instances[::step]), codes, 130, 2
                    )
                self._draw_bags(painter, self.pixels(projection.bags), bag_index, radius)
            self._kept = (projection, bag_index, view), layer
        return self._kept[1]

    def _draw_dots(
        self, painter: QPainter, points: Floats, codes: Ints | None, alpha: int, size: int
    ) -> None:
        """Straight into an image: a call per dot would take a hundred times as long."""
        width, height = self.width() + size, self.height() + size
        image, seen = np.zeros(height * width, np.uint32), within(points, self.area)
        x, y = points[seen].astype(np.int64).T
        roles = ["text"] if codes is None else [hue(code) for code in (*range(codes.max() + 1), -1)]
        palette = np.array([colour(role, alpha).rgba() for role in roles], np.uint32)
        places, inks = y * width + x, palette[0 if codes is None else codes[seen]]
        for down, across in np.ndindex(size, size):
            image[places + (down * width + across)] = inks
        painter.drawImage(-1, -1, QImage(image.data, width, height, QImage.Format.Format_ARGB32))

    def _draw_bags(
        self, painter: QPainter, points: Floats, bag_index: BagIndex, radius: float
    ) -> None:
        seen, (codes, hollow) = within(points, self.area), self._marks(bag_index)
        if seen.sum() > _MOST_MARKS:
            self._draw_dots(painter, points, codes, 255, 3)
            return
        strong = np.arange(len(points)) >= bag_index.first_queried
        # Faint bags first, and wrong ones on top.
        shape = (2, 2, 2, int(codes.max()) + 2)
        looks = np.ravel_multi_index((strong, bag_index.wrong, hollow, codes + 1), shape)[seen]
        corners = np.rint(points[seen] - SPRITE_SIZE / 2).astype(int)
        ratio, theme = self.devicePixelRatioF(), colour("card").name()
        for look in np.unique(looks).tolist():
            is_strong, wrong, empty, code = map(int, np.unravel_index(look, shape))
            if (key := (radius, look, ratio, theme, shape)) not in self._sprites:
                self._sprites[key] = sprite(radius, code - 1, bool(empty), bool(wrong), ratio)
            painter.setOpacity(1 if is_strong else 0.35)
            picture = self._sprites[key]
            for x, y in corners[looks == look].tolist():
                painter.drawPixmap(x, y, picture)

    def _draw_selection(
        self, painter: QPainter, projection: Projection, bag_index: BagIndex, radius: float
    ) -> None:
        points = self.pixels(projection.bags)
        if self.shows_instances and len(self.selected):
            owners = np.isin(np.arange(len(points)), self.selected)
            rows = np.flatnonzero(np.repeat(owners, bag_index.sizes))
            rows = rows[:: -(-len(rows) // (_MOST_DOTS // 10))]
            self._draw_dots(painter, self.pixels(projection.instances[rows]), None, 255, 4)
        involved = np.union1d(self.selected, [end for arrow in self.arrows for end in arrow[:2]])
        if radius < _RADIUS and 0 < len(involved) <= _MOST_RINGS:  # or they are lost in the crowd
            painter.fillRect(self.area, colour("card", 160))
            codes, hollow = self._marks(bag_index)
            for bag in involved.astype(int).tolist():
                at = QPointF(*points[bag])
                draw_mark(painter, at, _RADIUS, int(codes[bag]), bool(hollow[bag]))
        for start, end, dashed in self.arrows[:_MOST_ARROWS]:
            ends = np.clip(points[[start, end]], -1e5, 1e5).tolist()
            draw_arrow(painter, QPointF(*ends[0]), QPointF(*ends[1]), radius + 4, dashed=dashed)
        chosen = points[self.selected][within(points[self.selected], self.area)]
        if len(chosen) > _MOST_RINGS:
            self._draw_dots(painter, chosen, None, 255, 3)
        else:
            for x, y in chosen.tolist():
                draw_ring(
                    painter, QPointF(x, y), radius + 4.5, "text", 2 if len(chosen) < 30 else 1
                )
        if self.hovered is not None:
            draw_ring(painter, QPointF(*points[self.hovered]), radius + 4.5, "accent")


def _thinning(projection: Projection) -> int:
    return -(-len(projection.instances) // _MOST_DOTS)


def within(points: Floats, area: QRectF) -> Bools:
    x, y = points.T
    return np.asarray(
        (x >= area.left()) & (x <= area.right()) & (y >= area.top()) & (y <= area.bottom())
    )
