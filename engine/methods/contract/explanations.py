"""What a method is given to explain a finished run, and what it gives back."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from engine.data.bags import BagSet
from engine.runtime.arrays import Array, Floats, Ints
from engine.runtime.errors import SettingsError
from engine.runtime.monitor import ChildMonitor, Monitor
from engine.targets.target import Target


class InstanceRule(NamedTuple):
    """How a method scores instances."""

    sentence: str
    adds_up: bool = False  # whether the scores and a remainder add up to the decision value


AS_A_BAG_OF_ONE = InstanceRule("An instance’s score is the one that it gets as a bag of its own.")
EXACT_SHARES = InstanceRule("An instance’s score is its exact share of the decision value.", True)


class Contributions(NamedTuple):
    """A bag's decision value for `labels[i]` is `instances[i].sum() + remainders[i]`."""

    instances: list[Floats]
    remainders: Floats
    labels: Array


@dataclass(frozen=True, eq=False)
class RunFold:
    """One fold of a finished run. `training` and `held_out` are places in `pool`."""

    number: int
    pool: BagSet
    numbers: Ints  # what the inspector calls each bag of the pool; ascending
    training: Ints
    held_out: Ints
    target: Target  # of the training bags, with only the classes that they have
    estimator: Any  # an unfitted `BagClassifier`, with this fold's settings
    repeat: int
    leaves_one_out: bool  # whether every fold of the run holds out a single bag
    fitted: Any = None  # the model that gave the answers, if the run has kept it

    @property
    def has_examples(self) -> bool:
        """Whether its training bags can be shown. A saved model may not hold them."""
        return len(self.training) > 0

    def place(self, bag: int) -> int:
        return int(np.searchsorted(self.numbers, bag))


class Explainer:
    """Fits a fold's model again if the run has not kept it. Methods extend this."""

    def __init__(self, fold: RunFold) -> None:
        self._fold = fold
        self._fitted: Any = fold.fitted

    @property
    def nbytes(self) -> int:
        """Roughly what it holds now."""
        return 0 if self._fitted is None else 16 * self._fold.pool.n_values

    def work_ahead(self, monitor: Monitor) -> None:
        """Builds what later questions will need."""
        if self._fold.target.varies:
            self.fitted(monitor)

    def fitted(self, monitor: Monitor) -> Any:
        fold = self._fold
        if not fold.target.varies:
            raise SettingsError(
                f"Every training bag of this fold has the label {fold.target.labels[0]}, "
                "so there was nothing to decide."
            )
        if self._fitted is None:
            monitor.report("Fitting the fold’s model again")
            estimator = fold.estimator._for_repeat(fold.repeat)
            self._fitted = estimator._fitted_to(fold.pool[fold.training], fold.target, monitor)
        return self._fitted

    def instance_scores(
        self, fold: RunFold, places: Ints, labels: Array, monitor: Monitor
    ) -> list[Floats]:
        """For held-out bags, each for a label of its own."""
        fitted = self.fitted(monitor)
        scores: dict[int, Floats] = {}
        for label in np.unique(labels).tolist():
            batch = places[labels == label]
            with ChildMonitor(monitor) as child:
                found = fitted.instance_scores(fold.pool[batch], label, monitor=child)
            scores.update(zip(batch, found, strict=True))
        return [scores[place] for place in places]

    def decision(
        self, fold: RunFold, bag: int, code: int, label: object, monitor: Monitor
    ) -> Decision:
        fitted, alone = self.fitted(monitor), fold.pool[[fold.place(bag)]]
        with ChildMonitor(monitor) as child:
            [instances] = fitted.instance_scores(alone, label, monitor=child)
            [values] = fitted.classify(alone, monitor=child).scores
        value = float(values[fitted.classes_.tolist().index(label)])
        return Decision(bag, code, value, instances, fitted.instance_rule)

    def examples(self, part: int, label: object, monitor: Monitor) -> Examples:
        """The training bags behind one of a decision's `bins` or `members`, by its `number`."""
        raise NotImplementedError


class Condition(NamedTuple):
    feature: int
    above: bool  # or else at most
    value: float


class Bin(NamedTuple):
    """One of FAMER's bins, and its part in a bag's decision."""

    number: int  # among the bins of all hashes
    family: str
    conditions: tuple[Condition, ...]  # only a threshold hash's bin can be told in features
    instances: int  # of the bag
    weight: float
    term: float
    training: dict[str, int]  # its training instances, by their bags' class; empty if unknown


class MemberTerm(NamedTuple):
    """What one member of a blend adds to a decision value."""

    number: int  # among the blend's parts
    title: str
    term: float


class Examples(NamedTuple):
    """Training bags behind a part of a decision, those with the largest value first."""

    bags: Ints
    values: Floats  # of a bin, the bag's instances in it; of a member, its term for the bag
    positions: list[Ints]  # per bag: its instances in the bin, or those the member scores highest
    n_searched: int  # training bags


class Support(NamedTuple):
    """The training bags behind a decision, whose value is `terms.sum() + intercept`."""

    bags: Ints  # most similar first
    similarities: Floats  # the kernel, normalised if the SVM saw it so
    terms: Floats
    intercept: float
    are_voters: bool = False  # if so, the similarities are distances


@dataclass(frozen=True, eq=False)
class Decision:
    bag: int
    code: int  # the run's class that a value above zero speaks for
    value: float
    instances: Floats
    rule: InstanceRule
    support: Support | None = None
    bins: tuple[Bin, ...] = ()  # those of the bag with the largest terms, either way
    members: tuple[MemberTerm, ...] = ()  # of a blend: their terms add up to the value
    value_in_run: float | None = None  # only if the fold, when fitted again, gave another value

    @property
    def remainder(self) -> float:
        """What no instance accounts for. It means something only if the `rule` adds up."""
        return self.value - float(self.instances.sum())
