"""A race: one job under every method of a family."""

from collections.abc import Sequence

from PySide6.QtCore import QModelIndex, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QCheckBox

from engine.evaluation.job import Job
from engine.evaluation.result import Race
from engine.methods.contract.method import Reports
from engine.runtime.counters import CHEAP_CATEGORIES
from milgui.gui.state.doubts import doubt_lines, doubt_mark
from milgui.gui.state.wording import (
    COMPILING,
    HEAP_AVOIDS_NOTHING,
    compact,
    counted,
    distance_count,
    duration,
    heap_avoids_nothing,
    job_kind,
    percent,
    reports,
    times,
    with_spread,
)
from milgui.gui.tabs.live.panel import Frame, progress_axis
from milgui.gui.widgets.basics import Card, Line, Notice, Page, action_button, note
from milgui.gui.widgets.layout import hbox, side_by_side
from milgui.gui.widgets.plots.bar_plots import BarPlot
from milgui.gui.widgets.plots.base import Bar, LinePlot, Series
from milgui.gui.widgets.tables import TextTable
from milgui.gui.widgets.theme import SERIES

COLUMNS = ("Method", "Time", "Speed-up", "Distances", "Avoided", "Other work", "Accuracy")


class RacePage(Page):
    opened = Signal(object)  # the Result of a row that was clicked

    def __init__(self, race: QAction) -> None:
        super().__init__(
            "Press Race to compare the methods",
            "A race runs the job under every method of the chosen family, one after another, and "
            "sets their work, times and answers side by side.",
            action_button(race, "primary"),
        )
        self._entrants: Sequence[Job] = ()
        self._frames: Sequence[Frame] = ()
        self.heading, self.verdict = Line(role="heading"), Notice()
        self.table, self.footnote, self._plots = TextTable("Standings"), note(), hbox()
        self.doubts = Notice(brief=True)
        standings = Card("Standings", self.table, self.doubts, self.footnote)
        self.add(self.heading, self.verdict, (self._plots, 1), standings)
        self.table.clicked.connect(self._open)
        self.table.chosen.connect(self._open)

    def show_running(
        self, entrants: Sequence[Job], frames: Sequence[Frame], compiling: bool
    ) -> None:
        """`frames` has the latest of each entrant that has started."""
        self._show(entrants, frames, "compiling" if compiling else "running")
        place = f"{_name(frames[-1].job)}, {len(frames)} of {len(entrants)}"
        self.verdict.say(f"{place}. {COMPILING}." if compiling else f"Running {place}.")

    def show_stopped(self, entrants: Sequence[Job], frames: Sequence[Frame]) -> None:
        self._show(entrants, frames, "stopped")
        self.verdict.say("The race was stopped, so the answers were not compared.", "warning")

    def show_race(self, race: Race) -> None:
        frames = [Frame.of(each) for each in race.results]
        self._show([frame.job for frame in frames], frames, "")
        fastest = min(race.results, key=lambda result: result.seconds)
        winner = f"{_name(fastest.job)} was the fastest"
        if fastest is not race.results[0]:
            winner += f", at {times(race.speed_up(fastest))} the speed of {_name(frames[0].job)}"
        if race.identical is None:
            self.verdict.say(
                f"{winner}. These methods are different models, so answers may differ."
            )
        elif race.identical:
            self.verdict.say(
                f"✓ Identical answers: all {len(frames)} variants gave the same votes for "
                f"{counted(len(fastest.bags), 'bag')}. {winner}.",
                "success",
            )
        else:
            self.verdict.say(
                "The variants' answers differ, which they never should. Please report this.",
                "error",
            )

    def clear(self) -> None:
        self._entrants = self._frames = ()
        self.set_filled(False)

    def _open(self, index: QModelIndex) -> None:
        has_started = index.row() < len(self._frames)
        if has_started and (result := self._frames[index.row()].result):
            self.opened.emit(result)

    def _show(self, entrants: Sequence[Job], frames: Sequence[Frame], state: str) -> None:
        if list(entrants) != list(self._entrants):
            self._begin(entrants)
        self._frames = frames
        self._draw_curves()
        slow = any(frame.result and frame.result.seconds > 0.6 for frame in frames)
        self.times.set_labels("Seconds" if slow else "Milliseconds")
        bars, rows = [], []
        for row, job in enumerate(entrants):
            frame = frames[row] if row < len(frames) else None
            result = frame.result if frame else None
            seconds = result.seconds if result else 0
            unfinished = state if frame else "–"
            time = duration(seconds) if result else unfinished
            bars.append(
                Bar(_name(job), seconds * (1 if slow else 1000), SERIES[row % len(SERIES)], time)
            )
            rows.append([_name(job), time, *(self._figures(frame) if frame else ["–"] * 5)])
        self.table.show_rows(COLUMNS, rows)
        self.table.fit_height(len(rows))
        results = (frame.result for frame in frames if frame.result)
        self.doubts.say("\n".join(doubt_lines(results)), "error")
        self.times.draw(bars)

    def _add_plots(self) -> None:
        """They are made on first use, since making them would slow the window's start."""
        self.curves = LinePlot("Distance calculations", "Distances")
        self.logarithmic = QCheckBox("Log scale")
        self.logarithmic.toggled.connect(self._draw_curves)
        self.curves.add(controls=[self.logarithmic])
        self.times = BarPlot("Time, without compiling", "Milliseconds")
        self._plots.addWidget(side_by_side(self.curves, self.times, shares=(3, 2)))

    def _begin(self, entrants: Sequence[Job]) -> None:
        if not self._plots.count():
            self._add_plots()
        self._entrants = entrants
        job = entrants[0]
        self.heading.setText(f"Race on {job.data.name or 'the data'}, {job_kind(job)}")
        self.curves.set_series(
            [
                Series(_name(each), SERIES[row % len(SERIES)], dashed=row == 0)
                for row, each in enumerate(entrants)
                if reports(each, Reports.DISTANCES)
            ]
        )
        self.curves.set_note("" if self.curves.curves else "These methods count no distances.")
        words = (
            "Click a row to open its run. Other work counts projections, cheap estimates and "
            "hashes, which are not distances. Avoided is net of the distances spent on bounds."
        )
        heap = any(map(heap_avoids_nothing, entrants))
        self.footnote.setText(f"{words} {HEAP_AVOIDS_NOTHING}" if heap else words)
        self.set_filled(True)

    def _figures(self, frame: Frame) -> list[str]:
        """The cells of the columns from Speed-up on."""
        work, result, first = frame.work, frame.result, self._frames[0].result
        counts = reports(frame.job, Reports.DISTANCES)
        return [
            times(Race((first,)).speed_up(result)) if result and first else "–",
            distance_count(frame.job, work),
            percent(work.avoided / work.all_pairs) if counts and result and work.all_pairs else "–",
            compact(sum(work[each] for each in CHEAP_CATEGORIES)) if counts else "–",
            doubt_mark(result) + with_spread(result) if result else "–",
        ]

    def _draw_curves(self) -> None:
        self.curves.set_logarithmic(self.logarithmic.isChecked())
        self.curves.draw(
            {
                _name(frame.job): (progress_axis(frame.work), frame.work.distance_trace)
                for frame in self._frames
                if reports(frame.job, Reports.DISTANCES)
            },
        )


def _name(job: Job) -> str:
    return job.declaration.label
