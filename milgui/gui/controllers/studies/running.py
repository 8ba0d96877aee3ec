"""Runs the study's empty cells, and hands each to the session as it finishes."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import product

from engine.evaluation.study.design import PROGRESS, Progress, Study
from engine.runtime.errors import MilError, SettingsError
from engine.runtime.monitor import Monitor
from engine.storage.cell_folder import CellFolder
from milgui.gui.controllers.controller import Context, Controller
from milgui.gui.controllers.preflight import Objection, ask_to_go_on
from milgui.gui.controllers.tuning import Tuning
from milgui.gui.forms.importing.advice import without_flags
from milgui.gui.state.errors import explain
from milgui.gui.state.scheduler import Policy, TaskQueue
from milgui.gui.state.wording import counted
from milgui.gui.tabs.study.view import StudyView
from .changes import StudyChanges, keeps_cells


def _fill(study: Study, memory_check: bool, monitor: Monitor) -> Study:
    from engine.evaluation.study.filling import filled

    return filled(study, CellFolder(), monitor, explain, memory_check=memory_check)


def _refusals(study: Study) -> list[str]:
    """Why some cells may not fit in memory: the first in full, and how many others there are."""
    refused = [
        f"{entry.title} on {data.name}: {cell.error}"
        for data, entry in product(study.data, study.entries)
        if (cell := study.cells[data.name, entry.name]).may_not_fit
    ]
    if len(refused) > 1:
        return [refused[0], f"{counted(len(refused) - 1, 'other cell')} may not fit either."]
    return refused


class StudyRunning(Controller):
    def __init__(
        self,
        context: Context,
        view: StudyView,
        tuning: Tuning,
        changes: StudyChanges,
    ) -> None:
        super().__init__(context)
        self._view, self._tuning, self._changes = view, tuning, changes
        self._monitor: Monitor | None = None
        self._seen: Progress | None = None
        self.tasks = TaskQueue(self, Policy.TIMED)
        self.tasks.polled.connect(self._collect_cells)
        view.evaluation.changed.connect(self._apply_evaluation)
        self._session.study_changed.connect(self._compare_evaluations)

    def start(self) -> None:
        self._start(memory_check=True)

    def _start(self, *, memory_check: bool) -> None:
        self._view.notice.clear()
        try:
            self._changes.prepare_to_run(self._as_chosen())
        except MilError as error:
            self._show_problem(error)
            return
        self._view.tasks.stop()  # its significance tests would slow the first cell
        study, self._seen = self._session.study, None
        fill = partial(_fill, study, memory_check)
        self.tasks.start("Running the study", fill, self._finish, self._fail)
        self._monitor = self.tasks.monitor

    def stop(self) -> None:
        if self.tasks.busy:
            self.tasks.stop()
            self._end()
            self._say("Stopped. Run study goes on from the cells that are finished.")

    def _as_chosen(self) -> Study:
        study = self._session.study
        if not (study.data and study.entries):
            raise SettingsError("Add at least one data set and one method.", "methods")
        return self._view.evaluation.applied_to(study)

    def _apply_evaluation(self) -> None:
        """At once, unless that would set finished cells aside: those changes wait for Run study."""
        study = self._session.study
        with suppress(MilError):  # it is named at Run study, not while a number is half typed
            chosen = self._view.evaluation.applied_to(study)
            if keeps_cells(study, chosen):
                self._session.set_study(chosen)
        self._compare_evaluations()

    def _compare_evaluations(self) -> None:
        study, is_applied = self._session.study, True
        with suppress(MilError):
            if study.results:
                is_applied = keeps_cells(study, self._view.evaluation.applied_to(study))
        self._view.show_whether_applied(is_applied)

    def _collect_cells(self) -> None:
        assert self._monitor is not None
        progress: Progress | None = self._monitor.posted.get(PROGRESS)
        if progress is not None and progress is not self._seen:
            self._seen = progress
            self._session.advance_study(self._with_cells_of(progress.study))
            self._view.show_running(progress.running)
        if (notes := self._monitor.notes) and notes[-1] != self._view.notice.text:
            self._view.notice.say(notes[-1], "warning")

    def _with_cells_of(self, study: Study) -> Study:
        cells = dict(self._session.study.cells)
        for place in study.cells.keys() - cells.keys():
            cell = cells[place] = study.cells[place]
            if cell.result:
                from_grid = self._tuning.is_optimistic(cell.result.job)
                result = self._session.with_optimism_warning(cell.result, from_grid=from_grid)
                cells[place] = replace(cell, result=result)
        return replace(study, cells=cells)

    def _end(self) -> None:
        self._collect_cells()
        self._monitor = self._seen = None
        self._view.show_running(None)
        self._session.set_study(self._session.study)

    def _finish(self, study: Study) -> None:
        self._end()
        failed = len(study.cells) - len(study.results)
        remark = f" {counted(failed, 'cell')} gave no result: click one to see why."
        self._say("The study is finished." + (remark if failed else ""))
        if refusals := _refusals(study):
            go_on = partial(self._start, memory_check=False)
            ask_to_go_on(self._window, Objection.to_memory(refusals), go_on)

    def _fail(self, error: BaseException) -> None:
        self._end()
        self._say("The study ended early.")
        self._show_problem(error)

    def _show_problem(self, error: BaseException) -> None:
        if not (isinstance(error, SettingsError) and self._view.evaluation.show_problem(error)):
            self._view.notice.say(without_flags(explain(error)), "error")
