"""`Sweep`: the answers for every R and C up to a limit, from one search."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.methods.contract.trials import Outcomes, Trials
from engine.runtime.arrays import Array, Floats, Ints
from engine.runtime.errors import SettingsError
from engine.runtime.parameters import Parameter
from engine.targets.answers import Answers, in_bag_order
from .core.problem import Problem
from .core.tally import Tally

LARGEST = Parameter("largest", "The largest R and C", "", int, 10, minimum=1, maximum=1000)


@dataclass(frozen=True, eq=False)
class Sweep:
    """Citation KNN's answers for every R and C, from `CitationKNN.sweep`.

    ``accuracy[r, c]`` scores a pair of settings, and ``answers(r, c)`` has its votes. The best of
    these scores is optimistic: it was picked on the bags that it is scored on.

    Attributes
    ----------
    largest : int
        The highest R and C.
    classes : ndarray
        The labels, sorted.
    truth : ndarray
        Each bag's position in `classes`.
    parts : list
        The counted votes: of all bags at once or, with fitted scaling, of a fold at a time.
    """

    largest: int
    classes: Array
    truth: Ints
    parts: Sequence[tuple[Ints, Problem, Tally]]

    def answers(self, references: int, citers: int) -> Answers:
        """The same as a run with this R and C would give."""
        if not (0 <= references <= self.largest and 0 <= citers <= self.largest):
            raise SettingsError(f"This sweep covers R and C from 0 to {self.largest}.")
        if len(self.parts) == 1:
            _, problem, tally = self.parts[0]
            return problem.answers(tally, references, citers)[0]
        return in_bag_order(
            [
                (bags, problem.answers(tally, references, citers)[0].over(self.classes))
                for bags, problem, tally in self.parts
            ]
        )

    @cached_property
    def accuracy(self) -> Floats:
        """Indexed by R, then C."""
        correct = np.zeros((self.largest + 1,) * 2)
        for bags, problem, tally in self.parts:
            labels, known = self.classes[self.truth[bags]], problem.target.classes.values
            codes = np.where(np.isin(labels, known), np.searchsorted(known, labels), -1)
            correct += problem.count_correct(tally, codes, self.largest)
        return correct / len(self.truth)


def swept_trials(trials: Trials) -> Outcomes:
    """Of a cross-validation, whose candidates differ only in R and C."""
    knns = [trials.estimator_for(number) for number in range(len(trials.candidates))]
    depths = [(knn.references, knn.citers) for knn in knns]
    knn, bags, target = knns[0], trials.bags, trials.target
    knn.positive_label = target.positive_label
    if trials.nested:
        bags = knn._scaler_for(bags, trials.monitor).apply(bags)
        knn.set_params(scaling="none", metric="euclidean")  # both are in the bags now
    largest = max(1, *map(max, depths))
    sweeps = [
        knn.sweep(bags, target.labels, largest=largest, folds=folds, monitor=trials.monitor)
        for folds in trials.splits.folds
    ]
    for number, depth in enumerate(depths):
        yield number, [sweep.answers(*depth) for sweep in sweeps]
