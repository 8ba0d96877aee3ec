"""The map's drawing and its mouse. Painted directly, so that panning stays smooth."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QImage, QMouseEvent, QPainter, QPen, QPixmap, QWheelEvent
from PySide6.QtWidgets import QToolTip

from engine.arrays import Bools, Floats, Ints, offsets_of
from engine.inspection.roster import Roster

from ..views.theme import colour
from ..views.wording import counted, tooltip
from .marks import Canvas, dark_ink, draw_arrow, draw_mark, draw_ring, hue, write, write_upwards

if TYPE_CHECKING:
    from engine.inspection.projection import Projection

_REACH = 9  # pixels, within which the pointer is on a bag
_MOST_MARKS = 6_000  # in sight; more are drawn as dots
_MOST_DOTS = 150_000  # more instances are thinned evenly
_MOST_ARROWS = 200


class MapCanvas(Canvas):
    picked = Signal(object, bool)  # bags of the roster, and whether they join the selection

    def __init__(self) -> None:
        super().__init__("Map of the bags")
        self.setMouseTracking(True)
        self.roster: Roster | None = None
        self.projection: Projection | None = None
        self.selected: Ints = np.empty(0, np.int64)
        self.arrows: Sequence[tuple[int, int, bool]] = ()  # from, to, and whether from a citer
        self.shows_instances = False
        self.hovered: int | None = None
        self._centre, self._span = np.zeros(2), np.ones(2)
        self._pressed: QPointF | None = None
        self._pointer = QPointF()
        self._dragging = self._banding = False

    @property
    def area(self) -> QRectF:
        margin = self.fontMetrics().height() + 2
        return QRectF(self.rect()).adjusted(margin, 1, -1, -margin)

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
        if self.projection is None or self.roster is None:
            return None
        bag = self._nearest(self.projection.bags, at)
        if bag is None and self.shows_instances:
            row = self._nearest(self.projection.instances, at)
            if row is not None:
                return int(np.searchsorted(offsets_of(self.roster.sizes), row, "right")) - 1
        return bag

    def draw(self, painter: QPainter) -> None:
        projection, roster, area = self.projection, self.roster, self.area
        if projection is None or roster is None:
            write(painter, area, "Drawing the map…", "muted")
            return
        first, second = (
            f"Principal component {axis} ({share:.0%} of the variance)"
            for axis, share in enumerate(projection.explained, 1)
        )
        write(
            painter, QRectF(area.bottomLeft(), QPointF(area.right(), self.height())), first, "muted"
        )
        write_upwards(painter, QRectF(0, 0, area.left(), area.height()), second)
        painter.setPen(colour("border"))
        painter.drawRect(area)
        painter.setClipRect(area)
        if self.shows_instances:
            self._draw_instances(painter, projection, roster)
        self._draw_bags(painter, self.pixels(projection.bags), roster)
        if self._banding and self._pressed is not None:
            painter.setPen(QPen(colour("accent"), 1))
            painter.setBrush(colour("accent", 40))
            painter.drawRect(QRectF(self._pressed, self._pointer).normalized())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed = self._pointer = event.position()
        self._dragging = False
        self._banding = bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        at = event.position()
        if self._pressed is None:
            self._hover(event)
            return
        self._dragging |= (at - self._pressed).manhattanLength() > 4
        if self._dragging:
            if not self._banding:
                moved = at - self._pointer
                self._centre = self._centre - (moved.x(), moved.y()) / self._scale()
            self._pointer = at
            self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        start, self._pressed = self._pressed, None
        adding = bool(event.modifiers() & Qt.KeyboardModifier.ControlModifier)
        if start is not None and self.projection:
            if not self._dragging and event.button() == Qt.MouseButton.LeftButton:
                bag = self.bag_at(event.position())
                self.picked.emit(np.array([] if bag is None else [bag], np.int64), adding)
            elif self._banding:
                band = QRectF(start, event.position()).normalized()
                inside = _within(self.pixels(self.projection.bags), band)
                self.picked.emit(np.flatnonzero(inside), adding)
        self.update()

    def wheelEvent(self, event: QWheelEvent) -> None:
        """Zooms about the pointer."""
        factor = 0.8 ** (event.angleDelta().y() / 120)
        if self._span.min() * factor > 1e-10 and self._span.max() * factor < 1e6:
            offset = event.position() - self.area.center()
            self._centre = self._centre + (offset.x(), offset.y()) / self._scale() * (1 - factor)
            self._span = self._span * factor
            self.update()

    def _scale(self) -> Floats:
        return np.asarray((self.area.width(), -self.area.height()) / self._span)

    def _nearest(self, points: Floats, at: QPointF) -> int | None:
        gaps = np.square(self.pixels(points) - (at.x(), at.y())).sum(axis=1)
        return int(gaps.argmin()) if gaps.min() <= _REACH**2 else None

    def _hover(self, event: QMouseEvent) -> None:
        bag, roster = self.bag_at(event.position()), self.roster
        if bag == self.hovered or roster is None:
            return
        self.hovered, text = bag, ""
        if bag is not None:
            lines = [f"Bag {roster.ids[bag]}", counted(int(roster.sizes[bag]), "instance")]
            lines.append(f"Label: {roster.label(bag)}")
            if roster.predicted[bag] >= 0:
                lines.append(f"Predicted: {roster.classes[roster.predicted[bag]]}")
            text = tooltip("\n".join(lines))
        QToolTip.showText(event.globalPosition().toPoint(), text, self)
        self.update()

    def _draw_instances(self, painter: QPainter, projection: Projection, roster: Roster) -> None:
        step = -(-len(projection.instances) // _MOST_DOTS)
        codes = np.repeat(roster.codes, roster.sizes)[::step]
        self._draw_dots(painter, self.pixels(projection.instances[::step]), codes, 130, 2)
        if len(self.selected):
            chosen = np.isin(np.arange(len(roster.ids)), self.selected)
            rows = np.flatnonzero(np.repeat(chosen, roster.sizes))
            rows = rows[:: -(-len(rows) // (_MOST_DOTS // 10))]
            self._draw_dots(painter, self.pixels(projection.instances[rows]), None, 255, 3)

    def _draw_dots(
        self, painter: QPainter, points: Floats, codes: Ints | None, alpha: int, size: int
    ) -> None:
        """Straight into an image: a call per dot would take a hundred times as long."""
        width, height = self.width() + size, self.height() + size
        image, seen = np.zeros(height * width, np.uint32), _within(points, self.area)
        x, y = points[seen].astype(np.int64).T
        roles = ["text"] if codes is None else [hue(code) for code in (*range(codes.max() + 1), -1)]
        palette = np.array([colour(role, alpha).rgba() for role in roles], np.uint32)
        places, inks = y * width + x, palette[0 if codes is None else codes[seen]]
        for down, across in np.ndindex(size, size):
            image[places + (down * width + across)] = inks
        painter.drawImage(-1, -1, QImage(image.data, width, height, QImage.Format.Format_ARGB32))

    def _draw_bags(self, painter: QPainter, points: Floats, roster: Roster) -> None:
        seen = _within(points, self.area)
        radius = 4.5 if seen.sum() < 600 else 3.2
        hollow = roster.codes < 0
        codes = np.where(hollow, roster.predicted, roster.codes)
        chosen = self.selected[seen[self.selected]]
        if seen.sum() > _MOST_MARKS:
            self._draw_dots(painter, points, codes, 255, 3)
            self._draw_dots(painter, points[chosen], None, 255, 3)
            chosen = chosen[:_MOST_ARROWS]
        else:
            faint = np.arange(len(points)) < roster.first_queried
            looks = np.column_stack([~faint, roster.wrong, hollow, codes])[seen]
            kinds, kind_of = np.unique(looks, axis=0, return_inverse=True)
            for kind, (strong, wrong, empty, code) in enumerate(kinds.tolist()):
                painter.setOpacity(1 if strong else 0.35)
                sprite = self._sprite(radius, code, bool(empty), bool(wrong))
                for x, y in np.rint(points[seen][kind_of == kind] - 10).astype(int).tolist():
                    painter.drawPixmap(x, y, sprite)
            painter.setOpacity(1)
        for start, end, dashed in self.arrows[:_MOST_ARROWS]:
            ends = np.clip(points[[start, end]], -1e5, 1e5).tolist()
            draw_arrow(painter, QPointF(*ends[0]), QPointF(*ends[1]), radius + 4, dashed=dashed)
        for x, y in points[chosen].tolist():
            draw_ring(painter, QPointF(x, y), radius + 4.5, "text", 2 if len(chosen) < 30 else 1)
        if self.hovered is not None:
            draw_ring(painter, QPointF(*points[self.hovered]), radius + 4.5, "accent")

    def _sprite(self, radius: float, code: int, hollow: bool, wrong: bool) -> QPixmap:
        ratio = self.devicePixelRatioF()
        sprite, middle = QPixmap(round(20 * ratio), round(20 * ratio)), QPointF(10, 10)
        sprite.setDevicePixelRatio(ratio)
        sprite.fill(Qt.GlobalColor.transparent)
        with QPainter(sprite) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            draw_mark(painter, middle, radius, code, hollow)
            if wrong:
                painter.setPen(QPen(colour(dark_ink() if not hollow else "text"), radius / 3.2))
                for arm in (QPointF(1, 1) * radius * 0.7, QPointF(1, -1) * radius * 0.7):
                    painter.drawLine(middle - arm, middle + arm)
        return sprite


def _within(points: Floats, area: QRectF) -> Bools:
    x, y = points.T
    return np.asarray(
        (x >= area.left()) & (x <= area.right()) & (y >= area.top()) & (y <= area.bottom())
    )
