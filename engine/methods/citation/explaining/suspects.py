"""Training bags whose voters contradict their label, and hubs."""

from dataclasses import dataclass

import numpy as np

from engine.data.bags import BagSet
from engine.data.scaling import Scaler
from engine.data.splits import Splits
from engine.methods.citation.core.problem import Problem
from engine.methods.citation.core.tally import CITER
from engine.methods.citation.cosine import under_metric
from engine.methods.citation.plus import index
from engine.methods.citation.settings import CITERS, METRIC, REFERENCES
from engine.methods.contract.method import Settings
from engine.runtime.arrays import Bools, Ints
from engine.runtime.threads import Workers
from engine.targets.target import Target

HUB_DEVIATIONS = 2


@dataclass(frozen=True, eq=False)
class Suspects:
    """An entry per training bag, from a vote of all the other training bags on it."""

    references: int
    citers: int
    maximal: bool
    bags: Ints
    agreeing: Ints
    against: Ints
    favoured: Ints  # the other class with the most votes
    cited: Ints
    cited_by_others: Ints  # by bags with another label

    @property
    def contradicted(self) -> Ints:
        """The entries that another class outvotes, the widest margin first."""
        margins = self.against - self.agreeing
        order = np.argsort(-margins, kind="stable")
        return order[margins[order] > 0]

    @property
    def hubs(self) -> Ints:
        """The entries that are cited far more than usual, the most cited first."""
        order = np.argsort(-self.cited, kind="stable")
        is_hub: Bools = self.cited > self.cited.mean() + HUB_DEVIATIONS * self.cited.std()
        return order[is_hub[order]]


def find_suspects(
    bags: BagSet, target: Target, numbers: Ints, settings: Settings, workers: Workers
) -> Suspects:
    """By the R, C, distance and metric in the settings, if any. No score comes from this vote."""
    codes, monitor = target.codes, workers.monitor
    references = min(settings.get("references", REFERENCES.default), len(bags))
    citers = min(settings.get("citers") or CITERS.default, len(bags))  # hubs need citers
    scaler = Scaler.fit(bags, settings.get("scaling", "minmax"), monitor)
    problem = Problem(
        under_metric(scaler, settings.get("metric", METRIC.default)).apply(bags),
        target,
        Splits.leave_one_out(len(bags)),
        settings.get("distance") == "max",
        (references,),
        (citers,),
        workers,
    )
    tally = index.solve(problem)
    votes, each = problem.answers(tally, references, citers)[0].votes, np.arange(len(bags))
    assert votes is not None
    citations = tally.counts[:, CITER, tally.limits <= citers].sum(axis=1)
    rivals = votes.copy()
    rivals[each, codes] = -1
    return Suspects(
        references,
        citers,
        problem.maximal,
        numbers,
        votes[each, codes],
        rivals.max(axis=1),
        rivals.argmax(axis=1),
        citations.sum(axis=1),
        citations.sum(axis=1) - citations[each, codes],
    )
