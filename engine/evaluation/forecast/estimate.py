"""What a job will take, estimated before it runs.

Memory is worked out from sizes, by each method. Time depends on how well bounds work on the data
and on the machine, so it is extrapolated from pilot runs on samples of the bags.
"""

from dataclasses import dataclass

from engine.evaluation.job import Job
from engine.evaluation.memory_check import lighter_methods, require_memory
from engine.evaluation.planning import plan_of
from engine.runtime.limits import in_units
from engine.runtime.monitor import Monitor
from .pilots import could_be_long, extrapolated_seconds, passes_over

LONG_SECONDS = 3600.0
_NOTABLE_BYTES = 10**9
_UNITS = {"year": 365 * 86400, "day": 86400, "hour": 3600, "minute": 60}  # in seconds


@dataclass(frozen=True)
class Forecast:
    """What a job will need, from `forecast`.

    Attributes
    ----------
    memory : int
        Bytes beyond the data as it is held now. It errs high, for a large job by up to twice.
    seconds : float or None
        None for a job that is surely short.
    advice : str
        On making a long job shorter.
    """

    memory: int
    seconds: float | None = None
    advice: str = ""

    @property
    def summary(self) -> str | None:
        """A sentence, unless the job is small."""
        memory = f"up to {in_units(self.memory)} of memory"
        if self.seconds is not None:
            return f"Estimated: {_roughly(self.seconds)}, and {memory}."
        return f"Estimated: {memory}." if self.memory >= _NOTABLE_BYTES else None

    @property
    def warning(self) -> str | None:
        if self.seconds is None or self.seconds < LONG_SECONDS:
            return None
        return (
            f"This may take {_roughly(self.seconds)}, judging by trials on samples of the bags. "
            f"{self.advice}".rstrip()
        )


def forecast(job: Job, monitor: Monitor | None = None) -> Forecast:
    """Estimate a job's memory from its sizes, and its time from trials on samples of its bags.

    It is quick for a small job, and takes a few seconds for a large one. Nothing is estimated for
    a cluster, whose machines are not this one.

    Parameters
    ----------
    job : Job
    monitor : Monitor, optional
        Lets another thread watch or stop the work.

    Returns
    -------
    Forecast
        With `memory` in bytes, which errs high, and `seconds`, which is None for a short job.

    Raises
    ------
    DataError
        With advice, if the job may not fit in memory, unless its `memory_check` is False.
    """
    if job.scheduler is not None:
        return Forecast(0)
    monitor = monitor or Monitor(traced=False)
    plan = plan_of(job, monitor)
    memory, passes = require_memory(job, plan), passes_over(job, plan)
    if not could_be_long(job, plan, passes):
        return Forecast(memory)
    seconds = passes * extrapolated_seconds(job, plan, monitor)
    return Forecast(memory, seconds, _advice(job, passes))


def _advice(job: Job, passes: int) -> str:
    ways = lighter_methods(job)
    if job.tune:
        ways.append("tune on a sample of the bags")
    if passes > 10:
        ways.append(f"use fewer folds than {passes:,}, since each is worked out anew")
    return f"To shorten it, {', or '.join(ways)}." if ways else ""


def _roughly(seconds: float) -> str:
    """One significant digit, since a trial cannot tell more."""
    if seconds < 45:
        return "under a minute"
    unit = next((unit for unit, size in _UNITS.items() if seconds >= size), "minute")
    count = max(1, round(float(f"{seconds / _UNITS[unit]:.1g}")))
    return f"roughly {count:,} {unit}{'s' if count > 1 else ''}"
