"""What the window needs to show one kind of label."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple

from PySide6.QtWidgets import QWidget

from engine.data.bags import BagSet
from engine.evaluation.result import Result
from engine.exports.score_words import headlines, interval_text, interval_texts
from engine.runtime.arrays import Bools, Ints
from engine.targets.scoring.score import Score
from milgui.gui.state.session import Session
from milgui.gui.widgets.basics import Line, Tile, tile_row
from milgui.gui.widgets.columns import Column
from milgui.gui.widgets.layout import vbox
from milgui.gui.widgets.plots.base import Bar


class LabelOverview(NamedTuple):
    """The Data tab's tile and plot of the labels."""

    title: str
    figure: str
    remark: str
    plot_title: str = ""  # empty if there is nothing to plot
    bars: Sequence[Bar] = ()
    plot_note: str = ""


class FoldScore(NamedTuple):
    """What the Live tab plots as folds finish: the mean of `Answers.running_total`."""

    title: str
    axis: str
    meaning: str
    is_share: bool  # from 0 to 1, and shown in per cent


class ResultsPanel(ABC):
    """The parts of the Results tab that depend on the kind of label."""

    width_in_headline = 4  # beside 1 for the tile of the score within a column

    def __init__(self, session: Session, scores: Sequence[Score], *more: Tile) -> None:
        self._session = session
        self.tiles = {score.name: Tile(score.title) for score in scores}
        self.intervals = {name: Line(role="small") for name in self.tiles}
        for name, line in self.intervals.items():
            self.tiles[name].body.insertWidget(2, line)
        self.headline = QWidget()
        vbox(tile_row(*self.tiles.values(), *more), on=self.headline)
        self.pages: dict[str, Any] = {}  # by title; each has `show_result`

    def show_scores(self, result: Result, *, optimistic: bool) -> None:
        """Fills the `headline`."""
        for name, tile in self.tiles.items():
            self.intervals[name].setText(f"95%: {interval_text(result, name)}")
            self.intervals[name].setVisible(name in result.intervals)
            if result.scores is None:
                tile.set("–", "no labels to compare")

    @abstractmethod
    def beside_the_table(self, result: Result) -> tuple[QWidget, int, int] | None:
        """A filled plot, with the widths of the table of bags and of itself."""

    @abstractmethod
    def more_scores(self, result: Result, within: list[str], *, optimistic: bool) -> list[str]:
        """Lines about the scores that have no tile, among them those `within` further columns."""

    def scores_without_tiles(self, result: Result) -> list[str]:
        """Each with its interval."""
        return [
            f"{each.title} {each.text} ({each.interval})"
            for each in headlines(result)
            if each.interval and each.name not in self.tiles
        ]

    def wrong(self, result: Result) -> Bools | None:
        """Per bag, whether its prediction is wrong. None if that cannot be said."""
        return None


class TargetView(ABC):
    fold_score: ClassVar[FoldScore]
    member_score_meaning: ClassVar[str]  # follows "how well it", about a member of a blend
    has_verdicts: ClassVar[bool] = False  # whether a prediction is either right or wrong
    manual_page: ClassVar[str] = ""  # its own in `docs`, if the general pages do not cover it

    @abstractmethod
    def overview(self, data: BagSet) -> LabelOverview:
        """The data may be a model's stand-in, of which only the totals are true."""

    @abstractmethod
    def results_panel(self, session: Session) -> ResultsPanel: ...

    @abstractmethod
    def prediction_column(self, title: str, result: Result, bags: Ints, help: str = "") -> Column:
        """It is blank for those of the bags that the run did not test."""

    @abstractmethod
    def detail_columns(self, result: Result) -> list[Column]:
        """They follow the predictions in the table of tested bags."""

    @abstractmethod
    def footnote(self, result: Result) -> str:
        """Below that table."""

    @abstractmethod
    def about_one_bag(self, result: Result) -> str:
        """A sentence about a run that tested only one."""

    @abstractmethod
    def about_scores(self, result: Result) -> str:
        """A sentence about a run that has scores."""

    def about_output(self, result: Result, row: int) -> tuple[str, str]:
        """If the outputs `are_independent`: a bag's answer on the positive one, and its tone."""
        raise NotImplementedError

    def about_single_fold(self, result: Result) -> str:
        """For the Live tab, which has no folds to plot. It may be empty."""
        return ""


def interval_of(result: Result, row: int) -> str:
    """To follow a predicted number. Empty unless it is a new bag's."""
    return "" if result.margin is None else f" (90% interval: {interval_texts(result)[row]})"
