"""The map's mouse and keys."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QKeySequence, QMouseEvent, QWheelEvent

from engine.runtime.arrays import Floats
from milgui.gui.state.wording import counted
from milgui.gui.widgets.focus import ARROWS, point_out
from .canvas import MapCanvas, within

ZOOMS: dict[int, int] = {Qt.Key.Key_Plus: 1, Qt.Key.Key_Equal: 1, Qt.Key.Key_Minus: -1}
TURNS: dict[int, int] = {Qt.Key.Key_PageDown: 1, Qt.Key.Key_PageUp: -1}
PAN = 60  # pixels


class InteractiveMap(MapCanvas):
    picked = Signal(object, bool)  # places in the BagIndex, and whether they join the selection
    opened = Signal(int)  # by a double click

    def __init__(self) -> None:
        super().__init__()
        self._pressed: QPointF | None = None
        self._pointer = QPointF()
        self.score_of: Callable[[int], str] = lambda bag: ""  # for a bag's tooltip
        self._dragging = self._banding = False

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed = self._pointer = event.position()
        self._dragging = False
        self._banding = bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if (bag := self.bag_at(event.position())) is not None:
            self.opened.emit(bag)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        at = event.position()
        if self._pressed is None:
            if (bag := self.bag_at(at)) != self.hovered:
                self._point_at(bag, at)
            return
        self._dragging |= (at - self._pressed).manhattanLength() > 4
        if self._dragging:
            if self._banding:
                self.band = QRectF(self._pressed, at).normalized()
            else:
                self.pan(at - self._pointer)
            self._pointer = at
            self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        start, self._pressed, self.band = self._pressed, None, None
        adding = bool(event.modifiers() & Qt.KeyboardModifier.ControlModifier)
        if start is not None and self.projection:
            if not self._dragging and event.button() == Qt.MouseButton.LeftButton:
                bag = self.bag_at(event.position())
                self.picked.emit(np.array([] if bag is None else [bag], np.int64), adding)
            elif self._banding:
                band = QRectF(start, event.position()).normalized()
                inside = within(self.pixels(self.projection.bags), band)
                self.picked.emit(np.flatnonzero(inside), adding)
        self.update()

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.zoom(event.angleDelta().y() / 120, event.position())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self.projection is None or self.bag_index is None:
            event.ignore()
            return
        key, points = event.key(), self.pixels(self.projection.bags)
        adding = bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
        bag, first = self._current(), self.bag_index.first_queried
        here = self.area.center() if bag is None else QPointF(*points[bag])
        if key in ARROWS and event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self.pan(QPointF(*ARROWS[key]) * -PAN)
        elif key in ARROWS:
            found = next_along(points[first:] - (here.x(), here.y()), ARROWS[key], bag is None)
            if found is not None:
                self._go_to(first + found, adding)
        elif key in TURNS:
            place = 0 if bag is None else bag - first + TURNS[key]
            self._go_to(first + place % (len(points) - first), adding)
        elif key in ZOOMS:
            self.zoom(ZOOMS[key], here if self.area.contains(here) else self.area.center())
        elif key == Qt.Key.Key_Home:
            self.fit()
        elif event.matches(QKeySequence.StandardKey.SelectAll):
            self.picked.emit(np.flatnonzero(within(points, self.area)), False)
        else:
            event.ignore()

    def _current(self) -> int | None:
        if self.hovered is not None and self.hovered in self.selected:
            return self.hovered
        return int(self.selected[0]) if len(self.selected) else None

    def _go_to(self, bag: int, adding: bool) -> None:
        assert self.projection is not None
        at = QPointF(*self.pixels(self.projection.bags[bag]))
        if not self.area.contains(at):
            self.pan(self.area.center() - at)
            at = self.area.center()
        self.picked.emit(np.array([bag]), adding)
        self._point_at(bag, at)

    def _point_at(self, bag: int | None, at: QPointF) -> None:
        self.hovered, lines = bag, []
        if bag is not None and (bag_index := self.bag_index):
            lines = [f"Bag {bag_index.ids[bag]}", counted(int(bag_index.sizes[bag]), "instance")]
            lines.append(f"Label: {bag_index.label(bag)}")
            if bag_index.predicted[bag] >= 0:
                lines.append(f"Predicted: {bag_index.prediction(bag)}")
            if score := self.score_of(bag):
                lines.append(score)
            if self.colouring:
                lines.append(f"Colour: {self.colouring.names[self.colouring.codes[bag]]}")
        point_out(self, at, "\n".join(lines))
        self.update()


def next_along(offsets: Floats, way: tuple[int, int], any_way: bool) -> int | None:
    """The nearest point that lies that way, where straying to the side counts double."""
    ahead, aside = offsets @ way, np.abs(offsets @ way[::-1])
    costs = np.where((ahead > 0) | any_way, np.abs(ahead) + 2 * aside, np.inf)
    return int(costs.argmin()) if np.isfinite(costs.min()) else None
