"""Forecasts a job before it starts: refuses what cannot fit, and asks before hours of work."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from PySide6.QtWidgets import QWidget

from engine.evaluation.job import Job
from engine.runtime.errors import MilError
from engine.runtime.monitor import Monitor
from milgui.gui.state.scheduler import set_task_note
from milgui.gui.widgets.prompts import confirm

T = TypeVar("T")


class LongJob(Exception):
    """The work has not begun, since the user must agree to it first."""


class Preflight:
    """For one press of a button: a job, or all the entrants of a race."""

    def __init__(
        self, jobs: Sequence[Job], stand_in: Callable[[Job], Job] = lambda job: job
    ) -> None:
        """`stand_in` gives the run that costs what the work on a job does."""
        self._jobs, self._stand_in = jobs, stand_in
        self._summaries: dict[Job, str] | None = None

    def then(self, work: Callable[[Job, Monitor], T], job: Job, monitor: Monitor) -> T:
        """Called on the worker. Only the first call forecasts, and may raise `LongJob`."""
        if self._summaries is None:
            self._forecast(monitor)
        set_task_note((self._summaries or {}).get(job, ""))
        return work(job, monitor)

    def _forecast(self, monitor: Monitor) -> None:
        from engine.evaluation.forecast.estimate import forecast

        summaries, warnings = {}, []
        for job in self._jobs:
            name = f"{job.declaration.title}: " if len(self._jobs) > 1 else ""
            try:
                expected = forecast(self._stand_in(job), monitor)
            except MilError as error:
                error.args = (f"{name}{error}",)
                raise
            summaries[job] = expected.summary or ""
            if expected.warning:
                warnings.append(f"{name}{expected.warning}")
        self._summaries = summaries
        if warnings:
            raise LongJob("\n\n".join(warnings))


def ask_to_go_on(window: QWidget, objection: LongJob, go_on: Callable[[], object]) -> None:
    confirm(window, "A long job", str(objection), "Start anyway", go_on)
