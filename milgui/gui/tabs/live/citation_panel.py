"""The live plots of Citation KNN: what was calculated, what was avoided, and by which means."""

from collections.abc import Sequence

import numpy as np

from engine.evaluation.job import Job
from engine.methods.contract.method import Reports
from engine.runtime.counters import (
    ALL_DISTANCES,
    BOUND_CATEGORIES,
    CHEAP_CATEGORIES,
    CONDITIONS,
    DISTANCE_CATEGORIES,
    STOP_DEPTH_LIMITS,
    Counter,
    Work,
)
from milgui.gui.state.skip_words import CONDITION_WORDS
from milgui.gui.state.wording import (
    HEAP_AVOIDS_NOTHING,
    compact,
    count,
    heap_avoids_nothing,
    percent,
    reports,
)
from milgui.gui.widgets.basics import Notice, Tile, tile_row
from milgui.gui.widgets.card_stack import CardStack
from milgui.gui.widgets.layout import vbox
from milgui.gui.widgets.plots.bar_plots import BarPlot, ColumnPlot
from milgui.gui.widgets.plots.base import Bar, LinePlot, Series
from .panel import CounterPlot, Frame, LivePanel, plot_grid, progress_axis, show_time

ORIGINAL, DONE = "Original", "Done"
UNAVOIDED, WITH_BOUNDS = "Not skipped", "With bounds"
NAMES = {
    Counter.GROUPING: "Grouping instances",
    Counter.BAG_BOUNDS: "To rule out bags",
    Counter.INSTANCE_BOUNDS: "To rule out pairs",
    Counter.UNAVOIDED: "Could not be skipped",
    Counter.EXTRA: "Inner folds or twice",
    Counter.PROJECTIONS: "Projections",
    Counter.BOX_BOUNDS: "Estimates for groups",
    Counter.PAIR_BOUNDS: "Estimates for pairs",
    Counter.CITER_TESTS: "Citer tests",
    Counter.EARLY_STOPS: "Stopped early",
    Counter.BAGS_RULED_OUT: "Ruled out by estimates",
    Counter.BAGS_CHECKED: "Checked exactly",
    **{each: f"{at}  {name}" for at, (each, (name, _)) in enumerate(CONDITION_WORDS.items(), 1)},
    Counter.REUSED: "Already known",
}
_SAVINGS = (*CONDITIONS, Counter.REUSED)
_UNUSED_CONDITIONS = {  # by kind of Hausdorff distance, those that only the other kind uses
    "min": (Counter.CONDITION_2, Counter.CONDITION_4, Counter.CONDITION_7),
    "max": (Counter.CONDITION_3, Counter.CONDITION_5, Counter.CONDITION_6),
}
STOP_LINES = {Counter.CITER_TESTS: "grey", Counter.EARLY_STOPS: "orange"}
SEARCH_LINES = {Counter.BAGS_RULED_OUT: "green", Counter.BAGS_CHECKED: "blue"}
BOUND_LINES = {
    Counter.PROJECTIONS: "grey",
    Counter.BOX_BOUNDS: "orange",
    Counter.PAIR_BOUNDS: "purple",
}

# Each series is shaded down to zero, over the one before it. What stays in sight of a shade is the
# band between two series: avoided pairs, then inner folds, then bounds.
_BANDS = (
    Series(ORIGINAL, "grey", "success", dashed=True),
    Series(DONE, "blue", "error"),
    Series(WITH_BOUNDS, "orange", "orange", outlined=False),
    Series(UNAVOIDED, "blue", "info", outlined=False),
)
_BAND_LEGEND = (
    ("╸╸╸", "grey", ORIGINAL),
    ("━━", "blue", DONE),
    ("■", "green", "Avoided"),
    ("■", "orange", "Bounds"),
)

_CONDITION_HELP = "\n".join(
    [
        "The FALCON paper’s seven filtering conditions. Each time that one applies, it saves one "
        "distance or many, so more is better. Without measuring, a condition shows that:",
        *(f"{at}: {fact}." for at, (_, fact) in enumerate(CONDITION_WORDS.values(), 1)),
        "Already known: an earlier calculation had the answer.",
    ]
)
_WORK_HELP = """Less is better.
Grouping instances: distances to choose a few landmarks in each bag, and each instance's nearest.
To rule out bags or pairs: distances that were calculated so that others could be skipped.
Could not be skipped: distances between instances that were needed in full.
Inner folds or twice: distances beyond the job’s pairs, for tuning or calibration, or repeated.
Projections and estimates are cheaper than a distance, and are counted apart."""


class CitationPanel(LivePanel):
    def __init__(self) -> None:
        super().__init__()
        self.done, self.avoided = Tile("Distances"), Tile("Avoided")
        self.bounds_tile, self.stops_tile, self.time = Tile("Spent on bounds"), Tile(), Tile("Time")
        self.explanation = Notice()
        self.distances = LinePlot("Distance calculations done and avoided", "Distances", *_BANDS)
        self.stops = CounterPlot("Early stops over the run", "Citer tests", _series(STOP_LINES))
        self.depths = ColumnPlot(
            "Heap early stops", "Bags visited before the stop", "Stops", "orange"
        )
        self.depths.set_legend([("■", "orange", "Citer tests that stopped early")])
        self.search = CounterPlot(
            "Bags ruled out and checked, in all searches", "Bags", _series(SEARCH_LINES)
        )
        self.categories = BarPlot("Where the work went", "Calculations")
        self.conditions = BarPlot("How often each condition saved work", "Times")
        self.bounds = CounterPlot(
            "Cheap estimates, in place of distances", "Calculations", _series(BOUND_LINES)
        )
        self._explain_plots()
        self._upper = CardStack(self.depths, self.stops, self.search)
        self._lower = CardStack(self.conditions, self.bounds)
        self.by_depth = self._upper.link("By depth", self.stops, self.depths)
        self.over_time = self._upper.link("Over the run", self.depths, self.stops)
        grid = plot_grid(self.distances, self._upper, self.categories, self._lower)
        tiles = tile_row(self.done, self.avoided, self.bounds_tile, self.stops_tile, self.time)
        vbox(tiles, self.explanation, (grid, 1), on=self)
        self._searches = False

    def _explain_plots(self) -> None:
        self.distances.set_help(
            "The grey line counts the pairs that are calculated or no longer needed: the original "
            "algorithm calculates them all. The blue line is what this run calculated, and lower "
            "is better. Its orange band went into bounds, which let other pairs be skipped."
        )
        for plot in (self.stops, self.depths):
            plot.set_help(
                "A citer test asks whether the tested bag is among a training bag’s C nearest. It "
                "stops early once C other bags have proved closer. The more that do, the better."
            )
        self.search.set_help(
            "FALCON+ has no citer tests. It searches once around each bag, and rules out other "
            "bags by cheap estimates where it can. The fewer it checks, the better."
        )
        self.categories.set_help(_WORK_HELP)
        self.bounds.set_help(_WORK_HELP.splitlines()[-1])
        self.conditions.set_help(_CONDITION_HELP)
        self.conditions.set_legend(
            [("■", "green", "The paper’s conditions"), ("■", "grey", "Reuse")]
        )

    def begin(self, job: Job) -> None:
        name = job.declaration.label
        self._searches = reports(job, Reports.SEARCHES)
        if self._searches:
            self._upper.setCurrentWidget(self.search)
        elif self._upper.currentWidget() is self.search:  # else the user's choice stays
            self._upper.setCurrentWidget(self.depths)
        self._lower.setCurrentWidget(self.bounds if self._searches else self.conditions)
        none = f"{name} has no conditions. Choose FALCON to see its seven at work."
        self.conditions.set_note("" if reports(job, Reports.FILTERS) else none)
        cheap = [("■", "purple", "Cheaper estimates")] if self._searches else []
        self.categories.set_legend([("■", "blue", "Full distances"), *cheap])
        self.explanation.say(HEAP_AVOIDS_NOTHING if heap_avoids_nothing(job) else "")

    def draw(self, frame: Frame) -> None:
        self._draw_distances(frame)
        self._draw_categories(frame)
        if self._searches:
            self.search.draw_frame(frame)
            self.bounds.draw_frame(frame)
        else:
            self._draw_early_stops(frame)
            self._draw_conditions(frame)
        self._draw_tiles(frame)

    def _draw_categories(self, frame: Frame) -> None:
        """The paper's variants always show its four categories. Others show only if they count."""
        work, whole = frame.work, frame.whole or frame.work
        always = (Counter.UNAVOIDED, *BOUND_LINES) if self._searches else DISTANCE_CATEGORIES
        shown = [each for each in (*ALL_DISTANCES, *BOUND_LINES) if each in always or whole[each]]
        bars = [
            Bar(NAMES[each], work[each], "purple" if each in BOUND_LINES else "blue")
            for each in shown
        ]
        self.categories.draw(bars, _largest(whole, shown))

    def _draw_conditions(self, frame: Frame) -> None:
        unused = _UNUSED_CONDITIONS[frame.job.settings["distance"]]
        bars = [
            Bar(NAMES[each], frame.work[each], "green" if each in CONDITIONS else "grey")
            for each in _SAVINGS
            if each not in unused
        ]
        self.conditions.draw(bars, _largest(frame.whole or frame.work, _SAVINGS))

    def _draw_distances(self, frame: Frame) -> None:
        work, whole = frame.work, frame.whole or frame.work
        x, unavoided = progress_axis(work), work.trace[:, Counter.UNAVOIDED]
        lines = {
            ORIGINAL: (x, work.trace[:, Counter.SETTLED]),
            DONE: (x, work.distance_trace),
            WITH_BOUNDS: (x, unavoided + work.trace[:, BOUND_CATEGORIES].sum(axis=1)),
            UNAVOIDED: (x, unavoided),
        }
        top = max(whole[Counter.SETTLED], whole.distance_calculations)
        self.distances.draw(lines, top, frame.furthest)
        extra = [("■", "red", NAMES[Counter.EXTRA])] if whole[Counter.EXTRA] else []
        self.distances.set_legend([*_BAND_LEGEND, *extra])

    def _draw_early_stops(self, frame: Frame) -> None:
        note = ""
        if not reports(frame.job, Reports.CITER_TESTS):
            name = frame.job.declaration.label
            note = f"{name} never stops early: it calculates every distance first."
        elif frame.result and not frame.result.work[Counter.CITER_TESTS]:
            note = "This run made no citer tests. With C = 0 there are none to stop."
        for plot, button in ((self.stops, self.by_depth), (self.depths, self.over_time)):
            plot.set_note(note)
            button.setVisible(not note)
        if not note:
            self.stops.draw_frame(frame)
            self._draw_depths(frame.work, frame.whole or frame.work)

    def _draw_depths(self, work: Work, whole: Work) -> None:
        used = max(8, int(np.flatnonzero(whole.stop_depths).max(initial=0)) + 1)
        names = [str(limit) if limit <= 16 else f"≤{limit}" for limit in STOP_DEPTH_LIMITS[:used]]
        self.depths.draw(names, work.stop_depths[:used], whole.stop_depths.max())

    def _draw_tiles(self, frame: Frame) -> None:
        work = frame.work
        settled = work[Counter.SETTLED]
        self.done.set(count(work.distance_calculations), f"Original: {compact(settled)}")
        saved = f"{percent(work.avoided / settled)} saved" if settled else ""
        if (excess := work.distance_calculations - settled) > 0:
            saved = f"{compact(excess)} more done"
        self.avoided.set(count(work.avoided), saved)
        self.bounds_tile.set(count(work.bounds_cost), _bounds_remark(work))
        if self._searches:
            checked = f"{compact(work[Counter.BAGS_CHECKED])} checked"
            self.stops_tile.set(count(work[Counter.BAGS_RULED_OUT]), checked, "Bags ruled out")
        else:
            tests = f"of {compact(work[Counter.CITER_TESTS])} tests"
            self.stops_tile.set(count(work.early_stops), tests, "Heap early stops")
        show_time(self.time, frame)


def _bounds_remark(work: Work) -> str:
    if cheap := sum(work[each] for each in CHEAP_CATEGORIES):
        return f"{compact(cheap)} estimates"
    done = work.distance_calculations
    return f"{percent(work.bounds_cost / done)} of the work" if done else ""


def _largest(work: Work, counters: Sequence[Counter]) -> int:
    return max(work[counter] for counter in counters)


def _series(roles: dict[Counter, str]) -> dict[Series, Counter]:
    return {Series(NAMES[c], role, dashed=c == Counter.CITER_TESTS): c for c, role in roles.items()}
