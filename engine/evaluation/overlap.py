"""Warns when test bags are no strangers to the model: they repeat a training bag or its group."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from engine.data.bags import BagSet
from engine.data.folds import group_numbers
from engine.data.stand_in import is_stand_in
from engine.runtime.arrays import Array, Bools, Ints
from engine.runtime.monitor import Monitor
from .job import Job
from .protocols import GivenSplits, NewBags, Plan

_PIECE_BYTES = 2**23


def overlap_warnings(job: Job, plan: Plan, monitor: Monitor) -> Iterator[str]:
    """For test bags that the user chose. Bags are alike by their instances, in any order."""
    if not isinstance(job.protocol, NewBags | GivenSplits) or is_stand_in(job.data):
        return
    pool, splits = plan.pool, plan.splits
    sides = [
        (np.append(training, splits.validation(fold)), tested)
        for repeat, fold in splits.fold_names()
        for training, tested in [splits.sides(repeat, fold)]
    ]
    contents = np.arange(len(pool), dtype=np.uint64)
    suspects = _on_both_sides(pool.sizes, sides)
    if suspects.any():
        alike = np.flatnonzero(np.isin(pool.sizes, pool.sizes[suspects]))
        contents[alike] = _checksums(pool, alike, monitor)
    if (copies := _on_both_sides(contents, sides)).any():
        yield (
            f"Test bags with the same instances as a training bag: {copies.sum():,} of "
            f"{len(splits.queries):,}, such as {str(pool.ids[copies][0])!r}. "
            "That flatters the scores."
        )
    if shared := _shared_groups(job, plan, sides):
        yield (
            f"Groups that training and test bags share: {len(shared):,}, such as "
            f"{min(shared)!r}. That can flatter the scores."
        )


def _on_both_sides(keys: Array, sides: list[tuple[Ints, Ints]]) -> Bools:
    """The test bags whose key is also that of a bag that their fold has seen."""
    found = np.zeros(len(keys), bool)
    for seen, tested in sides:
        found[tested] |= np.isin(keys[tested], keys[seen])
    return found


def _shared_groups(job: Job, plan: Plan, sides: list[tuple[Ints, Ints]]) -> set[str]:
    if job.data.groups is None or plan.queried.groups is None:
        return set()
    if isinstance(job.protocol, NewBags):
        return _names(job.data.groups[job.data.labelled]) & _names(plan.queried.groups)
    numbers: Any = group_numbers(plan.pool, np.arange(len(plan.pool)))
    groups: Any = plan.pool.groups
    return _names(groups[_on_both_sides(numbers, sides)])


def _names(groups: Array) -> set[str]:
    known = (each for each in groups.tolist() if each not in (None, "") and each == each)
    return {str(each).removesuffix(".0") for each in known}


def _checksums(pool: BagSet, bags: Ints, monitor: Monitor) -> Array:
    """In single precision, so that a copy is found however it was stored."""
    sums = []
    most_rows = _PIECE_BYTES * pool.n_instances // (8 * max(pool.n_values, 1)) + 1
    batches = np.cumsum(pool.sizes[bags]) // most_rows
    for batch in np.split(bags, np.flatnonzero(np.diff(batches)) + 1):
        monitor.check()
        sizes = pool.sizes[batch]
        starts = np.cumsum(sizes) - sizes
        rows = pool.rows(np.repeat(pool.offsets[batch] - starts, sizes) + np.arange(sizes.sum()))
        if pool.is_sparse:
            running = np.cumsum(_bits(rows.data) * _mixed(rows.indices))
            instances = np.diff(np.append(np.uint64(0), running)[rows.indptr])
        else:
            instances = _bits(rows) @ _mixed(np.arange(pool.n_features))
        sums.append(np.add.reduceat(_mixed(instances), starts))
    return np.concatenate(sums)


def _bits(values: Array) -> Array:
    with np.errstate(over="ignore"):
        single = values.astype(np.float32) + np.float32(0)  # also turns -0 into 0
    single[np.isnan(single)] = np.nan  # which has many bit patterns
    return np.asarray(single.view(np.uint32), np.uint64)


def _mixed(numbers: Array) -> Array:
    """Every bit of the result depends on every bit of the number."""
    words = numbers.astype(np.uint64) + np.uint64(1)
    for _ in range(2):
        words *= np.uint64(0x9E3779B97F4A7C15)
        words ^= words >> np.uint64(32)
    return words
