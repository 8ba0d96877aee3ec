"""`NumberView`: numbers in the window's tables and sentences."""

from itertools import pairwise

import numpy as np

from engine.data.bags import BagSet
from engine.data.labels import number_text, read_numbers
from engine.data.stand_in import totals_behind
from engine.evaluation.result import Result
from engine.runtime.arrays import Ints
from milgui.gui.state.session import Session
from milgui.gui.state.wording import bag_name, count, first_prediction, main_score_of
from milgui.gui.targets.view import FoldScore, LabelOverview, ResultsPanel, TargetView, interval_of
from milgui.gui.widgets.columns import Column, value_column
from milgui.gui.widgets.plots.base import Bar
from milgui.gui.widgets.plots.drawing import number, term
from .results import NumberResults

_RANGES = 8
_ERROR = "Error is the prediction minus the label."


class NumberView(TargetView):
    manual_page = "how-to/regression.md"
    fold_score = FoldScore(
        "Error as folds finish",
        "MAE",
        "The mean gap between a held-out bag’s prediction and its label. Lower is better.",
        is_share=False,
    )
    member_score_meaning = "predicts them: 0 is no better than their mean"

    def overview(self, data: BagSet) -> LabelOverview:
        if totals := totals_behind(data):
            low, _, high = totals.labels.tolist()
            return LabelOverview("Labels", "Numbers", f"about {low:g} to {high:g}")
        numbers = read_numbers(data.labels if data.labels is not None else ())
        heights, edges = np.histogram(numbers[~np.isnan(numbers)], _RANGES)
        names = [f"{number(low)} to {number(high)}" for low, high in pairwise(edges)]
        bars = [Bar(name, n, text=count(n)) for name, n in zip(names, heights, strict=True)]
        span = f"{number(edges[0])} to {number(edges[-1])}"
        return LabelOverview("Labels", "Numbers", span, "The labels", bars)

    def results_panel(self, session: Session) -> ResultsPanel:
        return NumberResults(session)

    def prediction_column(self, title: str, result: Result, bags: Ints, help: str = "") -> Column:
        numbers = np.full(len(result.queried), -np.inf)
        numbers[result.bags] = result.answers.predictions
        return value_column(
            title, numbers[bags], lambda each: number_text(each) if each > -np.inf else "", help
        )

    def detail_columns(self, result: Result) -> list[Column]:
        if result.scores is None:
            return []
        errors = result.answers.predictions - result.target.labels

        def text(row: int) -> str:
            return "–" if np.isnan(errors[row]) else term(errors[row])

        sizes = np.nan_to_num(np.abs(errors), nan=-1)
        return [Column("Error", sizes, text, f"{_ERROR} It sorts by size.")]

    def footnote(self, result: Result) -> str:
        return _ERROR if result.scores else ""

    def about_one_bag(self, result: Result) -> str:
        known, prediction = result.labels[0], first_prediction(result) + interval_of(result, 0)
        label = "" if known is None else f", and its label is {known}"
        return f"{bag_name(result.ids[0])} is predicted to be {prediction}{label}."

    def about_scores(self, result: Result) -> str:
        return f"The predictions reach {main_score_of(result)}, where 1 is perfect."
