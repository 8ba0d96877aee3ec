"""What the tab is asking about, and what is known so far. It knows no widgets."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from enum import IntEnum
from functools import cache, partial
from math import inf
from typing import TYPE_CHECKING, TypeVar

import numpy as np
from PySide6.QtCore import QObject, QTimer, Signal

from engine.evaluation.result import Result
from engine.inspection.bag_index import BagIndex, is_voted
from engine.runtime.arrays import Ints
from engine.runtime.monitor import Monitor
from milgui.gui.state.errors import explain
from milgui.gui.state.scheduler import Policy, TaskQueue
from milgui.gui.state.session import Session

if TYPE_CHECKING:
    from engine.inspection.inspector import Inspector
    from engine.methods.citation.explaining.pairs import Pair
    from engine.methods.citation.explaining.votes import Neighbourhood, Vote
    from engine.methods.contract.explanations import Decision, Explainer

T = TypeVar("T")
_CLEAR_AFTER_MS = 150  # until then the last explanation stays on show, which avoids a flicker
# Up to so many instance pairs x features, the nearest pair is found along with the voters.
_QUICK_PRODUCTS = 20_000_000
PREPARATION_SECONDS = 5.0  # the most that is spent on folds that nobody has asked about


class InspectTask(IntEnum):
    """The ranks of the tab's tasks, most urgent first. There is at most one task of each."""

    MAP = 1
    EXPLANATION = 2
    DETAIL = 3
    WHOLE_RUN = 4
    PREPARATION = 5


class InspectState(QObject):
    """Bags are named by their numbers in `bag_index`."""

    began = Signal()  # other data, or another run
    changed = Signal()
    failed = Signal(str)

    def __init__(self, parent: QObject, session: Session) -> None:
        super().__init__(parent)
        self.session, self.tasks = session, TaskQueue(self, Policy.INTERACTIVE)
        self.tasks.set_paused(True)  # until the tab is shown
        self.bag_index: BagIndex | None = None
        self.result: Result | None = None
        self.candidates: Ints = np.empty(0, np.int64)  # the selected bags that the run classified
        self.bag: int | None = None  # the one of them being explained
        self.other: int | None = None  # the training bag that it is compared with
        self.near: Neighbourhood | None = None
        self.vote: Vote | None = None
        self.nearest_pair: Pair | None = None  # if it is quick to find
        self.decision: Decision | None = None
        self.trial: tuple[int, int] | None = None  # R and C, if not the run's
        self.problem = ""
        self.label: str | None = None  # of several, the one that the user last chose
        self._kept: dict[Hashable, Explainer] = {}  # the run's refitted folds, for all its labels
        self._wanted: int | None = None
        self._resumed: int | None = None  # the bag that was on show before a switch of label
        self._wanted_other: int | None = None
        self._inspector: Callable[[], Inspector] | None = None  # made on the worker's thread
        self._clear_timer = QTimer(self, singleShot=True, interval=_CLEAR_AFTER_MS)
        self._clear_timer.timeout.connect(self._clear)
        session.selection_changed.connect(self._follow)

    def end(self) -> None:
        """Forgets the run, and frees all that was built for it."""
        self.tasks.stop()
        self.result = self.bag_index = self._inspector = self.trial = self._wanted = None
        self._kept = {}
        self._forget()

    def switch_to(self, label: str) -> None:
        """Of a run with several labels. `begin` then starts on this one."""
        kept, bag = self._kept, self._wanted
        self.end()
        self.label, self._kept, self._resumed = label, kept, bag

    def begin(self) -> None:
        """Starts on the session's data and run."""
        source, run = self.session.source, self.session.run
        self.result = result = self._about_one_label(run.result) if run else None
        self.bag_index = BagIndex.of(source.bags, result) if source else None
        self._inspector = cache(partial(_inspector, result, self._kept)) if result else None
        self.began.emit()
        self._follow()
        if result:
            self.ask(
                InspectTask.PREPARATION,
                lambda each, monitor: each.work_ahead(monitor),
                lambda _: None,
            )

    def ask(
        self,
        kind: InspectTask,
        work: Callable[[Inspector, Monitor], T],
        done: Callable[[T], object],
    ) -> None:
        if inspector := self._inspector:
            self.start(kind, lambda monitor: work(inspector(), monitor), done)

    def start(
        self, kind: InspectTask, work: Callable[[Monitor], T], done: Callable[[T], object]
    ) -> None:
        limit = PREPARATION_SECONDS if kind == InspectTask.PREPARATION else inf
        failed = partial(self._fail, kind)
        self.tasks.start("Inspecting", work, done, failed, rank=kind, time_limit=limit)

    def turn(self, by: int) -> None:
        """Explains the next of the selected bags, or with -1 the one before."""
        if self._wanted is not None:
            place = int(np.searchsorted(self.candidates, self._wanted)) + by
            self._explain(int(self.candidates[place % len(self.candidates)]))

    def compare_with(self, other: int) -> None:
        if other != self.other:
            self.other = other
            self.changed.emit()

    def try_out(self, trial: tuple[int, int] | None) -> None:
        self.trial = trial
        self._count_votes()
        self.changed.emit()

    def _about_one_label(self, result: Result) -> Result:
        outputs = result.outputs
        if not outputs.are_independent:
            return result
        names = outputs.values.tolist()
        return result.about(names.index(self.label) if self.label in names else outputs.positive)

    def _read_selection(self) -> tuple[Ints, int | None]:
        """The bags to explain, and a training bag to compare them with if one is selected."""
        result, bag_index, selection = self.result, self.bag_index, self.session.selection
        if result is None or bag_index is None:
            return np.empty(0, np.int64), None
        if len(result.bags) > 1:
            return np.intersect1d(selection, result.bags) + bag_index.first_queried, None
        # There is only one bag to explain, so any other is one to compare it with.
        others = np.setdiff1d(selection, result.bags)
        can_compare = len(others) == 1 and bag_index.codes[others[0]] >= 0
        return result.bags + bag_index.first_queried, int(others[0]) if can_compare else None

    def _follow(self) -> None:
        """Follows the selection. The bag on show stays while it is among the selected."""
        self.candidates, self._wanted_other = self._read_selection()
        bag = None
        if len(self.candidates):
            last = self._resumed if self._wanted is None else self._wanted
            bag = last if last in self.candidates else int(self.candidates[0])
        self._resumed = None
        if bag is None or bag != self._wanted:
            self._explain(bag)
        elif bag == self.bag:
            self.other = self.other if self._wanted_other is None else self._wanted_other
            self.changed.emit()

    def _explain(self, bag: int | None) -> None:
        self._wanted = bag
        if bag is None or self.result is None:
            self.tasks.drop(InspectTask.EXPLANATION)
            self._clear()
            return
        if is_voted(self.result.job):
            self.ask(InspectTask.EXPLANATION, partial(_neighbourhood, bag), self._show_votes)
        else:
            self.ask(
                InspectTask.EXPLANATION, lambda each, m: each.decision(bag, m), self._show_decision
            )
        self.tasks.drop(InspectTask.DETAIL)
        self._clear_timer.start()
        if self.bag is None:  # nothing is on show that could stay
            self._clear()

    def _forget(self) -> None:
        self._clear_timer.stop()
        self.tasks.drop(InspectTask.DETAIL)
        self.bag, self.problem = self._wanted, ""
        self.near = self.vote = self.decision = self.other = self.nearest_pair = None

    def _clear(self) -> None:
        self._forget()
        self.changed.emit()

    def _show_votes(self, found: tuple[Neighbourhood, Pair | None]) -> None:
        self._forget()
        near, self.nearest_pair = found
        self.near = near
        self.other = int(near.bags[0]) if self._wanted_other is None else self._wanted_other
        self._count_votes()
        self.changed.emit()

    def _show_decision(self, decision: Decision) -> None:
        self._forget()
        self.decision = decision
        self.changed.emit()

    def _count_votes(self) -> None:
        if self.near:
            self.vote = self.near.vote(*self.trial) if self.trial else self.near.vote_of_run()

    def _fail(self, kind: InspectTask, error: BaseException) -> None:
        message = explain(error)
        if kind == InspectTask.EXPLANATION:
            self._forget()
            self.problem = message
            self.changed.emit()
        elif kind != InspectTask.PREPARATION:  # a failed one is repeated when it is needed
            self.failed.emit(message)


def _inspector(result: Result, kept: dict[Hashable, Explainer]) -> Inspector:
    from engine.inspection.inspector import Inspector

    return Inspector(result, kept=kept)


def _neighbourhood(
    bag: int, inspector: Inspector, monitor: Monitor
) -> tuple[Neighbourhood, Pair | None]:
    near = inspector.neighbourhood(bag, monitor)
    near.vote_of_run()  # so that the window's thread never has to compile the count
    nearest, bag_index = int(near.bags[0]), inspector.bag_index
    products = int(bag_index.sizes[bag]) * int(bag_index.sizes[nearest]) * bag_index.data.n_features
    return near, inspector.pair(bag, nearest, monitor) if products < _QUICK_PRODUCTS else None
