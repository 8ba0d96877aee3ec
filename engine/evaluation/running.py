"""Runs a job. Importing this loads numba."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from engine.data.absent import require_values
from engine.data.labels import UNKNOWN
from engine.runtime.cluster.address import require_dask
from engine.runtime.compiled.stopwatch import Stopwatch
from engine.runtime.monitor import Monitor
from engine.targets.answers import Answers
from engine.targets.target import Target
from .fold_models import FoldModels
from .job import Job
from .learner import Choice, Learner
from .memory_check import require_memory
from .new_bags.checks import checks_from
from .planning import plan_of
from .protocols import NewBags, Plan
from .result import Race, Result
from .score_warnings import with_warnings


def run(job: Job, monitor: Monitor | None = None) -> Result:
    """Run a job.

    Parameters
    ----------
    job : Job
    monitor : Monitor, optional
        Lets another thread watch or stop the work. A monitor serves one run.

    Returns
    -------
    Result

    Raises
    ------
    Cancelled
        If the monitor is cancelled.

    Examples
    --------
    >>> from milgui import Job, LeaveOneOut, load_sample, run
    >>> result = run(Job(load_sample("musk1"), "falcon+", {"citers": 4}, LeaveOneOut()))
    >>> result.work.distance_calculations < result.work.all_pairs
    True
    """
    require_values(job.data.store)
    monitor = monitor or Monitor()
    plan = plan_of(job, monitor)
    require_dask(job.scheduler)
    models = FoldModels(plan.pool, require_memory(job, plan))
    label = job.declaration.label
    monitor.report(f"Tuning {label}" if job.tune else f"{label}, {job.protocol}")
    with Stopwatch(monitor) as stopwatch:
        repeats, choices = Learner.of(job).answer_folds(
            plan.pool, plan.target, plan.splits, monitor, job.scheduler, models
        )
    result = result_of(job, plan, repeats, stopwatch, choices, models=models)
    if not isinstance(job.protocol, NewBags):
        return result
    training, estimator = np.arange(len(plan.kept)), job._plain_estimator(**choices[0].settings)
    checks = checks_from(estimator, plan.pool[training], plan.target[training], monitor)
    return checks.applied(result, monitor)


def result_of(
    job: Job,
    plan: Plan,
    repeats: Sequence[Answers],
    stopwatch: Stopwatch,
    choices: Sequence[Choice],
    estimator: Any = None,
    models: FoldModels | None = None,
) -> Result:
    monitor = stopwatch.monitor
    truth, unknown_labels = truth_of(plan)
    learned = plan.kept[plan.target.codes[: len(plan.kept)] != UNKNOWN]
    on_labels = job.prediction_task.training_notices(job.data, learned)
    result = Result(
        job,
        plan.queried,
        plan.bags,
        truth.outputs,
        truth.codes,
        tuple(repeats),
        plan.splits,
        plan.units.numbers[plan.splits.queries],
        monitor.snapshot(),
        stopwatch.seconds,
        stopwatch.compile_seconds,
        monitor.posted,
        (*plan.warnings, *on_labels, *job.notices, *monitor.notes),
        tuple(each.settings for each in choices) if job.tune else (),
        tuple(each.rule.threshold for each in choices if each.rule.threshold is not None),
        estimator=estimator,
        fold_models=models or FoldModels(),
    )
    return with_warnings(result, unknown_labels, monitor)


def truth_of(plan: Plan) -> tuple[Target, list[Any]]:
    """The queries' labels as a target, and those of the labels that the model cannot predict."""
    own = plan.queried.labels
    labels = [None] * len(plan.bags) if own is None else own[plan.bags].tolist()
    truth = plan.target.of_tested(plan.target.outputs, labels)
    unknown = [labels[row] for row in np.flatnonzero(truth.codes == UNKNOWN)]
    return truth, [label for label in unknown if label is not None]


def race(job: Job, monitor_for: Callable[[Job], Monitor] = lambda _: Monitor()) -> Race:
    """Run a job under every method of its family, one at a time, so that times compare.

    Parameters
    ----------
    job : Job
    monitor_for : callable, optional
        Gives the monitor for each entrant's job.

    Returns
    -------
    Race
        With the `results`, `speed_up(result)`, and whether the answers are `identical`.
    """
    return Race(tuple(run(entrant, monitor_for(entrant)) for entrant in job.entrants()))
