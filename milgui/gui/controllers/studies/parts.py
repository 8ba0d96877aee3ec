"""Joins the Study tab to its controllers."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QMenu

from engine.evaluation.study.design import TIME_LIMIT
from milgui.gui.controllers.controller import Context, Controller
from milgui.gui.controllers.opening import Opening
from milgui.gui.controllers.tuning import Tuning
from milgui.gui.controllers.writing import Writing
from milgui.gui.tabs.study.view import StudyView
from milgui.gui.widgets.actions import action
from .changes import StudyChanges
from .editing import StudyEditing
from .exporting import StudyExporting
from .studying import Studying


class Studies(Controller):
    about_to_start = Signal(str)  # "study"

    def __init__(
        self,
        context: Context,
        opening: Opening,
        writing: Writing,
        tuning: Tuning,
    ) -> None:
        super().__init__(context)
        changes, menu = StudyChanges(context), QMenu("Export", context.window)
        self.editing = StudyEditing(context, opening, tuning, changes)
        self.run = action(self, "Run stud&y", self._run, tip="Run the study's empty cells")
        menus = self.editing.menus | {menu: "Save the table, the report or the diagram"}
        self.view = StudyView(context.session, self.editing.begin, self.run, menus)
        self.exporting = StudyExporting(context, self.view, menu, opening, writing)
        self.studying = Studying(context, self.view, tuning, changes)
        changes.about_to_undo.connect(self.studying.stop)
        self.tasks = self.studying.tasks
        self.tasks.changed.connect(self._lock)

    def show_time_limit(self) -> None:
        """That of a study which was opened."""
        self.view.limit.set_values({TIME_LIMIT.name: self._session.study.time_limit})

    def _run(self) -> None:
        self.about_to_start.emit("study")
        self.studying.start()

    def _lock(self) -> None:
        self.editing.locked = self.tasks.busy
        for button in self.view.menu_buttons[: len(self.editing.menus)]:
            button.setEnabled(not self.tasks.busy)
