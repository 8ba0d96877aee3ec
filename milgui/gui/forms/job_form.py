"""The panel that turns the user's choices into a `Job`."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np
from PySide6.QtCore import QSize, Qt, QTimer, Signal
from PySide6.QtWidgets import QCheckBox, QScrollArea, QWidget

from engine.data.absent import knows_shape
from engine.data.folds import group_numbers
from engine.evaluation.job import Job
from engine.evaluation.protocols import HoldOut, KFold, LeaveOneOut, NewBags, Protocol
from engine.evaluation.tuning.grid import default_axes
from engine.methods.contract.method import Axes
from engine.methods.registry import FIRST_METHOD, METHODS, method_named
from engine.runtime.errors import MilError, SettingsError
from engine.runtime.messages import message_of
from engine.targets.registry import TASK
from milgui.gui.state.saved_settings import as_dict
from milgui.gui.state.session import Session
from milgui.gui.state.wording import (
    count,
    counted,
    heap_avoids_nothing,
    tooltip,
)
from milgui.gui.widgets.basics import (
    Card,
    Line,
    Notice,
    disclosure_button,
    fill_scroll_area,
    note,
    small_button,
)
from milgui.gui.widgets.layout import SPACE
from milgui.samples import SampleRun
from .breakdown_form import BreakdownForm
from .decision_form import DecisionForm
from .importing.advice import without_flags
from .job_options import GENERAL_OPTIONS, POSITIVE, SCHEDULER, TUNE
from .method_chooser import MethodChooser, method_description
from .parameter_form import WIDEST_LABEL, ParameterForm, SettingsForm
from .positive_form import PositiveForm
from .protocol_form import ProtocolForm
from .task_form import TaskForm

_POSITIVE_LABEL = "positive_label"  # the setting, as the engine's errors name it


class JobForm(QScrollArea):
    method_help_requested = Signal()
    evaluation_help_requested = Signal()
    scheduler_changed = Signal(str)
    problem_shown = Signal()  # there is a problem on show

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._session = session
        self.edited_grids: dict[str, Axes] = {}  # for the open data, by method
        self.data_size = Line(role="small")
        self.data_card = Card("", self.data_size)
        self.method = MethodChooser()
        self.method_help = note()
        self.parameters, self.options = SettingsForm(), ParameterForm(GENERAL_OPTIONS)
        self.task, self.positive, self.decisions = TaskForm(), PositiveForm(), DecisionForm()
        self.cluster = ParameterForm([SCHEDULER])  # apart, since projects must not store it
        address = self.cluster.controls[SCHEDULER.name]
        address.setProperty("placeholderText", "This computer")
        self.tune = QCheckBox(TUNE.label)
        self.tune.setToolTip(tooltip(TUNE.help))
        self.protocol, self.by = ProtocolForm(session), BreakdownForm()
        self.problem, self.caution, self.suggestion = Notice(), Notice(), Notice()
        self.more = disclosure_button()
        self.more.toggled.connect(self._show_options)
        self._show_options(False)
        self.help_buttons = (
            small_button(
                "?", "Explain this method and its settings", self.method_help_requested.emit
            ),
            small_button("?", "Explain the evaluations", self.evaluation_help_requested.emit),
        )
        self.method_card = method = Card("Method", controls=self.help_buttons[:1])
        method.add(self.method, self.method_help, self.parameters, self.parameters.more, self.tune)
        self.evaluation_card = evaluation = Card(
            "Evaluation",
            self.protocol,
            self.task,
            self.positive,
            self.decisions,
            self.by,
            controls=self.help_buttons[1:],
        )
        self._notices = (self.problem, self.caution, self.suggestion)
        evaluation.add(*self._notices, self.more, self.options, self.cluster)
        fill_scroll_area(self, self.data_card, method, evaluation, SPACE)
        self._forms = (
            self.parameters,
            *self.protocol.forms,
            self.task,
            self.positive,
            *self.decisions.forms,
            self.options,
        )
        self.method.currentIndexChanged.connect(self._show_method)
        for form in (self.parameters, self.protocol, self.positive, self.decisions, self.options):
            form.changed.connect(self._advise)
        self.task.changed.connect(self._advise)
        self.cluster.changed.connect(self._show_scheduler)
        session.source_changed.connect(self._show_source)

    def minimumSizeHint(self) -> QSize:
        """Room for the widest setting, at any size of text."""
        widest = self.fontMetrics().horizontalAdvance(f"{WIDEST_LABEL} Maximal Hausdorff")
        return super().minimumSizeHint().expandedTo(QSize(widest + 72, 0))

    @property
    def scheduler(self) -> str | None:
        address: str | None = self.cluster.values()[SCHEDULER.name]
        return address

    def set_scheduler(self, address: str) -> None:
        self.cluster.set_values({SCHEDULER.name: address})
        self.more.setChecked(self.scheduler is not None)
        self._show_scheduler()

    def job(self, protocol: Protocol | None = None) -> Job:
        """Raises the engine's error if the choices make no job."""
        assert self._session.source is not None
        options, task = self.options.values(), self.task.task
        method = self.method.currentData()
        data, protocol = self._session.source.bags, protocol or self.protocol.protocol()
        return Job(
            data,
            method,
            self.parameters.values(),
            protocol,
            self.positive.label,
            options["random_state"],
            options["n_jobs"] or -1,
            self.tune.isChecked() and self.edited_grids.get(method, True),
            self.scheduler,
            self.decisions.calibrate and self.task.prediction_task.has_probabilities,
            self.decisions.threshold,
            task,
            self.by.names_in(protocol.new if isinstance(protocol, NewBags) else data),
        )

    def set_job(self, job: Job) -> None:
        self.set_method(job.method)
        if self.method.currentData() == job.method:
            self.parameters.set_values(job.settings)
        self.tune.setChecked(bool(job.tune))
        if job.tune:
            self.set_grid(job.method, None if job.tune is True else default_axes(job))
        self.task.set_values({TASK.name: job.task})
        self.positive.set_label(job.positive_label)
        self.options.set_values(
            {"random_state": job.seed, "n_jobs": job.n_jobs if job.n_jobs > 0 else None}
        )
        self.decisions.set_job(job)
        self.by.set_names(job.by)
        self.protocol.set_protocol(job.protocol)

    def choices(self) -> dict[str, Any]:
        """What the controls hold, as plain values, whether or not it makes a job."""
        return {
            "method": self.method.currentData(),
            "tune": self.tune.isChecked(),
            "grids": dict(self.edited_grids),
            "evaluation": list(self.protocol.buttons).index(self.protocol.kind),
            "by": list(self.by.names),
            "split": self.protocol.splits.choice(),
            "splits_copies": self.protocol.grouped is False,
            "values": {
                name: value for form in self._forms for name, value in form.values().items()
            },
        }

    def set_choices(self, choices: Mapping[str, Any]) -> None:
        if choices["method"] in METHODS:
            self.set_method(choices["method"])
        self.tune.setChecked(choices["tune"])
        for name, axes in as_dict(choices.get("grids")).items():
            with suppress(MilError):  # the method may not be at hand
                self.set_grid(name, method_named(name).checked_axes(as_dict(axes)))
        for form in self._forms:
            form.set_values(choices["values"])
        self.decisions.set_values(choices["values"])
        self.protocol.restore_grouping(splits_copies=choices.get("splits_copies") is True)
        self.by.set_names(choices.get("by", self.by.names))
        if split := choices.get("split"):
            self.protocol.splits.set_choice(split["column"], split["test_on"])
        self.protocol.set_kind(list(self.protocol.buttons)[choices["evaluation"]])

    def set_grid(self, method: str, axes: Axes | None) -> None:
        """None goes back to the method's own grid."""
        if axes is None:
            self.edited_grids.pop(method, None)
        else:
            self.edited_grids[method] = axes
        self._label_tuning()

    def start_on_new_data(self) -> None:
        """Drops the choices that were made for the data before."""
        self.decisions.reset()
        self.protocol.drop_leftovers()

    def set_up(self, run: SampleRun) -> None:
        """The run that a sample's card describes, with the method's default settings."""
        self.set_method(run.method)
        self.parameters.set_values(METHODS[run.method].complete({}))
        self.tune.setChecked(False)
        self.protocol.set_protocol(KFold())  # or an earlier sample's folds would stay behind
        self.protocol.set_protocol(HoldOut() if run.folds is None else KFold(run.folds))

    def set_method(self, name: str) -> None:
        """A saved run can name a method that is not at hand. The choice then stays as it is."""
        if (place := self.method.findData(name)) >= 0:
            self.method.setCurrentIndex(place)

    def show_problem(self, error: MilError) -> None:
        """Beside the control that it names, or else below the choice of job."""
        name = error.setting if isinstance(error, SettingsError) else None
        name = POSITIVE.name if name == _POSITIVE_LABEL else name
        text = without_flags(message_of(error))
        form = next((form for form in (*self._forms, self.cluster) if name in form.controls), None)
        if name and form:
            form.show_problem(name, text)
            if form in (self.options, self.cluster):
                self.more.setChecked(True)
        else:
            self.problem.say(text, "error")
        self._reveal(form.problem if form else self.problem)
        self.problem_shown.emit()

    def _show_scheduler(self) -> None:
        self.cluster.problem.clear()
        self.scheduler_changed.emit(self.scheduler or "")

    def _reveal(self, part: QWidget) -> None:
        """Scrolls to it once it has been laid out, unless it is hidden again by then."""

        def scroll() -> None:
            if not part.isHidden():
                self.ensureWidgetVisible(part, 0, 8)

        QTimer.singleShot(50, self, scroll)

    def _show_options(self, shown: bool) -> None:
        self.more.setText("▾ Fewer options" if shown else "▸ More options")
        self.options.setVisible(shown)
        self.cluster.setVisible(shown)
        if shown:
            self._reveal(self.cluster)

    def _show_source(self) -> None:
        assert self._session.source is not None
        data = self._session.source.bags
        self.data_card.title.setText(data.name)
        self.data_size.setText(
            f"{counted(len(data), 'bag')} · {counted(data.n_instances, 'instance')} · "
            f"{counted(data.n_features, 'feature')}"
            if knows_shape(data.store)
            else "The data is missing."
        )
        self.by.set_names(())
        self.edited_grids.clear()
        self._label_tuning()
        self.task.offer(data)
        self.positive.offer(data)
        self.decisions.offer(data)
        if not self.method.count():
            self.method.list_methods(FIRST_METHOD)
        self._advise()

    def _show_method(self) -> None:
        method = METHODS[self.method.currentData()]
        self.method_help.setText(method_description(method))
        self.tune.setVisible(bool(method.parameters))
        self.tune.setChecked(self.tune.isChecked() and bool(method.parameters))
        self.parameters.set_method(method)
        self._label_tuning()
        self._advise()

    def _label_tuning(self) -> None:
        is_edited = self.method.currentData() in self.edited_grids
        self.tune.setText(f"{TUNE.label}, on your grid" if is_edited else TUNE.label)

    def _ask_for_positive(self, error: SettingsError) -> None:
        if POSITIVE.name in self.positive.controls:
            self.positive.show_problem(POSITIVE.name, without_flags(message_of(error)))
            self._reveal(self.positive.problem)

    def _advise(self) -> None:
        for notice in (*self._notices, *(form.problem for form in self._forms)):
            notice.clear()
        self.decisions.setVisible(self.task.prediction_task.has_probabilities)
        if not self.method.count() or self._session.source is None:
            return
        self.method.offer_those_for(self.task.prediction_task.kind)
        tests_new_bags = self.protocol.kind is NewBags
        self.by.offer(self._session.new_bags if tests_new_bags else self._session.source.bags)
        try:
            job = self.job()
        except MilError as error:
            if isinstance(error, SettingsError) and error.setting == _POSITIVE_LABEL:
                self._ask_for_positive(error)
            return  # the rest is said when Run is pressed, not while a number is half typed
        if isinstance(job.protocol, LeaveOneOut) and (warning := _why_slow(job, job.protocol)):
            self.caution.say(f"{warning} K-fold is much quicker.", "warning")
            self._reveal(self.caution)
        if isinstance(job.protocol, LeaveOneOut | KFold):
            self._suggest_fastest_twin(job)

    def _suggest_fastest_twin(self, job: Job) -> None:
        twin = job.declaration.fastest_twin
        if twin is None or twin == job.method:
            return
        title = METHODS[twin].title
        text = f"{title} is built for whole sets, and gives the same answers."
        if heap_avoids_nothing(job):
            text = f"Heap avoids no distances when the whole set is scored. {text}"
        self.suggestion.say(text, offer=(f"Use {title}", lambda: self.set_method(twin)))


def _why_slow(job: Job, protocol: LeaveOneOut) -> str:
    """Empty if the folds of leave-one-out can share their work."""
    is_scaled = job.settings.get("scaling", "none") != "none"
    if is_scaled or job.data.has_missing:
        step = "Scaling is learned" if is_scaled else "Missing values are filled"
        bags = np.flatnonzero(job.data.labelled)
        groups = group_numbers(job.data, bags) if protocol.grouped else None
        unit, folds = ("bag", bags) if groups is None else ("group", np.unique(groups))
        at_most = "" if protocol.grouped is False else "up to "  # copies share a fold
        return (
            f"{step} without the held-out {unit}, so leave-one-out trains anew "
            f"{at_most}{count(len(folds))} times."
        )
    if job.learns_rule:
        return (
            f"Each held-out {'group' if protocol.grouped else 'bag'} needs a cross-validation of "
            "its own to calibrate or to choose the threshold."
        )
    return ""
