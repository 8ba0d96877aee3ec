"""One step of a citer test: the bound against the threshold, and the max-heap after it."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPen

from engine.runtime.arrays import Array
from milgui.gui.widgets.layout import LEFT, RIGHT
from milgui.gui.widgets.plots.drawing import Canvas, number, write
from milgui.gui.widgets.theme import colour

if TYPE_CHECKING:
    from engine.methods.citation.explaining.steps import CiterTest, Step

_MOST_SLOTS = 15


class HeapCanvas(Canvas):
    def __init__(self) -> None:
        super().__init__("The heap of this training bag’s nearest bags")
        self.test: CiterTest | None = None
        self.ids: Array | None = None  # of the bags that the steps name
        self.slots = self.position = 0

    def draw(self, painter: QPainter) -> None:
        if self.test and self.test.steps:
            line = painter.fontMetrics().height()
            self._draw_bound(painter, self.test, line)
            self._draw_heap(painter, self.test, QRectF(self.rect()).adjusted(0, 4.6 * line, 0, 0))

    def _draw_bound(self, painter: QPainter, test: CiterTest, line: int) -> None:
        step, threshold = test.steps[self.position], test.steps[0].lower
        left, width, y = 6, self.width() - 12, 2 * line
        bound = step.upper if step.closer else step.lower
        scale = width / (max(2 * threshold, 1.15 * bound) or 1)
        limit, at = left + threshold * scale, left + bound * scale
        painter.fillRect(QRectF(left, y - 9, limit - left, 18), colour("info"))
        painter.fillRect(QRectF(left, y - 0.5, width, 1), colour("outline"))
        painter.fillRect(QRectF(limit - 1, y - 12, 2, 24), colour("text"))
        write(painter, QRectF(left, y + 11, 20, line), "0", "muted", LEFT)
        self._caption(painter, limit, y - 13 - line, f"Threshold {number(threshold)}", "text")
        role = "green" if step.closer else "purple"
        if step.lower < step.upper:  # all that is known is a range
            start, end = (left + min(each * scale, width) for each in (step.lower, step.upper))
            painter.fillRect(QRectF(start, y - 3, end - start, 6), colour(role, 130))
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(colour(role))
        painter.drawEllipse(QPointF(at, y), 5, 5)
        kind = "Distance" if step.lower == step.upper else "At most" if step.closer else "At least"
        self._caption(painter, max(at, 70), y + 12, f"{kind} {number(bound)}", role)

    def _caption(self, painter: QPainter, x: float, y: float, text: str, role: str) -> None:
        size = painter.fontMetrics().size(0, text)
        width = size.width() + 4
        left = min(max(x - width / 2, 0), self.width() - width)
        write(painter, QRectF(left, y, width, size.height()), text, role)

    def _draw_heap(self, painter: QPainter, test: CiterTest, area: QRectF) -> None:
        step, line = test.steps[self.position], painter.fontMetrics().height()
        slots, height = min(self.slots, _MOST_SLOTS), 2 * line + 6
        while slots > 1 and slots.bit_length() * (height + 4) > area.height():
            slots = 2 ** (slots.bit_length() - 1) - 1
        levels = slots.bit_length()
        pitch = min((area.height() - height - 2) / max(levels - 1, 1), height * 2.6)
        boxes = []
        for slot in range(slots):
            level = int(math.log2(slot + 1))
            share = area.width() / 2**level
            x, width = (slot + 1.5 - 2**level) * share, min(share - 4, 96)
            boxes.append(QRectF(x - width / 2, area.top() + level * pitch, width, height))
        painter.setPen(QPen(colour("outline"), 1.2))
        for slot in range(1, slots):
            painter.drawLine(boxes[(slot - 1) // 2].center(), boxes[slot].center())
        seen = {each.bag: each for each in test.steps[: self.position + 1]}
        for slot, box in enumerate(boxes):
            entry = seen[step.heap[slot][0]] if slot < len(step.heap) else None
            self._draw_box(painter, box, entry, entry is test.steps[0], entry is step)
        corner = QRectF(0, area.top(), area.width() / 2 - 52, line)
        write(painter, corner, "Farthest on top", "muted", LEFT)
        if slots < self.slots:
            more = f"{slots} of {self.slots} places"
            write(painter, corner.translated(0, line), more, "muted", LEFT)
        if step is test.steps[-1] and not test.cites:
            out = QRectF(area.right() - 90, area.top(), 88, height)
            self._draw_box(painter, out, test.steps[0], True, False)
            arrow = QRectF(boxes[0].topRight(), out.bottomLeft()).adjusted(2, 0, -4, 0)
            write(painter, arrow, "out →", "red", RIGHT)

    def _draw_box(
        self, painter: QPainter, box: QRectF, step: Step | None, is_query: bool, is_new: bool
    ) -> None:
        pen = QPen(colour("text" if is_new else "outline"), 2 if is_new else 1)
        pen.setStyle(Qt.PenStyle.SolidLine if step else Qt.PenStyle.DashLine)
        painter.setPen(pen)
        fill = "warning" if is_query else "success" if step and step.closer else "card"
        painter.setBrush(colour(fill))
        painter.drawRoundedRect(box, 6, 6)
        if step is None or self.ids is None:
            return
        exact, half = step.lower == step.upper, box.height() / 2 - 3
        key = ("" if exact else "≤" if step.closer else "≥") + number(
            step.upper if step.closer else step.lower
        )
        name = str(self.ids[step.bag])
        titled, metrics = f"{'Query' if is_query else 'Bag'} {name}", painter.fontMetrics()
        room = int(box.width()) - 6
        if metrics.horizontalAdvance(titled) <= room:
            name = titled
        name = metrics.elidedText(name, Qt.TextElideMode.ElideMiddle, room)  # names differ last
        write(painter, box.adjusted(1, 3, -1, -half - 3), name)
        write(painter, box.adjusted(1, half + 3, -1, -3), key, "muted")
