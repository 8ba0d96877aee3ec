"""A study's own evaluation: its folds or splits, its seed, and where and how long cells run."""

from dataclasses import replace

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QSizePolicy, QWidget

from engine.evaluation.protocols import FOLDS, REPEATS, GivenSplits, KFold, LeaveOneOut
from engine.evaluation.study.design import TIME_LIMIT, Folding, Study
from engine.runtime.errors import SettingsError
from milgui.gui.forms.job_options import SCHEDULER, SEED, THREADS
from milgui.gui.forms.parameter_form import ParameterForm
from milgui.gui.forms.protocol_form import KINDS
from milgui.gui.forms.splits_form import SplitsForm
from milgui.gui.state.session import Session, Source
from milgui.gui.state.wording import tooltip
from milgui.gui.widgets.basics import Card, chooser, disclosure_button
from milgui.gui.widgets.layout import SPACE, hbox

_KINDS = {"k-fold": KFold, "leave-one-out": LeaveOneOut, "given": GivenSplits}


class EvaluationForm(Card):
    """It follows the session's study, but keeps the user's edits until the study takes them."""

    changed = Signal()  # by the user

    def __init__(self, session: Session) -> None:
        super().__init__("Evaluation of the study")
        self._session = session
        self._shown: tuple[object, ...] = ()  # the study's settings, when they were last shown
        self._first_source: Source | None = None
        self._is_following = False
        self.kind = chooser("Evaluation of the study", letters=14)
        self.kind.setToolTip(tooltip("On each data set, all the methods get the same folds."))
        for name, kind in _KINDS.items():
            self.kind.addItem(KINDS[kind][0], name)
        # A form for each setting, so that they can stand side by side.
        parameters = (FOLDS, REPEATS, SEED, TIME_LIMIT, THREADS, SCHEDULER)
        self.forms = {each.name: ParameterForm([each], aligned=False) for each in parameters}
        self.control(TIME_LIMIT.name).setProperty("placeholderText", "No limit")
        self.control(SCHEDULER.name).setProperty("placeholderText", "This computer")
        self.splits, self._more_options = SplitsForm(), QWidget()
        self.more = disclosure_button("▸ More options")
        forms = list(self.forms.values())
        hbox(*((form, 1) for form in forms[3:]), on=self._more_options, gap=12)
        main_row = hbox(self.kind, *forms[:3], SPACE, gap=12)
        self.add(main_row, self.splits, self._more_options, controls=[self.more])
        self.more.toggled.connect(self._show_details)
        self.kind.currentIndexChanged.connect(self._edited)
        self.splits.changed.connect(self._edited)
        for form in forms:
            form.changed.connect(self._edited)
            form.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        session.study_changed.connect(self._follow_study)
        session.work_replaced.connect(self._drop_edits)
        self._follow_study()

    def control(self, name: str) -> QWidget:
        return self.forms[name].controls[name]

    def applied_to(self, study: Study) -> Study:
        """The study with these settings. Raises the engine's error if one cannot be used."""
        values = {name: form.values()[name] for name, form in self.forms.items()}
        return replace(
            study,
            protocol=self._protocol(study, values[FOLDS.name], values[REPEATS.name]),
            seed=values[SEED.name],
            n_jobs=values[THREADS.name] or -1,
            scheduler=values[SCHEDULER.name],
            time_limit=values[TIME_LIMIT.name],
        )

    def show_problem(self, error: SettingsError) -> bool:
        """Beside the control that the error names. Returns False if there is none."""
        if error.setting not in self.forms:
            return False
        form = self.forms[error.setting]
        form.show_problem(error.setting, str(error))
        if self._more_options.isAncestorOf(form):
            self.more.setChecked(True)
        return True

    def _protocol(self, study: Study, folds: int, repeats: int) -> Folding:
        kind = _KINDS[self.kind.currentData()]
        if kind is GivenSplits:
            return GivenSplits(self.splits.protocol().sources)
        # Each data set says whether to keep its groups together. Finished cells keep their rule.
        grouped = getattr(study.protocol, "grouped", None)
        if not study.results:
            grouped = grouped or None
        return KFold(folds, repeats, grouped) if kind is KFold else LeaveOneOut(grouped)

    def _edited(self) -> None:
        self._show_details()
        for form in self.forms.values():
            form.problem.clear()
        if not self._is_following:
            self.changed.emit()

    def _show_details(self) -> None:
        kind, is_open = _KINDS[self.kind.currentData()], self.more.isChecked()
        for each in (FOLDS, REPEATS):
            self.forms[each.name].setVisible(kind is KFold)
        self.splits.setVisible(kind is GivenSplits)
        self._more_options.setVisible(is_open)
        self.more.setText("▾ Fewer options" if is_open else "▸ More options")

    def _drop_edits(self) -> None:
        self._shown = ()
        self._follow_study()

    def _follow_study(self) -> None:
        study = self._session.study
        first_source = next(iter(self._session.study_sources.values()), None)
        settings = (study.protocol, study.seed, study.n_jobs, study.time_limit, study.scheduler)
        self._is_following = True
        if first_source is not self._first_source:
            self._first_source = first_source
            self.splits.offer(first_source)
            self._show_splits(study)
        if settings != self._shown:
            self._shown = settings
            self._show_settings(study)
        self._is_following = False

    def _show_settings(self, study: Study) -> None:
        values: dict[str, object] = {
            SEED.name: study.seed,
            THREADS.name: study.n_jobs if study.n_jobs > 0 else None,
            TIME_LIMIT.name: study.time_limit,
            SCHEDULER.name: study.scheduler,
        }
        if isinstance(study.protocol, KFold):
            values |= {FOLDS.name: study.protocol.folds, REPEATS.name: study.protocol.repeats}
        for name, value in values.items():
            # Rewriting a number that is being typed would turn "1." back into "1".
            if self.forms[name].values()[name] != value:
                self.forms[name].set_values({name: value})
        self.kind.setCurrentIndex(list(_KINDS.values()).index(type(study.protocol)))
        self._show_splits(study)
        self._show_details()

    def _show_splits(self, study: Study) -> None:
        if isinstance(study.protocol, GivenSplits) and study.data:
            sources = study.protocol.sources
            listed = sources if isinstance(sources, list | tuple) else [sources]
            self.splits.set_protocol(GivenSplits(listed))
