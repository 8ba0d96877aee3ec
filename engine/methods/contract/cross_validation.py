"""Runs folds one by one, and shows live views those that are finished."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TypeAlias

from engine.data.bags import BagSet
from engine.data.splits import Splits, pairs_between_bags
from engine.data.targets import Target
from engine.runtime.arrays import Ints
from engine.runtime.compiled.metering import settle_from_python
from engine.runtime.monitor import Monitor
from engine.runtime.tasks import Advance, run_tasks
from engine.runtime.threads import Workers
from .answers import Answers, in_bag_order
from .live import FOLDS, FoldsSoFar
from .training import Fold, Training

Finished: TypeAlias = tuple[int, Ints, Answers]  # the repeat, its held-out bags, their answers


def post_folds(arriving: Iterable[Finished], monitor: Monitor) -> list[Answers]:
    """Show live views each fold as it arrives, and in the end join each repeat's answers."""
    folds: list[Finished] = []
    ends: list[int] = []
    repeats: dict[int, list[tuple[Ints, Answers]]] = {}
    for repeat, held_out, answers in arriving:
        folds.append((repeat, held_out, answers))
        repeats.setdefault(repeat, []).append((held_out, answers))
        ends.append(monitor.settled)
        monitor.post(FOLDS, FoldsSoFar(folds, ends))
    return [in_bag_order(each) for each in repeats.values()]


def fold_by_fold(
    answer: Callable[[Fold, Monitor], Answers],
    bags: BagSet,
    target: Target,
    splits: Splits,
    monitor: Monitor,
    scheduler: str | None,
) -> list[Answers]:
    monitor.expect(splits.pairs_per_fold(bags.sizes))
    work = partial(_one_fold, answer, bags, target, splits)
    return post_folds(run_tasks(work, splits.fold_names(), monitor, scheduler), monitor)


def _one_fold(
    answer: Callable[[Fold, Monitor], Answers],
    bags: BagSet,
    target: Target,
    splits: Splits,
    name: tuple[int, int],
    monitor: Monitor,
    advance: Advance,
) -> Finished:
    repeat, (training, held_out) = name[0], splits.sides(*name)
    fold = Fold(bags[training], target[training], bags[held_out], repeat)
    return repeat, held_out, answer(fold, monitor)


@contextmanager
def settling(pairs: int, monitor: Monitor) -> Iterator[None]:
    """Work that stands for so many pairs. On exit, the progress has advanced by exactly that."""
    goal = monitor.settled + pairs
    with monitor.up_to(goal):
        yield
    if rest := goal - monitor.settled:
        settle_from_python(monitor.meter(), rest)


class Progress:
    """For a method that learns in steps. Each credits its share of the training bags' pairs."""

    def __init__(self, training: Training, parts: int = 1) -> None:
        """For one of so many equal `parts` of the work, which threads may do side by side."""
        self._pairs, self._settled = pairs_between_bags(training.bags.sizes) // parts, 0

    def reach(self, done: float, workers: Workers) -> None:
        """`done` runs from 0 to 1. It also stops here if asked to."""
        workers.monitor.check()
        gain = max(int(done * self._pairs) - self._settled, 0)
        settle_from_python(workers.meter(), gain)
        self._settled += gain
