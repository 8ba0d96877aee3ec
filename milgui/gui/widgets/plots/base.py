"""Plots with a title, a legend and labelled axes, that follow the theme.

An axis grows in a few large steps, since redrawing it costs more than redrawing a curve.
"""

import html
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt
from PySide6.QtWidgets import QGraphicsPathItem

from engine.runtime.arrays import Array
from milgui.gui.state.wording import compact, tooltip
from milgui.gui.widgets.basics import Card, label
from milgui.gui.widgets.theme import Themed, colour
from .drawing import Legend

_MARGINS = (0, 8, 20, 2)  # left, top, right, bottom: room for the axes' last figures


@dataclass(frozen=True)
class Series:
    name: str
    colour: str  # a role of the theme
    fill: str | None = None  # the role that shades the area below the line
    dashed: bool = False
    outlined: bool = True  # otherwise only the shade is drawn


def ceiling(value: float) -> float:
    """The next round number, for the end of an axis."""
    power = 10.0 ** math.floor(math.log10(max(value, 1)))
    return next(
        step * power for step in (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10) if step * power >= value
    )


def round_values(low: float, high: float, most: float, least_step: float = 1e-300) -> list[float]:
    """For the ticks of an axis, in steps of 1, 2 or 5 times a power of ten."""
    rough = max((high - low) / max(most, 1), least_step)
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(each * power for each in (1, 2, 5, 10) if each * power >= rough)
    return [tick * step for tick in range(math.ceil(low / step), math.floor(high / step) + 1)]


def progress_limit(percent: float) -> float:
    """The end of an axis of progress. It grows with the run, in a few large steps."""
    if percent <= 0:
        return 100
    power = 10.0 ** math.floor(math.log10(percent))
    return min(100, next(step * power for step in (2, 5, 10) if step * power > percent))


class _NumberAxis(pg.AxisItem):  # type: ignore[misc]
    """A few round ticks, written as 1.5 M. If logarithmic, positions are powers of ten."""

    logarithmic = False
    whole = True
    digits = 3

    def boundingRect(self) -> QRectF:
        """Larger, since pyqtgraph drops the first and last figure if they stick out of it."""
        return QRectF(super().boundingRect().adjusted(-10, -10, 10, 10))

    def tickValues(self, low: float, high: float, size: float) -> list[tuple[float, list[float]]]:
        room = max(2, size // (26 if self.orientation == "left" else 55))
        least_step = 1 if self.whole or self.logarithmic else 1e-12
        return [((high - low) / room, round_values(low, high, room, least_step))]

    def tickStrings(self, values: Sequence[float], scale: float, spacing: float) -> list[str]:
        return [compact(10**value if self.logarithmic else value, self.digits) for value in values]


class Plot(Card, Themed):
    """A card around a pyqtgraph plot, `item`. Subclasses add to it and extend `restyle`."""

    def __init__(self, title: str, x_label: str, y_label: str = "") -> None:
        super().__init__(title)
        self.legend = Legend()
        axes = {side: _NumberAxis(side) for side in ("left", "bottom")}
        self.canvas = pg.PlotWidget(axisItems=axes, enableMenu=False)
        self.canvas.setMinimumSize(150, 90)
        self.canvas.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.canvas.setAcceptDrops(False)  # dropped files are for the window
        self.canvas.setAccessibleName(title)
        self.item = self.canvas.getPlotItem()
        self.destroyed.connect(self.item.getMenu().deleteLater)  # it has no parent to delete it
        self.item.setMouseEnabled(False, False)
        self.item.disableAutoRange()
        self.item.hideButtons()
        self.item.layout.setContentsMargins(*_MARGINS)
        self.note = label("", "muted", wrap=True, centred=True)
        self.note.hide()
        self.add(self.legend, (self.canvas, 1), (self.note, 1))
        self.legend.hide()
        self._labels = {"bottom": x_label, "left": y_label}
        self._limits: tuple[float, ...] = ()
        self._widest_figure = ""
        for axis in axes.values():
            axis.enableAutoSIPrefix(False)
            axis.setStyle(tickLength=0, tickTextOffset=5, hideOverlappingLabels=False)
            axis.setZValue(-1000)
        Plot.restyle(self)

    def set_labels(self, x_label: str, y_label: str = "") -> None:
        if (labels := {"bottom": x_label, "left": y_label}) != self._labels:
            self._labels = labels
            Plot.restyle(self)

    def set_legend(self, entries: Sequence[tuple[str, str, str]]) -> None:
        """Each entry is (mark, colour role, text)."""
        self.legend.set(entries)
        self.legend.setVisible(bool(entries) and not self.note.text())

    def set_note(self, text: str) -> None:
        """Say, in place of the plot, why there is nothing to draw. Empty text brings it back."""
        if text != self.note.text():
            self.note.setText(text)
            self.note.setVisible(bool(text))
            self.canvas.setVisible(not text)
            self.legend.setVisible(bool(self.legend.text()) and not text)

    def add_grid(self, widest: str = "500 M") -> None:
        """Adds horizontal lines, and fixes the left axis at the width of its `widest` figure."""
        self.item.getAxis("left").setGrid(130)
        self._widest_figure = widest
        self._fit_left_axis()

    def _fit_left_axis(self) -> None:
        if self._widest_figure:
            metrics = self.fontMetrics()
            width = metrics.horizontalAdvance(self._widest_figure) + 2 * metrics.height()
            self.item.getAxis("left").setWidth(width)

    def name_ticks(self, side: str, names: Sequence[str], margin: int | None = None) -> None:
        """Writes names at 0, 1, 2 and so on. With a `margin`, the axis widens to hold them."""
        axis = self.item.getAxis(side)
        axis.setTicks([list(enumerate(names))])
        if margin is not None:
            axis.setStyle(textFillLimits=[(0, 2)])
            axis.setWidth(max(map(self.fontMetrics().horizontalAdvance, names), default=0) + margin)

    def keep_square(self) -> None:
        """The area between the axes stays square, in the middle of the card."""
        self.canvas.sigDeviceRangeChanged.connect(self._make_square)
        self.item.getAxis("bottom").geometryChanged.connect(self._make_square)

    def _make_square(self) -> None:
        left, top, right, bottom = _MARGINS
        width = self.canvas.width() - left - right - self.item.getAxis("left").width()
        height = self.canvas.height() - top - bottom - self.item.getAxis("bottom").height()
        across, down = max(width - height, 0) / 2, max(height - width, 0) / 2
        margins = left + across, top + down, right + across, bottom + down
        self.item.layout.setContentsMargins(*margins)
        self.item.setGeometry(QRectF(self.canvas.rect()))  # the old margins may have kept it larger

    def set_help(self, text: str) -> None:
        self.setToolTip(tooltip(text))

    def set_limits(self, left: float, right: float, bottom: float, top: float) -> None:
        if self._limits != (left, right, bottom, top):
            self._limits = (left, right, bottom, top)
            self.item.setRange(xRange=(left, right), yRange=(bottom, top), padding=0)

    def restyle(self) -> None:
        self.canvas.setBackground(colour("card"))
        for side, text in self._labels.items():
            axis = self.item.getAxis(side)
            axis.setPen(colour("border"))
            axis.setTextPen(colour("muted"))
            axis.label.setFont(self.font())
            axis.setLabel(html.escape(text), color=colour("muted").name())
        self._fit_left_axis()


class LinePlot(Plot):
    """Counts against the progress of a run, in per cent."""

    def __init__(self, title: str, y_label: str, *series: Series) -> None:
        super().__init__(title, "Progress of the job (%)", y_label)
        self.curves: dict[str, Any] = {}
        self._shades: dict[str, Any] = {}
        self.add_grid()
        self.item.getAxis("bottom").whole = False
        self.set_series(series)

    def set_series(self, series: Sequence[Series]) -> None:
        for item in (*self.curves.values(), *self._shades.values()):
            self.item.removeItem(item)
        self._series = series
        self.curves = {each.name: pg.PlotCurveItem(antialias=True) for each in series}
        self._shades = {each.name: QGraphicsPathItem() for each in series if each.fill}
        for item in (*self._shades.values(), *self.curves.values()):
            self.item.addItem(item)
        self.set_legend(
            [("╸╸╸" if each.dashed else "━━", each.colour, each.name) for each in series]
        )
        self.restyle()

    def set_logarithmic(self, logarithmic: bool) -> None:
        """For the left axis. It takes effect with the next `draw`."""
        self.item.getAxis("left").logarithmic = logarithmic

    def draw(self, lines: dict[str, tuple[Array, Array]], top: float = 0, right: float = 0) -> None:
        """Draw (x, y) for each named series. The axes follow them, and reach `top` and `right`."""
        logarithmic = self.item.getAxis("left").logarithmic
        for name, (x, y) in lines.items():
            top, right = max(top, float(y.max(initial=0))), max(right, float(x.max(initial=0)))
            if logarithmic:
                self.curves[name].setData(x[y > 0], np.log10(y[y > 0]))
            else:
                self.curves[name].setData(x, y.astype(np.float64))
            if name in self._shades:
                outline = np.append(x, [x[-1], x[0]]), np.append(y, [0.0, 0.0])
                self._shades[name].setPath(pg.arrayToQPath(*outline))
        right = progress_limit(right)
        if logarithmic:
            lowest = min((y[-1] for _, y in lines.values() if y[-1] > 0), default=1)
            start = max(0, math.floor(math.log10(lowest)) - 1)
            self.set_limits(0, right, start, math.ceil(math.log10(max(top, 10))) + 0.05)
        else:
            self.set_limits(0, right, 0, ceiling(top) * 1.02)

    def restyle(self) -> None:
        super().restyle()
        for each in self._series:
            curve = self.curves[each.name]
            dashes = [3, 3] if each.dashed else None
            width = (2 if dashes else 2.4) * self.devicePixelRatioF()
            curve.setPen(pg.mkPen(colour(each.colour), width=width, dash=dashes))
            # Qt strokes one wide path slowly, but dashes would start anew with each segment.
            curve.setSegmentedLineMode("off" if dashes else "on")
            curve.setVisible(each.outlined)
            curve.setZValue(2 if dashes else 1)  # a line that lies on a dashed one shows through
            if each.fill:
                self._shades[each.name].setPen(pg.mkPen(None))
                self._shades[each.name].setBrush(colour(each.fill))


@dataclass(frozen=True)
class Bar:
    name: str
    value: float
    colour: str = "blue"
    text: str | None = None  # written beside the bar; by default the value
