"""Scores a grid of settings on a job's own folds."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from operator import attrgetter
from typing import Any

import numpy as np

from engine.data.absent import require_values
from engine.data.folds import group_numbers, inner_splits
from engine.data.labels import UNKNOWN
from engine.data.splits import Splits
from engine.methods.contract.method import cells
from engine.methods.contract.trials import Trials
from engine.runtime.cluster.address import require_dask
from engine.runtime.compiled.stopwatch import Stopwatch
from engine.runtime.errors import SettingsError
from engine.runtime.monitor import ChildMonitor, Monitor
from engine.targets.target import Target
from .given.folds import GivenFolds
from .job import Job
from .memory_check import require_memory
from .planning import plan_of
from .protocols import HoldOut, Plan
from .running import truth_of
from .tuning.grid import GRID_SO_FAR, Grid, default_axes
from .tuning.tasks import outcomes, splits_that_test


def search(
    job: Job, axes: Mapping[str, Sequence[Any]] | None = None, monitor: Monitor | None = None
) -> Grid:
    """Score every combination of some settings on the job's own folds.

    The best score is optimistic, since it is picked on the bags that score it. For a fair score,
    run the job with `tune=True`. With given splits, the validation bags do the scoring.
    A search neither calibrates nor uses a threshold.

    Parameters
    ----------
    job : Job
    axes : dict, optional
        The values to try, by setting. By default the method's own grid.
    monitor : Monitor, optional
        Lets another thread watch or stop the work.

    Returns
    -------
    Grid
        With `accuracy`, which has a dimension per axis, the `best` index, and `job_at(index)`.
        In a regression, `accuracy` holds R², and with several labels their mean AUC.
    """
    require_values(job.data.store)
    watched = monitor or Monitor(traced=False)
    checked = job.declaration.checked_axes(default_axes(job) if axes is None else axes)
    plan = plan_of(job, watched)
    is_given = isinstance(plan.splits, GivenFolds)
    parts = _validations(job, plan) if is_given else [(plan, truth_of(plan)[0])]
    if isinstance(job.protocol, HoldOut) or not all(truth.can_be_scored for _, truth in parts):
        raise SettingsError("A search needs many labelled bags to score. Use cross-validation.")
    require_dask(job.scheduler)
    candidates = cells(checked)
    require_memory(job, plan, candidates)
    shape = [len(values) for values in checked.values()]
    scores, is_scored = np.zeros(len(candidates)), np.zeros(len(candidates), bool)

    def post_scores() -> None:
        so_far = np.where(is_scored, scores, np.nan).reshape(shape)
        watched.post(GRID_SO_FAR, Grid(job, checked, so_far, 0.0))

    post_scores()
    with Stopwatch(watched) as stopwatch, ChildMonitor(watched) as child:
        for place, (part, truth) in enumerate(parts):

            def advance(done: float, place: int = place) -> None:
                watched.report(f"Trying {len(candidates):,} settings", (place + done) / len(parts))

            pool = plan.pool if part is plan else plan.pool[part.bags]
            trials = Trials(
                job._plain_estimator(),
                candidates,
                pool,
                part.target,
                part.splits,
                job.seed,
                child,
                advance,
            )
            kept, folds = attrgetter("encoded_predictions"), part.splits.query_folds
            for number, repeats in outcomes(trials, job.scheduler, kept):
                scores[number] += truth.main_score_by_folds(repeats, folds) / len(parts)
                if place == len(parts) - 1:
                    is_scored[number] = True
                    post_scores()
    return Grid(job, checked, scores.reshape(shape), stopwatch.seconds)


def _validations(job: Job, plan: Plan) -> list[tuple[Plan, Target]]:
    """Given test bags serve only the score, so each fold is searched without them.

    The `bags` of each plan are those of the pool that it keeps.
    """
    parts = []
    for repeat, fold in plan.splits.fold_names():
        training, validation = plan.splits.sides(repeat, fold)[0], plan.splits.validation(fold)
        bags = np.append(training, validation)
        target = plan.target[bags].narrowed()
        truth = replace(target, codes=target.codes.copy())
        splits: Splits | None
        if not len(validation):
            splits = inner_splits(target.codes, group_numbers(plan.pool, bags), job.seed)
        else:
            places = np.arange(len(training), len(bags))
            splits = splits_that_test(places, len(bags), job._plain_estimator())
            truth.codes[: len(training)] = UNKNOWN
        if splits is None:
            raise SettingsError("The training bags are too few for a search.")
        parts.append(
            (replace(plan, target=target, splits=splits, bags=bags), truth[splits.queries])
        )
    return parts
