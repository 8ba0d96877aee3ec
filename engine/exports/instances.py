"""A run's instance scores as a table."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from engine.data.absent import is_absent, require_values
from engine.data.bags import BagSet
from engine.evaluation.result import Result
from engine.inspection.key_instances import instance_columns, ranks_of, unused_name
from engine.inspection.run_scores import (
    instance_scores,
    scored_labels,
    scores_by_label,
    top_columns,
)
from engine.runtime.arrays import Array
from engine.runtime.monitor import Monitor
from engine.runtime.safe_write import PathLike
from .tables import require_room, write_table

_MOST_FITS_UNASKED = 200
_OF_THE_TOP = ("instance", "position", "score", "score_for")  # not the bag's own


def export_instances(result: Result, path: PathLike, *, monitor: Monitor | None = None) -> None:
    """Write a row per instance of the classified bags, with its score and its rank in its bag.

    The scores are those of `instance_scores`, in the first repeat. With several labels, each has
    its own columns, unless the job names one as its `positive_label`.

    Parameters
    ----------
    result : Result
    path : str or Path
        A .csv or .xlsx file, which is replaced once the new one is complete.
    monitor : Monitor, optional
        Lets another thread watch or stop the work.
    """
    require_values(result.queried.store)
    require_room(path, int(result.queried.sizes[result.bags].sum()) + 1)
    write_table(path, _rows(result, monitor or Monitor(traced=False)), title="Instances")


def carried_by_bags(bags: BagSet) -> dict[str, Array]:
    """The carried columns that have one value in each bag."""
    firsts = {name: values[bags.offsets[:-1]] for name, values in bags.carried.items()}
    return {n: v for n, v in firsts.items() if (np.repeat(v, bags.sizes) == bags.carried[n]).all()}


def wants_top_instances(result: Result, asked: bool | None = None) -> bool:
    """Unless `asked` decides, only if that is cheap: finding them fits every fold again."""
    fits = int((result.folds.max(axis=1) + 1).sum())
    is_cheap = fits <= _MOST_FITS_UNASKED and result.job.scheduler is None  # fits are local
    has_values = not is_absent(result.queried.store) and (
        result.estimator is not None or not is_absent(result.job.data.store)
    )
    return is_cheap and has_values if asked is None else asked


def with_top_instances(
    predictions: Iterator[list[Any]], result: Result, monitor: Monitor | None
) -> Iterator[list[Any]]:
    """Adds columns to a header and a row per repeat and bag, which have `carried_by_bags`."""
    header, data = next(predictions), result.queried
    shared = carried_by_bags(data)
    rest = {name: values for name, values in data.carried.items() if name not in shared}
    for repeat in range(len(result.repeats)):
        scores = instance_scores(result, repeat, monitor=monitor)
        columns = top_columns(result, replace(data, carried=rest), scores, repeat)
        if repeat == 0:
            for name in columns:
                header.append(unused_name(f"top_{name}" if name in _OF_THE_TOP else name, header))
            yield header
        for cells in zip(*columns.values(), strict=True):
            yield [*next(predictions), *cells]


def _rows(result: Result, monitor: Monitor) -> Iterator[Sequence[Any]]:
    data, bags = result.queried, zip(result.bags, result.folds[0], strict=True)
    for done, figures in enumerate(_figures(result, monitor)):
        monitor.report("Writing the instances", done / len(result.bags))
        bag, fold = next(bags)
        rows, size = np.arange(*data.offsets[bag : bag + 2]), data.sizes[bag]
        columns = {"bag": np.full(size, data.ids[bag])}
        columns |= instance_columns(data, rows, figures | {"fold": np.full(size, fold)})
        if done == 0:
            yield list(columns)
        yield from zip(*(values.tolist() for values in columns.values()), strict=True)


def _figures(result: Result, monitor: Monitor) -> Iterator[dict[str, Array]]:
    """Per bag, the columns of its instances' scores."""
    if result.outputs.are_independent and not result.outputs.has_known_positive:
        by_label = scores_by_label(result, monitor)
        for row in range(len(result.bags)):
            own = {name: each[row] for name, each in by_label.items()}
            ranks = {f"rank {name}": ranks_of(scores) for name, scores in own.items()}
            yield {f"score {name}": scores for name, scores in own.items()} | ranks
        return
    scored = instance_scores(result, monitor=monitor)
    for scores, label in zip(scored, scored_labels(result), strict=True):
        yield {"score": scores, "rank": ranks_of(scores), "score_for": np.full(len(scores), label)}
