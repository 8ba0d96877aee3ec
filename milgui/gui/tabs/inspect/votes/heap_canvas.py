"""One step of a citer test: a skip's triangle, the bound against the threshold, and the heap."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter

from engine.methods.citation.explaining.skips import UNNAMED, Skip
from engine.methods.citation.paper.falcon.proofs import Proof
from engine.runtime.arrays import Floats
from milgui.gui.state.skip_words import QUERY_DISTANCE, Names, limit_name
from milgui.gui.widgets.plots.drawing import Canvas, write
from milgui.gui.widgets.plots.falcon_figures import (
    GAUGE_LINES,
    HeapEntry,
    Reading,
    SkipDrawing,
    draw_gauge,
    draw_heap,
    draw_landmark,
    draw_tag,
)
from milgui.gui.widgets.theme import colour

if TYPE_CHECKING:
    from engine.methods.citation.explaining.steps import CiterTest, Step

_TRIANGLE_SHARE = 0.5  # of the width
_ANGLE = math.radians(42)  # at the landmark; it is never known, since the third side is not
_BY_LANDMARKS = (Proof.TWO_GROUPS, Proof.TWO_BAGS, Proof.ANCHOR_AND_BAG, Proof.NEAR_BAGS)


class HeapCanvas(Canvas):
    def __init__(self) -> None:
        super().__init__("The heap of this training bag’s nearest bags")
        self.test: CiterTest | None = None
        self.names: Names | None = None  # of the bags and instances that the steps name
        self.slots = self.position = 0
        self.skip: Skip | None = None  # the one that is shown of this step's

    def draw(self, painter: QPainter) -> None:
        test, names, skip, line = self.test, self.names, self.skip, painter.fontMetrics().height()
        if not (test and test.steps and names):
            return
        step, area = test.steps[self.position], QRectF(self.rect()).adjusted(4, 0, -4, 0)
        reading = _reading(test, step)
        if skip:
            reading = Reading.of(skip, limit_name(skip, step.threshold, QUERY_DISTANCE))
        draw_gauge(painter, area, reading)
        area.setTop((GAUGE_LINES + 0.5) * line)
        if test.trace:
            left = area.adjusted(0, 0, -(1 - _TRIANGLE_SHARE) * area.width() - line, 0)
            area.setLeft(left.right() + line)
            if skip and skip.first != UNNAMED and skip.proof is not Proof.REMEMBERED:
                left.setHeight(min(left.height(), left.width() + line))
                _draw_skip(painter, left, skip, names)
            else:
                left.setHeight(6 * line)
                write(painter, left, "This step needs no triangle", "muted")
        seen = {each.bag: each for each in test.steps[: self.position + 1]}
        entries = [_entry(test, seen[bag], step, names) for bag, _ in step.heap]
        is_out = step is test.steps[-1] and not test.cites
        pushed_out = _entry(test, test.steps[0], step, names) if is_out else None
        write(
            painter,
            QRectF(area.left(), area.top(), area.width(), line),
            "The heap, farthest on top",
            "muted",
        )
        area.setTop(area.top() + 1.3 * line)
        draw_heap(painter, area, entries, self.slots, pushed_out)


def _reading(test: CiterTest, step: Step) -> Reading:
    return Reading(step.lower, step.upper, test.steps[0].lower, QUERY_DISTANCE)


def _entry(test: CiterTest, step: Step, present: Step, names: Names) -> HeapEntry:
    is_query, name = step is test.steps[0], str(names.bags[step.bag])
    if len(name) < 5:
        name = f"{'Query' if is_query else 'Bag'} {name}"
    fill = "warning" if is_query else "success" if step.closer else "stripe"
    return HeapEntry(name, _reading(test, step).words, fill, step is present)


def _draw_skip(painter: QPainter, area: QRectF, skip: Skip, names: Names) -> None:
    """The known lengths are to scale. Any three points lie in a plane, however many features."""
    line, places = painter.fontMetrics().height(), _flat_corners(skip)
    radii = np.array([[0], [skip.first_radius], [skip.second_radius]])
    low, high = (places - radii).min(axis=0), (places + radii).max(axis=0)
    room = np.maximum([area.width() - 3 * line, area.height() - 5.4 * line], 10)
    scale = 1 / (float(((high - low) / room).max()) or 1)
    centre = np.array([area.center().x(), area.center().y() - 0.3 * line])
    corners = [QPointF(x, y) for x, y in (centre + (places - (low + high) / 2) * scale).tolist()]
    pivot, first, second = corners
    drawing = SkipDrawing(skip, pivot, first, second, scale, area.topLeft())
    drawing.draw_lines(painter)
    drawing.draw_lengths(painter)
    landmarks = {skip.first, skip.second} if skip.proof in _BY_LANDMARKS else set()
    landmarks |= {skip.second} if skip.proof is Proof.INSTANCE_AND_GROUP else set()
    is_direct = skip.proof in (Proof.FAR_INSTANCE, Proof.NEAR_INSTANCE)
    landmarks |= set() if is_direct else {skip.pivot}
    instances = dict(zip((skip.pivot, skip.first, skip.second), corners, strict=True))
    for instance, at in instances.items():
        role = (
            "blue" if instance in skip.firsts else "orange" if instance in skip.seconds else "grey"
        )
        if instance in landmarks:
            draw_landmark(painter, at, 0.5 * line, role)
        else:
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(colour(role))
            painter.drawEllipse(at, 0.3 * line, 0.3 * line)
        name = painter.fontMetrics().elidedText(
            names.instance(instance), Qt.TextElideMode.ElideLeft, int(area.width() / 2) - 8
        )
        half = painter.fontMetrics().horizontalAdvance(name) / 2 + 4
        x = min(max(at.x(), area.left() + half), area.right() - half)
        is_top = at.y() < max(each.y() for each in corners)
        draw_tag(painter, QPointF(x, at.y() + (-1.1 if is_top else 1.7) * line), name, "text")
    remark = "◆ landmark" * bool(landmarks) + "; the angle is unknown" * skip.is_triangle
    write(painter, QRectF(area.left(), area.bottom() - line, area.width(), line), remark, "muted")


def _flat_corners(skip: Skip) -> Floats:
    """The pivot, the first and the second, with the longer known side level. Up is negative."""
    slope, level = np.array([math.cos(_ANGLE), -math.sin(_ANGLE)]), np.array([1.0, 0.0])
    to_first, to_second = (level, slope) if skip.to_first > skip.to_second else (slope, level)
    return np.array([[0, 0], skip.to_first * to_first, skip.to_second * to_second])
