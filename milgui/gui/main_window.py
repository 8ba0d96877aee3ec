"""Lays the views out, and connects them to the controllers."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QSettings, QTimer
from PySide6.QtGui import QAction, QCloseEvent
from PySide6.QtWidgets import QDialog, QMainWindow, QStackedWidget, QWidget

from engine.data.absent import AbsentValuesError, is_absent
from engine.data.stand_in import is_stand_in
from engine.evaluation.protocols import HoldOut
from engine.evaluation.result import Race, Result
from engine.methods.registry import METHODS, rivals_of
from engine.runtime.errors import MilError
from milgui.gui.state.errors import explain
from milgui.samples import LESSON_SAMPLE
from .controllers.controller import Context
from .controllers.exporting import Exporting
from .controllers.models import Models
from .controllers.opening import Opening
from .controllers.own_estimators import OwnEstimators
from .controllers.preferences import Preferences
from .controllers.projects.project_files import ProjectFiles
from .controllers.run_commands import RunCommands
from .controllers.run_display import RunDisplay
from .controllers.running import Running
from .controllers.studies.study_tab import Studies
from .controllers.tuning import Tuning
from .controllers.undoing import Undoing
from .controllers.warm_up import warm_up
from .controllers.writing import Writing
from .forms.job_form import JobForm
from .help.menu import HelpMenu
from .help.on_show import OnShow
from .panels.bag_list import BagList
from .panels.history_view import HistoryView
from .panels.status_bar import StatusBar
from .panels.tabs import Tabs
from .panels.tool_bar import ToolBar
from .panels.view_menu import ViewMenu, chosen_text_size, chosen_theme
from .panels.welcome_view import WelcomeView
from .panels.workspace import Workspace
from .state.scheduler import Policy, TaskQueue
from .state.session import Run, Session, Source
from .tabs.compare.view import CompareView
from .tabs.data.view import DataView
from .tabs.how.view import HowView
from .tabs.inspect.view import InspectView
from .tabs.live.view import LiveView
from .tabs.results.view import ResultsView
from .tabs.tune.view import TuneView
from .widgets.actions import action, fill_menu
from .widgets.basics import Notice, action_button, button, scrolling
from .widgets.focus import move_focus
from .widgets.layout import GAP, hbox, vbox
from .widgets.text_size import set_text_size
from .widgets.theme import Themed, apply_theme, icon


class MainWindow(QMainWindow, Themed):
    def __init__(self, settings: QSettings) -> None:
        set_text_size(chosen_text_size(settings))
        apply_theme(chosen_theme(settings))
        super().__init__()
        self.setWindowTitle("milgui")
        self.setWindowIcon(icon("milgui"))
        self.settings = settings
        self.session = session = Session(self)
        self._leaving = self._recoverable = False
        self.notice, self.form, self.status = Notice(closable=True), JobForm(session), StatusBar()
        context = Context(self, session, self.form, self.notice, self.status.say)
        self._add_controllers(context)
        self._lay_out()
        self.exporting = Exporting(context, self.opening, self.writing, self.compare_view.runs)
        self._run_display = RunDisplay(
            context, self.running, self.live_view, self.compare_view.race
        )
        self._add_menus()
        self._arrange_exports()
        self._connect()
        self.restyle()
        self._preferences = Preferences(context, settings, self.workspace, self.view_menu)
        self.status.say("Open a file, or try a sample.")

    @property
    def busy(self) -> bool:
        """Whether any work that the user asked for is running."""
        return any(queue.busy for queue in self._user_queues)

    def warm_up(self) -> None:
        # A failure here would come again in the first run, which reports it.
        self.warming.start("Starting", warm_up, lambda _: None, explain)

    def restyle(self) -> None:
        self.race_button.setIcon(icon("race"))
        self._show_state()

    def close_without_asking(self, *, recoverable: bool = False) -> None:
        """Unsaved work is dropped, or if `recoverable`, offered at the next start."""
        self._leaving, self._recoverable = True, recoverable
        for dialog in self.findChildren(QDialog):
            dialog.close()
        self.close()

    def focusNextPrevChild(self, forwards: bool) -> bool:
        return move_focus(self, forwards) or super().focusNextPrevChild(forwards)

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self._leaving and (self.project_files.unsaved or self.writing.tasks.busy):
            event.ignore()
            self.project_files.offer_to_save(
                lambda: QTimer.singleShot(0, self, self.close_without_asking)
            )
            return
        self._preferences.save()
        self.project_files.close(recoverable=self._recoverable)
        for queue in self.findChildren(TaskQueue):
            queue.stop()
        self.live_view.clear()
        super().closeEvent(event)

    def _add_controllers(self, context: Context) -> None:
        self.warming, self.undoing = TaskQueue(self, Policy.OPTIONAL), Undoing(context)
        self.opening, self.writing = Opening(context, self.settings), Writing(context)
        self.inspect_view = InspectView(self.session, self.writing.write)
        self.running = Running(context)
        self.tuning = Tuning(context)
        self.commands = RunCommands(context, self.running, self.tuning, self._stop)
        self.studies = Studies(context, self.opening, self.writing, self.tuning)
        self.project_files = ProjectFiles(context, self.opening, self.writing, self.settings)
        self.models = Models(context, self.opening, self.writing, self.running)
        self.own_estimators = OwnEstimators(context)
        self._user_queues = [
            each.tasks
            for each in (self.opening, self.writing, self.running, self.tuning, self.studies)
        ]
        self.status.watch([*self._user_queues, self.warming])

    def _lay_out(self) -> None:
        session, commands, opening = self.session, self.commands, self.opening
        self.welcome = WelcomeView(opening.open_sample, opening.open_action, opening.folder_action)
        self.run_button = button("Run", self._run_or_stop, "primary")
        self.race_button = action_button(commands.race)
        self.data_view = DataView(session, opening.import_again, commands.auto)
        self.live_view = LiveView(commands.run, commands.next_runs, self._show_results)
        self.results_view = ResultsView(session, commands.run, commands.auto, commands.next_runs)
        self.tune_view = TuneView(session, commands.search, commands.nested, commands.edit_grid)
        self.compare_view = CompareView(session, commands.run, commands.race)
        self.how_view = HowView(session, self.settings, self.writing.write, opening.suggestion)
        self.bag_list, self.history = BagList(session), HistoryView(session)
        self.tabs, self._pages = Tabs(session), QStackedWidget()
        self.workspace = Workspace(self.tabs)
        # From the outside in: each move to another parent restyles all that a widget holds.
        self.setCentralWidget(centre := QWidget())
        vbox(self.notice, (self._pages, 1), on=centre, margin=GAP)
        self._pages.addWidget(scrolling(self.welcome))
        self._pages.addWidget(self.workspace)
        buttons = hbox((self.run_button, 2), (self.race_button, 1))
        self.workspace.fill(self.form, buttons, self.bag_list, self.history)
        of_a_run = (self.data_view, self.live_view, self.results_view, self.inspect_view)
        self.tabs.fill(
            *of_a_run, self.tune_view, self.compare_view, self.studies.view, self.how_view
        )
        self.setStatusBar(self.status)

    def _add_menus(self) -> None:
        bar, opening, commands = self.menuBar(), self.opening, self.commands
        leave = action(self, "&Quit", self.close, "Ctrl+Q")
        leave.setMenuRole(QAction.MenuRole.QuitRole)
        saving = (self.project_files.actions, self.models.actions, [opening.save_action])
        self.file_menu = fill_menu(bar.addMenu("&File"), opening.actions, *saving, [leave])
        self.edit_menu = fill_menu(bar.addMenu("E&dit"), [self.undoing.undo, self.undoing.redo])
        fill_menu(bar.addMenu("&Bags"), self.bag_list.commands)
        running = {"run": commands.run, "race": commands.race, "stop": commands.stop}
        tuning = (commands.auto, commands.search, commands.nested, commands.edit_grid)
        fill_menu(
            bar.addMenu("&Run"),
            [*running.values()],
            tuning,
            [self.studies.run],
            [commands.weka, self.own_estimators.add_action],
        )
        self.view_menu = ViewMenu(self, self.settings, self.workspace)
        self.help_menu = HelpMenu(self, self.notice, OnShow(self.session, self.form, self.tabs))
        for menu in (self.exporting.menu, self.view_menu, self.help_menu):
            bar.addMenu(menu)
        files = {
            "open": opening.open_action,
            "samples": opening.samples_menu.menuAction(),
            "save": self.project_files.save_action,
        }
        self.toolbar = ToolBar(files, running, {"export": self.exporting.tool_menu.menuAction()})
        self.addToolBar(self.toolbar)

    def _arrange_exports(self) -> None:
        exporting = self.exporting
        exporting.menu.addMenu(self.studies.exporting.menu)
        run_tabs = (self.live_view, self.results_view, self.inspect_view, self.compare_view)
        exporting.follow_tabs(
            {
                self.data_view: [self.opening.save_action],
                **dict.fromkeys(run_tabs, exporting.run_actions),
                self.tune_view: [exporting.grid],
                self.studies.view: self.studies.exporting.actions,
            }
        )

    def _connect(self) -> None:
        form, panels = self.form, self.view_menu.panels
        self.welcome.show_projects(self.opening.recent_projects())
        self.welcome.project_chosen.connect(self.opening.open_path)
        self.welcome.help_button.clicked.connect(self.help_menu.explain_bags)
        form.method_help_requested.connect(self.help_menu.explain_method)
        form.evaluation_help_requested.connect(self.help_menu.explain_evaluations)
        form.scheduler_changed.connect(self.status.show_scheduler)
        form.problem_shown.connect(self.tabs.make_room_for_panels)
        form.problem_shown.connect(lambda: panels["job_panel"].setChecked(True))
        form.protocol.choose_button.clicked.connect(lambda: self.models.choose_new_bags())
        form.protocol.folder_button.clicked.connect(
            lambda: self.models.choose_new_bags(folder=True)
        )
        form.method.currentIndexChanged.connect(self._show_state)
        self.bag_list.wanted.connect(self.tabs.make_room_for_panels)
        self.bag_list.wanted.connect(lambda: panels["bags_panel"].setChecked(True))
        self.bag_list.hold_out_requested.connect(
            lambda bag: form.protocol.set_protocol(HoldOut(bag))
        )
        self.history.chosen.connect(self._restore)
        self.compare_view.runs.restore_requested.connect(self._restore)
        self.compare_view.runs.study_requested.connect(self._add_to_study)
        self.compare_view.race.opened.connect(self._open_raced)
        self.studies.view.opened.connect(self._open_cell)
        self.tune_view.adopted.connect(self.commands.adopt)
        self.session.source_changed.connect(self._show_source)
        self.session.explanation_requested.connect(self._show_explanation)
        self.session.grids_changed.connect(
            partial(self.status.say, "Click a cell to adopt its settings.")
        )
        for starting in (self.commands.about_to_start, self.studies.about_to_start):
            starting.connect(self.notice.clear)
            starting.connect(self.tabs.show_start)
            starting.connect(self.compare_view.show_start)
        self.commands.data_missing.connect(self.project_files.offer_to_find)
        self.inspect_view.locate_requested.connect(self.project_files.find_action.trigger)
        self.inspect_view.famer_lesson_requested.connect(self._show_famer_lesson)
        self.how_view.picture_requested.connect(self.exporting.save_plot_on_show)
        self.how_view.said.connect(self.status.say)
        self.running.failed.connect(self._show_failure)
        self.tuning.advanced.connect(self.tune_view.show_progress)
        self.tuning.failed.connect(self._show_failure)
        self.opening.archive_chosen.connect(self._open_archive)
        self.models.classifying.connect(self._show_results)
        self.project_files.changed.connect(self._show_title)
        self.project_files.replacing.connect(self.studies.running.stop)
        self.project_files.opened.connect(self._show_project)
        for queue in self._user_queues:
            queue.changed.connect(self._show_state)

    def _open_archive(self, path: Path, kind: str) -> None:
        (self.project_files if kind == "project" else self.models).open(path)

    def _show_results(self) -> None:
        self.tabs.setCurrentWidget(self.results_view)

    def _show_explanation(self) -> None:
        self.tabs.setCurrentWidget(self.inspect_view)
        self.inspect_view.show_why()

    def _show_famer_lesson(self) -> None:
        self.tabs.setCurrentWidget(self.how_view)
        self.how_view.show_famer()

    def _run_or_stop(self) -> None:
        (self.commands.stop if self._working else self.commands.run).trigger()

    @property
    def _working(self) -> bool:
        return self._works_on_open_data or self.studies.tasks.busy

    @property
    def _works_on_open_data(self) -> bool:
        """A run or a search, which stops when other data is opened. A study does not."""
        return self.running.tasks.busy or self.tuning.tasks.busy

    def _stop(self) -> None:
        if not (self._working or self.opening.tasks.busy):
            self.writing.stop()  # Stop ends a save only if nothing else is running
        for part, outcome in (
            (self.opening, "Nothing was opened"),
            (self.tuning, "There is no new grid"),
        ):
            if part.tasks.busy:
                part.tasks.stop()
                self.status.say(f"Stopped. {outcome}.")
        self.studies.running.stop()
        self.running.stop()

    def _restore(self, run: Run) -> None:
        place = self.tabs.currentIndex()
        self.session.restore(run)
        self.form.set_job(run.result.job)
        self.tabs.return_to(place)
        self.compare_view.leave_empty_race()

    def _open_raced(self, result: Result) -> None:
        shown = self.session.run
        race = shown.race if shown and shown.race and result in shown.race.results else None
        self._open_result(self.session.source, result, race)

    def _open_cell(self, result: Result) -> None:
        self._open_result(self.session.study_sources[result.job.data], result)

    def _open_result(self, source: Source | None, result: Result, race: Race | None = None) -> None:
        if source and self.history.list.isEnabled():
            self._restore(self.session.run_of(source, result, race))
            self._show_results()

    def _add_to_study(self, run: Run) -> None:
        self.studies.editing.add_run(run)
        self.tabs.setCurrentWidget(self.studies.view)

    def _show_state(self) -> None:
        working, commands = self._working, self.commands
        ready = self.session.source is not None and not working and not self.opening.tasks.busy
        can_race = ready and len(rivals_of(METHODS[self.form.method.currentData()])) > 1
        for each in (commands.run, commands.auto, commands.search, commands.nested, commands.weka):
            each.setEnabled(ready)
        for each in (commands.edit_grid, self.studies.run):
            each.setEnabled(ready)
        commands.race.setEnabled(can_race)
        commands.stop.setEnabled(self.busy)
        alone = "This method has no variants to race"
        self.race_button.setToolTip(alone if ready and not can_race else commands.race.toolTip())
        # Restoring a run on other data would stop the one that is running.
        may_restore = not (self._works_on_open_data or self.opening.tasks.busy)
        self.history.list.setEnabled(may_restore)
        self.compare_view.runs.set_ready(may_restore)
        self.inspect_view.set_paused(self._works_on_open_data)
        self.results_view.top_instances.set_paused(working)
        self.run_button.setEnabled(ready or working)
        self.run_button.setText("Stop" if working else "Run")
        self.run_button.setIcon(icon("stop" if working else "run", "on_accent"))
        self.run_button.setToolTip((commands.stop if working else commands.run).toolTip())

    def _show_title(self) -> None:
        if source := self.session.source:
            name = self.project_files.path.name if self.project_files.path else source.bags.name
            self.setWindowTitle(f"{name.replace('[*]', '[*][*]')}[*] – milgui")
            self.setWindowModified(self.project_files.unsaved)

    def _show_project(self) -> None:
        if self.session.run:
            self.tabs.setCurrentWidget(self.results_view)
        elif self.session.study.entries:
            self.tabs.setCurrentWidget(self.studies.view)
        else:
            self.tabs.setCurrentWidget(self.data_view)

    def _show_source(self) -> None:
        assert self.session.source is not None
        self.running.tasks.stop()
        self.tuning.tasks.stop()
        self._show_title()
        bags = self.session.source.bags
        next_step = "Its data is missing." if is_absent(bags.store) else "Press Run."
        if is_stand_in(bags):
            next_step = "Choose the file to classify."
        origin = self.session.origins.get(bags)
        is_lesson = origin is not None and origin.sample == LESSON_SAMPLE
        if is_lesson:
            next_step = "Drag an instance."
        self.status.say(f"Opened {bags.name}. {next_step}")
        first = self._pages.currentWidget() is not self.workspace
        self._pages.setCurrentWidget(self.workspace)
        self.view_menu.set_has_data(True)
        self.tabs.setCurrentWidget(self.how_view if is_lesson else self.data_view)
        self._show_state()
        if first:
            self.tabs.setFocus()

    def _show_failure(self, error: BaseException) -> None:
        self._run_display.show_run()
        self.status.say("The run failed.")
        if isinstance(error, AbsentValuesError):
            self.project_files.offer_to_find(str(error))
        elif isinstance(error, MilError):
            self.form.show_problem(error)
        else:
            self.notice.say(f"The run failed. {explain(error)}", "error")
