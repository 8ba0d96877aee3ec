"""Every way of opening data: dialog, drop, recent files, argument, samples and the second file."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QEvent, QObject, QSettings, Qt, Signal
from PySide6.QtGui import QAction, QDropEvent, QKeySequence
from PySide6.QtWidgets import QMenu

import engine.formats
from engine.data.bags import BagSet
from engine.formats.errors import LabelsOnly, Question
from engine.formats.option_kinds import Scope
from engine.formats.options import options_in
from engine.runtime.monitor import Monitor
from engine.sources.registry import SOURCES, source_parameters
from engine.storage.archive import kind_of
from engine.storage.model_file import MODEL_SUFFIX
from engine.storage.origin import Origin
from engine.storage.project import PROJECT_SUFFIX
from milgui.gui.forms.importing.advice import without_flags
from milgui.gui.forms.importing.dialog import ImportDialog
from milgui.gui.state.errors import explain
from milgui.gui.state.scheduler import TaskQueue
from milgui.gui.state.session import Source
from milgui.gui.state.wording import menu_text
from milgui.gui.widgets.actions import action
from milgui.gui.widgets.file_dialogs import (
    ask_for_file,
    ask_for_folder,
    ask_where_to_save,
    file_stem,
)
from milgui.samples import NAMED, SAMPLES, SampleRun, load_sample
from .controller import Context, Controller, Then

RECENT_FILES = 8
_RECENT, _RECENT_PROJECTS = "recent", "recent_projects"  # keys in the settings file
# A damaged file is no longer known by its content, and its own reader says best what is wrong.
_SUFFIXES = {PROJECT_SUFFIX: "project", MODEL_SUFFIX: "model"}
_RUN_FOR_MATERIAL = SampleRun("auto", "Auto", folds=5)
Done = Callable[[Source], None]


def _folder_of_material(dropped: list[Path]) -> Path | None:
    """The folder that these files are all the raw material of, such as its tubes."""
    folder = dropped[0].parent
    if len(dropped) < 2 or any(path.parent != folder for path in dropped):
        return None
    suffixes = {suffix for source in SOURCES.all() for suffix in source.suffixes}
    material = {path for path in folder.glob("[!.]*") if path.suffix.lower() in suffixes}
    return folder if len(material) > 1 and material <= set(dropped) else None


def _is_raw_material(bags: BagSet) -> bool:
    return bags.schema is not None and bags.schema.source is not None


class Opening(Controller):
    """Reads in the background. The session changes only once a file has been read in full."""

    archive_chosen = Signal(object, str)  # a path, and "project" or "model"

    def __init__(self, context: Context, settings: QSettings) -> None:
        super().__init__(context)
        self._settings, window = settings, context.window
        self.tasks = TaskQueue(self)
        tip = "Open a file of bags, a project or a model"
        self.open_action = action(
            self, "&Open…", self.choose_file, QKeySequence.StandardKey.Open, tip
        )
        self.folder_action = action(self, "Open &folder…", self._choose_folder)
        self.import_action = action(self, "&Import with options…", self._choose_import, "Ctrl+I")
        self.save_action = action(
            self, "Save data &as…", lambda: ask_where_to_save(window, self.folder(), self.save_as)
        )
        self._need_data(self.save_action)
        self.recent_menu = QMenu("Open &recent", window)
        self.samples_menu = QMenu("Samp&les", window)
        for name, sample in SAMPLES.items():
            self.samples_menu.addAction(sample.title, partial(self.open_sample, name))
        self._list_recent()
        choosing = (self.open_action, self.folder_action, self.import_action)
        self.actions: Sequence[QAction | QMenu] = (*choosing, self.recent_menu, self.samples_menu)
        window.setAcceptDrops(True)
        window.installEventFilter(self)

    def choose_file(self) -> None:
        ask_for_file(self._window, "Open bags, a project or a model", self.folder(), self.open_path)

    def choose_new_bags(
        self, then: Then | None = None, *, folder: bool = False, **options: Any
    ) -> None:
        chosen = partial(self.open_new_bags, then=then, **options)
        ask = ask_for_folder if folder else ask_for_file
        ask(self._window, "Open the bags to classify", self.folder(), chosen)

    def open_path(self, path: str | Path, **options: Any) -> None:
        if kind := kind_of(path) or _SUFFIXES.get(Path(path).suffix.lower()):
            self.archive_chosen.emit(Path(path).absolute(), kind)
        else:
            self._read(Path(path), options, self._opened)

    def open_new_bags(self, path: str | Path, then: Then | None = None, **options: Any) -> None:
        like = self._source.bags
        first = self._options_of(like)
        are_folders = Path(path).is_dir() and self._source.path and self._source.path.is_dir()
        carried = (
            options_in(Scope.MEANING, Scope.FOLDER) if are_folders else options_in(Scope.MEANING)
        )
        options = {**{name: first[name] for name in carried if name in first}, **options}
        self._read(Path(path), {**options, "like": like}, partial(self._opened_new_bags, then))

    def import_path(self, path: str | Path, **options: Any) -> None:
        self._ask_how_to_read(Path(path), options, self._opened)

    def import_again(self) -> None:
        """Show how the open file was read."""
        if path := self._source.path:
            self.import_path(path, **self._options_of(self._source.bags))

    def save_as(self, path: str | Path) -> None:
        bags, name = self._source.bags, Path(path).name
        self._notice.clear()
        self.tasks.start(
            f"Saving {name}",
            lambda monitor: engine.formats.save(bags, path, monitor=monitor),
            lambda _: self._notice.say(f"Saved {path}", "success"),
            lambda error: self._notice.say(f"Could not save the data. {explain(error)}", "error"),
        )

    def read_file(self, path: Path, done: Done) -> None:
        """Reads a file for `done`, without making it the open data."""
        self._read(path, {}, done)

    def open_sample(self, name: str) -> None:
        def opened(source: Source) -> None:
            self._opened(source)
            self._form.set_up(SAMPLES[name].run)

        self.read_sample(name, opened)

    def read_sample(self, name: str, done: Done) -> None:
        sample = SAMPLES[name]
        name += NAMED * bool(sample.classes)

        def opened(bags: BagSet) -> None:
            self._session.origins[bags] = Origin(sample=name)
            done(Source(bags, None, sample.description, sample.credit))

        self.read(sample.title, lambda _: load_sample(name), opened)

    def read(
        self,
        name: str,
        read: Callable[[Monitor], Any],
        done: Callable[[Any], None],
        failed: Callable[[BaseException], None] | None = None,
    ) -> None:
        self._notice.clear()
        self.tasks.start(f"Opening {name}", read, done, failed or partial(self.refuse, name))

    def refuse(self, name: str, error: BaseException) -> None:
        cause = explain(error)
        named = name in cause.partition(": ")[0]
        self._notice.say(f"Could not open {cause if named else f'{name}. {cause}'}", "error")

    def remember(self, path: Path) -> None:
        """Projects also have a list of their own, where data files cannot push them out."""
        keys = [_RECENT, _RECENT_PROJECTS] if path.suffix == PROJECT_SUFFIX else [_RECENT]
        for key in keys:
            others = [each for each in self._recent(key) if each != str(path)]
            self._settings.setValue(key, [str(path), *others][:RECENT_FILES])
        self._list_recent()

    def recent_projects(self) -> list[Path]:
        """Newest first."""
        paths = dict.fromkeys([*self._recent(), *self._recent(_RECENT_PROJECTS)])
        return [path for path in map(Path, paths) if path.suffix == PROJECT_SUFFIX]

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QDropEvent):
            return False
        paths = [url.toLocalFile() for url in event.mimeData().urls() if url.isLocalFile()]
        if paths:
            event.setDropAction(Qt.DropAction.CopyAction)  # a move would delete the user's file
            event.accept()
        if paths and event.type() == QEvent.Type.Drop:
            folder = _folder_of_material([*map(Path, paths)])
            self.open_path(folder or paths[0])
            if len(paths) > 1 and folder is None:
                self._notice.say(
                    f"Of the {len(paths)} files, only {Path(paths[0]).name} is opened."
                )
        return True

    def folder(self) -> Path | None:
        return next((Path(path).parent for path in self._recent()), None)

    def suggestion(self, *words: str) -> Path:
        """Where to save a file that these words name."""
        return (self.folder() or Path.cwd()) / file_stem(*words)

    def _choose_import(self) -> None:
        ask_for_file(self._window, "Import with options", self.folder(), self.import_path)

    def _choose_folder(self, labels: Path | None = None) -> None:
        options = {"labels": labels} if labels else {}
        ask_for_folder(
            self._window,
            "Open a folder of bags",
            labels.parent if labels else self.folder(),
            partial(self.open_path, **options),
        )

    def _read(self, path: Path, options: dict[str, Any], done: Done) -> None:
        def failed(error: BaseException) -> None:
            if isinstance(error, Question) or getattr(error, "setting", "") in source_parameters():
                self._ask_how_to_read(path, options, done)
            elif isinstance(error, LabelsOnly):
                self._notice.say(
                    f"{path.name} has no features. If it labels bags that are kept one per file, "
                    "choose the folder of those files.",
                    "warning",
                    ("Choose the folder…", partial(self._choose_folder, path)),
                )
            else:
                self.refuse(path.name, error)

        def load(monitor: Monitor) -> BagSet:
            how = {"sketch": is_first_look, "may_download": False}
            return engine.formats.load(path, monitor=monitor, **options, **how)

        def loaded(bags: BagSet) -> None:
            if is_first_look and _is_raw_material(bags):
                self._ask_how_to_read(path, options, done)
            else:
                self._deliver(path, done, bags, options)

        # Raw material is previewed with its settings, unless training bags have decided them.
        is_first_look = options.get("like") is None
        self.read(path.name, load, loaded, failed)

    def _ask_how_to_read(self, path: Path, options: dict[str, Any], done: Done) -> None:
        self.tasks.stop()
        self._notice.clear()
        dialog = ImportDialog(self._window, path, options)
        dialog.imported.connect(partial(self._deliver, path, done))
        dialog.open()

    def _deliver(self, path: Path, done: Done, bags: BagSet, options: dict[str, Any]) -> None:
        source = Source(bags if bags.name else replace(bags, name=path.name), path.absolute())
        self._session.origins[source.bags] = Origin(source.path, options=options)
        done(source)

    def _opened(self, source: Source) -> None:
        self._session.open(source)
        self._form.start_on_new_data()
        if _is_raw_material(source.bags):
            self._form.set_up(_RUN_FOR_MATERIAL)
            self._form.protocol.drop_leftovers()  # five folds may be too many
        if source.path:
            self.remember(source.path)

    def _opened_new_bags(self, then: Then | None, source: Source) -> None:
        self._session.set_new_bags(source.bags)
        notes, offer = list(map(without_flags, source.bags.warnings)), None
        if source.bags.labels is None and source.path and source.path.is_dir():
            notes.append("These bags have no labels. To score them, choose a table of labels.")
            offer = ("Choose the labels…", partial(self._choose_new_labels, source, then))
        self._notice.say("\n".join(notes), offer=offer)
        if then:
            then()

    def _choose_new_labels(self, source: Source, then: Then | None) -> None:
        assert source.path is not None
        folder, options = source.path, self._options_of(source.bags)

        def chosen(table: Path) -> None:
            self.open_new_bags(folder, then, **{**options, "labels": table})

        ask_for_file(self._window, "Choose the labels of the new bags", folder.parent, chosen)

    def _recent(self, key: str = _RECENT) -> list[str]:
        saved = self._settings.value(key)
        paths = saved if isinstance(saved, list) else [saved]  # a list of one comes back bare
        return [path for path in paths if isinstance(path, str) and path]

    def _list_recent(self) -> None:
        self.recent_menu.clear()
        for path in self._recent():
            self.recent_menu.addAction(menu_text(path), partial(self.open_path, path))
        self.recent_menu.setEnabled(not self.recent_menu.isEmpty())
