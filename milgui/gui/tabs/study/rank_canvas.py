"""Draws the critical-difference diagram."""

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainter, QPen

from engine import documents
from engine.exports.study import diagram
from milgui.gui.widgets.layout import CENTRED, LEFT, RIGHT
from milgui.gui.widgets.plots.drawing import Canvas, write
from milgui.gui.widgets.theme import colour

_GAP = 4  # between a line and its name


class RankCanvas(Canvas):
    def __init__(self) -> None:
        super().__init__(diagram.TITLE)
        self.diagram: documents.Diagram | None = None

    def show_diagram(self, shown: documents.Diagram | None) -> None:
        self.diagram = shown
        self.setVisible(shown is not None)
        self.update()

    def draw(self, painter: QPainter) -> None:
        if self.diagram is None:
            return
        metrics, labels = painter.fontMetrics(), self.diagram.labels

        def room_for(anchor: str) -> float:
            names = (label.words for label in labels if label.anchor == anchor)
            wanted = max(map(metrics.horizontalAdvance, names)) + 0.02 * self.width() + 2 * _GAP
            return min(wanted, 0.36 * self.width())

        start, end = room_for(documents.RIGHT), self.width() - room_for(documents.LEFT)
        line = min(self.height() / self.diagram.height, 1.8 * metrics.height())

        def at(x: float, y: float) -> QPointF:
            return QPointF(start + x * (end - start), y * line)

        for points, is_bar in self.diagram.strokes:
            painter.setPen(QPen(colour("blue"), 3.5) if is_bar else QPen(colour("muted"), 1))
            painter.drawPolyline([at(*point) for point in points])
        for x, y, words, anchor in labels:
            point = at(x, y)
            left, right, align = {
                documents.LEFT: (point.x() + _GAP, self.width(), LEFT),
                documents.MIDDLE: (point.x() - self.width(), point.x() + self.width(), CENTRED),
                documents.RIGHT: (0, point.x() - _GAP, RIGHT),
            }[anchor]
            write(
                painter, QRectF(left, point.y() - line, right - left, 2 * line), words, align=align
            )
