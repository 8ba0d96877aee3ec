"""The Live tab: the running job's panel, and afterwards a replay of its recorded trace."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QStackedWidget

from engine.evaluation.job import Job
from engine.methods.contract.method import Method, Reports
from milgui.gui.state.doubts import doubts_of
from milgui.gui.state.wording import COMPILING, job_title, percent
from milgui.gui.targets.answer import answer, work_saved
from milgui.gui.widgets.basics import Line, Notice, Offer, Page, action_button, label, set_tone
from milgui.gui.widgets.layout import hbox
from milgui.gui.widgets.player_slider import PlayerSlider
from .blend_panel import BlendPanel
from .citation_panel import CitationPanel
from .general_panel import GeneralPanel
from .kernel_panel import HashPanel, KernelPanel
from .panel import Frame, LivePanel

REPLAY_SECONDS = 6.0
_BADGE_TONES = {
    "COMPILING": "warning",
    "● LIVE": "error",
    "REPLAY": "info",
    "FINISHED": "success",
    "STOPPED": "warning",
}


def panel_type(method: Method) -> type[LivePanel]:
    """The panel that can show what this method reports."""
    reports = method.reports
    if Reports.BLEND in reports:
        return BlendPanel
    if Reports.HASHES in reports:
        return HashPanel
    if Reports.KERNEL in reports:
        return KernelPanel
    return CitationPanel if Reports.AVOIDED in reports else GeneralPanel


class LiveView(Page):
    def __init__(
        self,
        run: QAction,
        next_runs: Callable[[Job], list[Offer]],
        see_results: Callable[[], object],
    ) -> None:
        super().__init__(
            "Press Run to watch the work",
            "The plots are fed by the running calculation. They stay afterwards, so even a run "
            "of a few milliseconds can be replayed.",
            action_button(run, "primary"),
        )
        self.panel: LivePanel | None = None
        self._panels: dict[type[LivePanel], LivePanel] = {}
        self._stack = QStackedWidget()
        self._job: Job | None = None
        self._last: Frame | None = None  # the final frame, once there is one
        self.heading = Line(role="heading")
        self.badge = label("COMPILING", "badge", centred=True)  # its widest text sets its width
        self.badge.setMinimumWidth(self.badge.sizeHint().width())
        self.slider = PlayerSlider("Moment of the run", "Replay")
        self.play_button = self.slider.play_button
        self.play_button.setToolTip("Play the recorded counts back slowly. Nothing is run again.")
        self.slider.setToolTip("Click or drag to see the counts at any moment of the run.")
        self.slider.valueChanged.connect(self._show_moment)
        self.position = label(role="muted")
        self.position.setMinimumWidth(self.fontMetrics().horizontalAdvance("100.0% of the job") + 6)
        self.waiting = Line(f"{COMPILING}…", "title")
        player = hbox(self.play_button, (self.slider, 1), (self.waiting, 1), self.position)
        self.answer = Notice(offer_beside=True)
        # Room for two lines, so that the plots do not jump when the run ends.
        self.answer.setMinimumHeight(2 * self.fontMetrics().lineSpacing() + 14)
        self._next_runs, self._see_results = next_runs, ("See the results", see_results)
        self.add(hbox((self.heading, 1), self.badge), self.answer, (self._stack, 1), player)

    def prepare(self, method: Method) -> LivePanel:
        """Build the method's panel. Doing that only when Run is pressed would stall the window."""
        if (kind := panel_type(method)) not in self._panels:
            panel = self._panels[kind] = kind()
            self._stack.addWidget(panel)
            panel.ensurePolished()
        return self._panels[kind]

    def show_running(self, frame: Frame, *, compiling: bool = False) -> None:
        self._set_last(None)
        self.answer.say("The answer will be here. Below is the work that goes into it.")
        self._draw(frame, "COMPILING" if compiling else "● LIVE")

    def show_ended(self, frame: Frame) -> None:
        """A finished run, or a stopped one if the frame has no result."""
        self._set_last(frame)
        if result := frame.result:
            offers = self._next_runs(result.job) or [self._see_results]
            doubts = doubts_of(result)
            lines = [f"{answer(result)} {work_saved(result)}".strip(), *doubts[:1]]
            if doubts[1:]:
                lines[-1] += f" Results lists all {len(doubts)} doubts."
            self.answer.say("\n".join(lines), "error" if doubts else "info", *offers)
        else:
            self.answer.say("The run was stopped, so it has no answer.", "warning")
        self._show_moment(self.slider.maximum())

    def clear(self) -> None:
        self._set_last(None)
        self._job = None
        self.set_filled(False)

    def _set_last(self, frame: Frame | None) -> None:
        self._last, end = frame, len(frame.work.trace) - 1 if frame else 0
        self.slider.load(end, end, REPLAY_SECONDS)

    def _draw(self, frame: Frame, state: str) -> None:
        if frame.job is not self._job:
            self._begin(frame.job)
        self.badge.setText(state)
        self.waiting.setVisible(state == "COMPILING")
        self.slider.setVisible(state != "COMPILING")
        set_tone(self.badge, _BADGE_TONES[state])
        self.position.setText(f"{percent(frame.work.progress)} of the job")
        if self.panel:
            self.panel.draw(frame)

    def _begin(self, job: Job) -> None:
        self._job = job
        self.panel = self.prepare(job.declaration)
        self.set_filled(True)
        self.heading.setText(job_title(job))
        self._stack.setCurrentWidget(self.panel)
        self.panel.begin(job)

    def _show_moment(self, moment: int) -> None:
        last = self._last
        if last is None:
            return
        if moment < self.slider.maximum():
            self._draw(replace(last, work=last.work.until(moment), whole=last.work), "REPLAY")
        else:
            self._draw(last, "FINISHED" if last.result else "STOPPED")
