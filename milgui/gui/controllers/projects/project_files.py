"""Opens and saves projects, and sees to it that unsaved work is never lost unasked."""

from collections.abc import Callable
from datetime import datetime
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from PySide6.QtCore import QSettings, Signal

from engine.evaluation.study.design import Study
from engine.runtime.errors import MilError
from engine.runtime.limits import in_units
from engine.runtime.monitor import Monitor
from engine.storage.data_files import Moves
from engine.storage.dataset_codec import missing_among
from engine.storage.project import (
    PROJECT_SUFFIX,
    MissingData,
    Project,
    load_and_search,
    save_project,
)
from milgui.gui.controllers.controller import Context, Controller, Then
from milgui.gui.controllers.opening import Opening
from milgui.gui.controllers.writing import Writing
from milgui.gui.widgets.actions import action
from milgui.gui.widgets.file_dialogs import ask_to_write
from milgui.gui.widgets.prompts import CANCEL, Answer, Role, ask
from . import moved_files, snapshots
from .recovery import Autosave, RecoveryFile, claim_abandoned, recovery_folder

WITH_DATA, WITHOUT_DATA = "Project with its data", "Project that refers to its data files"


class ProjectFiles(Controller):
    changed = Signal()  # the project's path, or whether it is saved
    replacing = Signal()  # the session's work is about to give way to another project's
    opened = Signal()

    def __init__(
        self, context: Context, opening: Opening, writing: Writing, settings: QSettings
    ) -> None:
        super().__init__(context)
        self._opening, self._writing, self._settings = opening, writing, settings
        self._recovery_folder = recovery_folder(settings)
        self._located: Moves = {}  # where the user said that this project's missing files are
        self.path: Path | None = None
        self._embed = True
        self._embedded_bytes = 0  # of data that the project's file is known to hold
        self._edits = self._saved_edits = 0
        self._installing = False
        self._offered: RecoveryFile | None = None
        self.autosave = Autosave(self, self._recovery_folder, self._notice)
        self.new_action = action(self, "&New project", self.start_afresh, "Ctrl+N")
        tip = "Save the data, settings and runs as a project"
        self.save_action = action(self, "&Save project", self.save, "Ctrl+S", tip)
        self.save_action.setIconText("Save")
        self.save_as_action = action(self, "Save &project as…", self.save_as, "Ctrl+Shift+S")
        self.recover_action = action(self, "Reco&ver unsaved work…", self._recover_on_request)
        self.find_action = action(self, "Locate missing &data…", self._ask_for_missing)
        self.find_action.setEnabled(False)
        self.changed.connect(lambda: self.find_action.setEnabled(bool(self._missing)))
        saving = (self.new_action, self.save_action, self.save_as_action)
        self.actions = [*saving, self.find_action, self.recover_action]
        self._need_data(*saving)
        self._session.history_changed.connect(self._edited)
        self._session.grids_changed.connect(self._edited)
        self._session.study_changed.connect(self._edited)

    @property
    def unsaved(self) -> bool:
        session = self._session
        has_work = bool(self.path or session.history or session.grids or session.study.entries)
        return has_work and self._edits != self._saved_edits

    @property
    def _missing(self) -> list[MissingData]:
        """The data files that the open work refers to, and that cannot be used."""
        return missing_among(snapshots.sources_in(self._session))

    def offer_to_find(self, text: str) -> None:
        """Shows a message about missing data, with a button to locate it."""
        offer = ("Locate the data…", self._ask_for_missing) if self._missing else None
        self._notice.say(text, "warning", offer)

    def offer_to_save(self, then: Then) -> None:
        """Calls `then` once the work is saved, or the user has given it up."""
        self._writing.when_all_written(lambda: self._ask_to_save(then) if self.unsaved else then())

    def save(self, then: Then | None = None) -> None:
        if self.path:
            self._save_if_agreed(self.path, self._embed, then)
        else:
            self.save_as(then)

    def save_as(self, then: Then | None = None) -> None:
        suggestion = self._opening.suggestion(self._source.bags.name)
        ask_to_write(
            self._window,
            "Save the project",
            suggestion.with_name(self.path.stem) if self.path else suggestion,
            {WITH_DATA: PROJECT_SUFFIX, WITHOUT_DATA: PROJECT_SUFFIX},
            lambda path, kind: self._save_if_agreed(path, kind == WITH_DATA, then),
        )

    def save_to(self, path: Path, *, embed: bool = True, then: Then | None = None) -> None:
        project, edits = snapshots.snapshot(self._session, self._form), self._edits

        def saved() -> None:
            self.path, self._embed, self._saved_edits = path, embed, edits
            self._embedded_bytes = embed * snapshots.bytes_of(project.datasets)
            self._opening.remember(path)
            if not self.unsaved:
                self.autosave.discard()
            self.changed.emit()
            if then:
                self.offer_to_save(then)  # a run may have ended meanwhile

        self._writing.write(
            path, lambda monitor: save_project(project, path, embed=embed, monitor=monitor), saved
        )

    def open(self, path: Path) -> None:
        """The file is read first, so that nobody gives work up for one that will not open."""

        def use(project: Project) -> None:
            self._install(project, path)
            self._opening.remember(path)

        self._read(path, use)

    def start_afresh(self) -> None:
        """Keeps the open data, and empties the history and the study."""

        def clear() -> None:
            self.replacing.emit()
            self.path, self._embed = None, True
            self._session.set_study(Study())
            self._session.replace_work(self._source, (), (), None)

        self.offer_to_save(clear)

    def offer_recovery(self) -> bool:
        """Whether there was anything to offer."""
        self._release_offer()
        found = claim_abandoned(self._recovery_folder)
        if found is None:
            return False
        file, written = found
        self._offered = file
        ask(
            self._window,
            "Recover unsaved work",
            "milgui did not close normally, and kept the unsaved work of "
            f"{datetime.fromtimestamp(written):%Y-%m-%d, %H:%M}. Recover it?",
            [
                ("Recover", Role.AcceptRole, partial(self._recover, file)),
                ("Discard", Role.DestructiveRole, self._discard_offer),
                ("Later", Role.RejectRole, self._release_offer),
            ],
        )
        return True

    def close(self, *, recoverable: bool) -> None:
        self._release_offer()
        self.autosave.close(keep=recoverable and self.unsaved)

    def _edited(self) -> None:
        if self._installing:
            return
        self._edits += 1
        if self.unsaved:
            self.autosave.request(lambda: snapshots.snapshot(self._session, self._form, self.path))
        else:
            self.autosave.discard()
        self.changed.emit()

    def _save_if_agreed(self, path: Path, embed: bool, then: Then | None) -> None:
        datasets = snapshots.snapshot(self._session, self._form).datasets
        size = snapshots.bytes_of(datasets)
        agreed = self._embedded_bytes if path == self.path else 0
        save = partial(self.save_to, path, then=then)
        if not embed or size - agreed <= snapshots.MOST_UNASKED_BYTES:
            save(embed=embed)
            return
        answers: list[Answer] = [
            ("Copy the data", Role.AcceptRole, partial(save, embed=True)),
            CANCEL,
        ]
        if any(map(snapshots.has_file, datasets)):
            answers.insert(0, ("Refer to the files", Role.AcceptRole, partial(save, embed=False)))
        question = f"The data takes about {in_units(size)}. Copy it into {path.name}?"
        ask(self._window, "Large data", question, answers)

    def _ask_to_save(self, then: Then) -> None:
        name = f" in {self.path.name}" if self.path else " as a project"
        save: Answer = ("Save", Role.AcceptRole, partial(self.save, then))
        answers = [save, ("Discard", Role.DestructiveRole, then), CANCEL]
        ask(self._window, "Unsaved work", f"Your latest work is not saved. Save it{name}?", answers)

    def _read(self, path: Path, use: Callable[[Project], None]) -> None:
        def failed(error: BaseException) -> None:
            self._opening.refuse(path.name, error)
            if self._offered and self._offered.path == path and isinstance(error, MilError):
                cause = str(error).replace(str(path), "The copy").replace(path.name, "The copy")
                discard = ("Discard the copy", self._discard_offer)
                self._notice.say(f"The work could not be recovered. {cause}", "error", discard)

        def loaded(outcome: tuple[Project, Moves]) -> None:
            project, self._located = outcome[0], {}
            moved_files.remember(self._settings, outcome[1])
            if not project.datasets:
                self._notice.say(f"Could not open {path.name}. It holds no data.", "error")
            else:
                self.offer_to_save(partial(use, project))

        moves = moved_files.remembered(self._settings)
        self._opening.read(path.name, partial(load_and_search, path, moves), loaded, failed)

    def _ask_for_missing(self) -> None:
        """Asks for one missing file, beginning with that of the open data."""
        if missing := self._missing:
            moved_files.ask_for(self._window, missing[0], self._opening.folder(), self._find)

    def _find(self, answer: Moves) -> None:
        """Opens a copy of the work as it is now, so that nothing unsaved is lost."""
        project, edits = snapshots.snapshot(self._session, self._form), self._edits
        self._located, embed = {**self._located, **answer}, self._embed
        moves = {**moved_files.remembered(self._settings), **self._located}

        def reopen(monitor: Monitor) -> tuple[Project, Moves]:
            with TemporaryDirectory() as folder:
                copy = Path(folder, f"work{PROJECT_SUFFIX}")
                save_project(project, copy, embed=embed, monitor=monitor)
                return load_and_search(copy, moves, monitor)

        def loaded(outcome: tuple[Project, Moves]) -> None:
            moved_files.remember(self._settings, outcome[1])
            if edits != self._edits:  # a run has ended meanwhile
                self._find(answer)
                return
            was_unsaved = self.unsaved
            self._install(outcome[0], self.path)
            if was_unsaved:
                self._edited()

        self._opening.read("the missing data", reopen, loaded)

    def _install(self, project: Project, path: Path | None) -> None:
        self._installing = True
        try:
            self.replacing.emit()
            snapshots.install(project, self._session, self._form)
        finally:
            self._installing = False
        self.path, self._embed, self._saved_edits = path, project.embedded, self._edits
        self._embedded_bytes = project.embedded * snapshots.bytes_of(project.datasets)
        self.autosave.discard()
        self.changed.emit()
        self.opened.emit()
        if missing := self._missing:
            self.offer_to_find("\n".join([moved_files.explanation(missing), *project.notices]))
        else:
            self._notice.say("\n".join(project.notices))

    def _recover(self, file: RecoveryFile) -> None:
        def use(project: Project) -> None:
            self._install(project, snapshots.belongs_to(project))
            self._offered, self._embed, self._embedded_bytes = None, True, 0
            self.autosave.adopt(file)
            self._edits += 1
            self.changed.emit()

        self._read(file.path, use)

    def _recover_on_request(self) -> None:
        if not self.offer_recovery():
            self._notice.say("There is no unsaved work to recover.")

    def _discard_offer(self) -> None:
        self._notice.clear()
        if self._offered:
            self._offered.discard()
        self.offer_recovery()

    def _release_offer(self) -> None:
        if self._offered:
            self._offered.release()
            self._offered = None
