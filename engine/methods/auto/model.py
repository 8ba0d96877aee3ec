"""A weighted sum of several models' decision values."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from engine.data.bags import BagSet
from engine.data.folds import even_sample
from engine.data.scaling import Scaler
from engine.methods.contract.training import Training
from engine.methods.shared.svm import n_rows
from engine.runtime.arrays import Floats, Ints
from engine.runtime.monitor import ChildMonitor
from engine.runtime.threads import Workers

_SAMPLED_BAGS = 16
_SAMPLED_VALUES, _LEAST_SAMPLED_BAGS = 2**22, 4


class Part(NamedTuple):
    """A member's decision values count as `factor * (values - centre)`."""

    key: str  # in `MEMBERS`
    model: Any
    scaler: Scaler
    weight: Floats  # this and the next two have one entry, or one for each decision value
    instance_weight: Floats  # in the instances' scores
    factor: Floats
    centre: Floats


class Sample(NamedTuple):
    """Some training bags, and the decision value that each one's instances are scored for."""

    bags: BagSet
    columns: Ints

    @classmethod
    def small(cls, training: Training) -> Sample:
        """Large bags have enough instances if there are fewer of them."""
        fitting = _SAMPLED_VALUES * len(training.bags) // max(training.bags.n_values, 1)
        return cls.of(training, min(max(fitting, _LEAST_SAMPLED_BAGS), _SAMPLED_BAGS))

    @classmethod
    def of(cls, training: Training, n_bags: int = _SAMPLED_BAGS) -> Sample:
        target = training.target
        chosen = even_sample(target.codes, n_bags, training.seed)
        codes = target.codes[chosen] if target.is_exclusive else np.arange(len(chosen))
        return cls(training.bags[chosen], codes % n_rows(target))

    def usual_scores(self, model: Any, scaler: Scaler, workers: Workers) -> Floats:
        """The mean and the deviation of a member's instance scores."""
        with ChildMonitor(workers.monitor) as child:
            aside = Workers(workers.threads, child)
            scores = model.instance_terms(scaler.apply(self.bags), self.columns, aside)
        return np.array([scores.mean(), scores.std() or 1.0])


@dataclass(eq=False)
class BlendedModel:
    parts: tuple[Part, ...]
    standings: dict[str, tuple[float, float]]  # of every member that was tried: AUC and weight
    # Per part, the mean and the deviation of its instance scores; or where to measure them.
    usual: Floats | Sample
    damps: bool = True  # whether a member's extreme instance scores are damped

    def decide(self, bags: BagSet, workers: Workers) -> Floats:
        return np.asarray(sum(self.terms(bags, workers)))

    def terms(self, bags: BagSet, workers: Workers) -> list[Floats]:
        """Each part's term in the decision values."""
        return [
            part.factor * (part.model.decide(scaled, aside) - part.centre)
            for part, scaled, aside in _with_their_bags(self.parts, bags, workers)
        ]

    def instance_terms(self, bags: BagSet, columns: Ints, workers: Workers) -> Floats:
        """The members' scores differ in kind, so each is standardised before they are blended."""
        scores, usual = np.zeros(bags.n_instances), self.usual_scores(workers)
        scoring = [number for number, part in enumerate(self.parts) if part.instance_weight.any()]
        parts = _with_their_bags([self.parts[number] for number in scoring], bags, workers)
        for (part, scaled, aside), (mean, deviation) in zip(parts, usual[scoring], strict=True):
            own = (part.model.instance_terms(scaled, columns, aside) - mean) / deviation
            weights = np.repeat(part.instance_weight.take(columns, mode="wrap"), bags.sizes)
            # A member can give one instance the credit for a whole bag, and would drown the others.
            scores += weights * (np.arcsinh(own) if self.damps else own)
        # Back on the members' scale, an instance that they all single out stands out on a heat map.
        return np.sinh(scores) if self.damps else scores

    def usual_scores(self, workers: Workers) -> Floats:
        """They are measured when first needed."""
        if isinstance(sample := self.usual, Sample):
            self.usual = np.array(
                [
                    sample.usual_scores(part.model, part.scaler, workers)
                    if part.instance_weight.any()
                    else (0.0, 1.0)
                    for part in self.parts
                ]
            )
        assert not isinstance(self.usual, Sample)
        return self.usual


def _with_their_bags(
    parts: Sequence[Part], bags: BagSet, workers: Workers
) -> Iterator[tuple[Part, BagSet, Workers]]:
    """Parts that have the same scaler share the scaled bags. They report no progress."""
    scaled = {scaler: scaler.apply_to_new(bags) for scaler in {part.scaler for part in parts}}
    with ChildMonitor(workers.monitor) as child:
        for part in parts:
            yield part, scaled[part.scaler], Workers(workers.threads, child)
