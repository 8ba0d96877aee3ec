"""What a regression shows: its scores, and each bag's prediction against its label."""

from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from engine.evaluation.result import Result
from engine.exports.score_words import coverage, interval_text, score_text
from engine.runtime.arrays import Floats, Ints
from engine.targets.numbers.scores import NumberScores
from engine.targets.registry import HEADLINE
from milgui.gui.state.session import Session
from milgui.gui.widgets.basics import Line, Tile, tile_row
from milgui.gui.widgets.layout import vbox
from milgui.gui.widgets.plots.base import Plot
from milgui.gui.widgets.theme import colour

_SCORES = ("r2", "rmse", "mae", "spearman")
_REACH = 12  # pixels, from a click to the dot that it picks


class NumberTiles(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.tiles = {name: Tile(HEADLINE[name]) for name in _SCORES}
        self.intervals = {name: Line(role="small") for name in _SCORES}
        for name, line in self.intervals.items():
            self.tiles[name].body.insertWidget(2, line)
        vbox(tile_row(*self.tiles.values()), on=self)

    def show_result(self, result: Result) -> None:
        scores = result.scores
        for name, tile in self.tiles.items():
            self.intervals[name].setText(f"95%: {interval_text(result, name)}")
            self.intervals[name].setVisible(name in result.intervals)
            tile.explain(coverage(result))
            if not isinstance(scores, NumberScores):
                tile.set("–", "no labels to compare")
            elif (value := getattr(scores, name)) is None:
                tile.set("–", "needs values that differ")
            else:
                by_mean = score_text(name, getattr(scores, f"baseline_{name}", 0))
                remark = "of the ranks" if name == "spearman" else f"the mean gives {by_mean}"
                tile.set(score_text(name, value), remark if len(result.bags) > 1 else "one bag")


class PredictedPlot(Plot):
    """A click selects the nearest bag, and with Ctrl adds it."""

    def __init__(self, session: Session) -> None:
        super().__init__("Predicted against label", "Label", "Predicted")
        self._session = session
        self.bags: Ints = np.empty(0, np.int64)
        self.points: Floats = np.empty((0, 2))
        self.diagonal = pg.PlotCurveItem(antialias=True)
        self.dots, self.marked = (pg.ScatterPlotItem(size=size, pen=None) for size in (7, 11))
        for each in (self.diagonal, self.dots, self.marked):
            self.item.addItem(each)
        for side in ("left", "bottom"):
            self.item.getAxis(side).whole = False
            self.item.getAxis(side).digits = 6
        self.add_grid("−0.125")
        self.set_help("Each dot is a bag, in the first repeat. Click one to select it.")
        self.set_legend([("●", "orange", "Selected"), ("╸╸╸", "grey", "No error")])
        self.canvas.scene().sigMouseClicked.connect(self._pick)
        session.selection_changed.connect(self._mark)
        self.restyle()

    def show_result(self, result: Result) -> None:
        known = result.truth >= 0
        self.bags = result.bags[known]
        self.points = np.column_stack([result.numbers, result.answers.predictions])[known]
        low, high = self.points.min(), self.points.max()
        margin = 0.04 * ((high - low) or abs(high) or 1)
        ends = [low - margin, high + margin]
        self.diagonal.setData(ends, ends)
        self.dots.setData(pos=self.points)
        self.set_limits(*ends, *ends)
        self._mark()

    def restyle(self) -> None:
        super().restyle()
        self.diagonal.setPen(pg.mkPen(colour("grey"), width=1.5, dash=[3, 3]))
        self.dots.setBrush(colour("blue", 170))
        self.marked.setBrush(colour("orange"))

    def _mark(self) -> None:
        self.marked.setData(pos=self.points[np.isin(self.bags, self._session.selection)])

    def _pick(self, event: Any) -> None:
        view = self.item.getViewBox()
        at = view.mapSceneToView(event.scenePos())
        pixels = np.hypot(*((self.points - (at.x(), at.y())) / view.viewPixelSize()).T)
        picked = self.bags[pixels <= min(pixels.min(), _REACH)]
        adds = event.modifiers() & Qt.KeyboardModifier.ControlModifier
        self._session.select(np.setxor1d(self._session.selection, picked) if adds else picked)
