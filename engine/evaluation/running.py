"""Runs a job. Importing this loads numba and scikit-learn, which takes about a second."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from engine.data.absent import require_values
from engine.data.targets import UNKNOWN, read_numbers
from engine.methods.contract.answers import Answers
from engine.runtime.arrays import Ints
from engine.runtime.cluster.address import require_dask
from engine.runtime.compiled.stopwatch import Stopwatch
from engine.runtime.monitor import Monitor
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
    require_memory(job, plan)
    label = job.declaration.label
    monitor.report(f"Tuning {label}" if job.tune else f"{label}, {job.protocol}")
    with Stopwatch(monitor) as stopwatch:
        repeats, choices = Learner.of(job).answer_folds(
            plan.pool, plan.target, plan.splits, monitor, job.scheduler
        )
    result = result_of(job, plan, repeats, stopwatch, choices)
    if not isinstance(job.protocol, NewBags):
        return result
    training, estimator = np.arange(len(plan.kept)), job.estimator(**choices[0].settings)
    checks = checks_from(estimator, plan.pool[training], plan.target[training], monitor)
    return checks.applied(result, monitor)


def result_of(
    job: Job,
    plan: Plan,
    repeats: Sequence[Answers],
    stopwatch: Stopwatch,
    choices: Sequence[Choice],
    estimator: Any = None,
) -> Result:
    monitor = stopwatch.monitor
    truth, unknown_labels = truth_of(plan)
    result = Result(
        job,
        plan.queried,
        plan.bags,
        plan.target.classes,
        truth,
        tuple(repeats),
        plan.splits,
        plan.units.numbers[plan.splits.queries],
        monitor.snapshot(),
        stopwatch.seconds,
        stopwatch.compile_seconds,
        monitor.posted,
        (*plan.warnings, *job.notices, *monitor.notes),
        tuple(each.settings for each in choices) if job.tune else (),
        tuple(each.rule.threshold for each in choices if each.rule.threshold is not None),
        estimator=estimator,
    )
    return with_warnings(result, unknown_labels, monitor)


def truth_of(plan: Plan) -> tuple[Ints, list[Any]]:
    """The queries' class codes, and those of their labels that are no class."""
    labels = labels_of(plan)
    code_of = {value: code for code, value in enumerate(plan.target.classes.values.tolist())}
    code_of = {_spelling(value): code for value, code in code_of.items()} | code_of
    codes = [
        UNKNOWN if label is None else code_of.get(label, code_of.get(_spelling(label), UNKNOWN))
        for label in labels
    ]
    if plan.target.classes.are_numbers:
        codes = np.where(np.isnan(read_numbers(labels)), UNKNOWN, 0).tolist()
    pairs = zip(labels, codes, strict=True)
    return np.array(codes), [
        label for label, code in pairs if label is not None and code == UNKNOWN
    ]


def labels_of(plan: Plan) -> list[Any]:
    labels = plan.queried.labels
    return [None] * len(plan.bags) if labels is None else list(labels[plan.bags].tolist())


def _spelling(label: Any) -> str:
    """One file's 1 is another's "1", if that also has words; a spreadsheet turns True to TRUE."""
    text = str(label)
    return text.lower() if text.lower() in ("true", "false") else text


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
