"""The scores by column and by group as tables, for the window, the terminal and the report."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from engine.documents import Heading, Paragraph, Part, Table
from engine.evaluation.result import Result
from engine.evaluation.scores.by_column import Breakdown
from engine.targets.registry import HEADLINE, SCORES, headline_values
from engine.targets.scoring.bootstrap import Interval
from .score_words import ends_text, score_text


class ScoreTable(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]
    explanation: str

    def parts(self) -> list[Part]:
        table = Table(self.header, self.rows)
        return [Heading(self.title, level=2), table, Paragraph(self.explanation)]


def score_tables(result: Result) -> Iterator[ScoreTable]:
    names = [name for name in headline_values(result.scores) if SCORES[name].in_breakdowns]
    titles = [HEADLINE[name] for name in names]
    for column, breakdown in result.by.items():
        yield ScoreTable(
            f"By {column}",
            [column, "Bags", *titles],
            _rows_by_value(column, breakdown, names),
            f"“Within” compares only bags with the same {column}. “Alone” predicts the label from "
            f"{column} and nothing else.",
        )
    if found := result.group_scores:
        explanation = (
            "A group’s answer is the mean of its bags’ answers. In brackets: 95% interval."
        )
        if found.mixed_groups:
            explanation += (
                f" Groups whose bags differ in label are left out: {found.mixed_groups:,}."
            )
        cells = _cells(headline_values(found.scores), names, found.intervals)
        header = ["Groups", *titles]
        yield ScoreTable(
            "One answer per group", header, [[f"{found.groups:,}", *cells]], explanation
        )


def within_scores(result: Result) -> list[tuple[str, str, str]]:
    """What stands beside the headline: a title such as "AUC within site", a value, an interval."""
    name = result.task.telling_score.name
    return [
        (
            f"{HEADLINE[name]} within {column}",
            score_text(name, breakdown.within[name]),
            ends_text(name, breakdown.within_intervals.get(name)),
        )
        for column, breakdown in result.by.items()
        if name in breakdown.within
    ]


def _rows_by_value(column: str, breakdown: Breakdown, names: list[str]) -> list[list[str]]:
    rows = [
        [value, f"{bags:,}", *_cells(headline_values(scores), names, {})]
        for value, (bags, scores) in breakdown.values.items()
    ]
    within = _cells(breakdown.within, names, breakdown.within_intervals)
    alone = _cells(breakdown.alone, names, {})
    return [*rows, [f"Within {column}", "", *within], [f"{column} alone", "", *alone]]


def _cells(
    scores: Mapping[str, float], names: list[str], intervals: Mapping[str, Interval]
) -> list[str]:
    def cell(name: str) -> str:
        if name not in scores:
            return "–"
        text = score_text(name, scores[name])
        return f"{text} ({ends_text(name, intervals[name])})" if name in intervals else text

    return [cell(name) for name in names]
