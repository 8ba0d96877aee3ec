"""The Run menu: turns a press of Run, Race or a tuning button into a job, and starts it."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtGui import QAction, QKeySequence

from engine.data.absent import Absent
from engine.data.stand_in import NO_EXAMPLES, is_stand_in
from engine.evaluation.job import Job
from engine.evaluation.protocols import GivenSplits, HoldOut, KFold, NewBags, Protocol
from engine.methods.registry import AUTO_METHOD, METHODS, WEKA_METHOD
from engine.runtime.errors import MilError, SettingsError
from milgui.gui.widgets.actions import action
from milgui.gui.widgets.basics import Offer
from .controller import Context, Controller, Then
from .running import Running
from .tuning import Tuning


def _require_settings(job: Job) -> None:
    if not job.declaration.parameters:
        raise SettingsError(f"{job.declaration.title} has no settings to search.")


class RunCommands(Controller):
    about_to_start = Signal(str)  # "run", "classify", "race", "search" or "nested"
    data_missing = Signal(str)  # why the open data has no values to run on

    def __init__(
        self, context: Context, running: Running, tuning: Tuning, stop: Callable[[], None]
    ) -> None:
        super().__init__(context)
        self._running, self._tuning = running, tuning
        self.run = self._action("&Run", self._run, "Ctrl+R", "Run the job")
        tip = "Run the job under every method of its family"
        self.race = self._action("R&ace", partial(self._run, race=True), "Ctrl+Shift+R", tip)
        self.stop = self._action("&Stop", stop, "Esc", "Stop running, opening or saving")
        tip = "Score a grid of settings of the chosen method"
        self.search = self._action("Search the se&ttings", self._search, "Ctrl+T", tip)
        tip = "Choose the values that tuning tries for the chosen method"
        self.edit_grid = action(self, "Edit the tuning &grid…", self._edit_grid, tip=tip)
        tip = "Run the chosen method, with each fold's settings chosen without that fold"
        self.nested = self._action("&Nested cross-validation", self._nest, "Ctrl+Shift+T", tip)
        tip = "Score the method that tries several methods and scalings for you"
        self.auto = self._action("Run A&uto", self._run_auto, "Ctrl+U", tip)
        self.weka = action(
            self, "Use the &Weka preset", partial(self._form.set_method, WEKA_METHOD)
        )

    def _action(self, text: str, effect: Callable[[], None], keys: str, tip: str) -> QAction:
        native = QKeySequence(keys).toString(QKeySequence.SequenceFormat.NativeText)
        return action(self, text, effect, keys, f"{tip} ({native})")

    def _run(self, *, race: bool = False) -> None:
        purpose = "classify" if self._form.protocol.kind is NewBags else "run"
        job = self._job("race" if race else purpose)
        if job and (not job.tune or self._has_grid(job, partial(self._run, race=race))):
            job = self._tuning.nested(job) if job.tune else job
            self._running.start(job, race=race, optimistic=self._tuning.is_optimistic(job))

    def _run_auto(self) -> None:
        protocol = self._form.protocol
        self._form.set_method(AUTO_METHOD)
        if protocol.kind not in (NewBags, GivenSplits):
            protocol.choose_possible_folds(self._form.task.prediction_task)
        self._run()

    def next_runs(self, job: Job) -> list[Offer]:
        """After one held-out bag: all bags by the same method, or by its fastest variant."""
        if not isinstance(job.protocol, HoldOut):
            return []
        offers: list[Offer] = [("Test all the bags", partial(self._test_all, job, job.method))]
        fastest = job.declaration.fastest_twin
        if fastest and fastest != job.method:
            text = f"All by {METHODS[fastest].label}"
            offers.append((text, partial(self._test_all, job, fastest)))
        return offers

    def _test_all(self, job: Job, method: str) -> None:
        if self.run.isEnabled():
            self._form.set_job(job)
            self._form.set_method(method)
            self._form.protocol.choose_possible_folds(job.prediction_task)
            self._run()

    def _search(self) -> None:
        """A second file must not be used to rank settings."""
        protocols = self._form.protocol
        self._score_more_than_one_bag()
        job = self._job("search", protocols.k_fold() if protocols.kind is NewBags else None)
        if job and self._has_grid(job, self._search):
            self._tuning.search(job)

    def _nest(self) -> None:
        self._score_more_than_one_bag()
        if (job := self._job("nested")) and self._has_grid(job, self._nest):
            job = self._tuning.nested(job)
            self._running.start(job, optimistic=self._tuning.is_optimistic(job))

    def _edit_grid(self) -> None:
        try:
            job = self._form.job(HoldOut())  # the grid does not depend on the evaluation
            _require_settings(job)
        except MilError as error:
            self._form.show_problem(error)
        else:
            self._tuning.edit_grid(job)

    def _has_grid(self, job: Job, try_again: Then) -> bool:
        """A method without a grid of its own asks the user for one first."""
        if job.declaration.parameters and not self._tuning.axes_for(job):
            self._tuning.edit_grid(job, try_again)
            return False
        return True

    def adopt(self, job: Job) -> None:
        self._tuning.note_adopted(job)
        if self._form.protocol.kind is NewBags and self._session.new_bags is not None:
            new = self._session.new_bags
            job = replace(job, protocol=NewBags(new), by=self._form.by.names_in(new))
        self._form.set_job(job)
        self._say("Adopted. Press Run to use the settings.")

    def _score_more_than_one_bag(self) -> None:
        if self._form.protocol.kind is HoldOut:
            self._form.protocol.set_kind(KFold)

    def _job(self, purpose: str, protocol: Protocol | None = None) -> Job | None:
        if is_stand_in(self._source.bags):
            self._notice.say(f"{NO_EXAMPLES} It can only classify new bags.", "warning")
            return None
        if isinstance(store := self._source.bags.store, Absent):
            self.data_missing.emit(store.reason)
            return None
        try:
            job = self._form.job(protocol)
            if purpose == "search":
                _require_settings(job)
        except MilError as error:
            self._form.show_problem(error)
            return None
        self.about_to_start.emit(purpose)
        return job
