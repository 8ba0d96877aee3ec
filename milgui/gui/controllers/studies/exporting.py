"""Exports the study, by the score and the baseline on show."""

from contextlib import suppress
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QMenu

from engine.exports.study.files import write_standings
from engine.runtime.errors import MilError
from engine.storage.origin import Origin
from milgui.gui.controllers.controller import Context, Controller
from milgui.gui.controllers.opening import Opening
from milgui.gui.controllers.writing import Writing
from milgui.gui.tabs.study.view import StudyView
from milgui.gui.widgets.actions import action, fill_menu
from milgui.gui.widgets.file_dialogs import TABLES, ask_to_write
from milgui.recipes import study_command


class StudyExporting(Controller):
    def __init__(
        self, context: Context, view: StudyView, opening: Opening, writing: Writing
    ) -> None:
        super().__init__(context)
        self._view, self._opening, self._writing = view, opening, writing
        tables = {"LaTeX": ".tex", "Markdown": ".md", **TABLES}
        self.table = action(self, "&Table…", partial(self._ask, "table", tables))
        self.report = action(
            self, "HTML &report…", partial(self._ask, "report", {"Web page": ".html"})
        )
        self.diagram = action(
            self, "&Diagram of the ranks…", partial(self._ask, "ranks", {"SVG drawing": ".svg"})
        )
        copy = partial(self._copy_text, self._command, "the command that repeats the study")
        self.command = action(self, "Copy as &command", copy)
        self.actions = (self.table, self.report, self.diagram, self.command)
        self.menu = fill_menu(QMenu("St&udy", context.window), self.actions)
        self._session.study_changed.connect(self._enable)
        self._session.study_advanced.connect(self._enable)
        self._enable()

    def _enable(self) -> None:
        for each in self.actions:
            each.setEnabled(bool(self._session.study.cells))

    def _command(self) -> str:
        origins = [self._session.origins.get(e.bags, Origin()) for e in self._session.study.data]
        return study_command(self._view.standings, origins)

    def _ask(self, what: str, kinds: dict[str, str]) -> None:
        found, command = self._view.standings, None
        with suppress(MilError):  # the report is still of use without it
            command = self._command()

        def save(path: Path, _: str) -> None:
            self._writing.write(path, partial(write_standings, found, path, command))

        suggestion = self._opening.suggestion("study", what)
        ask_to_write(self._window, f"Export the study's {what}", suggestion, kinds, save)
