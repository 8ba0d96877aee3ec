"""The tab. It draws the open data if that is small and has two features, and else a sample."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path

from PySide6.QtCore import QSettings, Signal
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from engine.runtime.monitor import Monitor
from milgui.gui.state.scheduler import Policy, TaskQueue
from milgui.gui.state.session import Session
from milgui.gui.widgets.basics import scrolling
from milgui.gui.widgets.file_dialogs import ask_to_write
from milgui.gui.widgets.layout import GAP, vbox
from milgui.plane_sample import plane_sample
from .classroom import Classroom
from .sketch import Sketch, why_not_drawable
from .sketch_book import SketchBook

WriteFile = Callable[[Path, Callable[[Monitor], object]], None]


class HowView(QWidget):
    """It builds its lessons when it is first shown, so that it costs the window's start nothing."""

    picture_requested = Signal()
    said = Signal(str)  # for the status bar

    def __init__(
        self,
        session: Session,
        settings: QSettings,
        write: WriteFile,
        suggest_path: Callable[[str, str], Path],
    ) -> None:
        super().__init__()
        self._session, self._write, self._suggest_path = session, write, suggest_path
        self.tasks = TaskQueue(self, Policy.INTERACTIVE)
        self._book = SketchBook(settings)
        session.source_changed.connect(self._follow_data)

    @cached_property
    def room(self) -> Classroom:
        room = Classroom(self._sample, self.tasks)
        room.picture_button.clicked.connect(self.picture_requested)
        room.save_button.clicked.connect(self._ask_to_save)
        room.said.connect(self.said)
        area = scrolling(room)  # or its width would be the least of every other tab too
        vbox(area, on=self).setContentsMargins(0, GAP, 0, 0)
        area.show()
        return room

    def show_famer(self) -> None:
        self.room.buttons[self.room.famer].click()

    def showEvent(self, event: QShowEvent) -> None:
        self._follow_data()

    def hideEvent(self, event: QHideEvent) -> None:
        self.tasks.stop()
        self._book.save()

    @cached_property
    def _sample(self) -> Sketch:
        return self._book.sketch_of(plane_sample())

    def _follow_data(self) -> None:
        if not self.isVisible() or self._session.source is None:
            return
        bags = self._session.source.bags
        reason = why_not_drawable(bags)
        remark = f"A sample, since {bags.name or 'the open data'} {reason}. " if reason else ""
        self.room.use(self._sample if reason else self._book.sketch_of(bags), remark)

    def _ask_to_save(self) -> None:
        from engine.formats import save

        bags = self.room.sketch.bags
        suggestion = self._suggest_path(bags.name or "sample", "edited")

        def chosen(path: Path, _: str) -> None:
            self._write(path, lambda _: save(bags, path))

        ask_to_write(self, "Save the bags as drawn", suggestion, {"CSV": ".csv"}, chosen)
