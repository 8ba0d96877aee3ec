"""Every way of opening data: dialog, drop, recent files, argument, samples and the second file."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QEvent, QObject, QSettings, Qt
from PySide6.QtGui import QAction, QDropEvent, QKeySequence
from PySide6.QtWidgets import QFileDialog, QMenu, QWidget

from engine.monitor import Monitor

from ..samples import SAMPLES, load_sample
from ..views.parts import Notice
from ..views.session import Session, Source
from ..views.wording import menu_text
from .background import Runner, explain

RECENT_FILES = 8
FILE_FILTER = "Bags (*.arff *.csv *.npz);;All files (*)"


class Opening(QObject):
    """Reads in the background. The session changes only once a file has been read in full."""

    def __init__(
        self, window: QWidget, session: Session, notice: Notice, settings: QSettings
    ) -> None:
        super().__init__(window)
        self._window, self._session, self._notice, self._settings = (
            window,
            session,
            notice,
            settings,
        )
        self.runner = Runner(self)
        self.open_action = QAction("&Open…", self)
        self.open_action.setShortcut(QKeySequence.StandardKey.Open)
        self.open_action.setToolTip("Open a file of bags")
        self.open_action.triggered.connect(self.choose_file)
        self.recent_menu = QMenu("Open &recent", window)
        self.samples_menu = QMenu("&Samples", window)
        for name, sample in SAMPLES.items():
            self.samples_menu.addAction(sample.title, partial(self.open_sample, name))
        self._list_recent()
        window.setAcceptDrops(True)
        window.installEventFilter(self)

    def add_to(self, menu: QMenu) -> None:
        """Fill the top of the File menu."""
        menu.addAction(self.open_action)
        menu.addMenu(self.recent_menu)
        menu.addMenu(self.samples_menu)

    def choose_file(self) -> None:
        self._ask("Open bags", self.open_path)

    def choose_new_bags(self) -> None:
        self._ask("Open the bags to classify", self.open_new_bags)

    def open_path(self, path: str | Path, **options: Any) -> None:
        self._read(Path(path), options, self._opened)

    def open_new_bags(self, path: str | Path, **options: Any) -> None:
        assert self._session.source is not None
        like = self._session.source.bags
        self._read(Path(path), {"like": like, **options}, self._opened_new_bags)

    def open_sample(self, name: str) -> None:
        sample = SAMPLES[name]
        self._start(
            sample.title,
            lambda _: Source(load_sample(name), None, sample.description, sample.credit),
            self._opened,
        )

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QDropEvent):
            return False
        paths = [url.toLocalFile() for url in event.mimeData().urls() if url.isLocalFile()]
        if paths:
            event.setDropAction(Qt.DropAction.CopyAction)  # a move would delete the user's file
            event.accept()
        if paths and event.type() == QEvent.Type.Drop:
            self.open_path(paths[0])
            if len(paths) > 1:
                self._notice.say(
                    f"Of the {len(paths)} files, only {Path(paths[0]).name} is opened."
                )
        return True

    def _ask(self, title: str, chosen: Callable[[str], None]) -> None:
        recent = self._recent()
        folder = str(Path(recent[0]).parent) if recent else ""
        dialog = QFileDialog(self._window, title, folder, FILE_FILTER)
        dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.fileSelected.connect(chosen)
        dialog.open()

    def _read(self, path: Path, options: dict[str, Any], done: Callable[[Source], None]) -> None:
        def read(monitor: Monitor) -> Source:
            from engine.formats import load

            bags = load(path, monitor=monitor, **options)
            return Source(bags if bags.name else replace(bags, name=path.name), path.absolute())

        self._start(path.name, read, done)

    def _start(
        self, name: str, read: Callable[[Monitor], Source], done: Callable[[Source], None]
    ) -> None:
        self._notice.clear()
        self.runner.start(f"Opening {name}", read, done, partial(self._failed, name))

    def _opened(self, source: Source) -> None:
        self._session.open(source)
        if source.path:
            others = [each for each in self._recent() if each != str(source.path)]
            self._settings.setValue("recent", [str(source.path), *others][:RECENT_FILES])
            self._list_recent()

    def _opened_new_bags(self, source: Source) -> None:
        self._session.set_new_bags(source.bags)
        self._notice.say("\n".join(source.bags.warnings), "warning")

    def _failed(self, name: str, error: BaseException) -> None:
        self._notice.say(f"Could not open {name}. {explain(error)}", "error")

    def _recent(self) -> list[str]:
        saved = self._settings.value("recent")
        paths = saved if isinstance(saved, list) else [saved]  # a list of one comes back bare
        return [path for path in paths if isinstance(path, str) and path]

    def _list_recent(self) -> None:
        self.recent_menu.clear()
        for path in self._recent():
            self.recent_menu.addAction(menu_text(path), partial(self.open_path, path))
        self.recent_menu.setEnabled(not self.recent_menu.isEmpty())
