"""A result as JSON or as text."""

import collections
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import Any

from engine.documents import Paragraph, Part, Table
from engine.evaluation.protocols import GivenSplits
from engine.evaluation.result import Result
from engine.evaluation.scores.by_column import Breakdown
from engine.exports.breakdowns import score_tables, within_scores
from engine.exports.report import settings_text
from engine.exports.score_words import (
    Headline,
    blend_parts,
    chosen_on,
    coverage,
    headlines,
    interval_texts,
    prediction_columns,
    threshold_text,
)
from engine.methods.contract.method import Reports
from engine.runtime.counters import ALL_DISTANCES, CHEAP_CATEGORIES, Counter, Work
from engine.targets.registry import headline_values
from engine.targets.reporter import Columns
from .terminal import print_parts, print_rows


def as_json(result: Result, tops: Sequence[dict[str, Any]] = ()) -> dict[str, Any]:
    work = result.work
    report: dict[str, Any] = {
        "method": result.job.method,
        "task": result.task.name,
        "settings": dict(result.job.settings),
        "predictions": _predictions(result),
        **headline_values(result.scores),
        "all_pairs": work.all_pairs,
        "distance_calculations": work.distance_calculations,
        "counters": {
            counter.name.lower(): work[counter]
            for counter in Counter
            if counter not in (Counter.SETTLED, Counter.STOP_DEPTHS)
        },
        "seconds": result.seconds,
        "warnings": list(result.warnings),
    }
    for prediction, top in zip(report["predictions"], tops, strict=False):
        prediction["top_instance"] = top
    report |= _json_scores(result) | _json_choices(result)
    if result.answers.votes is not None:
        report["early_stops"] = work.early_stops
    return report


def _json_scores(result: Result) -> dict[str, Any]:
    """Those beside the headline scores."""
    report: dict[str, Any] = {}
    if result.scores is not None:
        report |= result.task.reporter.json_scores(result)
        report["intervals"] = {name: list(ends) for name, ends in result.intervals.items()}
    if result.by:
        report["by"] = {column: _breakdown(each) for column, each in result.by.items()}
    if found := result.group_scores:
        report["group_scores"] = headline_values(found.scores) | {
            "groups": found.groups,
            "mixed_groups": found.mixed_groups,
            "intervals": found.intervals,
        }
    return report


def _json_choices(result: Result) -> dict[str, Any]:
    """What the folds chose: thresholds, a blend's weights, and settings."""
    report: dict[str, Any] = {}
    if result.threshold is not None:
        report["threshold"] = result.threshold
    if result.thresholds:
        report["thresholds"] = list(result.thresholds)
    report["calibrated"] = result.job.calibrate
    if blend := result.blend:
        keys = ("title", result.task.telling_score.name, "weight")
        members = [dict(zip(keys, each, strict=True)) for each in blend]
        report["blend"] = {"summary": blend.sentence, "members": members}
    if result.job.tune:
        report["tuned"] = list(result.chosen)
    return report


def _breakdown(breakdown: Breakdown) -> dict[str, Any]:
    return {
        "values": {
            value: {"bags": bags, **headline_values(scores)}
            for value, (bags, scores) in breakdown.values.items()
        },
        "within": breakdown.within | {"intervals": breakdown.within_intervals},
        "alone": breakdown.alone,
    }


def print_predictions(result: Result, tops: Sequence[dict[str, Any]] = ()) -> None:
    columns = prediction_columns(result) + result.task.reporter.terminal_columns(result)
    table = Table.of_columns([*columns, *_about_new_bags(result)])
    rows = zip_longest([table.header, *table.rows], _top_rows(tops), fillvalue=())
    print_rows((*row, *top) for row, top in rows)


def _about_new_bags(result: Result) -> Iterator[tuple[str, list[str]]]:
    if result.margin is not None:
        yield "90% interval", interval_texts(result)
    if result.unfamiliar is not None and result.unfamiliar.any():
        yield "Unfamiliar", ["yes" if each else "" for each in result.unfamiliar]


def _top_rows(tops: Sequence[dict[str, Any]]) -> list[list[Any]]:
    """A header, and a row per bag."""
    titles = {"instance": "Top instance", "score": "Its score"}
    rows = [{**top, "score": f"{top['score']:+.3f}"} for top in tops]
    names = [name for top in tops[:1] for name in top if name != "position"]
    cells = [["" if row[name] is None else row[name] for name in names] for row in rows]
    return [[titles.get(name, name) for name in names], *cells]


def print_summary(result: Result) -> None:
    rows = [*_job_rows(result), *_score_rows(result)]
    if Reports.DISTANCES in result.job.declaration.reports:
        rows += _work_rows(result.work)
    print_rows([*rows, ("Seconds", f"{result.seconds:.3g}")])
    for section in filter(None, _sections(result)):
        print()
        print_parts(section)


def _job_rows(result: Result) -> Iterator[tuple[str, str]]:
    job = result.job
    yield "Method", job.declaration.title
    yield "Job", str(job.protocol)
    if isinstance(job.protocol, GivenSplits):
        yield "Split", job.protocol.sizes
    if job.calibrate:
        yield "Calibrated on", chosen_on(job)
    if threshold := threshold_text(result):
        yield "Threshold", threshold
    if result.chosen:
        usual, count = collections.Counter(map(settings_text, result.chosen)).most_common(1)[0]
        yield "Tuning chose most often", f"{usual} ({count} of {len(result.chosen)} folds)"


def _shown_headlines(result: Result) -> list[Headline]:
    """Most scores of a single bag would say nothing."""
    essential = result.task.reporter.essential_scores
    return [each for each in headlines(result) if each.name in essential or len(result.bags) > 1]


def _score_rows(result: Result) -> Iterator[tuple[str, str]]:
    yield from ((each.title, each.text) for each in _shown_headlines(result))
    yield from ((title, value) for title, value, _ in within_scores(result))
    if result.scores and len(result.bags) > 1:
        yield result.task.reporter.baseline(result)


def _sections(result: Result) -> Iterator[Sequence[Part]]:
    """What follows the first table. Each is printed after a blank line."""
    has_many_scores = result.scores is not None and len(result.bags) > 1
    if has_many_scores:
        yield from ([table] for table in result.task.reporter.score_tables(result))
    if result.scores and (spread := result.scores.spread):
        yield [Paragraph(f"± is the standard deviation over the {spread.over}.")]
    if result.intervals:
        rows = [(each.title, each.interval) for each in _shown_headlines(result)]
        yield [Table(("Score", "95% interval"), rows)]
        yield [Paragraph(coverage(result))]
    if has_many_scores:
        yield from (each.parts() for each in score_tables(result))
    yield blend_parts(result)


def _work_rows(work: Work) -> list[tuple[str, str]]:
    rows = [("All pairs", f"{work.all_pairs:,}")]
    rows.append(("Distance calculations", f"{work.distance_calculations:,}"))
    rows += [(f"  {_words(c.name)}", f"{work[c]:,}") for c in ALL_DISTANCES if work[c]]
    rows.append(("Avoided", f"{work.avoided:,} ({work.avoided / work.all_pairs:.2%})"))
    others = (*CHEAP_CATEGORIES, Counter.EARLY_STOPS)
    rows += [(_words(counter.name), f"{work[counter]:,}") for counter in others if work[counter]]
    return rows


def _words(name: str) -> str:
    return name.replace("_", " ").capitalize()


def _predictions(result: Result) -> list[dict[str, Any]]:
    columns: Columns = [
        ("bag", result.ids.tolist()),
        ("label", map(result.task.reporter.json_label, result.labels)),
        ("predicted", map(result.task.reporter.json_label, result.answers.predictions.tolist())),
        *result.task.reporter.json_columns(result),
    ]
    if result.unfamiliar is not None:
        columns.append(("unfamiliar", result.unfamiliar.tolist()))
    if result.prediction_intervals is not None:
        columns.append(("interval", result.prediction_intervals.tolist()))
    table = Table.of_columns(columns)
    return [dict(zip(table.header, row, strict=True)) for row in table.rows]
