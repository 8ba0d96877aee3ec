"""Shows how a run is going, and how it ended, in the Live tab, the race and the status bar."""

from engine.targets.scoring.score import Scale
from milgui.gui.state.doubts import doubts_of
from milgui.gui.state.wording import duration, first_prediction, job_title, main_score_of, percent
from milgui.gui.tabs.compare.race_page import RacePage
from milgui.gui.tabs.live.panel import Frame
from milgui.gui.tabs.live.view import LiveView
from .controller import Context, Controller
from .running import Running


class RunDisplay(Controller):
    def __init__(self, context: Context, running: Running, live: LiveView, race: RacePage) -> None:
        super().__init__(context)
        self._running, self._live, self._race = running, live, race
        self._session.run_changed.connect(self.show_run)
        running.progressed.connect(self._show_progress)
        running.stopped.connect(self._show_stopped)

    def show_run(self) -> None:
        run = self._session.run
        if run and run.race:
            self._race.show_race(run.race)
        else:
            self._race.clear()
        if run is None:
            self._live.clear()
            return
        result = run.result
        self._live.show_ended(Frame.of(result))
        summary = f"Run {run.number}: {job_title(result.job)}, took {duration(result.seconds)}."
        if len(result.bags) == 1:
            summary += f" Predicted: {first_prediction(result)}."
        elif result.scores:
            score = result.task.main_score  # of which only a percentage comes without its title
            title = f"{score.title}: " if score.scale is Scale.PER_CENT else ""
            summary += f" {title}{main_score_of(result)}{', optimistic' * run.optimistic}."
        if doubts := doubts_of(result):
            summary += f" In doubt: {' '.join(doubts)}"
        self._say(summary)

    def _show_progress(self) -> None:
        running = self._running
        self._live.show_running(running.frames[-1], compiling=running.compiling)
        if running.racing:
            self._race.show_running(running.entrants, running.frames, running.compiling)

    def _show_stopped(self) -> None:
        running = self._running
        self._live.show_ended(running.frames[-1])
        if running.racing:
            self._race.show_stopped(running.entrants, running.frames)
        self._say(f"Stopped at {percent(running.frames[-1].work.progress)} of the job.")
