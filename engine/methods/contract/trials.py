"""The held-out answers of many candidate settings."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from typing import Any, TypeAlias

from engine.data.bags import BagSet
from engine.data.splits import Splits
from engine.runtime.monitor import Monitor
from engine.targets.answers import Answers
from engine.targets.target import Target
from .method import Candidate

# A candidate's number, and its answers per repeat.
Outcomes: TypeAlias = Iterator[tuple[int, list[Answers]]]


@dataclass(frozen=True, eq=False)
class Trials:
    estimator: Any  # an unfitted `BagClassifier`, with the settings that the candidates change
    candidates: Sequence[Candidate]
    bags: BagSet
    target: Target
    splits: Splits
    seed: int
    monitor: Monitor
    advance: Callable[[float], None]  # takes the share of the work that is done
    # All the bags lie within one training fold, so what uses no label may be learned from all.
    nested: bool = False

    def estimator_for(self, number: int) -> Any:
        estimator = copy(self.estimator)
        vars(estimator).update(self.candidates[number])
        return estimator

    def alike(self, numbers: Sequence[int], apart_from: Sequence[str]) -> list[list[int]]:
        """Group the candidates that differ only in the settings `apart_from`."""
        names = [each.name for each in self.estimator.parameters if each.name not in apart_from]
        sets = defaultdict(list)
        for number in numbers:
            estimator = self.estimator_for(number)
            sets[tuple(getattr(estimator, name) for name in names)].append(number)
        return list(sets.values())


def one_by_one(trials: Trials) -> Outcomes:
    """Evaluate each candidate separately."""
    for number in range(len(trials.candidates)):
        trials.advance(number / len(trials.candidates))
        answer_folds = trials.estimator_for(number)._answer_folds
        yield number, answer_folds(trials.bags, trials.target, trials.splits, trials.monitor)
