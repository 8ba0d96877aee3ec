"""The live plots of the kernel methods: pairs avoided, the kernel, its weights, and accuracy."""

import numpy as np

from engine.evaluation.job import Job
from engine.methods.contract.live import BIN_WEIGHTS, KERNEL, LINEAR_NOTE
from engine.methods.contract.method import Reports
from engine.runtime.arrays import Array
from engine.runtime.counters import Counter
from engine.runtime.monitor import NOTES
from milgui.gui.state.session import Session
from milgui.gui.state.wording import count, percent, reports, times
from milgui.gui.widgets.basics import Tile, tile_row
from milgui.gui.widgets.layout import vbox
from milgui.gui.widgets.plots.base import Series
from .accuracy_plot import AccuracyPlot
from .kernel_plots import KernelMap, WeightPlot
from .panel import CounterPlot, Frame, LivePanel, plot_grid, show_time

NEEDED = Series("NSK’s pairs", "grey", fill="success")
COMPARED = Series("Compared", "blue", fill="info")
HASH_CODES = Series("Hash codes", "orange")
WITHIN_BAGS = Series("Within bags", "orange")
INNER_FOLDS = Series("In inner folds", "purple")
_PAIRS = {NEEDED: Counter.SETTLED, COMPARED: Counter.UNAVOIDED}

_PAIRS_HELP = """Grey: the pairs of instances from different bags that NSK compares, with the RBF \
kernel, for the same part of the job. Blue: those that this method compared. The gap is avoided.
Orange is other work. FAMER computes a code per instance and hash, from a few projections. NSK and \
miGraph also compare the instances within each bag."""


class KernelPanel(LivePanel):
    def __init__(self) -> None:
        super().__init__()
        self.compared, self.avoided = Tile("Pairs compared"), Tile("Pairs avoided")
        self.other_work, self.time = Tile(), Tile("Time")
        self.pairs = CounterPlot("Instance pairs avoided against NSK", "Count", _PAIRS)
        self.kernel, self.weights, self.accuracy = KernelMap(), WeightPlot(), AccuracyPlot()
        self.pairs.set_help(_PAIRS_HELP)
        self.kernel.set_help(
            "How similar every two training bags are. Strong blocks on the diagonal mean that "
            "bags resemble their own class more than the others. Click a cell to select its "
            "two bags. FAMER’s linear solver needs no such matrix, so there a sample of it is "
            "computed just for this view."
        )
        self.weights.set_help(
            "A bin whose training instances come evenly from all classes weighs least. The "
            "purer it is, the more it weighs. Empty bins are left out."
        )
        self._grid = plot_grid(self.pairs, self.kernel, self.accuracy, self.weights)
        tiles = tile_row(self.compared, self.avoided, self.other_work, self.time)
        vbox(tiles, (self._grid, 1), on=self)
        self._session: Session | None = None
        self._job: Job | None = None
        self.kernel.picked.connect(self._select)

    def begin(self, job: Job) -> None:
        self._job = job
        # Panels are made without arguments, and only then put in a window.
        if self._session is None and (session := self.window().findChild(Session)):
            self._session = session
            session.selection_changed.connect(self._mark_selection)
        self._mark_selection()
        hashes = reports(job, Reports.HASHES)
        self.weights.setVisible(hashes)
        self._grid.removeWidget(self.kernel)
        self._grid.addWidget(self.kernel, 0, 1, 1 if hashes else 2, 1)
        other = {HASH_CODES: Counter.HASHES} if hashes else {WITHIN_BAGS: Counter.GROUPING}
        if job.tune or job.learns_rule:
            other[INNER_FOLDS] = Counter.EXTRA
        self.pairs.lines = lines = _PAIRS | other
        self.pairs.set_series([*lines])
        self.pairs.set_legend([("━", each.colour, each.name) for each in lines])

    def draw(self, frame: Frame) -> None:
        self.pairs.draw_frame(frame)
        notes = frame.result.warnings if frame.result else frame.posted.get(NOTES, ())
        linear = LINEAR_NOTE in notes
        waiting = _waiting_note(frame, linear)
        self.kernel.draw(frame.posted.get(KERNEL), waiting, linear)
        self.weights.draw(frame.posted.get(BIN_WEIGHTS), waiting)
        self.accuracy.draw_frame(frame)
        self._draw_tiles(frame)

    def _select(self, ids: Array) -> None:
        """While a second file is listed, the training bags are not."""
        session, job = self._session, self._job
        if session and job and session.listed is job.data:
            session.select(np.flatnonzero(np.isin(job.data.ids, ids)))

    def _mark_selection(self) -> None:
        if (session := self._session) and (job := self._job):
            self.kernel.mark(job.data.ids[session.selection if session.listed is job.data else []])

    def _draw_tiles(self, frame: Frame) -> None:
        work = frame.work
        needed, compared = work[Counter.SETTLED], work[Counter.UNAVOIDED] + work[Counter.EXTRA]
        self.compared.set(count(compared), f"NSK: {count(needed)}")
        if compared > needed:  # by the inner folds
            self.avoided.set("None", f"{count(compared - needed)} more compared")
        else:
            avoided = needed - compared
            share = f"{percent(avoided / needed)} of NSK’s" if needed else ""
            self.avoided.set(count(avoided), share)
        if HASH_CODES in self.pairs.lines:
            ratio = f"{times(work[Counter.HASHES] / needed)} NSK’s pairs" if needed else ""
            self.other_work.set(count(work[Counter.HASHES]), ratio, "Hash codes")
        else:
            self.other_work.set(count(work[Counter.GROUPING]), "counted apart", "Pairs within bags")
        show_time(self.time, frame)


def _waiting_note(frame: Frame, linear: bool) -> str:
    if frame.result:
        return "This run computed nothing to draw here."
    if linear:
        return "The linear solver is hashing the training bags."
    return "Shown once the first kernel matrix is ready."
