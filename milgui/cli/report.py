"""A result as JSON or as text."""

import collections
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from itertools import zip_longest
from typing import Any

from engine.data.targets import number_text
from engine.evaluation.protocols import GivenSplits
from engine.evaluation.result import Result
from engine.evaluation.scores.by_column import Breakdown
from engine.evaluation.scores.classes import Scores, Spread
from engine.evaluation.scores.headline import headline_values
from engine.evaluation.scores.numbers import NumberScores
from engine.evaluation.task import CLASSIFICATION, REGRESSION
from engine.exports.breakdowns import score_tables, within_scores
from engine.exports.report import class_rows, settings_text
from engine.exports.results import OVERALL, PER_CLASS
from engine.exports.score_words import (
    baseline,
    chosen_on,
    coverage,
    headlines,
    interval_texts,
    threshold_text,
)
from engine.methods.contract.method import Reports
from engine.runtime.counters import ALL_DISTANCES, CHEAP_CATEGORIES, Counter, Work
from .terminal import plain, print_rows


def as_json(result: Result, tops: Sequence[dict[str, Any]] = ()) -> dict[str, Any]:
    work = result.work
    report: dict[str, Any] = {
        "method": result.job.method,
        "task": REGRESSION if result.job.is_regression else CLASSIFICATION,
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
    if isinstance(scores := result.scores, NumberScores):
        report |= asdict(scores)
    elif scores is not None:
        report |= _details(result, scores)
    if scores is not None:
        report["intervals"] = {name: list(ends) for name, ends in result.intervals.items()}
    if result.by:
        report["by"] = {column: _breakdown(each) for column, each in result.by.items()}
    if found := result.group_scores:
        report["group_scores"] = headline_values(found.scores) | {
            "groups": found.groups,
            "mixed_groups": found.mixed_groups,
            "intervals": found.intervals,
        }
    if result.threshold is not None:
        report["threshold"] = result.threshold
    if result.thresholds:
        report["thresholds"] = list(result.thresholds)
    report["calibrated"] = result.job.calibrate
    if blend := result.blend:
        keys = ("title", "r2" if result.job.is_regression else "auc", "weight")
        members = [dict(zip(keys, each, strict=True)) for each in blend]
        report["blend"] = {"summary": blend.sentence, "members": members}
    if result.job.tune:
        report["tuned"] = list(result.chosen)
    if result.answers.votes is not None:
        report["early_stops"] = work.early_stops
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
    key, title, shown = "probabilities", "Probabilities", ".3f"
    if not result.job.calibrate:
        title = "Scores"
        if result.answers.votes is not None:
            key, title, shown = "votes", "Votes", "d"
    rows = [["Bag", "Label", "Predicted", title]]
    for row in _predictions(result):
        support = ", ".join(
            f"{label}: {value:{shown}}" for label, value in row.get(key, {}).items()
        )
        predicted = number_text(row["predicted"]) if result.job.is_regression else row["predicted"]
        rows.append([row["bag"], "" if row["label"] is None else row["label"], predicted, support])
    rows = [row[:3] for row in rows] if result.job.is_regression else rows
    for heading, cells in _about_new_bags(result):
        rows = [[*row, cell] for row, cell in zip(rows, [heading, *cells], strict=True)]
    print_rows((*row, *more) for row, more in zip_longest(rows, _top_rows(tops), fillvalue=()))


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
    job = result.job
    rows = [("Method", job.declaration.title), ("Job", str(job.protocol))]
    if isinstance(job.protocol, GivenSplits):
        rows.append(("Split", job.protocol.sizes))
    if job.calibrate:
        rows.append(("Calibrated on", chosen_on(job)))
    if threshold := threshold_text(result):
        rows.append(("Threshold", threshold))
    if result.chosen:
        usual, count = collections.Counter(map(settings_text, result.chosen)).most_common(1)[0]
        rows.append(("Tuning chose most often", f"{usual} ({count} of {len(result.chosen)} folds)"))
    spread = result.scores.spread if result.scores else None
    shown = [each for each in headlines(result) if each.name in OVERALL or len(result.bags) > 1]
    rows += [(each.title, each.text) for each in shown]
    rows += [(title, value) for title, value, _ in within_scores(result)]
    if result.scores and len(result.bags) > 1:
        rows.append(baseline(result.scores))
    if Reports.DISTANCES in job.declaration.reports:
        rows += _work_rows(result.work)
    print_rows([*rows, ("Seconds", f"{result.seconds:.3g}")])
    if result.class_scores and len(result.bags) > 1:
        print()
        print_rows([("Class", *PER_CLASS.values()), *class_rows(result, result.class_scores)])
    if spread:
        print(f"\n± is the standard deviation over the {spread.over}.")
    if result.intervals:
        print()
        print_rows([("Score", "95% interval"), *((e.title, e.interval) for e in shown)])
        print(f"\n{coverage(result)}")
    for each in score_tables(result) if len(result.bags) > 1 else ():
        print(f"\n{plain(each.title)}")
        print_rows([each.header, *each.rows])
        print(plain(each.explanation))
    if blend := result.blend:
        print(f"\n{blend.sentence}")
        print_rows([blend.titles(job.is_regression), *blend.rows()])


def _work_rows(work: Work) -> list[tuple[str, str]]:
    rows = [("All pairs", f"{work.all_pairs:,}")]
    rows.append(("Distance calculations", f"{work.distance_calculations:,}"))
    rows += [(f"  {_words(c.name)}", f"{work[c]:,}") for c in ALL_DISTANCES if work[c]]
    rows.append(("Avoided", f"{work.avoided:,} ({work.avoided / work.all_pairs:.2%})"))
    others = (*CHEAP_CATEGORIES, Counter.EARLY_STOPS)
    rows += [(_words(counter.name), f"{work[counter]:,}") for counter in others if work[counter]]
    return rows


def _details(result: Result, scores: Scores) -> dict[str, Any]:
    classes = [str(label) for label in result.classes.values.tolist()]

    def per_class(figures: Scores | Spread) -> dict[str, Any]:
        return {
            name: dict(zip(classes, getattr(figures, name).tolist(), strict=True))
            for name in PER_CLASS
        }

    details = {"majority_baseline": scores.baseline, **per_class(scores)}
    if spread := scores.spread:
        overall = {
            name: getattr(spread, name) for name in (*OVERALL, *headline_values(result.scores))
        }
        details["spread"] = {"over": spread.over, **overall, **per_class(spread)}
    return details


def _words(name: str) -> str:
    return name.replace("_", " ").capitalize()


def _predictions(result: Result) -> list[dict[str, Any]]:
    answers, intervals = result.answers, result.prediction_intervals
    classes = [str(label) for label in answers.classes.tolist()]
    rows = []
    described = zip(result.ids.tolist(), result.labels, answers.predictions.tolist(), strict=True)
    for index, (bag, label, predicted) in enumerate(described):
        row = {"bag": bag, "label": label, "predicted": predicted}
        for key, values in (("probabilities", answers.probabilities), ("votes", answers.votes)):
            if values is not None and not result.job.is_regression:
                row[key] = dict(zip(classes, values[index].tolist(), strict=True))
        if result.unfamiliar is not None:
            row["unfamiliar"] = bool(result.unfamiliar[index])
        if intervals is not None:
            row["interval"] = intervals[index].tolist()
        rows.append(row)
    return rows
