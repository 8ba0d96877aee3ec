"""A survival analysis in words, tables and figures."""

import math
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from engine.data.bags import BagSet
from engine.data.outcomes import Outcome, times_and_events
from engine.data.stand_in import is_stand_in
from engine.documents import Paragraph, Part, SurvivalCurve, SurvivalFigure, Table
from engine.runtime.arrays import Array, Bools, Floats, Ints
from engine.targets.answers import Answers
from engine.targets.reporter import Columns, Reporter, ShownLabels
from engine.targets.run import Run
from .risk_groups import GROUP_NAMES, LogRank, RiskGroup, is_high
from .scores import C_INDEX, SurvivalScores, concordance_of
from .target import RISK_OUTPUT

CURVES_TITLE, CURVES_AXES = "Kaplan–Meier curves", ("Time", "Share without the event")
RISK_MEANING = (
    "A risk is the log of the hazard against that of a typical training bag: higher means sooner. "
    "Bags above 0 are the high-risk group."
)
_MOST_TICKS = 7


@dataclass(frozen=True, eq=False)
class ShownOutcomes(ShownLabels):
    """The two groups are the bags with an event, and the censored ones."""

    times: Floats  # this and the next are NaN where there is none
    risks: Floats

    @property
    def wrong(self) -> Bools:
        return np.zeros(len(self.codes), bool)

    @property
    def sort_keys(self) -> Array:
        return self.times

    def label(self, bag: int) -> str:
        return str(Outcome(float(self.times[bag]), bool(self.codes[bag] == 0)))

    def prediction(self, bag: int) -> str:
        return f"{risk_group_names(self.risks[[bag]])[0]} risk ({risk_text(self.risks[bag])})"

    def output_name(self, code: int) -> str:
        return str(RISK_OUTPUT.values[0])


class SurvivalReporter(Reporter):
    essential_scores = (C_INDEX.name,)
    what_was_done = "Each bag’s risk was predicted"
    mean_label = "Share of events"
    kind_of_folds = "event-stratified "

    def describe_labels(self, data: BagSet) -> tuple[str, str]:
        times, events = times_and_events(() if data.labels is None else data.labels[data.labelled])
        about = "about " if is_stand_in(data) else ""
        counts = f"events: {events.sum():,}, censored: {(~events).sum():,}"
        return "Survival", f"{counts}, times up to {about}{times.max(initial=0):g}"

    def shown_labels(
        self, training: BagSet, own: Array | None, n_bags: int, run: Run | None, tested: Ints
    ) -> ShownLabels:
        labels, risks = np.full(n_bags, None), np.full(n_bags, np.nan)
        if own is not None:
            labels[: len(own)] = own
        if run is not None:
            labels[tested], risks[tested] = run.target.labels, run.answers.predictions
        times, events = times_and_events(labels)
        codes = np.where(np.isnan(times), -1, ~events)
        predicted = np.where(np.isnan(risks), -1, ~is_high(risks))
        return ShownOutcomes(("Event", "Censored"), codes, predicted, times, risks)

    def prediction_text(self, prediction: Any) -> str:
        return risk_text(prediction)

    def json_label(self, label: Any) -> Any:
        is_outcome = isinstance(label, Outcome)  # and not a predicted risk
        return {"time": label.time, "event": int(label.event)} if is_outcome else label

    def report_columns(self, run: Run) -> Columns:
        return [("Risk group", risk_group_names(run.answers.predictions))]

    def terminal_columns(self, run: Run) -> Columns:
        return self.report_columns(run)

    def json_columns(self, run: Run) -> Columns:
        return [("risk_group", risk_group_names(run.answers.predictions))]

    def export_columns(self, run: Run, answers: Answers) -> Columns:
        labels = run.target.labels.tolist()
        return [
            ("risk group", risk_group_names(answers.predictions)),
            ("time", [each and each.time for each in labels]),
            ("event", [each and int(each.event) for each in labels]),
        ]

    def baseline(self, run: Run) -> tuple[str, str]:
        return "Guessing", f"C {C_INDEX.text(0.5)}"

    def json_scores(self, run: Run) -> dict[str, Any]:
        scores: SurvivalScores = run.scores
        ticks = _ticks(scores.risk_groups)
        return {
            "events": scores.events,
            "censored": scores.censored,
            "spread": scores.spread and asdict(scores.spread),
            "log_rank": scores.log_rank and scores.log_rank._asdict(),
            "risk_groups": {
                _key(group): {
                    "size": len(group.times),
                    "events": int(group.events.sum()),
                    "median": group.median,
                    "times": group.curve_times.tolist(),
                    "survival": group.survival.tolist(),
                    "at_risk": np.column_stack([ticks, group.at_risk(ticks)]).tolist(),
                }
                for group in scores.risk_groups
            },
        }

    def export_scores(self, run: Run) -> Iterator[list[Any]]:
        scores: SurvivalScores = run.scores
        if test := scores.log_rank:
            yield ["log_rank_statistic", None, test.statistic]
            yield ["log_rank_p_value", None, test.p_value]
        for group in scores.risk_groups:
            yield ["size", group.name, len(group.times)]
            yield ["events", group.name, int(group.events.sum())]
            yield ["median_survival", group.name, group.median]

    def score_tables(self, run: Run) -> list[Table]:
        tables = [group_table(run.scores)]
        if test := run.scores.log_rank:
            tables.append(Table((), [("Log-rank test", log_rank_text(test))]))
        return tables

    def report_sections(self, run: Run) -> Iterator[Part]:
        yield Paragraph(f"{RISK_MEANING} {about_the_curves(run)}".strip())
        yield from self.score_tables(run)
        yield curves_figure(run.scores)

    def model_sentences(self, *, by_votes: bool) -> list[str]:
        if by_votes:
            return ["The risk was the log of the voters’ event rate over the training bags’ rate."]
        return ["It was fitted by Cox’s partial likelihood, penalised, with Efron’s rule for ties."]

    def score_sentences(self, run: Run) -> list[str]:
        first, sentences = next(run.scored.each_repeat()), []
        if run.scores.c_index is not None and np.ptp(first.folds):
            sentences.append(
                "Harrell’s C was computed within each fold, and averaged with each fold weighted "
                "by its comparable pairs."
                if concordance_of(first).strata.any()
                else "Harrell’s C pools the folds’ predictions."
            )
        if test := run.scores.log_rank:
            sentences.append(
                "The tested bags were split at the risk of a typical training bag, and the two "
                f"groups were compared by a log-rank test: {log_rank_text(test)}."
            )
        return sentences

    def findings(self, run: Run) -> dict[str, str]:
        return {C_INDEX.name: "concordance index (Harrell’s C)"}


def risk_text(risk: float) -> str:
    return f"{risk:+.3f}"


def risk_group_names(risks: Floats) -> list[str]:
    return ["high" if each else "low" for each in is_high(risks)]


def p_text(p_value: float) -> str:
    return "p < 0.0001" if p_value < 1e-4 else f"p = {p_value:.2g}"


def log_rank_text(test: LogRank) -> str:
    text = f"χ² = {test.statistic:.2f}, {p_text(test.p_value)}"
    if test.widening == 1:
        return text
    return f"{text}, with χ² divided by {test.widening**2:.2f} since the folds are not independent"


def about_the_curves(run: Run) -> str:
    """Which bags they count, where that is not evident."""
    sentences = ["The curves are of the first repeat."] if len(run.repeats) > 1 else []
    counted = sum(len(group.times) for group in run.scores.risk_groups)
    if counted < run.scored.counted[0].sum():
        sentences.append("In the curves, a group with one outcome counts once, with its mean risk.")
    return " ".join(sentences)


def group_table(scores: SurvivalScores) -> Table:
    rows = [
        [
            group.name,
            f"{len(group.times):,}",
            f"{group.events.sum():,}",
            _median_text(group),
        ]
        for group in scores.risk_groups
    ]
    return Table(("Group", "Size", "Events", "Median survival"), rows)


def group_sentences(scores: SurvivalScores) -> Iterator[str]:
    medians = (f"{_median_text(each)} at {_key(each)} risk" for each in scores.risk_groups)
    yield f"Median survival: {', '.join(medians)}."
    if scores.log_rank:
        yield f"Log-rank test: {log_rank_text(scores.log_rank)}."


def _median_text(group: RiskGroup) -> str:
    return "not reached" if group.median is None else f"{group.median:.4g}"


def curves_figure(scores: SurvivalScores) -> SurvivalFigure:
    groups = scores.risk_groups
    ticks, curves = _ticks(groups), []
    for group in groups:
        censored = np.isin(group.curve_times, group.times[~group.events])
        marks = np.column_stack([group.curve_times, group.survival])[censored]
        x, y = np.append(0, group.curve_times.repeat(2)), np.append(1, group.survival).repeat(2)
        is_high_risk = group.name == GROUP_NAMES[1]
        curves.append(
            SurvivalCurve(group.name, is_high_risk, x, y[:-1], marks, group.at_risk(ticks))
        )
    return SurvivalFigure(CURVES_TITLE, CURVES_AXES, ticks, curves)


def _ticks(groups: tuple[RiskGroup, ...]) -> Floats:
    """A few round times, from 0 to the longest or beyond."""
    longest = max(group.times.max() for group in groups) or 1.0
    power = 10.0 ** math.floor(math.log10(longest / (_MOST_TICKS - 1)))
    step = next(e * power for e in (1, 2, 5, 10) if e * power * (_MOST_TICKS - 1) >= longest)
    return step * np.arange(math.ceil(longest / step) + 1.0)


def _key(group: RiskGroup) -> str:
    return "high" if group.name == GROUP_NAMES[1] else "low"
