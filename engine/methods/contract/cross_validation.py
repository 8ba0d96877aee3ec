"""The one loop over folds. It shows live views the folds that are finished."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np

from engine.data.bags import BagSet
from engine.data.splits import Splits, pairs_between_bags
from engine.runtime.arrays import Ints
from engine.runtime.compiled.metering import settle_from_python
from engine.runtime.monitor import Monitor
from engine.runtime.tasks import Advance, ignore_progress, run_tasks
from engine.runtime.threads import Workers
from engine.targets.answers import Answers, in_bag_order
from engine.targets.target import Target
from .live import FOLDS, FoldsSoFar
from .training import Training

T = TypeVar("T")


class Validation(NamedTuple):
    """A fold's training bags, followed by the bags on which it makes its choices."""

    bags: BagSet
    target: Target
    places: Ints  # of the validation bags


@dataclass(frozen=True, eq=False)
class Fold:
    """Unscaled bags to learn from, and others to classify."""

    training: BagSet
    target: Target  # of the training bags, with all the classes of the run
    held_out: BagSet
    repeat: int = 0
    validation: Validation | None = None
    lacks_validation_class: bool = False  # if so, its validation bags are of no use
    advance: Advance = ignore_progress  # called with the share of the fold that is done
    number: int = 0  # within the repeat

    @classmethod
    def of(
        cls, bags: BagSet, target: Target, splits: Splits, name: tuple[int, int], advance: Advance
    ) -> Fold:
        """`name` is the repeat and the fold."""
        (training, held_out), given = splits.sides(*name), splits.validation(name[1])
        target, validation = target.seen_by(splits, *name), None
        judges = target.validating(training, given) if len(given) else given
        lacks_class = len(judges) == 0 < len(given)
        if len(judges):
            both = np.append(training, judges)
            validation = Validation(bags[both], target[both], np.arange(len(training), len(both)))
        parts = (bags[training], target[training], bags[held_out])
        return cls(*parts, name[0], validation, lacks_class, advance, name[1])


def fold_by_fold(
    answer: Callable[[Fold, Monitor], tuple[Answers, T]],
    bags: BagSet,
    target: Target,
    splits: Splits,
    monitor: Monitor,
    scheduler: str | None,
    progress: Advance = ignore_progress,
) -> tuple[list[Answers], list[T]]:
    """The answers about `splits.queries` in each repeat, and whatever else each fold gave."""
    monitor.expect(splits.pairs_per_fold(bags.sizes))
    names, work = splits.fold_names(), partial(_one_fold, answer, bags, target, splits)
    finished: list[tuple[int, Ints, Answers]] = []
    ends: list[int] = []
    others: list[T] = []
    for repeat, held_out, (answers, other) in run_tasks(work, names, monitor, scheduler, progress):
        monitor.check()
        finished.append((repeat, held_out, answers))
        ends.append(monitor.settled)
        others.append(other)
        monitor.post(FOLDS, FoldsSoFar(finished, ends))
    by_name = {name: fold[1:] for name, fold in zip(names, finished, strict=True)}
    return [_joined(splits, repeat, by_name) for repeat in range(splits.repeats)], others


def _one_fold(
    answer: Callable[[Fold, Monitor], T],
    bags: BagSet,
    target: Target,
    splits: Splits,
    name: tuple[int, int],
    monitor: Monitor,
    advance: Advance,
) -> tuple[int, Ints, T]:
    fold = Fold.of(bags, target, splits, name, advance)
    return name[0], splits.sides(*name)[1], answer(fold, monitor)


def _joined(
    splits: Splits, repeat: int, folds: dict[tuple[int, int], tuple[Ints, Answers]]
) -> Answers:
    """Each query's answer in one repeat. Given folds can borrow that of another repeat."""
    numbers, parts = splits.folds[repeat], []
    for row in np.unique(numbers[splits.queries], return_index=True)[1].tolist():
        name = splits.fold_of(repeat, row)
        bags, answers = folds[name]
        rows = np.flatnonzero(numbers[bags] == name[1])
        parts.append((bags[rows], answers.rows(rows)))
    return in_bag_order(parts)


@contextmanager
def settling(pairs: int, monitor: Monitor) -> Iterator[None]:
    """Wrap work that is worth `pairs` of progress. On exit, it has advanced by exactly that."""
    goal = monitor.settled + pairs
    with monitor.up_to(goal):
        yield
    if rest := goal - monitor.settled:
        settle_from_python(monitor.meter(), rest)


class Progress:
    """Reports the progress of a fit that works in steps, as a share of the training pairs."""

    def __init__(self, training: Training, parts: int = 1) -> None:
        """For one of several equal `parts` of the work, which may run on different threads."""
        self._pairs, self._settled = pairs_between_bags(training.bags.sizes) // parts, 0

    def reach(self, done: float, workers: Workers) -> None:
        """`done` runs from 0 to 1. It also stops here if asked to."""
        workers.monitor.check()
        gain = max(int(done * self._pairs) - self._settled, 0)
        settle_from_python(workers.meter(), gain)
        self._settled += gain
