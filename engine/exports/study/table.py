"""A study's table in words, for the window, the terminal and every export alike."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from engine.data.labels import number_text
from engine.evaluation.study.design import Cell, Study, StudyData
from engine.evaluation.study.entries import Entry
from engine.evaluation.study.standings import LOSS, MEASURES, TIME, WIN, Standings
from engine.exports.score_words import (
    IN_THE_LABELS_UNIT,
    OPTIMISTIC_MARK,
    in_per_cent,
    is_optimistic,
    score_text,
)
from engine.targets.paired import MCNEMAR, SIGNIFICANCE

BETTER, WORSE = "▲", "▼"
_MARKS = {WIN: f" {BETTER}", LOSS: f" {WORSE}"}
_NOTHING = "–"
DOUBT_MARK = "†"


class Text(NamedTuple):
    words: str
    is_best: bool = False  # in its column, as far as its digits show


class StudyTable(NamedTuple):
    """A row per method. After its title come the data sets, and then the summaries."""

    caption: str
    header: list[str]
    rows: list[list[Text]]
    legend: list[str]  # how to read it
    findings: list[str]  # the test over all data sets, and what it leaves out
    failures: list[str]


def study_table(standings: Standings, *, tested: bool = True) -> StudyTable:
    """Unless it is `tested`, it has only the cells' own figures, which cost nothing."""
    study, score = standings.study, standings.score
    columns = [("Method", [Text(entry.title) for entry in study.entries])]
    columns += [(data.name, _column(standings, data, tested)) for data in study.data]
    columns += _summaries(standings) if tested else ()
    unit = " (%)" if score != TIME and in_per_cent(score) else ""
    caption = f"{MEASURES[score]}{unit}, {study.protocol}"
    failures = [
        f"{entry.title} on {data.name}: {error}"
        for data in study.data
        for entry in study.entries
        if (error := study.cells.get((data.name, entry.name), Cell()).error)
    ]
    return StudyTable(
        f"{caption}, seed {study.seed}" if study.seed else caption,
        [title for title, _ in columns],
        [list(row) for row in zip(*(texts for _, texts in columns), strict=True)],
        [*_marks(standings), *(_tests(standings) if tested else ())],
        [standings.overall.summary, *standings.cautions] if tested else [],
        failures,
    )


def figure(score: str, value: float, deviation: float | None = None) -> str:
    """Without its unit."""
    if score == TIME:
        return number_text(value, 3)
    return score_text(score, value, deviation).replace("%", "")


def _column(standings: Standings, data: StudyData, tested: bool) -> list[Text]:
    score, entries = standings.score, standings.study.entries
    values = [standings.value(data, entry) for entry in entries]
    best = _best(standings.sign, values)

    def text(entry: Entry, value: float | None) -> Text:
        place = data.name, entry.name
        if value is None:
            return Text(_why_empty(standings.study.cells.get(place)))
        duel = standings.duels.get(place) if tested else None
        words = figure(score, value, standings.deviation(data, entry))
        if (result := standings.study.result(data, entry)) and is_optimistic(result):
            words = f"*{words}"
        elif result and result.doubts:
            words = f"{DOUBT_MARK}{words}"
        mark = _MARKS.get(duel.outcome, "") if duel else ""
        return Text(words + mark, figure(score, value) == figure(score, best))

    return list(map(text, entries, values))


def _best(sign: int, values: list[float | None]) -> float:
    """NaN if there is nothing to be better than."""
    known = [sign * value for value in values if value is not None]
    return sign * max(known) if len(known) > 1 else np.nan


def _why_empty(cell: Cell | None) -> str:
    if cell is None:
        return ""
    return "out of time" if cell.out_of_time else "failed" if cell.error else _NOTHING


def _summaries(standings: Standings) -> Iterator[tuple[str, list[Text]]]:
    study, score = standings.study, standings.score

    def column(figures: dict[str, float], sign: int, write: Callable[[float], str]) -> list[Text]:
        values = [figures.get(entry.name) for entry in study.entries]
        best = write(_best(sign, values))
        return [Text(_NOTHING) if v is None else Text(write(v), write(v) == best) for v in values]

    if len(study.data) > 1 and standings.ranks:
        if score not in IN_THE_LABELS_UNIT:  # which differs between data sets
            yield "Mean", column(standings.means, standings.sign, partial(figure, score))
        yield "Mean rank", column(standings.ranks, -1, "{:.2f}".format)
    if records := standings.records:
        texts = {name: "/".join(map(str, counts)) for name, counts in records.items()}
        texts[standings.baseline.name] = "baseline"
        yield "W/T/L", [Text(texts.get(entry.name, _NOTHING)) for entry in study.entries]


def _marks(standings: Standings) -> Iterator[str]:
    if any(map(is_optimistic, standings.study.results)):
        yield OPTIMISTIC_MARK
    study = standings.study
    yield from (f"{DOUBT_MARK} {doubt}" for doubt in cell_warnings(study, only_doubts=True))
    grouped = ", ".join(each.name for each in study.data if _keeps_groups_whole(study, each))
    if grouped:
        yield f"Each group of bags is held out whole in {grouped}."
    if standings.score == TIME:
        yield "Each time is that of all the cell’s folds, measured once and without compiling."
        return
    spreads = (result.scores.spread for result in standings.study.results if result.scores)
    if over := sorted({spread.over for spread in spreads if spread}):
        yield f"± is the standard deviation over the {' or '.join(over)}."


def _keeps_groups_whole(study: Study, data: StudyData) -> bool:
    results = filter(None, (study.result(data, entry) for entry in study.entries))
    return any(getattr(result.job.protocol, "grouped", False) for result in results)


def cell_warnings(study: Study, *, only_doubts: bool = False) -> list[str]:
    """Each once for a data set, with the methods that gave it, unless all did."""
    found: dict[tuple[str, str], list[str]] = {}
    titles = study.titles
    for (data, entry), cell in study.cells.items():
        if result := cell.result:
            for text in [each.fact for each in result.doubts] if only_doubts else result.warnings:
                found.setdefault((data, text), []).append(titles[entry])
    return [
        f"{data}: {text}" if len(who) == len(titles) else f"{'; '.join(who)} on {data}: {text}"
        for (data, text), who in found.items()
    ]


def tests_used(standings: Standings) -> str:
    """Against the baseline, as words within a sentence."""
    tests = sorted({duel.test for duel in standings.duels.values()})
    return " or ".join(test if test == MCNEMAR else f"the {test.lower()}" for test in tests)


def _tests(standings: Standings) -> Iterator[str]:
    if tests := tests_used(standings):
        yield (
            f"{BETTER} is better and {WORSE} worse than {standings.baseline.title}, significantly "
            f"at {SIGNIFICANCE:.0%} by {tests}, with Holm’s correction within each data set."
        )
        yield "W/T/L counts those wins, ties and losses."
