"""Times a job on ever larger samples of its bags, and extrapolates to all of them."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from engine.data.bags import BagSet
from engine.data.folds import INNER_FOLDS
from engine.data.labels import UNKNOWN
from engine.data.splits import pairs_between_bags
from engine.evaluation.job import Job
from engine.evaluation.protocols import LeaveOneOut, NewBags, Plan
from engine.evaluation.running import run
from engine.methods.contract.capabilities import StatesEffort
from engine.runtime.arrays import Ints, offsets_of
from engine.runtime.monitor import ChildMonitor, Monitor
from engine.targets.target import Target

_SURELY_SHORT = 5e12  # operations: minutes, even if every pair of instances is measured
_TUNING_EFFORT = 50  # about so many fits for each fold
_FIRST_BAGS, _FIRST_INSTANCES = 32, 8
_LONG_ENOUGH = 0.5  # seconds, beside which a pilot's fixed costs are small
_LARGEST_SHARE = 0.25  # of the instances, so that the pilots cost much less than the job
_MANY_VALUES = 2**25  # a sample is held in memory, also if the data stays on disk


def passes_over(job: Job, plan: Plan) -> int:
    """How many times the job learns from nearly all the bags."""
    return 1 if _shares_folds(job, plan) else len(plan.splits.fold_names())


def could_be_long(job: Job, plan: Plan, passes: int) -> bool:
    """By a generous count of operations, or by the method's own if that is higher."""
    pool = plan.pool
    per_pair = 32 + pool.n_values / pool.n_instances * (8 if pool.is_sparse else 1)
    effort = pairs_between_bags(pool.sizes) * per_pair + 1000 * len(pool) ** 2
    if isinstance(estimator := job._plain_estimator(), StatesEffort):
        effort = max(effort, estimator._effort(pool))
    effort *= 1 + INNER_FOLDS * job.learns_rule
    return effort * passes * (_TUNING_EFFORT if job.tune else 1) > _SURELY_SHORT


def extrapolated_seconds(job: Job, plan: Plan, monitor: Monitor) -> float:
    """Of one pass. Time is taken to grow as a power, from 1 to 2, of the instances."""
    pool, folds = plan.pool, plan.splits.folds[0]
    n_held_out = int((folds == folds[plan.splits.queries[0]]).sum())
    settings = {
        **job.settings,
        **job._plain_estimator()._settings_at_size(pool, len(pool) - n_held_out),
    }
    timings: list[tuple[int, float]] = []
    for sample in _samples(plan, job.seed):
        monitor.report("Estimating the time on a sample of the bags")
        pilot = replace(
            job,
            data=sample,
            settings=settings,
            protocol=LeaveOneOut(),
            positive_label=None,
            by=(),
            task=job.prediction_task.name,
        )
        if not _shares_folds(job, plan):
            kept = min(len(sample) - 1, max(4, round(len(sample) * (1 - n_held_out / len(pool)))))
            pilot = replace(pilot, data=sample[:kept], protocol=NewBags(sample[kept:]))
        timings.append((sample.n_instances, run(pilot, ChildMonitor(monitor)).seconds))
        share = sample.n_instances / pool.n_instances
        is_large = share >= _LARGEST_SHARE or sample.n_values >= _MANY_VALUES
        if len(timings) > 1 and (timings[-1][1] > _LONG_ENOUGH or is_large):
            break
    monitor.report("")
    return extrapolate(timings, pool.n_instances)


def extrapolate(timings: list[tuple[int, float]], size: int) -> float:
    """From (size, seconds) in rising size. The power comes from the last three."""
    (small, quick), (large, slow) = timings[-3:][0], timings[-1]
    power = math.log(slow / quick) / math.log(large / small) if large > small else 1.0
    return float(slow * (size / large) ** min(max(power, 1.0), 2.0))


def _shares_folds(job: Job, plan: Plan) -> bool:
    is_shared = job._plain_estimator()._answers_at_once(plan.pool, plan.splits)
    return is_shared and plan.splits.is_cross_validation and not (job.tune or job.learns_rule)


def _samples(plan: Plan, seed: int) -> Iterator[BagSet]:
    """Each has about twice the instances of the last: first fuller bags, then more of them."""
    order, pool = _mixed_order(plan.target, seed), plan.pool
    labels = plan.target.labels
    n_bags, most = _FIRST_BAGS, _FIRST_INSTANCES
    while True:
        bags = order[:n_bags]
        sizes = pool.sizes[bags]
        kept = np.minimum(sizes, most)
        offsets = offsets_of(kept)
        within = np.arange(offsets[-1]) - np.repeat(offsets[:-1], kept)
        spread = within * np.repeat(sizes, kept) // np.repeat(kept, kept)
        rows = pool.rows(np.repeat(pool.offsets[bags], kept) + spread)
        yield BagSet.from_arrays(rows, offsets, labels[bags], allow_missing=True)
        if 1.5 * kept.sum() <= sizes.sum():
            most *= 2
        elif n_bags < len(order):
            n_bags, most = 2 * n_bags, int(pool.sizes.max())
        else:
            return


def _mixed_order(target: Target, seed: int) -> Ints:
    """The labelled bags, shuffled, but beginning with two labels however rare one is."""
    order = np.random.default_rng(seed).permutation(np.flatnonzero(target.codes != UNKNOWN))
    other = int((target.labels[order] != target.labels[order[0]]).argmax())
    order[[1, other]] = order[[other, 1]]
    return order
