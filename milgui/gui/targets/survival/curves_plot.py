"""The Kaplan–Meier curves of the risk groups, with the numbers at risk below the time axis."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter, QPainterPath

from engine.documents import SurvivalCurve, SurvivalFigure
from engine.targets.survival.reporter import CURVES_AXES, CURVES_TITLE
from milgui.gui.state.wording import compact, count
from milgui.gui.widgets.plots.base import Plot
from milgui.gui.widgets.theme import colour

_MARGIN = 0.04  # of the time axis, on each side, so that the first numbers have room


def _role(curve: SurvivalCurve) -> str:
    return "orange" if curve.is_high_risk else "blue"


class CurvesPlot(Plot):
    def __init__(self) -> None:
        self.figure: SurvivalFigure | None = None
        super().__init__(CURVES_TITLE, *CURVES_AXES)
        self.item.getAxis("left").whole = False
        self.add_grid("0.25")
        self._at_risk = _AtRisk(self)
        self.item.layout.addItem(self._at_risk, 4, 1)
        self.set_help(
            "The share of each risk group that has not had the event by each time. The groups were "
            "cut on the training bags. Below: how many were still followed."
        )

    def draw(self, figure: SurvivalFigure) -> None:
        self.figure, end = figure, figure.ticks[-1]
        self.item.getAxis("bottom").setTicks([[(each, compact(each)) for each in figure.ticks]])
        self.set_limits(-_MARGIN * end, (1 + _MARGIN) * end, -0.02, 1.03)
        entries = [("━━", _role(each), each.label) for each in figure.curves]
        self.set_legend([*entries, ("|", "grey", "Censored")])
        self.restyle()

    def restyle(self) -> None:
        super().restyle()
        if self.figure is None:
            return
        self.item.clear()
        tick = QPainterPath()
        tick.moveTo(0, -0.5)
        tick.lineTo(0, 0.5)
        for curve in self.figure.curves:
            ink = colour(_role(curve))
            line = pg.PlotCurveItem(curve.x, curve.y, pen=pg.mkPen(ink, width=2))
            self.item.addItem(line)
            self.item.addItem(pg.ScatterPlotItem(pos=curve.marks, symbol=tick, size=8, pen=ink))
        self._at_risk.setFixedHeight((1 + len(self.figure.curves)) * self.fontMetrics().height())
        self._at_risk.update()


class _AtRisk(pg.GraphicsWidget):  # type: ignore[misc]
    """A row of numbers for each curve, in its colour, under the ticks of the time axis."""

    def __init__(self, plot: CurvesPlot) -> None:
        super().__init__()
        self._plot = plot

    def paint(self, painter: QPainter, *options: object) -> None:
        if (figure := self._plot.figure) is None:
            return
        width, line, end = self.width(), self._plot.fontMetrics().height(), figure.ticks[-1]
        places = np.interp(figure.ticks, (-_MARGIN * end, (1 + _MARGIN) * end), (0, width))
        centred = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextDontClip
        painter.setFont(self._plot.font())
        painter.setPen(colour("muted"))
        painter.drawText(QRectF(0, 0, width, line), Qt.AlignmentFlag.AlignLeft, "Number at risk")
        for row, curve in enumerate(figure.curves, 1):
            painter.setPen(colour(_role(curve)))
            for place, number in zip(places.tolist(), curve.at_risk.tolist(), strict=True):
                painter.drawText(QRectF(place - 1, row * line, 2, line), centred, count(number))
