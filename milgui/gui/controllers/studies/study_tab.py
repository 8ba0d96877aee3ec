"""Creates the Study tab and its controllers, and connects them."""

from PySide6.QtCore import Signal

from milgui.gui.controllers.controller import Context, Controller
from milgui.gui.controllers.opening import Opening
from milgui.gui.controllers.tuning import Tuning
from milgui.gui.controllers.writing import Writing
from milgui.gui.tabs.study.view import StudyView
from milgui.gui.widgets.actions import action
from .changes import StudyChanges
from .editing import StudyEditing
from .exporting import StudyExporting
from .running import StudyRunning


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
        changes = StudyChanges(context)
        self.editing = StudyEditing(context, opening, tuning, changes)
        self.run = action(self, "Run stud&y", self._run, tip="Run the study's empty cells")
        self.view = StudyView(context.session, self.editing.begin, self.run, self.editing.menus)
        self.exporting = StudyExporting(context, self.view, opening, writing)
        self.running = StudyRunning(context, self.view, tuning, changes)
        self.view.rename_requested.connect(self.editing.ask_for_name)
        changes.about_to_undo.connect(self.running.stop)
        self.tasks = self.running.tasks
        self.tasks.changed.connect(self._lock)

    def _run(self) -> None:
        self.about_to_start.emit("study")
        self.running.start()

    def _lock(self) -> None:
        self.editing.locked = self.tasks.busy
        self.view.evaluation.setEnabled(not self.tasks.busy)
        for button in self.view.menu_buttons:
            button.setEnabled(not self.tasks.busy)
