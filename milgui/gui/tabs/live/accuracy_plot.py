"""The accuracy of a run's folds, as they finish."""

from typing import Any

import numpy as np
import pyqtgraph as pg

from engine.data.absent import knows_shape
from engine.evaluation.protocols import GivenSplits, KFold, LeaveOneOut
from engine.methods.contract.live import FOLDS, FoldScores, FoldsSoFar, fold_ends, fold_scores
from engine.runtime.arrays import Ints
from engine.runtime.counters import Counter
from engine.targets.registry import DEFAULT_TASK
from milgui.gui.state.wording import compact, percent
from milgui.gui.targets.registry import VIEWS, view_of
from milgui.gui.widgets.plots.base import LinePlot, Series, progress_limit
from milgui.gui.widgets.theme import colour
from .panel import Frame

_AT_ONCE = "All folds were answered at once. See the Results tab."
_TOO_SMALL = "These folds are too small for a score of their own. See the Results tab."


class AccuracyPlot(LinePlot):
    """A dot for each finished fold, and a line for all of them so far."""

    SO_FAR = "So far"

    def __init__(self) -> None:
        self.dots = pg.ScatterPlotItem(size=6, pen=pg.mkPen(None))
        usual = VIEWS[DEFAULT_TASK.name].fold_score
        super().__init__(usual.title, usual.axis, Series(self.SO_FAR, "green"))
        self._scored: tuple[Any, Ints, FoldScores] | None = None  # posted folds, ends and scores
        self.item.addItem(self.dots)
        self.item.getAxis("left").whole = False
        self.set_limits(0, 102, -4, 104)

    def draw_frame(self, frame: Frame) -> None:
        title, axis, meaning, is_share = view_of(frame.job.prediction_task).fold_score
        self.title.setText(title)
        self.set_labels("Progress of the job (%)", axis)
        self.set_help(meaning)
        if not isinstance(frame.job.protocol, KFold | LeaveOneOut):
            self.set_note(_single_fold_note(frame))
            return
        if not knows_shape(frame.job.data.store):
            self.set_note("This plot needs the project’s data, which is missing.")
            return
        folds = frame.posted.get(FOLDS)
        at_once = frame.result and not folds
        if self._scored is None or self._scored[0] is not folds:
            self._scored = folds, _ends(frame), fold_scores(frame.posted, frame.job.data)
        _, settled, (accuracy, so_far) = self._scored
        has_score = ~np.isnan(accuracy)
        too_small = _TOO_SMALL if len(accuracy) and not has_score.any() else ""
        self.set_note(_AT_ONCE if at_once else too_small)
        if not has_score.all():
            settled, accuracy, so_far = settled[has_score], accuracy[has_score], so_far[has_score]
        done = np.searchsorted(settled, frame.work[Counter.SETTLED], side="right")
        progress = 100 * settled[:done] / max(frame.work.all_pairs, 1)
        scale, top = (100, 100) if is_share else (1, accuracy[:done].max(initial=0) or 1)
        self.set_limits(0, 1.02 * progress_limit(frame.furthest), -0.04 * top, 1.04 * top)
        self.dots.setData(progress, scale * accuracy[:done])
        self.curves[self.SO_FAR].setData(progress, scale * so_far[:done])
        figure = f": {(percent if is_share else compact)(so_far[done - 1])}" if done else ""
        self.set_legend([("●", "grey", "One fold"), ("━━", "green", self.SO_FAR + figure)])

    def restyle(self) -> None:
        super().restyle()
        self.dots.setBrush(colour("grey"))


def _ends(frame: Frame) -> Ints:
    """The count of settled pairs at the end of each finished fold."""
    folds, data = frame.posted.get(FOLDS), frame.job.data
    if isinstance(folds, FoldsSoFar):
        return folds.ends
    if not folds or frame.result is None:
        return np.empty(0, np.int64)
    return fold_ends(frame.result.splits, data.sizes[data.labelled], frame.work.all_pairs)


def _single_fold_note(frame: Frame) -> str:
    advice = "Choose k-fold or leave-one-out to follow the score."
    if isinstance(frame.job.protocol, GivenSplits):
        return "The scores of the given test bags are in the Results tab."
    found = view_of(frame.result.task).about_single_fold(frame.result) if frame.result else ""
    return f"{found}\n{advice}".strip()
