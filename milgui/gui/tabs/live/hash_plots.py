"""What FAMER's hashes buy and what they cost, against their number."""

import math

import numpy as np
import pyqtgraph as pg

from engine.methods.contract.live import SamplingError
from engine.runtime.arrays import Array
from engine.runtime.counters import Counter
from milgui.gui.state.wording import compact, count
from milgui.gui.widgets.plots.base import Plot
from milgui.gui.widgets.theme import colour
from .panel import Frame


def error_text(error: float) -> str:
    return f"± {error:.2g}"


class _AgainstHashes(Plot):
    """A curve over a logarithmic axis of hashes, with a dot at its end for the run itself."""

    def __init__(self, title: str, y_label: str, role: str) -> None:
        super().__init__(title, "Hashes", y_label)
        self._role = role
        self.curve, self.dot = pg.PlotCurveItem(antialias=True), pg.ScatterPlotItem(size=9)
        self.item.addItem(self.curve)
        self.item.addItem(self.dot)
        self.item.getAxis("bottom").logarithmic = True
        self.add_grid()
        _AgainstHashes.restyle(self)

    def _draw_curve(self, hashes: Array, heights: Array, bottom: float, top: float) -> None:
        x = np.log10(hashes)
        self.curve.setData(x, heights)
        self.dot.setData(x[-1:], heights[-1:])
        self.set_limits(0, max(x[-1], 1) + 0.1, bottom, top)

    def restyle(self) -> None:
        super().restyle()
        self.curve.setPen(pg.mkPen(colour(self._role), width=2.4 * self.devicePixelRatioF()))
        self.dot.setBrush(colour(self._role))
        self.dot.setPen(pg.mkPen(colour("card")))


class ErrorPlot(_AgainstHashes):
    def __init__(self) -> None:
        super().__init__("What the hashes buy", "Sampling error", "blue")
        self._shown: SamplingError | None = None
        self.item.getAxis("left").whole = False
        self.set_help(
            "Hashes are drawn at random, so another seed gives slightly different kernel values. "
            "This is their standard error, measured between separate groups of this run’s hashes "
            "on a few pairs of training bags. It levels off, since hashes share their directions."
        )

    def draw(self, measured: SamplingError | None, waiting: str) -> None:
        self.set_note("" if measured else waiting)
        if measured is None or measured is self._shown:
            return
        self._shown = hashes, errors = measured
        top = 1.08 * (errors.max() or 1)
        self._draw_curve(hashes, errors, -0.04 * top, top)
        run = f"This run: {error_text(errors[-1])} with {count(hashes[-1])}"
        self.set_legend([("●", "blue", run)])


class CostPlot(_AgainstHashes):
    def __init__(self) -> None:
        super().__init__("What they cost", "Count", "orange")
        self.nsk = pg.PlotCurveItem(antialias=True)
        self.item.addItem(self.nsk)
        self.item.getAxis("left").logarithmic = True
        self.set_help(
            "FAMER computes one code for each instance and hash, so its count is in proportion to "
            "the hashes. The dot is what this run counted. NSK compares pairs of instances "
            "instead. A pair takes an operation for every feature, and a code a few for each bit."
        )
        self.restyle()

    def draw(self, frame: Frame, n_hashes: int) -> None:
        """The axes are set by the whole run, so that they hold still in a replay."""
        work, whole = frame.work, frame.whole or frame.work
        codes, pairs = work[Counter.HASHES], work[Counter.SETTLED]
        most = max(whole[Counter.HASHES], whole[Counter.SETTLED], 10)
        least = max(min(whole[Counter.HASHES] / n_hashes, whole[Counter.SETTLED]), 1)
        hashes = np.array([1, n_hashes])
        heights = np.log10(np.maximum(codes * hashes / n_hashes, 1))
        bottom, top = math.floor(math.log10(least)), math.ceil(math.log10(most)) + 0.2
        self._draw_curve(hashes, heights, bottom, top)
        self.nsk.setData([0, 10], [math.log10(max(pairs, 1))] * 2)
        self.set_legend(
            [
                ("●", "orange", f"{compact(codes)} hash codes"),
                ("╸╸╸", "grey", f"NSK: {compact(pairs)} pairs"),
            ]
        )

    def restyle(self) -> None:
        super().restyle()
        self.nsk.setPen(pg.mkPen(colour("grey"), width=2 * self.devicePixelRatioF(), dash=[3, 3]))
