"""What the Live tab asks of a panel."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from PySide6.QtWidgets import QGridLayout, QWidget

from engine.evaluation.job import Job
from engine.evaluation.result import Result
from engine.runtime.arrays import Floats
from engine.runtime.counters import Counter, Work
from milgui.gui.state.wording import duration, percent
from milgui.gui.widgets.basics import Tile
from milgui.gui.widgets.layout import GAP, flexible
from milgui.gui.widgets.plots.base import LinePlot, Series


@dataclass(frozen=True, eq=False)
class Frame:
    """One moment of a run."""

    job: Job
    work: Work  # in a replay, only up to the moment shown
    posted: Mapping[str, Any]  # the method's interim results; in a replay, its last ones
    result: Result | None = None  # once the run has finished, also in its replay
    whole: Work | None = None  # only in a replay: the complete trace, to hold the axes still

    @property
    def furthest(self) -> float:
        """The progress that the axes must have room for, in per cent."""
        return 100 * (self.whole or self.work).progress

    @classmethod
    def of(cls, result: Result) -> "Frame":
        return cls(result.job, result.work, result.posted, result)


class LivePanel(QWidget):
    """The plots of one kind of method. It is made once, without arguments, and then reused."""

    def begin(self, job: Job) -> None:
        """Get ready for another run. A frame follows at once."""
        raise NotImplementedError

    def draw(self, frame: Frame) -> None:
        """Called about 30 times a second on the window's thread, so it must be quick."""
        raise NotImplementedError


class CounterPlot(LinePlot):
    """A line for each of some counters of the work."""

    def __init__(self, title: str, y_label: str, lines: Mapping[Series, Counter]) -> None:
        super().__init__(title, y_label, *lines)
        self.lines = lines

    def set_lines(self, lines: Mapping[Series, Counter]) -> None:
        self.lines = lines
        self.set_series([*lines])

    def draw_frame(self, frame: Frame) -> None:
        x, whole = progress_axis(frame.work), frame.whole or frame.work
        lines = {each.name: (x, frame.work.trace[:, c]) for each, c in self.lines.items()}
        self.draw(lines, max(whole[counter] for counter in self.lines.values()), frame.furthest)


def plot_grid(*plots: QWidget) -> QGridLayout:
    """Equal cells, in rows of two."""
    grid = QGridLayout()
    grid.setSpacing(GAP)
    for place, plot in enumerate(plots):
        grid.addWidget(flexible(plot), *divmod(place, 2))
    return grid


def show_time(tile: Tile, frame: Frame) -> None:
    """Shows the run's time in the tile, or its progress until it has finished."""
    if frame.result:
        remark = "of the whole run" if frame.whole else "without compiling"
        tile.set(duration(frame.result.seconds), remark, "Time")
    else:
        remark = "of the job" if frame.work.all_pairs else "not started"
        tile.set(percent(frame.work.progress), remark, "Progress")


def progress_axis(work: Work) -> Floats:
    """The job's progress at each row of the trace, in per cent."""
    return np.asarray(work.trace[:, Counter.SETTLED] / max(work.all_pairs, 1) * 100)
