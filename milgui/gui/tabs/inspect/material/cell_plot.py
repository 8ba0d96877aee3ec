"""Cells on a plot of two markers, coloured by their scores."""

import numpy as np
import pyqtgraph as pg

from engine.runtime.arrays import Floats
from milgui.gui.widgets.plots.base import Plot
from milgui.gui.widgets.plots.drawing import blend

_SHADES = 5  # on either side of zero. An item per shade is far quicker than a brush per cell.
_ROOM = 0.04  # around the cells, as a share of their range


class CellPlot(Plot):
    def __init__(self) -> None:
        super().__init__("Cells", "")
        self._roles = ("red", "grey")
        self.layers = {
            shade: pg.ScatterPlotItem(pen=None, size=4 + max(shade, 0) / 2)
            for shade in sorted(range(-_SHADES, _SHADES + 1), key=lambda s: (s > 0, abs(s)))
        }
        for layer in self.layers.values():
            self.item.addItem(layer)
        for side in ("left", "bottom"):
            self.item.getAxis(side).whole = False
        self.restyle()

    def set_ranges(self, x: Floats, y: Floats) -> None:
        ends = []
        for values in (x, y):
            room = _ROOM * (np.ptp(values) or 1)
            ends += [float(values.min() - room), float(values.max() + room)]
        self.set_limits(*ends)

    def draw(self, x: Floats, y: Floats, strengths: Floats, roles: tuple[str, str]) -> None:
        """`strengths` run from -1, in the second role's colour, to 1, in the first's."""
        shades = np.fix(np.clip(strengths, -1, 1) * (_SHADES + 0.99))  # usual cells stay grey
        for shade, layer in self.layers.items():
            layer.setData(x[shades == shade], y[shades == shade])
        self._roles = roles
        self.restyle()

    def restyle(self) -> None:
        super().restyle()
        for shade, layer in self.layers.items():
            layer.setBrush(blend("border", self._roles[shade < 0], (abs(shade) / _SHADES) ** 1.5))
