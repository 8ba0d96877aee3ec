"""Saves the chosen method as a trained model, and classifies new bags with a saved one."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtGui import QAction

from engine.data.absent import require_values
from engine.data.stand_in import is_stand_in
from engine.evaluation.job import Job
from engine.evaluation.protocols import GivenSplits, LeaveOneOut, NewBags
from engine.runtime.errors import MilError
from engine.runtime.monitor import Monitor
from engine.storage.model import Model, train
from engine.storage.model_file import MODEL_SUFFIX, load_model, require_saveable, save_model
from engine.storage.origin import Origin
from milgui.gui.forms.importing.advice import without_flags
from milgui.gui.state.session import Source
from milgui.gui.state.wording import counted, method_name
from milgui.gui.widgets.actions import action
from milgui.gui.widgets.file_dialogs import ask_for_file, ask_to_write
from .controller import Context, Controller
from .opening import Opening
from .preflight import Preflight
from .running import Running
from .writing import Writing


class Models(Controller):
    classifying = Signal()

    def __init__(
        self, context: Context, opening: Opening, writing: Writing, running: Running
    ) -> None:
        super().__init__(context)
        self._opening, self._writing, self._running = opening, writing, running
        self._model: Model | None = None
        self.save_action = action(self, "Save &model…", self._choose_where)
        self.classify_action = action(self, "&Classify with a model…", self._choose_model)
        self.examples_action = self._option(
            "&Keep training bags in models",
            "A saved model holds its training bags and their names, for explanations",
        )
        self.test_bags_action = self._option(
            "Train models on test &bags too",
            "A saved model also learns from the bags that a split column marks as test",
        )
        self._need_data(self.save_action)
        options = (self.examples_action, self.test_bags_action)
        self.actions = [self.save_action, *options, self.classify_action]
        self._session.source_changed.connect(self._forget_model)

    def open(self, path: Path) -> None:
        """Shows the model's settings and any training bags, and offers to classify a file."""
        self._opening.read(
            path.name, lambda monitor: load_model(path, monitor=monitor), partial(self._show, path)
        )

    def choose_new_bags(self, *, folder: bool = False) -> None:
        """While a model's data and settings are unchanged, it is the model that classifies."""
        model = self._model
        if model and self._is_set_up_for(model):
            self._opening.choose_new_bags(
                partial(self._classify, model), folder=folder, **model.options
            )
        else:
            self._opening.choose_new_bags(folder=folder)

    def _option(self, text: str, tip: str) -> QAction:
        option = QAction(text, self)
        option.setCheckable(True)
        option.setStatusTip(tip)
        return option

    def _is_set_up_for(self, model: Model) -> bool:
        try:
            job = self._form.job(LeaveOneOut())
        except MilError:
            return False
        parts = ("method", "settings", "seed", "calibrate", "threshold")
        return (
            not job.tune
            and job.prediction_task.name == model.job.prediction_task.name
            and all(getattr(job, name) == getattr(model.job, name) for name in parts)
            and job.positive_label in (None, model.estimator.positive_label_)
        )

    def _forget_model(self) -> None:
        """Consent to put one data set's bags in a model does not carry over to the next."""
        self._model = None
        self.examples_action.setChecked(False)
        self.test_bags_action.setChecked(False)

    def _choose_model(self) -> None:
        kind = f"Models (*{MODEL_SUFFIX})"
        ask_for_file(self._window, "Choose the model", self._opening.folder(), self.open, kind)

    def _show(self, path: Path, model: Model) -> None:
        data = model.job.data
        self._session.origins[data] = Origin(path, options=model.options)
        what = "Totals of the training bags" if is_stand_in(data) else "The training bags"
        self._session.open(Source(data, None, f"{what} of the model {path.name}."))
        self._model = model
        self._form.set_job(model.job)
        self._form.protocol.set_kind(NewBags)
        self._opening.remember(path)
        self._notice.say(
            f"{path.name} is {method_name(model.job)}, trained on {counted(len(data), 'bag')}.",
            offer=("Choose the file to classify…", self.choose_new_bags),
            second_offer=("Choose a folder…", partial(self.choose_new_bags, folder=True)),
        )

    def _classify(self, model: Model) -> None:
        new = self._session.new_bags
        assert new is not None
        try:
            job = self._form.job(NewBags(new))
        except MilError as error:
            self._notice.say(str(error), "error")
            return
        self.classifying.emit()
        self._running.start(job, work=lambda _, monitor: model.classify(new, monitor, by=job.by))

    def _choose_where(self) -> None:
        try:
            # Of the kinds of evaluation, only given splits decide what a model learns from.
            is_split = self._form.protocol.kind is GivenSplits
            job = self._form.job(None if is_split else LeaveOneOut())
            require_values(job.data.store)
            require_saveable(job)
        except MilError as error:
            self._form.show_problem(error)
            return
        bags = "the split’s training bags" if is_split else "the labelled bags"
        ask_to_write(
            self._window,
            f"Train {method_name(job)} on {bags}, and save it",
            self._opening.suggestion(job.data.name, job.method),
            {"Model": MODEL_SUFFIX},
            lambda path, _: self._save(job, path),
        )

    def _save(self, job: Job, path: Path) -> None:
        options = self._options_of(job.data)
        with_examples = self.examples_action.isChecked()
        with_test_bags = self.test_bags_action.isChecked()
        notes: list[str] = []

        def write(job: Job, monitor: Monitor) -> None:
            model = train(job, monitor, options=options, with_test_bags=with_test_bags)
            save_model(model, path, with_examples=with_examples, monitor=monitor)
            notes.extend(map(without_flags, monitor.notes))

        def saved() -> None:
            self._opening.remember(path)
            if notes:
                self._notice.say("\n".join([f"Saved {path.name}.", *notes]), "warning")

        preflight = Preflight([job], _as_costly_as_training)
        self._writing.write(path, partial(preflight.then, write, job), saved)


def _as_costly_as_training(job: Job) -> Job:
    """Classifying one new bag is one fit."""
    return replace(job, protocol=NewBags(job.data[:1]))
