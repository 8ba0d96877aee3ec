"""The live panels of the kernel methods: those that compare pairs of instances, and FAMER."""

import numpy as np

from engine.evaluation.job import Job
from engine.methods.contract.live import (
    BIN_WEIGHTS,
    KERNEL,
    LINEAR_SOLVER,
    SAMPLING_ERROR,
    SamplingError,
)
from engine.runtime.arrays import Array
from engine.runtime.counters import Counter
from engine.runtime.monitor import NOTES
from milgui.gui.state.session import Session
from milgui.gui.state.wording import count, counted, percent, times
from milgui.gui.widgets.basics import Tile, tile_row
from milgui.gui.widgets.card_stack import CardStack
from milgui.gui.widgets.layout import flexible, vbox
from milgui.gui.widgets.plots.base import Series
from .accuracy_plot import AccuracyPlot
from .hash_plots import CostPlot, ErrorPlot, error_text
from .kernel_plots import KernelMap, WeightPlot
from .panel import CounterPlot, Frame, LivePanel, plot_grid, show_time

NEEDED = Series("NSK’s pairs", "grey", dashed=True)
COMPARED = Series("Compared", "blue", fill="info")
HASH_CODES = Series("Hash codes", "orange")
WITHIN_BAGS = Series("Within bags", "orange")
INNER_FOLDS = Series("In inner folds", "purple")
_NSKS_PAIRS = (
    "Grey: the pairs of instances from different bags that NSK compares, with the RBF kernel, for "
    "the same part of the job."
)


class _PanelWithKernel(LivePanel):
    """The kernel matrix, whose cells select bags, and the accuracy."""

    def __init__(self) -> None:
        super().__init__()
        self.kernel, self.accuracy, self.time = KernelMap(), AccuracyPlot(), Tile("Time")
        self._session: Session | None = None
        self._job: Job | None = None
        self.kernel.picked.connect(self._select)

    def begin(self, job: Job) -> None:
        self._job = job
        # A panel is made before it is put in a window, so the session is looked up here.
        if self._session is None and (session := self.window().findChild(Session)):
            self._session = session
            session.selection_changed.connect(self._mark_selection)
        self._mark_selection()

    def draw(self, frame: Frame) -> None:
        self.kernel.draw(frame.posted.get(KERNEL), _waiting_note(frame), _is_linear(frame))
        self.accuracy.draw_frame(frame)
        show_time(self.time, frame)

    def _select(self, ids: Array) -> None:
        """Training bags cannot be selected while the tables list a second file."""
        session, job = self._session, self._job
        if session and job and session.listed is job.data:
            session.select(np.flatnonzero(np.isin(job.data.ids, ids)))

    def _mark_selection(self) -> None:
        if (session := self._session) and (job := self._job):
            self.kernel.mark(job.data.ids[session.selection if session.listed is job.data else []])


class KernelPanel(_PanelWithKernel):
    def __init__(self) -> None:
        super().__init__()
        self.compared, self.avoided = Tile("Pairs compared"), Tile("Pairs avoided")
        self.within = Tile("Pairs within bags")
        self.pairs = CounterPlot("Instance pairs, against NSK’s", "Pairs", {})
        self.pairs.set_help(
            f"{_NSKS_PAIRS} Blue: those that this method compared. Orange: pairs within one bag, "
            "which NSK and miGraph also compare."
        )
        grid = plot_grid(self.pairs)
        grid.addWidget(flexible(self.accuracy), 1, 0)
        grid.addWidget(flexible(self.kernel), 0, 1, 2, 1)
        vbox(tile_row(self.compared, self.avoided, self.within, self.time), (grid, 1), on=self)

    def begin(self, job: Job) -> None:
        super().begin(job)
        lines = {NEEDED: Counter.SETTLED, COMPARED: Counter.UNAVOIDED}
        lines[WITHIN_BAGS] = Counter.GROUPING
        if job.tune or job.learns_rule:
            lines[INNER_FOLDS] = Counter.EXTRA
        self.pairs.set_lines(lines)

    def draw(self, frame: Frame) -> None:
        super().draw(frame)
        self.pairs.draw_frame(frame)
        work = frame.work
        needed, compared = work[Counter.SETTLED], work[Counter.UNAVOIDED] + work[Counter.EXTRA]
        self.compared.set(count(compared), f"NSK: {count(needed)}")
        if compared > needed:  # by the inner folds
            self.avoided.set("None", f"{count(compared - needed)} more compared")
        else:
            avoided = needed - compared
            share = f"{percent(avoided / needed)} of NSK’s" if needed else ""
            self.avoided.set(count(avoided), share)
        self.within.set(count(work[Counter.GROUPING]), "counted apart")


class HashPanel(_PanelWithKernel):
    def __init__(self) -> None:
        super().__init__()
        self.codes, self.nsk = Tile("Hash codes"), Tile("NSK’s pairs")
        self.error_tile = Tile("Sampling error")
        self.error, self.cost, self.weights = ErrorPlot(), CostPlot(), WeightPlot()
        lines = {NEEDED: Counter.SETTLED, HASH_CODES: Counter.HASHES}
        self.work = CounterPlot("Work over the run", "Count", lines)
        self.work.set_help(f"{_NSKS_PAIRS} Orange: the hash codes that FAMER computed instead.")
        costs, model = CardStack(self.cost, self.work), CardStack(self.kernel, self.weights)
        self.to_work = costs.link("Over the run", self.cost, self.work)
        self.to_cost = costs.link("By hashes", self.work, self.cost)
        self.to_weights = model.link("Bin weights", self.kernel, self.weights)
        self.to_kernel = model.link("Kernel matrix", self.weights, self.kernel)
        tiles = tile_row(self.error_tile, self.codes, self.nsk, self.time)
        vbox(tiles, (plot_grid(self.error, costs, self.accuracy, model), 1), on=self)

    def draw(self, frame: Frame) -> None:
        super().draw(frame)
        measured: SamplingError | None = frame.posted.get(SAMPLING_ERROR)
        # Tuning can choose another number of hashes than the job's.
        n_hashes = int(measured.hashes[-1]) if measured else frame.job.settings["n_hashes"]
        waiting = _waiting_note(frame)
        self.error.draw(measured, "It takes two hashes to measure." if n_hashes < 2 else waiting)
        self.cost.draw(frame, n_hashes)
        self.work.draw_frame(frame)
        self.weights.draw(frame.posted.get(BIN_WEIGHTS), waiting)
        error = error_text(measured.errors[-1]) if measured else "–"
        self.error_tile.set(error, "in a kernel value")
        codes, pairs = frame.work[Counter.HASHES], frame.work[Counter.SETTLED]
        self.codes.set(count(codes), f"{times(codes / pairs)} NSK’s pairs" if pairs else "")
        self.nsk.set(count(pairs), f"of {counted(frame.job.data.n_features, 'feature')} each")


def _is_linear(frame: Frame) -> bool:
    notices = frame.result.warnings if frame.result else frame.posted.get(NOTES, ())
    return LINEAR_SOLVER.is_among(notices)


def _waiting_note(frame: Frame) -> str:
    if frame.result:
        return "This run computed nothing to draw here."
    if _is_linear(frame):
        return "The linear solver is hashing the training bags."
    return "Shown once the first kernel matrix is ready."
