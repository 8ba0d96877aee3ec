"""FAMER in the plane: a hash's cells, the lines of many hashes, and the map of scores."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen, QPolygonF

from engine.runtime.arrays import Floats, Ints
from milgui.gui.widgets.plots.drawing import hue, shades, write
from milgui.gui.widgets.theme import colour
from .plane import Plane

if TYPE_CHECKING:
    from engine.methods.famer.in_the_plane import Comparison, OpenFamer, Polygon

SHARED = "green"  # the colour role of a bin that both bags use
MOST_HASHES = 12  # whose lines are drawn at once
_GOLDEN_TURN = 0.618  # of the colour wheel, from one bin to the next
_BITS_PER_MAP = 3_000_000  # the map is as fine as so many bits allow, which keeps a drag smooth


def plain_fills(compared: Comparison) -> list[QColor]:
    """Per bin, a pale tint that only tells it from its neighbours."""
    codes = range(len(compared.weights))
    return [QColor.fromHsvF(code * _GOLDEN_TURN % 1, 0.6, 0.85, 0.16) for code in codes]


def shared_fills(compared: Comparison) -> list[QColor]:
    return [colour(SHARED, 56 if each else 0) for each in compared.first * compared.second]


def weight_fills(compared: Comparison, class_counts: Ints) -> list[QColor]:
    """In the colour of the bin's commonest class."""
    depths = compared.weights - compared.weights.min()
    depths = 115 * depths / (depths.max() or 1)
    commonest = class_counts.argmax(axis=0).tolist()
    return [colour(hue(code), int(depth)) for code, depth in zip(commonest, depths, strict=True)]


def draw_cells(
    painter: QPainter, plane: Plane, famer: OpenFamer, number: int, fills: list[QColor]
) -> None:
    border = QPen(colour("muted", 170), 1)
    for cell in famer.cells(number, _visible_area(plane)):
        corners = plane.viewport.pixels(np.array(cell.corners))
        polygon = QPolygonF([QPointF(x, y) for x, y in corners.tolist()])
        painter.setPen(border)
        painter.setBrush(fills[cell.code] if fills[cell.code].alpha() else Qt.BrushStyle.NoBrush)
        painter.drawPolygon(polygon)
        if polygon.boundingRect().height() > plane.line:
            _name_cell(painter, plane, polygon, _roomiest_place(plane, corners), cell.code)


def _roomiest_place(plane: Plane, corners: Floats) -> QPointF:
    """The cell's middle, or halfway to a corner if the instances leave more room there."""
    middle = corners.mean(axis=0)
    places = np.vstack([middle, (corners + middle) / 2])
    across, down = (places[:, axis, None] - plane.pixels[:, axis] for axis in (0, 1))
    squared_gaps = (across * across + down * down).min(axis=1)
    return QPointF(*places[np.minimum(squared_gaps, (2.5 * plane.line) ** 2).argmax()])


def _name_cell(painter: QPainter, plane: Plane, cell: QPolygonF, at: QPointF, code: int) -> None:
    """With the longest name that fits. A cell is convex, so a box's corners tell."""
    for name in (f"bin {code}", str(code)):
        box = QRectF(0, 0, painter.fontMetrics().horizontalAdvance(name) + 4, plane.line)
        box.moveCenter(at)
        corners = (box.topLeft(), box.bottomRight(), box.topRight(), box.bottomLeft())
        if all(cell.containsPoint(each, Qt.FillRule.OddEvenFill) for each in corners):
            write(painter, box, name, "muted")
            return


def draw_many_hashes(painter: QPainter, plane: Plane, famer: OpenFamer) -> None:
    view, area, lines = plane.viewport, _visible_area(plane), []
    reach = math.hypot(view.rect.width(), view.rect.height()) / view.scale
    for number in range(min(len(famer.bins), MOST_HASHES)):
        for a, b, c in famer.lines(number, area):
            if size := math.hypot(a, b):
                normal = np.array([a, b]) / size
                foot = view.middle + normal * (c / size - normal @ view.middle)
                along = reach * np.array([-normal[1], normal[0]])
                lines.append(QLineF(*view.pixels(np.array([foot - along, foot + along])).ravel()))
    painter.setPen(QPen(colour("disabled", 150), 1))
    painter.drawLines(lines)


def draw_scores(painter: QPainter, plane: Plane, famer: OpenFamer) -> None:
    """Each place takes the colour of the class that it speaks for most."""
    view, rect = plane.viewport, plane.viewport.rect
    n_bits = len(famer.model.hashes.first) * len(famer.model.bin_values)
    pitch = math.sqrt(rect.width() * rect.height() * (n_bits + 250) / _BITS_PER_MAP)
    columns, rows = (max(2, round(each / pitch)) for each in (rect.width(), rect.height()))
    across, down = np.meshgrid((np.arange(columns) + 0.5) / columns, (np.arange(rows) + 0.5) / rows)
    low, high = view.box
    scores = famer.scores_at(
        view.coordinates(low + np.column_stack([across.ravel(), down.ravel()]) * (high - low))
    )
    best = scores.max(axis=0).clip(min=0)
    depths = (best / (best.max() or 1) * 160).astype(np.int64)
    palettes = np.array([shades("card", hue(code), 256) for code in range(len(scores))])
    pixels = palettes[scores.argmax(axis=0), depths]
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
    painter.drawImage(rect, QImage(pixels.data, columns, rows, QImage.Format.Format_RGB32).copy())
    plane.draw_axes(painter)


def _visible_area(plane: Plane) -> Polygon:
    (left, top), (right, bottom) = plane.viewport.coordinates(plane.viewport.box).tolist()
    return [(left, top), (right, top), (right, bottom), (left, bottom)]
