"""Refuses a job that cannot fit in memory, before any work is done."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from engine.data.sketches import memory_for_sketches
from engine.methods.contract.method import Candidate
from engine.runtime.limits import check_forecast
from .job import Job
from .protocols import Plan
from .tuning.grid import nested_candidates

_FOR_INTERVALS, _PER_SCORED_BAG = 2**20, 512  # bytes, whatever the method


def require_memory(job: Job, plan: Plan, tried: Sequence[Candidate] = ()) -> int:
    """Returns the estimated bytes, beyond the data as it is held now.

    They are those of the largest among the settings that a search or the job's tuning has `tried`.
    """
    if job.scheduler is not None:  # the work is done in other machines' memory
        return 0
    splits, tried = plan.splits, tried or [{}, *(nested_candidates(job) if job.tune else ())]
    sizes = np.bincount(splits.folds[0, splits.queries])
    n_training = len(plan.pool) - int(sizes[sizes > 0].min())
    # Choices are made by classifying the training bags, too.
    makes_choices = len(tried) > 1 or job.learns_rule
    answered = len(plan.pool) if makes_choices else len(splits.queries)
    answers = splits.repeats * answered * len(plan.target.outputs)
    pool = plan.pool
    if pool.labels is None:  # as with new bags; but a method's memory depends on the classes
        pool = replace(pool, labels=np.maximum(plan.target.codes, 0))
    needed = max(job._plain_estimator(**each).memory_needed(pool, n_training) for each in tried)
    estimator = job._plain_estimator()
    if makes_choices or not estimator._answers_at_once(pool, splits):
        needed += estimator._memory_for_separate_folds(pool)
    needed += answers * estimator._memory_per_answer(tried)
    needed = max(needed, memory_for_sketches(pool))  # which find copies of bags, beforehand
    needed += _FOR_INTERVALS + _PER_SCORED_BAG * splits.repeats * len(splits.queries)
    ways = [*lighter_methods(job), "use fewer bags, instances or features"]
    if job.memory_check:
        check_forecast(needed, "This run", f"Close other programs, {', or '.join(ways)}.")
    return needed


def lighter_methods(job: Job) -> list[str]:
    """The method's advice on taking less time and memory, if it has any."""
    advice = job.declaration.advice(job.settings)
    return [advice] if advice else []
