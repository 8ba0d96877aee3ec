"""Refuses a job that cannot fit in memory, before any work is done."""

import numpy as np

from ..limits import check_memory
from .job import Job
from .protocols import Plan


def require_room(job: Job, plan: Plan) -> int:
    """Returns the estimated bytes, beyond the data as it is held now."""
    estimator, splits = job.estimator(), plan.splits
    sizes = np.bincount(splits.folds[0, splits.queries])
    n_training = len(plan.pool) - int(sizes[sizes > 0].min())
    answers = 48 * splits.repeats * len(splits.queries) * len(plan.classes)
    needed = estimator.memory_needed(plan.pool, n_training) + answers
    ways = [f"use {estimator.lighter_method}"] if estimator.lighter_method else []
    ways.append("use fewer bags, instances or features")
    check_memory(needed, "This run", f"Close other programs, {', or '.join(ways)}.")
    return needed
