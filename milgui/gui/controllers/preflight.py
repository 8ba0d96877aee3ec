"""Forecasts a job before it starts: and asks before hours of work or work that may not fit."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TypeVar

from PySide6.QtWidgets import QWidget

from engine.evaluation.job import Job
from engine.runtime.errors import MilError
from engine.runtime.limits import MayNotFit
from engine.runtime.monitor import Monitor
from milgui.gui.state.errors import explain
from milgui.gui.state.scheduler import set_task_note
from milgui.gui.widgets.prompts import confirm

T = TypeVar("T")
_RISK = (
    "The estimate errs high, so it may still fit. If it does not, the system may close milgui, "
    "so save your work first."
)


class Objection(Exception):
    """The work waits until the user agrees to it."""

    def __init__(self, question: str, title: str, verb: str) -> None:
        super().__init__(question)
        self.title, self.verb = title, verb

    @classmethod
    def to_time(cls, warnings: Sequence[str]) -> Objection:
        return cls("\n\n".join(warnings), "A long job", "Start anyway")

    @classmethod
    def to_memory(cls, refusals: Sequence[str], warnings: Sequence[str] = ()) -> Objection:
        return cls("\n\n".join([*refusals, _RISK, *warnings]), "Too little memory", "Run anyway")


class Preflight:
    """For one press of a button: a job, or all the entrants of a race.

    It makes each `Objection` once. To call it again is to overrule that.
    """

    def __init__(
        self, jobs: Sequence[Job], stand_in: Callable[[Job], Job] = lambda job: job
    ) -> None:
        """`stand_in` gives the run that costs what the work on a job does."""
        self._jobs, self._stand_in = jobs, stand_in
        self._summaries: dict[Job, str] | None = None
        self._memory_check = True

    def then(self, work: Callable[[Job, Monitor], T], job: Job, monitor: Monitor) -> T:
        """Called on the worker. Only the first call forecasts."""
        if self._summaries is None:
            self._forecast(monitor)
        set_task_note((self._summaries or {}).get(job, ""))
        try:
            return work(job if self._memory_check else job._without_memory_check(), monitor)
        except MayNotFit as error:  # less is free than at the forecast
            self._memory_check = False
            raise Objection.to_memory([self._name_of(job) + explain(error)]) from None

    def _forecast(self, monitor: Monitor) -> None:
        from engine.evaluation.forecast.estimate import forecast

        summaries, refusals, warnings = {}, [], []
        for job in self._jobs:
            name = self._name_of(job)
            try:
                stand_in = self._stand_in(job)
                try:
                    expected = forecast(stand_in, monitor)
                except MayNotFit as error:
                    refusals.append(name + explain(error))
                    expected = forecast(stand_in._without_memory_check(), monitor)
            except MilError as error:
                error.args = (f"{name}{error}",)
                raise
            summaries[job] = expected.summary or ""
            if expected.warning:
                warnings.append(f"{name}{expected.warning}")
        self._summaries, self._memory_check = summaries, not refusals
        if refusals:
            raise Objection.to_memory(refusals, warnings)
        if warnings:
            raise Objection.to_time(warnings)

    def _name_of(self, job: Job) -> str:
        return f"{job.declaration.title}: " if len(self._jobs) > 1 else ""


def ask_to_go_on(window: QWidget, objection: Objection, go_on: Callable[[], object]) -> None:
    confirm(window, objection.title, str(objection), objection.verb, go_on)
