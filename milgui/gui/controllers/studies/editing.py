"""Adds data sets and methods to the study, renames its rows, and removes them."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QMenu

from engine.evaluation.job import Job
from engine.evaluation.protocols import GivenSplits, HoldOut, KFold, LeaveOneOut, Protocol
from engine.evaluation.study.design import Folding, Study, StudyData
from engine.evaluation.study.entries import Entry
from engine.runtime.errors import MilError
from milgui.gui.controllers.controller import Context, Controller
from milgui.gui.controllers.opening import Opening
from milgui.gui.controllers.tuning import Tuning
from milgui.gui.forms.job_options import SEED
from milgui.gui.forms.method_chooser import methods_by_heading
from milgui.gui.state.session import Run, Source
from milgui.gui.state.wording import menu_text
from milgui.gui.widgets.actions import action
from milgui.gui.widgets.file_dialogs import ask_for_files, ask_for_folder
from milgui.gui.widgets.prompts import ask_for_text
from milgui.samples import SAMPLES
from .changes import StudyChanges


def _with_grouping_left_to_data(study: Study) -> Study:
    """Moves "split the groups" from the protocol to each data set, so that new ones lack it."""
    if isinstance(study.protocol, GivenSplits) or study.protocol.grouped is not False:
        return study
    data = tuple(replace(each, grouped=bool(each.grouped)) for each in study.data)
    return replace(study, data=data, protocol=replace(study.protocol, grouped=None))


def _as_folding(protocol: Protocol, otherwise: KFold) -> Folding:
    """`otherwise` stands in for one held-out bag or a second file, which a study cannot use."""
    if isinstance(protocol, GivenSplits):
        return GivenSplits(protocol.sources)
    folding = protocol if isinstance(protocol, KFold | LeaveOneOut) else otherwise
    return replace(folding, grouped=None)


class StudyEditing(Controller):
    def __init__(
        self, context: Context, opening: Opening, tuning: Tuning, changes: StudyChanges
    ) -> None:
        super().__init__(context)
        self._opening, self._tuning, self._changes = opening, tuning, changes
        self.locked = False  # while the study runs
        tip = "Begin with the data, the method and the evaluation on the left"
        self.begin = action(self, "Start a study", self._begin, tip=tip)
        self.data_menu = self._menu("Add data", self._list_data)
        self.method_menu = self._menu("Add method", self._list_methods)
        self.rename_menu = self._menu("Rename", self._list_rows)
        self.groups_menu = self._menu("Groups", self._list_groups)
        self.remove_menu = self._menu("Remove", self._list_members)
        self.menus = {
            self.data_menu: "Add a column to the table",
            self.method_menu: "Add a row to the table",
            self.groups_menu: "Whether each data set’s groups and copies stay in one fold",
            self.rename_menu: "Give a row another name",
            self.remove_menu: "Remove a method or a data set from the study",
        }

    def add_run(self, run: Run) -> None:
        job = run.result.job
        grouped = self._form.protocol.grouped_for(job.data, job.protocol)
        self._start_from(job.protocol, job.seed)
        self.add_data(run.source, job.positive_label, job.task, grouped)
        self.add_entries(Entry.of(job))

    def add_data(
        self,
        source: Source,
        positive_label: object = None,
        task: str | None = None,
        grouped: bool | None = None,
    ) -> None:
        """By default its groups and copies are kept together, as in the form."""
        bags, study = source.bags, self._session.study
        if self._is_editable() and bags not in self._session.study_sources:
            if positive_label is None:
                positive_label = self._form.positive.remembered_for(bags)
            added = StudyData(bags.name, bags, positive_label, task, grouped)
            self._changes.add(_with_grouping_left_to_data(study).with_data([added]), source)

    def add_entries(self, *entries: Entry) -> None:
        study = self._session.study
        if self._is_editable():
            joined = tuple(dict.fromkeys([*study.entries, *entries]))
            self._changes.add(replace(study, entries=joined))

    def ask_for_name(self, entry: Entry) -> None:
        if self._is_editable():
            question = f"Its name in tables and diagrams. Leave it empty for {entry.titled()}."
            rename = partial(self._rename, entry)
            ask_for_text(self._window, "Rename the row", question, rename, entry.title)

    def _rename(self, entry: Entry, name: str) -> None:
        study = self._session.study
        renamed = replace(entry, label="" if name.strip() == entry.titled() else name)
        if renamed.title in (each.title for each in study.entries if each != entry):
            self._notice.say(f"Another row is already called {renamed.title}.", "warning")
        elif self._is_editable():
            entries = tuple(renamed if each == entry else each for each in study.entries)
            self._session.set_study(replace(study, entries=entries))

    def _start_from(self, protocol: Protocol, seed: int) -> None:
        """An empty study takes this evaluation once. From then on it has its own controls."""
        study = self._session.study
        if not (study.data or study.entries):
            folding = _as_folding(protocol, self._form.protocol.k_fold())
            self._session.set_study(replace(study, protocol=folding, seed=seed))

    def _is_editable(self) -> bool:
        if self.locked:
            self._notice.say("The study cannot be changed while it runs.")
        return not self.locked

    def _menu(self, title: str, fill: Callable[[QMenu], None]) -> QMenu:
        menu = QMenu(title, self._window)
        menu.aboutToShow.connect(lambda: fill(menu))
        return menu

    def _begin(self) -> None:
        with suppress(MilError):  # such as a split that is not chosen yet
            seed = self._form.options.values()[SEED.name]
            self._start_from(self._form.protocol.protocol(), seed)
        self._add_open_data()
        self._add_chosen_method()

    def _add_open_data(self) -> None:
        form = self._form
        grouped = form.protocol.k_fold().grouped
        self.add_data(self._source, form.positive.label, form.task.task, grouped)

    def _chosen_job(self) -> Job:
        job = self._form.job(HoldOut())  # the study has its own evaluation
        return self._tuning.nested(job) if job.tune else job

    def _add_chosen_method(self) -> None:
        try:
            self.add_entries(Entry.of(self._chosen_job()))
        except MilError as error:
            self._form.show_problem(error)

    def _list_data(self, menu: QMenu) -> None:
        session, read = self._session, self._opening
        menu.clear()
        text = menu_text(f"The open data: {self._source.bags.name}")
        menu.addAction(text, self._add_open_data).setEnabled(
            self._source.bags not in session.study_sources
        )
        for source in dict.fromkeys(run.source for run in session.history):
            if source is not self._source and source.bags not in session.study_sources:
                menu.addAction(menu_text(source.bags.name), partial(self.add_data, source))
        menu.addSeparator()
        ask = (self._window, "Add data to the study", read.folder())
        menu.addAction("Files…", partial(ask_for_files, *ask, self._add_files))
        menu.addAction("A folder…", partial(ask_for_folder, *ask, lambda p: self._add_files([p])))
        menu.addSeparator()
        for name, sample in SAMPLES.items():
            menu.addAction(
                f"Sample: {sample.title}", partial(read.read_sample, name, self.add_data)
            )

    def _add_files(self, paths: Sequence[Path]) -> None:
        """Reads them one after another, since each may open the import dialog."""

        def done(source: Source) -> None:
            self.add_data(source)
            self._add_files(paths[1:])

        if paths:
            self._opening.read_file(paths[0], done)

    def _list_methods(self, menu: QMenu) -> None:
        if menu.isEmpty():
            self._list_families(menu)
        text = "As set up on the left"
        with suppress(MilError):
            text += f": {Entry.of(self._chosen_job()).title}"
        menu.actions()[0].setText(menu_text(text))

    def _list_families(self, menu: QMenu) -> None:
        """Called when the menu is first shown, since the methods load slowly."""
        menu.addAction("", self._add_chosen_method)
        menu.addSeparator()
        for family, methods in methods_by_heading().items():
            entries = [Entry(each.name) for each in methods]
            inner = menu.addMenu(menu_text(family)) if entries[1:] else menu
            for entry in entries:
                inner.addAction(menu_text(entry.title), partial(self.add_entries, entry))
            if entries[1:]:
                inner.addSeparator()
                inner.addAction("All of these", partial(self.add_entries, *entries))

    def _list_rows(self, menu: QMenu) -> None:
        menu.clear()
        for entry in self._session.study.entries:
            menu.addAction(f"{menu_text(entry.title)}…", partial(self.ask_for_name, entry))

    def _list_groups(self, menu: QMenu) -> None:
        """Given splits have no folds to keep groups in, and a study from a script may insist."""
        study = _with_grouping_left_to_data(self._session.study)
        is_open = not isinstance(study.protocol, GivenSplits) and not study.protocol.grouped
        menu.clear()
        for data in study.data:
            text = menu_text(f"Keep groups together in {data.name}")
            item = menu.addAction(text, partial(self._toggle_grouping, study, data))
            item.setCheckable(True)
            item.setChecked(data.grouped is not False)
            item.setEnabled(is_open)

    def _toggle_grouping(self, study: Study, data: StudyData) -> None:
        was_split = data.grouped is False
        changed = replace(data, grouped=None if was_split else False)
        columns = tuple(changed if each is data else each for each in study.data)
        cells = {place: cell for place, cell in study.cells.items() if place[0] != data.name}
        sentence = f"Groups in {data.name} are now {'kept together' if was_split else 'split up'}."
        self._changes.regroup(replace(study, data=columns, cells=cells), sentence)

    def _list_members(self, menu: QMenu) -> None:
        study = self._session.study
        menu.clear()
        for entry in study.entries:
            rest = tuple(each for each in study.entries if each is not entry)
            menu.addAction(menu_text(entry.title), partial(self._remove, entry.title, entries=rest))
        menu.addSeparator()
        for data in study.data:
            others = tuple(each for each in study.data if each is not data)
            menu.addAction(menu_text(data.name), partial(self._remove, data.name, data=others))
        menu.addSeparator()
        menu.addAction("Everything", partial(self._remove, "everything", data=(), entries=()))

    def _remove(self, what: str, **left: Any) -> None:
        if self._is_editable():
            self._changes.remove(replace(self._session.study, **left), what)
