"""Plots of named bars, lying or standing."""

import math
from collections.abc import Sequence

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter

from engine.runtime.arrays import Array
from milgui.gui.state.wording import compact
from milgui.gui.widgets.theme import colour
from .base import Bar, Plot, ceiling


class _BarTexts(pg.GraphicsObject):  # type: ignore[misc]
    """Writes each bar's value at its end. One item is much cheaper than a text item per bar."""

    bars: Sequence[Bar] = ()

    def boundingRect(self) -> QRectF:
        return QRectF(self.viewRect() or QRectF())

    def viewRangeChanged(self) -> None:
        self.prepareGeometryChange()

    def paint(self, painter: QPainter, *_: object) -> None:
        to_pixels = painter.transform()
        painter.resetTransform()
        right = to_pixels.mapRect(self.boundingRect()).right()
        for row, bar in enumerate(self.bars):
            text = compact(bar.value) if bar.text is None else bar.text
            end = to_pixels.map(QPointF(bar.value, row))
            width = painter.fontMetrics().horizontalAdvance(text) + 5
            inside = end.x() + width > right
            painter.setPen(colour("card" if inside else "text"))
            area = QRectF(end.x() - width if inside else end.x() + 4, end.y() - 15, width, 30)
            painter.drawText(area, Qt.AlignmentFlag.AlignVCenter, text)


class BarPlot(Plot):
    """Named horizontal bars, each with its value written beside it."""

    def __init__(self, title: str, x_label: str, end: float = 0) -> None:
        """The axis runs to `end`, or else past the longest bar."""
        super().__init__(title, x_label)
        self._end = end
        self.bars: Sequence[Bar] = ()
        self.graph = pg.BarGraphItem(x0=0, y=[0], width=[0], height=0.68, pen=pg.mkPen(None))
        self._texts = _BarTexts()
        self._top = 0.0
        self.item.addItem(self.graph)
        self.item.addItem(self._texts)
        self.item.invertY(True)

    def draw(self, bars: Sequence[Bar], top: float = 0) -> None:
        if (bars, top) != (self.bars, self._top) or not bars:
            self._draw(bars, top)

    def _draw(self, bars: Sequence[Bar], top: float) -> None:
        if [bar.name for bar in bars] != [bar.name for bar in self.bars]:
            self._name_bars(bars)
        self.bars = self._texts.bars = bars
        self._top = top
        self.graph.setVisible(bool(bars))
        self._texts.update()
        if bars:
            values = [bar.value for bar in bars]
            brushes = [colour(bar.colour) for bar in bars]
            self.graph.setOpts(y=np.arange(len(bars)), width=values, brushes=brushes)
            self.set_limits(0, self._end or ceiling(max(top, *values) * 1.3), -0.6, len(bars) - 0.4)

    def _name_bars(self, bars: Sequence[Bar]) -> None:
        metrics, cut = self.fontMetrics(), Qt.TextElideMode.ElideRight
        names = [metrics.elidedText(bar.name, cut, 12 * metrics.height()) for bar in bars]
        self.name_ticks("left", names, margin=12)

    def restyle(self) -> None:
        super().restyle()
        self._name_bars(self.bars)
        self._draw(self.bars, self._top)


class ColumnPlot(Plot):
    """A histogram whose columns are named by their ranges."""

    def __init__(self, title: str, x_label: str, y_label: str, role: str = "blue") -> None:
        super().__init__(title, x_label, y_label)
        self._role = role
        self._names: list[str] = []
        self.graph = pg.BarGraphItem(x=[0], height=[0], width=0.82, pen=pg.mkPen(None))
        self.item.addItem(self.graph)
        self.add_grid("500 k")
        self.item.getViewBox().sigResized.connect(self._name_columns)
        self.restyle()

    def draw(self, names: Sequence[str], heights: Array, top: float = 0) -> None:
        if list(names) != self._names:
            self._names = list(names)
            self._name_columns()
        self.graph.setOpts(x=np.arange(len(names)), height=heights)
        self.set_limits(-0.6, len(names) - 0.4, 0, ceiling(max(top, heights.max())) * 1.02)

    def _name_columns(self) -> None:
        """Names as many columns as there is room for."""
        widest = max(map(self.fontMetrics().horizontalAdvance, self._names), default=0) + 10
        every = math.ceil(widest * len(self._names) / max(self.item.getViewBox().width(), 1))
        self.item.getAxis("bottom").setTicks([list(enumerate(self._names))[:: max(every, 1)]])

    def restyle(self) -> None:
        super().restyle()
        self._name_columns()
        self.graph.setOpts(brush=colour(self._role))
