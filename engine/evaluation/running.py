"""Runs a job. Importing this loads numba and scikit-learn, which takes about a second."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from engine.data.absent import require_values
from engine.data.targets import AS_NUMBERS, UNKNOWN, read_numbers
from engine.methods.contract.answers import Answers
from engine.methods.contract.capabilities import SharesFolds
from engine.methods.registry import METHODS
from engine.runtime.arrays import Ints
from engine.runtime.cluster.address import require_dask
from engine.runtime.compiled.stopwatch import Stopwatch
from engine.runtime.monitor import Monitor
from .decisions.rule import Rule
from .fold_choices import Choices, answer_with_choices
from .given.folds import GivenFolds
from .job import Job
from .memory_check import require_memory
from .no_signal import no_signal, no_signal_in_numbers
from .overlap import overlap_warnings
from .protocols import Plan
from .result import Race, Result
from .scoring import scored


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
    method = METHODS[job.method]
    plan = job.protocol.plan(job.data, job.positive_label, job.seed)
    choices = Choices()
    require_dask(job.scheduler)
    require_memory(job, plan)
    monitor.report(f"{method.label}, {job.protocol}")
    with Stopwatch(monitor) as stopwatch:
        if _folds_choose(job, plan):
            repeats, choices = answer_with_choices(job, plan, monitor)
        else:
            answer_folds = job.estimator().answer_folds
            repeats = answer_folds(plan.pool, plan.target, plan.splits, monitor, job.scheduler)
            if job.threshold is not None:
                rule = Rule(threshold=float(job.threshold))
                repeats = [rule.applied(each, plan.target.classes.positive) for each in repeats]
                choices = Choices((), (float(job.threshold),) * len(plan.splits.fold_names()))
    return result_of(job, plan, repeats, stopwatch, choices)


def _folds_choose(job: Job, plan: Plan) -> bool:
    """A fixed threshold is applied fold by fold, for live views, unless the folds share work."""
    if job.tune or job.learns_rule or isinstance(plan.splits, GivenFolds):
        return True
    if job.threshold is None:
        return False
    method = job.estimator()
    return not (isinstance(method, SharesFolds) and method.shares_folds(plan.pool, plan.splits))


def result_of(
    job: Job,
    plan: Plan,
    repeats: Sequence[Answers],
    stopwatch: Stopwatch,
    choices: Choices,
    estimator: Any = None,
) -> Result:
    monitor = stopwatch.monitor
    truth, strangers = truth_of(plan)
    warnings = (*overlap_warnings(job, plan, monitor), *plan.warnings, *monitor.notes)
    if job.is_regression:
        warnings = (AS_NUMBERS,) * (job.task is None) + warnings
        warnings += no_signal_in_numbers(job.method, read_numbers(labels_of(plan)), repeats)
    else:
        warnings += _one_class(repeats, truth)
        warnings += no_signal(job, truth, repeats, plan.target.classes)
    if strangers:
        odd = (
            "The label {!r} is no number"
            if job.is_regression
            else "No training bag has the label {!r}"
        )
        warnings += (
            f"{odd.format(strangers[0])}. Bags with such labels "
            f"({len(strangers)}) are left out of the scores.",
        )
    result = Result(
        job,
        plan.queried,
        plan.bags,
        plan.target.classes,
        truth,
        tuple(repeats),
        plan.splits,
        None,
        monitor.snapshot(),
        stopwatch.seconds,
        stopwatch.compile_seconds,
        monitor.posted,
        warnings,
        *choices,
        estimator=estimator,
    )
    return scored(result)


def _one_class(repeats: Sequence[Answers], truth: Ints) -> tuple[str, ...]:
    for answers in repeats:
        if len(answers.codes) > 1 and len(np.unique(answers.codes)) == 1:
            warning = f"Every bag was predicted as {answers.predictions.tolist()[0]!r}"
            if len(np.unique(truth[truth != UNKNOWN])) < 2:  # which may well be right
                return (f"{warning}.",)
            return (
                f"{warning}, so the method does not tell the classes apart. "
                "Try other settings or scaling.",
            )
    return ()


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
