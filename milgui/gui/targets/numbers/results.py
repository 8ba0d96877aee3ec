"""The Results tab of a regression: its scores, and each bag's prediction against its label."""

from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from engine.evaluation.result import Result
from engine.exports.score_words import coverage, score_text
from engine.runtime.arrays import Floats, Ints
from engine.targets.numbers.reporter import PREDICTED_AXES, PREDICTED_TITLE, predicted_figure
from engine.targets.numbers.scores import NUMBER_SCORES
from milgui.gui.state.session import Session
from milgui.gui.targets.view import ResultsPanel
from milgui.gui.widgets.plots.base import Plot
from milgui.gui.widgets.theme import colour

_REACH = 12  # pixels, from a click to the dot that it picks


class NumberResults(ResultsPanel):
    def __init__(self, session: Session) -> None:
        super().__init__(session, NUMBER_SCORES)
        self.predicted: PredictedPlot | None = None  # made on first use, since plots slow the start

    def show_scores(self, result: Result, *, optimistic: bool) -> None:
        super().show_scores(result, optimistic=optimistic)
        for name, tile in self.tiles.items():
            tile.explain(coverage(result))
            if result.scores is None:
                continue
            if (value := getattr(result.scores, name)) is None:
                tile.set("–", "needs values that differ")
                continue
            by_mean = score_text(name, getattr(result.scores, f"baseline_{name}", 0))
            remark = "of the ranks" if name == "spearman" else f"the mean gives {by_mean}"
            tile.set(score_text(name, value), remark)

    def beside_the_table(self, result: Result) -> tuple[QWidget, int, int] | None:
        if result.scores is None:
            return None
        self.predicted = self.predicted or PredictedPlot(self._session)
        self.predicted.show_result(result)
        return self.predicted, 660, 560

    def more_scores(self, result: Result, within: list[str], *, optimistic: bool) -> list[str]:
        mark = "These scores are optimistic." if optimistic else ""
        return [mark, "  ·  ".join(within), coverage(result)]


class PredictedPlot(Plot):
    """A click selects the nearest bag, and with Ctrl adds it."""

    def __init__(self, session: Session) -> None:
        super().__init__(PREDICTED_TITLE, *PREDICTED_AXES)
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
        figure = predicted_figure(result)
        self.bags = result.bags[result.truth >= 0]
        self.points = np.column_stack([figure.x, figure.y])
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
