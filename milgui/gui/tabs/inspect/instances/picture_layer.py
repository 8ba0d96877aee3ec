"""The picture under a heat map: all of it coarsely, and the part in sight in its own pixels."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from PySide6.QtCore import QObject, QPointF, QRectF, Signal
from PySide6.QtGui import QImage, QPainter, QTransform

from engine.data.bags import BagSet
from engine.runtime.arrays import Floats
from engine.runtime.monitor import Monitor
from engine.sources.previews import backdrop_of
from milgui.gui.state.errors import explain
from milgui.gui.state.scheduler import Policy, TaskQueue
from milgui.gui.widgets.pixels import as_image

if TYPE_CHECKING:
    from engine.sources.pictures.viewing import Backdrop

_OVERVIEW_PIXELS = 1500


class Part(NamedTuple):
    image: QImage
    place: QRectF  # in the units of the coordinates


class PictureLayer(QObject):
    opened = Signal()  # or closed
    changed = Signal()
    failed = Signal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.tasks = TaskQueue(self, Policy.INTERACTIVE)
        self.overview: Part | None = None
        self.detail: Part | None = None
        self._backdrop: Backdrop | None = None
        self._wanted: tuple[QRectF, float] | None = None

    def close(self) -> None:
        self.tasks.stop()
        self.overview = self.detail = self._backdrop = self._wanted = None
        self.opened.emit()

    def open(self, bags: BagSet, bag: int) -> None:
        self.tasks.start("Opening the picture", partial(_open, bags, bag), self._keep, self._fail)

    def look_at(self, place: QRectF, density: float) -> None:
        """Fetches that part, with `density` pixels per unit, if the overview is coarser."""
        backdrop, overview = self._backdrop, self.overview
        if backdrop is None or overview is None or self._wanted == (place, density):
            return
        self._wanted = place, density
        if overview.image.width() + 1 >= overview.place.width() * min(
            density, backdrop.pixels_per_unit
        ):
            self.tasks.stop()
            self.detail = None
            return
        low, high = np.array(place.getCoords()).reshape(2, 2)
        work = partial(_part, backdrop, low, high, density)
        self.tasks.start("Reading the picture", work, self._keep_detail, self._fail)

    def draw(self, painter: QPainter, in_sight: QRectF, to_screen: QTransform) -> None:
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        for image, place in filter(None, (self.overview, self.detail)):
            # Only what is in sight, since Qt cannot draw an image that is enlarged without bounds.
            seen = place.intersected(in_sight)
            scale = image.width() / place.width(), image.height() / place.height()
            pixels = QTransform.fromScale(*scale).mapRect(seen.translated(-place.topLeft()))
            if not seen.isEmpty():
                painter.drawImage(to_screen.mapRect(seen), image, pixels)
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, False)

    def _keep(self, found: tuple[Backdrop, Part | None]) -> None:
        self._backdrop, self.overview = found
        self.opened.emit()

    def _keep_detail(self, detail: Part | None) -> None:
        self.detail = detail
        self.changed.emit()

    def _fail(self, error: BaseException) -> None:
        self.failed.emit(explain(error))


def _open(bags: BagSet, bag: int, monitor: Monitor) -> tuple[Backdrop, Part | None]:
    backdrop = backdrop_of(bags, bag)
    size = backdrop.size
    return backdrop, _part(backdrop, np.zeros(2), size, _OVERVIEW_PIXELS / size.max(), monitor)


def _part(
    backdrop: Backdrop, low: Floats, high: Floats, density: float, monitor: Monitor
) -> Part | None:
    if (found := backdrop.part(low, high, density, monitor)) is None:
        return None
    pixels, start, end = found
    return Part(as_image(pixels), QRectF(QPointF(*start), QPointF(*end)))
