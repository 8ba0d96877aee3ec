"""`SurvivalView`: outcomes and risks in the window's tables and sentences."""

from itertools import pairwise

import numpy as np

from engine.data.bags import BagSet
from engine.data.outcomes import times_and_events
from engine.data.stand_in import is_stand_in
from engine.evaluation.result import Result
from engine.runtime.arrays import Ints
from engine.targets.survival.reporter import RISK_MEANING, risk_group_names, risk_text
from milgui.gui.state.session import Session
from milgui.gui.state.wording import bag_name, count, counted, main_score_of
from milgui.gui.targets.view import FoldScore, LabelOverview, ResultsPanel, TargetView
from milgui.gui.widgets.columns import Column, value_column
from milgui.gui.widgets.plots.base import Bar
from milgui.gui.widgets.plots.drawing import number
from .results import SurvivalResults

_RANGES = 4


class SurvivalView(TargetView):
    manual_page = "how-to/survival.md"
    fold_score = FoldScore(
        "Harrell’s C as folds finish",
        "C (%)",
        "How often, of two held-out bags, the one with the earlier event has the higher risk.",
        is_share=True,
    )
    member_score_meaning = "puts them in order of risk: 1 is perfect, and 0.5 is chance"

    def overview(self, data: BagSet) -> LabelOverview:
        times, events = times_and_events(() if data.labels is None else data.labels[data.labelled])
        figure, remark = (
            counted(int(events.sum()), "event"),
            f"{count(int((~events).sum()))} censored",
        )
        if is_stand_in(data):
            return LabelOverview("Survival", figure, remark)
        edges = np.histogram_bin_edges(times, _RANGES)
        ranges = [f"{number(low)} to {number(high)}" for low, high in pairwise(edges)]
        bars = [
            Bar(f"{kind}, {name}", size, colour, count(size))
            for kind, colour, bags in (("Event", "blue", events), ("Censored", "orange", ~events))
            for name, size in zip(ranges, np.histogram(times[bags], edges)[0], strict=True)
        ]
        return LabelOverview("Survival", figure, remark, "Bags by outcome and time", bars)

    def results_panel(self, session: Session) -> ResultsPanel:
        return SurvivalResults(session)

    def prediction_column(self, title: str, result: Result, bags: Ints, help: str = "") -> Column:
        risks = np.full(len(result.queried), -np.inf)
        risks[result.bags] = result.answers.predictions
        return value_column(
            title,
            risks[bags],
            lambda each: risk_text(each) if each > -np.inf else "",
            help or RISK_MEANING,
        )

    def detail_columns(self, result: Result) -> list[Column]:
        groups = np.array(risk_group_names(result.answers.predictions))
        return [value_column("Risk group", groups, help=RISK_MEANING)]

    def footnote(self, result: Result) -> str:
        return "A higher risk means sooner."

    def about_one_bag(self, result: Result) -> str:
        known, risks = result.labels[0], result.answers.predictions
        label = "" if known is None else f", and its time is {known}"
        risk = f"{risk_group_names(risks)[0]} risk ({risk_text(risks[0])})"
        return f"{bag_name(result.ids[0])} is predicted to have a {risk}{label}."

    def about_scores(self, result: Result) -> str:
        if getattr(result.scores, result.task.main_score.name) is None:
            return "No tested bag outlasts another’s event, so the risks cannot be scored."
        return f"The risks reach {main_score_of(result)}, where 1 is perfect and 0.5 is chance."
