"""`Monitor`: running work reports its counts and progress to it, and learns of cancellation.

Progress is measured in pairs of instances. A pair is *settled* once its distance is computed or is
known not to be needed. A *lane* is one thread's own row of counts. The *trace* is their history.
"""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple, Self

import numpy as np

from .arrays import Ints
from .counters import N_COUNTERS, Counter, Work
from .errors import Cancelled

TRACE_ROWS = 512
NOTES = "notes"  # the name in `Monitor.posted`
MAX_THREADS = max(os.cpu_count() or 1, 4)

# Slots of `Meter.shared`.
STOP_FLAG, COMPILING_FLAG, ROWS_TAKEN, TRACE_STEP = range(4)
# Slots after the counters: in a lane, when to trace next; in a trace row, that it is complete.
NEXT_MARK = ROW_WRITTEN = N_COUNTERS
_LANE_WIDTH = N_COUNTERS + 16  # the padding keeps two lanes off one cache line


class Meter(NamedTuple):
    """One thread's view of a monitor, as compiled code takes it: see `compiled.metering`."""

    counts: Ints  # this thread's lane
    lanes: Ints
    shared: Ints
    trace: Ints
    queue: Ints  # the next task, which the threads of `Workers.share` have in common


class Steps(NamedTuple):
    """Steps of a job that take time even when they settle no new pair."""

    counter: Counter  # which counts those that are done
    total: int
    cost: float  # the time of one, in distance calculations


class Monitor:
    """Watches one job, or one file being read. Any thread may look at it or cancel it.

    Pass a new one to the function that does the work. From another thread, call `snapshot` for
    the progress and counts, or `cancel` to make that function raise `Cancelled`.

    Parameters
    ----------
    traced : bool, default=True
        Whether to record how the counts grow, for `Work.trace`.

    Attributes
    ----------
    stage : str
        What is going on, in words.
    fraction : float or None
        The progress, from 0 to 1, of work that counts no pairs, such as reading a file.

    Examples
    --------
    >>> from milgui import Job, Monitor, load_sample, run
    >>> monitor = Monitor()
    >>> result = run(Job(load_sample("musk1")), monitor)
    >>> monitor.snapshot().progress
    1.0
    """

    def __init__(self, *, traced: bool = True) -> None:
        # Each thread counts in a lane of its own, so counting needs no lock. The threads also
        # record the trace, which therefore has detail even for a run of a millisecond.
        self._lanes = np.zeros((MAX_THREADS, _LANE_WIDTH), np.int64)
        self._shared = np.zeros(4, np.int64)
        self._shared[TRACE_STEP] = 2**62  # until the size of the job is known
        self._trace = np.zeros((TRACE_ROWS if traced else 0, N_COUNTERS + 1), np.int64)
        self._all_pairs = 0
        self._goal = 2**62  # the settled pairs at the end of the job, or of its present part
        self._posted: dict[str, Any] = {}
        self.stage = ""
        self.fraction: float | None = None
        self.steps: Steps | None = None  # for the estimate of the time left

    def cancel(self) -> None:
        """Ask the work to stop. This returns at once, and cannot be undone."""
        self._shared[STOP_FLAG] = 1

    @property
    def cancelled(self) -> bool:
        """Whether the work has been asked to stop."""
        return bool(self._shared[STOP_FLAG])

    @property
    def compiling(self) -> bool:
        """Whether the work waits for the compiler, which cannot be stopped."""
        return bool(self._shared[COMPILING_FLAG])

    @compiling.setter
    def compiling(self, compiling: bool) -> None:
        self._shared[COMPILING_FLAG] = compiling

    def check(self) -> None:
        """Raise `Cancelled` if the work should stop."""
        if self._shared[STOP_FLAG]:
            raise Cancelled

    def report(self, stage: str, fraction: float | None = None) -> None:
        """Say what is going on, and stop here if asked to."""
        self.check()
        self.stage, self.fraction = stage, fraction

    def expect(self, all_pairs: int) -> None:
        """Announce the size of the whole job, which spaces the trace's rows."""
        self._all_pairs = self._goal = all_pairs
        self._shared[TRACE_STEP] = all_pairs // (TRACE_ROWS - MAX_THREADS) + 1

    @property
    def settled(self) -> int:
        """The pairs that the work has reported as settled. Cheaper than a `snapshot`."""
        return int(self._lanes[:, Counter.SETTLED].sum())

    @contextmanager
    def up_to(self, goal: int) -> Iterator[None]:
        """For a part of the job, such as a fold, that takes the settled pairs to `goal` at most."""
        outer, self._goal = self._goal, goal
        try:
            yield
        finally:
            totals = self._lanes[:, :N_COUNTERS].sum(axis=0)
            if max(totals[Counter.SETTLED], totals[Counter.UNAVOIDED]) > goal:
                self._trace[:] = _made_consistent(self._trace, goal)
                self._lanes[0, :N_COUNTERS] += _made_consistent(totals[None], goal)[0] - totals
            self._goal = outer

    def meter(self, lane: int = 0) -> Meter:
        """The view that compiled code counts on. Each thread needs a `lane` of its own."""
        return Meter(
            self._lanes[lane], self._lanes, self._shared, self._trace, np.zeros(1, np.int64)
        )

    def add(self, counter: Counter, amount: int, lane: int = 0) -> None:
        """Add to one count, in the calling thread's `lane`."""
        self._lanes[lane, counter] += amount

    def add_counts(self, change: Ints) -> None:
        """Add to every count, for work that was counted elsewhere. No other thread may be counting.

        A negative change takes work back, from the trace too.
        """
        counts, lanes, shared, trace, _ = self.meter()
        counts[:N_COUNTERS] += change
        totals = lanes[:, :N_COUNTERS].sum(axis=0)
        if (change < 0).any():
            trace[:, :N_COUNTERS] = np.minimum(trace[:, :N_COUNTERS], totals)
        if counts[Counter.SETTLED] >= max(counts[NEXT_MARK], 1) and shared[ROWS_TAKEN] < len(trace):
            counts[NEXT_MARK] = counts[Counter.SETTLED] + shared[TRACE_STEP]
            trace[shared[ROWS_TAKEN]] = *totals, 1
            shared[ROWS_TAKEN] += 1

    def post(self, name: str, value: Any) -> None:
        """Publish an interim result for live views. It must not be changed afterwards."""
        self._posted = {**self._posted, name: value}

    def post_all(self, posted: Mapping[str, Any]) -> None:
        """Publish what was posted on another monitor. Its notes are added to ours."""
        for name, value in posted.items():
            if name == NOTES:
                self.note(value)
            else:
                self.post(name, value)

    @property
    def posted(self) -> dict[str, Any]:
        """The newest interim result of each name."""
        return self._posted

    def note(self, sentences: Iterable[str]) -> None:
        """Tell the user something. Each sentence ends up once among the result's warnings."""
        if (joined := tuple(dict.fromkeys((*self.notes, *sentences)))) != self.notes:
            self.post(NOTES, joined)

    @property
    def notes(self) -> tuple[str, ...]:
        """The sentences for the user so far."""
        return tuple(self._posted.get(NOTES, ()))

    def snapshot(self) -> Work:
        """Read the counts, without holding up the work.

        Returns
        -------
        Work
            The progress, the counts and their trace. It does not change afterwards.
        """
        goal = self._goal
        rows = self._trace[self._trace[:, ROW_WRITTEN] == 1, :N_COUNTERS]
        now = self._lanes[:, :N_COUNTERS].sum(axis=0)
        trace = _made_consistent(np.vstack([np.zeros_like(now), rows, now]), goal)
        # Two threads can fill neighbouring rows in either order; counts only ever grow.
        trace = np.maximum.accumulate(trace)
        trace.flags.writeable = False
        return Work(self._all_pairs, trace)


def _made_consistent(rows: Ints, goal: int) -> Ints:
    """Rows of counts in which unavoided <= settled <= goal, with the same sum of distances.

    Methods settle pairs after a whole step, but a computed pair is progress at once. Distances
    beyond the goal cannot all be new pairs, so they count as extra.
    """
    rows = rows.copy()
    surplus = np.maximum(rows[:, Counter.UNAVOIDED] - goal, 0)
    rows[:, Counter.UNAVOIDED] -= surplus
    rows[:, Counter.EXTRA] += surplus
    rows[:, Counter.SETTLED] = rows[:, Counter.SETTLED].clip(rows[:, Counter.UNAVOIDED], goal)
    return rows


class ChildMonitor(Monitor):
    """For work that is no part of the parent's progress, such as inner folds.

    It is cancelled with its parent, and passes on that it is compiling. On leaving a `with` block,
    it adds its notes and counts to the parent's. Its distances count there as `Counter.EXTRA`.
    """

    def __init__(self, parent: Monitor) -> None:
        super().__init__(traced=False)
        self._parent, self._shared = parent, parent._shared
        self._lanes[:, NEXT_MARK] = 2**62  # so that it takes none of the parent's trace rows

    def expect(self, all_pairs: int) -> None:
        """Ignored, since only the parent shows progress."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        counts = self._lanes[:, :N_COUNTERS].sum(axis=0)
        counts[Counter.EXTRA] += counts[Counter.UNAVOIDED]
        counts[[Counter.SETTLED, Counter.UNAVOIDED]] = 0
        self._parent._lanes[0, :N_COUNTERS] += counts
        self._parent.note(self.notes)
