"""The page of the risk groups: their curves at full size, above their counts."""

from typing import cast

from PySide6.QtWidgets import QWidget

from engine.evaluation.result import Result
from engine.targets.survival.reporter import curves_figure, group_sentences
from engine.targets.survival.scores import SurvivalScores
from milgui.gui.widgets.basics import note
from milgui.gui.widgets.layout import vbox
from .curves_plot import CurvesPlot


class RiskGroupsPage(QWidget):
    def _add_plot(self) -> None:
        """On first use, since plots would slow the start."""
        self.plot, self.summary = CurvesPlot(), note()
        self.plot.add(self.summary)
        vbox(self.plot, on=self)

    def show_result(self, result: Result) -> None:
        if self.layout() is None:
            self._add_plot()
        scores = cast(SurvivalScores, result.scores)
        self.plot.draw(curves_figure(scores))
        self.summary.setText(" ".join(group_sentences(scores)))
