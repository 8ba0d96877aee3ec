"""A weighted sum of several models' decision values."""

from __future__ import annotations

from collections.abc import Iterator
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


class Part(NamedTuple):
    """A member's decision values count as `factor * (values - centre)`."""

    key: str  # in `MEMBERS`
    model: Any
    scaler: Scaler
    weight: Floats  # this and the next have one entry, or one for each decision value
    factor: Floats
    centre: Floats


class Sample(NamedTuple):
    """Some training bags, and the decision value that each one's instances are scored for."""

    bags: BagSet
    columns: Ints

    @classmethod
    def of(cls, training: Training) -> Sample:
        target = training.target
        chosen = even_sample(target.codes, _SAMPLED_BAGS, training.seed)
        codes = target.codes[chosen] if target.is_exclusive else np.arange(len(chosen))
        return cls(training.bags[chosen], codes % n_rows(target))

    def usual_scores(self, model: Any, scaler: Scaler, workers: Workers) -> Floats:
        """The mean and the deviation of a member's instance scores."""
        with ChildMonitor(workers.monitor) as child:
            aside = Workers(workers.threads, child)
            scores = model.instance_terms(scaler.apply(self.bags), self.columns, aside)
        return np.array([scores.mean(), scores.std() or 1.0])


@dataclass(frozen=True, eq=False)
class BlendedModel:
    parts: tuple[Part, ...]
    standings: dict[str, tuple[float, float]]  # of every member that was tried: AUC and weight
    # Per part, the mean and the deviation of its instance scores; or where to measure them.
    usual: Floats | Sample

    def decide(self, bags: BagSet, workers: Workers) -> Floats:
        return np.asarray(sum(self.terms(bags, workers)))

    def terms(self, bags: BagSet, workers: Workers) -> list[Floats]:
        """Each part's term in the decision values."""
        return [
            part.factor * (part.model.decide(scaled, aside) - part.centre)
            for part, scaled, aside in self._each_part(bags, workers)
        ]

    def instance_terms(self, bags: BagSet, columns: Ints, workers: Workers) -> Floats:
        """The members' scores differ in kind, so each is standardised before they are blended."""
        scores = np.zeros(bags.n_instances)
        usual = iter(self.usual_scores(workers))
        for part, scaled, aside in self._each_part(bags, workers):
            mean, deviation = next(usual)
            own = part.model.instance_terms(scaled, columns, aside)
            scores += (
                np.repeat(part.weight.take(columns, mode="wrap"), bags.sizes)
                * (own - mean)
                / deviation
            )
        return scores

    def usual_scores(self, workers: Workers) -> Floats:
        if not isinstance(sample := self.usual, Sample):
            return sample
        return np.array([sample.usual_scores(p.model, p.scaler, workers) for p in self.parts])

    def _each_part(self, bags: BagSet, workers: Workers) -> Iterator[tuple[Part, BagSet, Workers]]:
        """Parts that have the same scaler share the scaled bags. They report no progress."""
        scaled = {
            scaler: scaler.apply_to_new(bags) for scaler in {part.scaler for part in self.parts}
        }
        with ChildMonitor(workers.monitor) as child:
            for part in self.parts:
                yield part, scaled[part.scaler], Workers(workers.threads, child)
