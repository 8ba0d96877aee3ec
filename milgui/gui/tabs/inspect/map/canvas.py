"""The map's drawing. Painted directly, so that panning stays smooth."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSizeF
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
from .axes import axis_names, draw_grid
from .names import NamePlacer

if TYPE_CHECKING:
    from engine.inspection.projection import Projection

_RADIUS = 4.5  # of a bag’s mark, unless there is a crowd
_REACH = 9  # pixels, within which the pointer is on a bag
_MOST_MARKS = 6_000  # in sight; more are drawn as dots
_MOST_DOTS = 150_000  # more instances are thinned evenly
_MOST_ARROWS = 200
_MOST_RINGS = 300
_MOST_NAMES = 150
_NAME_WIDTH = 130  # pixels
_CROWD = 600  # bags in sight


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
        self.shows_names = True
        self.named: dict[int, QRectF] = {}  # the bags whose names found room, and where
        self._centre, self._span, self._fitted_span = np.zeros(2), np.ones(2), np.ones(2)
        self.band: QRectF | None = None  # the selection rectangle, while it is dragged
        self._cached_background: tuple[object, QPixmap] | None = None
        self._dot_size = 2  # of an instance, in pixels
        self._sprites: dict[object, QPixmap] = {}

    @property
    def area(self) -> QRectF:
        return self.plot_area()

    def colour_by(self, colouring: Categories | None) -> None:
        self.colouring, self._cached_background = colouring, None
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
            varies = high - low > 1e-9 * (high - low).max()
            self._span = self._fitted_span = np.where(varies, high - low, 1) * 1.15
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
        self.name_axes(painter, area, *axis_names(projection, bag_index.data))
        painter.setClipRect(area)
        radius = _RADIUS if within(self.pixels(projection.bags), area).sum() < _CROWD else 3.2
        painter.drawPixmap(0, 0, self._background(projection, bag_index, radius))
        painter.setPen(colour("border"))
        painter.drawRect(area.adjusted(0.5, 0.5, -0.5, -0.5))
        self._draw_selection(painter, projection, bag_index, radius)
        self._draw_names(painter, projection, bag_index, radius)
        if self.band is not None:
            painter.setPen(QPen(colour("accent"), 1))
            painter.setBrush(colour("accent", 40))
            painter.drawRect(self.band)

    def pan(self, by: QPointF) -> None:
        self._centre = self._centre - (by.x(), by.y()) / self._scale()
        self.update()

    def zoom(self, steps: float, about: QPointF) -> None:
        factor = 0.8**steps
        if 1e-9 < self._span[0] * factor / self._fitted_span[0] < 1e4:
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
        if self._cached_background is None or self._cached_background[0] != (
            projection,
            bag_index,
            view,
        ):
            layer = QPixmap(self.size() * ratio)
            layer.setDevicePixelRatio(ratio)
            layer.fill(card)
            with QPainter(layer) as painter:
                if projection.explained is None:
                    painter.setFont(self.font())
                    half = self._span / 2
                    draw_grid(painter, self.area, self._centre - half, self._centre + half)
                if self.shows_instances:
                    step = _thinning(projection)
                    codes = np.repeat((self.colouring or bag_index).codes, bag_index.sizes)[::step]
                    points = self.pixels(projection.instances[::step])
                    self._dot_size = _dot_size_for(int(within(points, self.area).sum()))
                    self._draw_dots(painter, points, codes, 140, self._dot_size)
                self._draw_bags(painter, self.pixels(projection.bags), bag_index, radius)
            self._cached_background = (projection, bag_index, view), layer
        return self._cached_background[1]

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
        middle = (size - 1) / 2
        for down, across in np.ndindex(size, size):
            if np.hypot(down - middle, across - middle) <= size / 2:  # round
                image[places + (down * width + across)] = inks
        dots = QImage(image.data, width, height, QImage.Format.Format_ARGB32)
        painter.drawImage(-(size // 2), -(size // 2), dots)

    def _draw_names(
        self, painter: QPainter, projection: Projection, bag_index: BagIndex, radius: float
    ) -> None:
        """As many as find room: first the selected bags, their voters, and wrong predictions."""
        self.named = {}
        if not self.shows_names:
            return
        points = self.pixels(projection.bags)
        seen = np.flatnonzero(within(points, self.area))
        linked = [end for arrow in self.arrows[:_MOST_ARROWS] for end in arrow[:2]]
        selected, voting = np.isin(seen, self.selected), np.isin(seen, linked)
        order = np.lexsort((~bag_index.wrong[seen], ~voting, ~selected))[:_MOST_NAMES]
        if len(seen) > _CROWD:  # a few names among so many marks would only be clutter
            order = order[(selected | voting)[order]]
        placer = NamePlacer(points[seen], radius, self.area)
        metrics = painter.fontMetrics()
        for at in order.tolist():
            name, urgent = str(bag_index.ids[seen[at]]), bool(selected[at] or voting[at])
            size = QSizeF(min(metrics.horizontalAdvance(name) + 4, _NAME_WIDTH), metrics.height())
            if box := placer.place(at, size, over_marks=urgent):
                self.named[int(seen[at])] = box
                painter.fillRect(box, colour("card", 215 if urgent else 190))
                write(painter, box, name, "text" if urgent else "muted")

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
            self._draw_dots(
                painter, self.pixels(projection.instances[rows]), None, 255, max(self._dot_size, 4)
            )
        involved = np.union1d(self.selected, [end for arrow in self.arrows for end in arrow[:2]])
        if radius < _RADIUS and 0 < len(involved) <= _MOST_RINGS:  # fade the crowd behind them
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


def _dot_size_for(in_sight: int) -> int:
    """Instances are drawn as large as their number allows, so they grow as one zooms in."""
    for most, size in ((1_500, 6), (10_000, 4), (40_000, 3)):
        if in_sight <= most:
            return size
    return 2


def _thinning(projection: Projection) -> int:
    """Only every so many instances are drawn."""
    return -(-len(projection.instances) // _MOST_DOTS)


def within(points: Floats, area: QRectF) -> Bools:
    x, y = points.T
    return np.asarray(
        (x >= area.left()) & (x <= area.right()) & (y >= area.top()) & (y <= area.bottom())
    )
