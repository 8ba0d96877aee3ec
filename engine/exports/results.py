"""A run's predictions, scores and folds, and a grid's accuracies, as tables."""

from collections.abc import Iterator
from itertools import compress
from typing import Any, TypeAlias

import numpy as np

from engine.documents import Table
from engine.evaluation.result import Result
from engine.evaluation.tuning.grid import Grid
from engine.inspection.key_instances import unused_name
from engine.runtime.arrays import Array, Ints
from engine.runtime.monitor import Monitor
from engine.runtime.safe_write import PathLike
from engine.targets.registry import headline_values
from engine.targets.reporter import Columns
from engine.targets.scoring.bootstrap import Interval
from .instances import carried_by_bags, wants_top_instances, with_top_instances
from .score_words import main_score
from .tables import write_table

Rows: TypeAlias = Iterator[list[Any]]


def export_predictions(
    result: Result,
    path: PathLike,
    *,
    top_instances: bool | None = None,
    monitor: Monitor | None = None,
) -> None:
    """Write a row per classified bag and repeat: its label, prediction and probabilities.

    Parameters
    ----------
    result : Result
    path : str or Path
        A .csv or .xlsx file, which is replaced once the new one is complete.
    top_instances : bool, optional
        Whether to add each bag's top instance, with its carried columns. Unless a model classified
        the bags, that fits each fold again, so by default it is done for up to 200 folds in all,
        and not after a run on a cluster.
    monitor : Monitor, optional
        Lets another thread watch or stop the work.
    """
    rows = prediction_rows(result)
    if wants_top_instances(result, top_instances):
        rows = with_top_instances(rows, result, monitor)
    wanted = [True, *result.tested.ravel()]  # the header, and what each repeat tests
    write_table(path, compress(rows, wanted), title="Predictions")


def export_scores(result: Result, path: PathLike) -> None:
    """Write a row per score, with its spread and interval, and the counts of work.

    Parameters
    ----------
    result : Result
    path : str or Path
        A .csv or .xlsx file, which is replaced once the new one is complete.
    """
    write_table(path, score_rows(result), title="Scores")


def export_folds(result: Result, path: PathLike) -> None:
    """Write a row per classified bag, with its fold in each repeat.

    Parameters
    ----------
    result : Result
    path : str or Path
        A .csv or .xlsx file, which is replaced once the new one is complete.
    """
    write_table(path, fold_rows(result), title="Folds")


def export_grid(grid: Grid, path: PathLike) -> None:
    best = grid.best
    rows: list[list[Any]] = [[*grid.axes, main_score(grid.job), "note"]]
    for index, accuracy in np.ndenumerate(grid.accuracy):
        note = "best of grid (optimistic)" if index == best else None
        rows.append([*grid.settings_at(index).values(), accuracy, note])
    write_table(path, rows, title="Grid")


def prediction_rows(result: Result) -> Rows:
    """A row per bag and repeat."""
    for repeat, folds in enumerate(result.folds):
        table = Table.of_columns(_prediction_columns(result, repeat, folds))
        if repeat == 0:
            yield list(table.header)
        yield from map(list, table.rows)


def _prediction_columns(result: Result, repeat: int, folds: Ints) -> Columns:
    answers = result.repeats[repeat]
    columns: Columns = [
        ("bag", result.ids),
        ("label", result.labels),
        ("predicted", answers.predictions),
        *result.task.reporter.export_columns(result, answers),
        ("repeat", [repeat] * len(result.bags)),
        ("fold", folds),
        *_about_new_bags(result).items(),
    ]
    for name, values in carried_by_bags(result.queried).items():
        title = unused_name(name, [title for title, _ in columns])
        columns.append((title, values[result.bags]))
    return columns


def _about_new_bags(result: Result) -> dict[str, Array]:
    columns: dict[str, Array] = {}
    if result.prediction_intervals is not None:
        columns["90% low"], columns["90% high"] = result.prediction_intervals.T
    if result.unfamiliar is not None:
        columns["unfamiliar"] = np.where(result.unfamiliar, "yes", "no")
    return columns


def score_rows(result: Result) -> Rows:
    scores = result.scores
    spread = scores.spread if scores else None
    deviations = f"deviation over {spread.over}" if spread else "deviation"
    yield ["score", "class", "value", deviations, "95% low", "95% high"]
    rows = [*_run_score_rows(result), *_breakdown_rows(result)]
    if result.thresholds and result.threshold is not None:
        rows.append(["threshold", None, result.threshold])
    for name in ("all_pairs", "distance_calculations"):
        rows.append([name, None, getattr(result.work, name)])
    rows.append(["seconds", None, result.seconds])
    rows += [[f"Warning: {warning}"] for warning in result.warnings]
    yield from (row + [None] * (6 - len(row)) for row in rows)


def _run_score_rows(result: Result) -> Rows:
    scores, reporter = result.scores, result.task.reporter
    if scores is None:
        return
    for name in (each.name for each in result.task.headline_scores):
        value, deviation = getattr(scores, name), getattr(scores.spread, name, None)
        if value is not None or name in reporter.essential_scores:
            yield [name, None, value, deviation, *result.intervals.get(name, ())]
    yield from reporter.export_scores(result)


def _breakdown_rows(result: Result) -> Rows:
    def rows(scores: dict[str, float], of: str, intervals: dict[str, Interval]) -> Rows:
        for name, value in scores.items():
            yield [f"{name} {of}", None, value, None, *intervals.get(name, ())]

    for column, breakdown in result.by.items():
        for value, (_, scores) in breakdown.values.items():
            yield from rows(headline_values(scores), f"where {column} is {value}", {})
        yield from rows(breakdown.within, f"within {column}", breakdown.within_intervals)
        yield from rows(breakdown.alone, f"of {column} alone", {})
    if found := result.group_scores:
        yield from rows(headline_values(found.scores), "of groups", found.intervals)


def fold_rows(result: Result) -> Rows:
    """A row per classified bag, with its fold in each repeat."""
    groups, folds = (
        result.queried.groups,
        np.where(result.tested, result.folds.astype(object), np.array(None)),
    )
    named = [] if groups is None else ["group"]
    yield ["bag", "label", *named, *(f"fold in repeat {repeat}" for repeat in range(len(folds)))]
    for row, (bag, label) in enumerate(zip(result.ids, result.labels, strict=True)):
        group = [] if groups is None else [groups[result.bags[row]]]
        yield [bag, label, *group, *folds[:, row]]
