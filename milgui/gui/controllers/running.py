"""Runs a job, or a race, and says what there is to see meanwhile."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from PySide6.QtCore import Signal

from engine.evaluation.job import Job
from engine.evaluation.result import Race, Result
from engine.runtime.monitor import Monitor
from milgui.gui.state.scheduler import Policy, TaskQueue
from milgui.gui.state.session import Source
from milgui.gui.state.wording import job_title
from milgui.gui.tabs.live.panel import Frame
from .controller import Context, Controller
from .preflight import Objection, Preflight, ask_to_go_on

# Drawing holds the GIL, which would add to the measured time of a short run.
UNDISTURBED_SECONDS = 0.08
# Drawing also takes part of a core, which would slow a race's long runs but not its short ones.
RACE_REDRAW_SECONDS = 0.12

Work = Callable[[Job, Monitor], Result]


def _run(job: Job, monitor: Monitor) -> Result:
    from engine.evaluation.running import run

    return run(job, monitor)


def _run_and_score(work: Work, job: Job, monitor: Monitor) -> Result:
    """Reads the scores on the worker's thread, so that the window need not work them out."""
    return work(job, monitor).with_scores()


class Running(Controller):
    """Only a finished run reaches the session."""

    progressed = Signal()
    stopped = Signal()
    failed = Signal(object)  # the error

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.tasks = TaskQueue(self, Policy.TIMED)
        self.tasks.polled.connect(self._show_progress)
        self.racing = self.compiling = False
        self.entrants: Sequence[Job] = ()
        self.frames: list[Frame] = []  # the latest of each entrant that has started
        self._started_on: Source | None = None
        self._chosen_method = ""
        self._next_snapshot_at = 0.0
        self._work: Work = _run
        self._optimistic = False

    def start(
        self, job: Job, *, race: bool = False, optimistic: bool = False, work: Work | None = None
    ) -> None:
        """`work` takes the place of an ordinary run, and of its forecast."""
        self._optimistic = optimistic
        self._started_on, self._chosen_method, self.racing = self._session.source, job.method, race
        self.entrants = job.entrants() if race else [job]
        self._work = work or partial(Preflight(self.entrants).then, _run)
        self._begin()

    def stop(self) -> None:
        if self.tasks.busy:
            self._take_snapshot()
            self.tasks.stop()
            self._keep_finished()
            self.stopped.emit()

    def _keep_finished(self) -> None:
        """Adds the finished runs of a race that ends early to the history."""
        if self._started_on and (results := [each.result for each in self.frames if each.result]):
            self._session.add(self._started_on, results)

    def _begin(self) -> None:
        if self._started_on is self._session.source:  # other data may be open after a question
            self.frames = []
            self._start_next(may_repeat=self.racing)

    def _fail(self, error: BaseException) -> None:
        self._keep_finished()
        if isinstance(error, Objection):
            self.compiling = False
            self.stopped.emit()
            ask_to_go_on(self._window, error, self._begin)
        else:
            self.failed.emit(error)

    def _start_next(self, *, may_repeat: bool) -> None:
        job, self.compiling = self.entrants[len(self.frames)], False
        self.frames.append(Frame(job, Monitor(traced=False).snapshot(), {}))
        self._next_snapshot_at = UNDISTURBED_SECONDS
        finish = partial(self._finish, may_repeat)
        self.tasks.start(
            job_title(job), partial(_run_and_score, self._work, job), finish, self._fail
        )
        self.progressed.emit()

    def _show_progress(self) -> None:
        if self.tasks.seconds < self._next_snapshot_at:
            return
        if self.racing:
            self._next_snapshot_at = self.tasks.seconds + RACE_REDRAW_SECONDS
        before, was_compiling = self.frames[-1], self.compiling
        self._take_snapshot()
        now = self.frames[-1]
        # Redrawing the same picture would take much of the interpreter from the compiler.
        if (
            self.compiling != was_compiling
            or now.posted is not before.posted
            or not np.array_equal(now.work.trace[-1], before.work.trace[-1])
        ):
            self.progressed.emit()

    def _take_snapshot(self) -> None:
        if monitor := self.tasks.monitor:
            self.frames[-1] = Frame(self.frames[-1].job, monitor.snapshot(), monitor.posted)
            self.compiling = monitor.compiling

    def _finish(self, may_repeat: bool, result: Result) -> None:
        if may_repeat and result.was_cold:
            self.frames.pop()
            self._start_next(may_repeat=False)
            return
        self.frames[-1] = Frame.of(
            self._session.with_optimism_warning(result, from_grid=self._optimistic)
        )
        if len(self.frames) < len(self.entrants):
            self._start_next(may_repeat=True)
            return
        results = tuple(frame.result for frame in self.frames if frame.result)
        assert self._started_on is not None
        runs = self._session.add(self._started_on, results, Race(results) if self.racing else None)
        self._session.restore(
            next(run for run in runs if run.result.job.method == self._chosen_method)
        )
