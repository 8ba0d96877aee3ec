"""Lays the views out, and connects them to the controllers."""

from PySide6.QtCore import QSettings, QSize, Qt
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import (
    QHBoxLayout,
    QMainWindow,
    QSplitter,
    QStackedWidget,
    QTabWidget,
    QWidget,
)

from engine.errors import MilError
from engine.evaluation.protocols import HoldOut

from ..views.bag_list import BagList
from ..views.data_view import DataView
from ..views.history_view import HistoryView
from ..views.live_panel import Frame
from ..views.live_view import LiveView
from ..views.parts import GAP, Notice, button, column
from ..views.race_view import RaceView
from ..views.results_view import ResultsView
from ..views.session import Run, Session
from ..views.theme import Themed, apply_theme, icon
from ..views.welcome_view import WelcomeView
from ..views.wording import duration, job_title, percent
from .background import Runner, explain
from .commands import Commands
from .job_form import JobForm
from .opening import Opening
from .running import Running
from .status_bar import StatusBar
from .warm_up import warm_up


class MainWindow(QMainWindow, Themed):
    def __init__(self, settings: QSettings) -> None:
        apply_theme(str(settings.value("theme", "system")))
        super().__init__()
        self.setWindowTitle("milgui")
        self.setWindowIcon(icon("milgui"))
        self.settings = settings
        self.session = Session(self)
        self.notice = Notice(closable=True)
        self.warming = Runner(self)
        self.opening = Opening(self, self.session, self.notice, settings)
        self.running = Running(self, self.session, self.warming)
        self.commands = Commands(self, self.opening, settings)
        self.status = StatusBar([self.opening.runner, self.running.runner, self.warming])
        self.welcome = WelcomeView()
        self.form = JobForm(self.session)
        self.run_button, self.race_button = button("Run", "primary"), button("Race")
        self.data_view, self.live_view = DataView(self.session), LiveView()
        self.results_view, self.race_view = ResultsView(self.session), RaceView()
        self.bag_list, self.history = BagList(self.session), HistoryView(self.session)
        self.tabs = QTabWidget()
        self._pages = QStackedWidget()
        self._lay_out()
        self._connect()
        self.restyle()
        self.resize(self.screen().availableSize().boundedTo(QSize(1440, 860)))
        self.status.say("Open a file, or try a sample.")

    def warm_up(self) -> None:
        self._prepare_live_view()
        # A failure here would come again in the first run, which reports it.
        self.warming.start("Starting", warm_up, lambda _: None, explain)

    def restyle(self) -> None:
        self.commands.restyle()
        self.race_button.setIcon(icon("race"))
        self._show_state()

    def closeEvent(self, event: QCloseEvent) -> None:
        for runner in self.findChildren(Runner):
            runner.stop()
        self.live_view.clear()
        super().closeEvent(event)

    def _lay_out(self) -> None:
        self.tabs.addTab(self.data_view, "Data")
        self.tabs.addTab(self.live_view, "Live")
        self.tabs.addTab(self.results_view, "Results")
        self.tabs.addTab(self.race_view, "Race")
        left, buttons = QWidget(), QHBoxLayout()
        buttons.addWidget(self.run_button, 2)
        buttons.addWidget(self.race_button, 1)
        column(left, self.form).addLayout(buttons)
        right = QSplitter(Qt.Orientation.Vertical, handleWidth=GAP)
        right.addWidget(self.bag_list)
        right.addWidget(self.history)
        right.setSizes([600, 400])
        workspace = QSplitter(handleWidth=GAP + 2)
        for place, part in enumerate((left, self.tabs, right)):
            workspace.addWidget(part)
            workspace.setStretchFactor(place, int(part is self.tabs))
        workspace.setCollapsible(1, False)
        workspace.setSizes([self.form.minimumWidth(), 700, 18 * self.fontMetrics().height()])
        self._pages.addWidget(self.welcome)
        self._pages.addWidget(workspace)
        centre = QWidget()
        column(centre, self.notice, margin=GAP).addWidget(self._pages, 1)
        self.setCentralWidget(centre)
        self.setStatusBar(self.status)

    def _connect(self) -> None:
        self.welcome.sample_chosen.connect(self.opening.open_sample)
        self.welcome.open_requested.connect(self.opening.choose_file)
        self.form.protocol.choose_button.clicked.connect(self.opening.choose_new_bags)
        self.commands.run.triggered.connect(lambda: self._start(race=False))
        self.commands.race.triggered.connect(lambda: self._start(race=True))
        self.commands.stop.triggered.connect(self._stop)
        self.run_button.clicked.connect(self._run_or_stop)
        self.race_button.clicked.connect(self.commands.race.trigger)
        self.race_button.setToolTip(self.commands.race.toolTip())
        self.bag_list.hold_out_requested.connect(self._hold_out)
        self.form.method.activated.connect(self._prepare_live_view)
        self.data_view.import_requested.connect(self.opening.import_again)
        self.history.chosen.connect(self._restore)
        self.session.source_changed.connect(self._show_source)
        self.session.run_changed.connect(self._show_run)
        self.running.progressed.connect(self._show_progress)
        self.running.stopped.connect(self._show_stopped)
        self.running.failed.connect(self._show_failure)
        self.running.runner.changed.connect(self._show_state)
        self.opening.runner.changed.connect(self._show_state)

    def _start(self, *, race: bool) -> None:
        try:
            job = self.form.job()
        except MilError as error:
            self.form.show_problem(error)
            return
        self.notice.clear()
        if race:
            self.tabs.setCurrentWidget(self.race_view)
        elif self.tabs.currentWidget() is not self.results_view:
            self.tabs.setCurrentWidget(self.live_view)
        self.running.start(job, race=race)

    def _prepare_live_view(self) -> None:
        self.live_view.prepare(self.form.method.currentData())

    def _run_or_stop(self) -> None:
        (self.commands.stop if self.running.runner.busy else self.commands.run).trigger()

    def _stop(self) -> None:
        if self.opening.runner.busy:
            self.opening.runner.stop()
            self.status.say("Stopped. Nothing was opened.")
        self.running.stop()

    def _hold_out(self, bag: int) -> None:
        self.form.protocol.set_protocol(HoldOut(bag))

    def _restore(self, run: Run) -> None:
        tab = self.tabs.currentWidget()
        self.session.restore(run)
        self.form.set_job(run.result.job)
        if tab is self.data_view or (tab is self.race_view and run.race is None):
            tab = self.results_view
        self.tabs.setCurrentWidget(tab)

    def _show_state(self) -> None:
        running, opening = self.running.runner.busy, self.opening.runner.busy
        ready = self.session.source is not None and not running and not opening
        self.commands.run.setEnabled(ready)
        self.commands.race.setEnabled(ready)
        self.commands.stop.setEnabled(running or opening)
        self.race_button.setEnabled(ready)
        self.history.list.setEnabled(ready)  # or a stray click would cost a long run
        self.run_button.setEnabled(ready or running)
        self.run_button.setText("Stop" if running else "Run")
        self.run_button.setIcon(icon("stop" if running else "run", "on_accent"))
        self.run_button.setToolTip((self.commands.stop if running else self.commands.run).toolTip())

    def _show_source(self) -> None:
        assert self.session.source is not None
        name = self.session.source.bags.name
        self.running.runner.stop()
        self.setWindowTitle(f"{name.replace('[*]', '[*][*]')} – milgui")
        self.status.say(f"Opened {name}. Press Run.")
        self._pages.setCurrentIndex(1)
        self.tabs.setCurrentWidget(self.data_view)
        self._show_state()

    def _show_run(self) -> None:
        run = self.session.run
        if run and run.race:
            self.race_view.show_race(run.race)
        else:
            self.race_view.clear()
        if run is None:
            self.live_view.clear()
            return
        result = run.result
        self.live_view.show_ended(Frame(result.job, result.work, result.posted, result))
        summary = f"Run {run.number}: {job_title(result.job)}, took {duration(result.seconds)}."
        if len(result.bags) == 1:
            summary += f" Predicted: {result.answers.predictions[0]}."
        elif result.scores:
            summary += f" Accuracy: {percent(result.scores.accuracy)}."
        self.status.say(summary)

    def _show_progress(self) -> None:
        running = self.running
        self.live_view.show_running(running.frames[-1], compiling=running.compiling)
        if running.racing:
            self.race_view.show_running(running.entrants, running.frames, running.compiling)

    def _show_stopped(self) -> None:
        running = self.running
        self.live_view.show_ended(running.frames[-1])
        if running.racing:
            self.race_view.show_stopped(running.entrants, running.frames)
        self.status.say(f"Stopped at {percent(running.frames[-1].work.progress)} of the job.")

    def _show_failure(self, error: BaseException) -> None:
        self._show_run()
        self.status.say("The run failed.")
        if isinstance(error, MilError):
            self.form.show_problem(error)
        else:
            self.notice.say(f"The run failed. {explain(error)}", "error")
