"""The drawing of a heat map: a filled tile for each instance, above a colour bar."""

import math

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QImage, QPainter, QPen, QTransform

from engine.data.tiles import corners_of
from engine.inspection.key_instances import KeyInstances
from engine.runtime.arrays import Array, Floats, Ints
from engine.sources.previews import has_pictures
from milgui.gui.widgets.layout import LEFT, RIGHT
from milgui.gui.widgets.plots.drawing import Canvas, number, shades, term, write
from milgui.gui.widgets.plots.plot_images import PNG_SCALE
from milgui.gui.widgets.theme import colour
from .picture_layer import PictureLayer

_STEPS = 127  # of colour, on each side of zero
_LEAST_PIXELS = 2  # of a tile's side, however far away
_BAR = 10  # pixels


class TileCanvas(Canvas):
    """Tiles are named by their entries in the ranking."""

    def __init__(self) -> None:
        super().__init__("Heat map", interactive=True)
        self.keys: KeyInstances | None = None
        self.chosen: int | None = None
        self.roles = ("red", "grey")  # the colours of scores above and below zero
        self.tile_size = self.reach = 1.0  # `reach` is the score at each end of the colour bar
        self.entries: Ints = np.empty(0, np.int64)  # those that have coordinates
        self.corners: Floats = np.empty((0, 2))  # of every entry
        self._centre, self._span = np.zeros(2), np.ones(2)  # what must be in sight
        self.opacity = 0.6  # of the strongest colours, over a picture
        self.picture = PictureLayer(self)
        self.picture.opened.connect(self.fit)
        self.picture.changed.connect(self.update)

    def show_keys(self, keys: KeyInstances | None) -> None:
        """`set_tile_size` must follow."""
        self.keys, self.chosen = keys, None
        self.corners = np.empty((0, 2)) if keys is None else corners_of(keys.data, keys.rows)
        self.entries = np.flatnonzero(np.isfinite(self.corners).all(axis=1))
        self.picture.close()
        if keys is not None and has_pictures(keys.data):
            self.picture.open(keys.data, int(keys.bags[0]))

    def set_opacity(self, percent: int) -> None:
        self.opacity = percent / 100
        self.update()

    def set_tile_size(self, size: float) -> None:
        self.tile_size = size
        if self.keys is not None:  # the corners of centred tiles depend on it
            self.corners = corners_of(self.keys.data, self.keys.rows, size)
        self.fit()

    @property
    def area(self) -> QRectF:
        return self.plot_area().adjusted(0, 0, 0, -_BAR - self.fontMetrics().height() - 4)

    def fit(self) -> None:
        if len(self.entries):
            known = self.corners[self.entries]
            low, high = known.min(axis=0), known.max(axis=0) + self.tile_size
            if self.picture.overview:
                low, high = np.array(self.picture.overview.place.getCoords()).reshape(2, 2)
            self._centre, self._span = (low + high) / 2, (high - low) * 1.04
        self.update()

    def pan(self, by: QPointF) -> None:
        self._centre = self._centre - np.array([by.x(), by.y()]) / self._scale()
        self.update()

    def zoom(self, steps: float, about: QPointF) -> None:
        """From one tile filling the view, to a million across it."""
        tiles = self._span.max() / self.tile_size
        factor = float(np.clip(tiles * 0.8**steps, min(tiles, 1), max(tiles, 1e6)) / tiles)
        self.pan((about - self.area.center()) * (factor - 1))
        self._span = self._span * factor

    def middles(self, entries: Ints | int) -> Floats:
        """In pixels."""
        offsets = self.corners[entries] + (self.tile_size / 2 - self._centre)
        return np.asarray(offsets * self._scale() + self.area.center().toTuple())

    def tile_at(self, at: QPointF) -> int | None:
        """The one on top, which is the one with the highest score."""
        across, down = np.abs(self.middles(self.entries) - at.toTuple()).T
        under = self.entries[np.maximum(across, down) <= self._side() / 2]
        return int(under[0]) if len(under) and self.area.contains(at) else None

    def draw(self, painter: QPainter) -> None:
        area = self.area
        if self.keys is None or len(self.entries) == 0 or area.isEmpty():
            write(painter, area, "These instances have no coordinates." * bool(self.keys), "muted")
            return
        half = np.array(area.size().toTuple()) / self._scale() / 2
        ends = np.column_stack([self._centre - half, self._centre + half])
        if half.min() >= 50:  # decimals would only be clutter
            ends = ends.round().astype(int)
        x, y = (f"{number(low)} to {number(high)}" for low, high in ends)
        self.name_axes(painter, area, f"x, {x}", f"y, {y}, downwards")
        self._draw_colour_bar(painter)
        on_screen = painter.device().devType() == self.devType()
        ratio = self.devicePixelRatioF() if on_screen else PNG_SCALE
        inks = self._inks()
        if self.picture.overview:
            inks = self._clear_inks()
            self._draw_picture(painter, QRectF(*(self._centre - half), *(2 * half)))
        painter.drawImage(area, _image(inks[self._raster(self.keys.scores, ratio)]))
        painter.setClipRect(area)
        painter.setPen(colour("border"))
        painter.drawRect(area.adjusted(0.5, 0.5, -0.5, -0.5))
        if self.chosen is not None and self.chosen in self.entries:
            box = QRectF(0, 0, *[max(self._side(), 8)] * 2)
            box.moveCenter(QPointF(*self.middles(self.chosen).clip(-1e5, 1e5)))
            painter.setPen(QPen(colour("text"), 2, j=Qt.PenJoinStyle.MiterJoin))
            painter.drawRect(box)

    def _draw_picture(self, painter: QPainter, in_sight: QRectF) -> None:
        scale = self._scale()
        shift = self.area.topLeft() - in_sight.topLeft() * scale
        self.picture.draw(painter, in_sight, QTransform(scale, 0, 0, scale, shift.x(), shift.y()))
        self.picture.look_at(in_sight, scale * self.devicePixelRatioF())

    def _scale(self) -> float:
        return max(float((self.area.size().toTuple() / self._span).min()), 1e-300)

    def _side(self) -> float:
        return max(self.tile_size * self._scale(), _LEAST_PIXELS)

    def _raster(self, scores: Floats, ratio: float) -> Array:
        """A level for each pixel, and 0 where there is no tile.

        Each tile marks one corner, and the marks then grow to the tiles' size. Where tiles share a
        pixel the highest score wins, so that zooming out hides no rare hot tile.
        """
        area, side = self.area, math.ceil(self._side() * ratio)
        width, height = (round(each * ratio) + side for each in area.size().toTuple())
        entries = self.entries[::-1]
        corners = self.middles(entries) - area.topLeft().toTuple() - self._side() / 2
        x, y = (corners * ratio + side + 0.5).T
        seen = (x >= 0) & (x < width) & (y >= 0) & (y < height)
        shares = (scores[entries[seen]] / self.reach).clip(-1, 1)
        levels = np.zeros((height, width), np.uint8)
        marks = np.rint(shares * _STEPS + _STEPS + 1).astype(np.uint8)
        np.maximum.at(levels.ravel(), y[seen].astype(int) * width + x[seen].astype(int), marks)
        grown = 1
        while grown < side:
            step = min(grown, side - grown)
            levels[step:] = np.maximum(levels[step:], levels[:-step])
            levels[:, step:] = np.maximum(levels[:, step:], levels[:, :-step])
            grown += step
        return levels[side:, side:]

    def _inks(self) -> Array:
        """The pixel for each level."""
        above, below = (shades("border", role, _STEPS + 1) for role in self.roles)
        return np.concatenate([[colour("card").rgb()], below[:0:-1], above]).astype(np.uint32)

    def _clear_inks(self) -> Array:
        """Over a picture, a weak score is clear rather than grey."""
        steps = np.arange(-_STEPS, _STEPS + 1)
        hues = np.where(steps > 0, *(colour(role).rgb() & 0xFFFFFF for role in self.roles))
        alphas = np.rint(255 * self.opacity * np.abs(steps) / _STEPS).astype(np.int64)
        return np.concatenate([[0], alphas << 24 | hues]).astype(np.uint32)

    def _draw_colour_bar(self, painter: QPainter) -> None:
        area, line = self.area, self.fontMetrics().height()
        words = QRectF(area.left(), self.height() - line, area.width(), line)
        bar = QRectF(area.left(), words.top() - _BAR - 1, area.width(), _BAR)
        painter.drawImage(bar, _image(self._inks()[None, 1:]))
        write(painter, words, term(-self.reach), "muted", LEFT)
        write(painter, words, "Score 0", "muted")
        write(painter, words, term(self.reach), "muted", RIGHT)


def _image(pixels: Array) -> QImage:
    height, width = pixels.shape
    return QImage(pixels.data, int(width), int(height), QImage.Format.Format_ARGB32).copy()
