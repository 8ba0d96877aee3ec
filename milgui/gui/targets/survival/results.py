"""The Results tab of a survival analysis: Harrell's C, the log-rank test and the curves."""

from typing import cast

from PySide6.QtWidgets import QWidget

from engine.evaluation.result import Result
from engine.exports.score_words import coverage
from engine.targets.survival.reporter import about_the_curves, curves_figure, log_rank_text, p_text
from engine.targets.survival.scores import C_INDEX, SurvivalScores
from milgui.gui.state.session import Session
from milgui.gui.state.wording import count
from milgui.gui.targets.view import ResultsPanel
from milgui.gui.widgets.basics import Tile
from milgui.gui.widgets.layout import SPACE
from .curves_plot import CurvesPlot
from .groups_page import RiskGroupsPage


class SurvivalResults(ResultsPanel):
    width_in_headline = 3

    def __init__(self, session: Session) -> None:
        self.log_rank, self.events = Tile("Log-rank test"), Tile("Events")
        super().__init__(session, [C_INDEX], self.log_rank, self.events)
        for tile in (self.log_rank, self.events):
            tile.add(SPACE)
        self.curves: CurvesPlot | None = None  # made on first use, since plots slow the start
        self.pages = {"Risk groups": RiskGroupsPage()}

    def show_scores(self, result: Result, *, optimistic: bool) -> None:
        super().show_scores(result, optimistic=optimistic)
        for tile in (self.log_rank, self.events):
            tile.setVisible(result.scores is not None)
        if result.scores is None:
            return
        scores, tile = cast(SurvivalScores, result.scores), self.tiles[C_INDEX.name]
        tile.explain(coverage(result))
        if scores.c_index is None:
            tile.set("–", "no bag outlasts an event")
        else:
            tile.set(C_INDEX.text(scores.c_index), "guessing gives 0.5")
        self.events.set(count(scores.events), f"{count(scores.censored)} censored")
        if test := scores.log_rank:
            self.log_rank.set(p_text(test.p_value), "high against low risk")
        else:
            self.log_rank.set("–", "needs two groups and an event")
        self.log_rank.explain(f"{log_rank_text(test)}." if test else "")

    def beside_the_table(self, result: Result) -> tuple[QWidget, int, int] | None:
        if result.scores is None or len(result.bags) == 1:
            return None
        self.curves = self.curves or CurvesPlot()
        self.curves.draw(curves_figure(cast(SurvivalScores, result.scores)))
        return self.curves, 560, 660

    def more_scores(self, result: Result, within: list[str], *, optimistic: bool) -> list[str]:
        mark = "These scores are optimistic." if optimistic else ""
        curves = about_the_curves(result) if result.scores else ""
        return [mark, "  ·  ".join(within), f"{coverage(result)} {curves}".strip()]
