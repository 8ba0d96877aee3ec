"""Says how long a job may take, before it starts."""

from functools import partial

from engine.evaluation.job import Job
from .terminal import say, with_progress


def look_ahead(job: Job) -> None:
    """A script cannot be asked, so a long job goes on after its warning."""
    from engine.evaluation.forecast.estimate import forecast

    expected = with_progress(partial(forecast, job))
    if expected.summary:
        say(expected.summary)
    if expected.warning:
        say(f"Warning: {expected.warning} Ctrl-C stops it.")
