"""EM-DD: Diverse Density on one instance of each bag, which is chosen anew in each round."""

from dataclasses import KW_ONLY, replace

import numpy as np

from engine.data.bags import BagSet
from engine.methods.contract.fields import setting, with_settings
from engine.methods.contract.method import Method, Tuning
from engine.methods.shared.instance_svm.classifier import ROUNDS
from engine.runtime.arrays import Singles
from engine.runtime.monitor import Meter
from . import INSTANCE_FAMILY
from .concepts import N_STARTS, STEPS, ConceptClassifier, grid, nearest, search_effort
from .likelihood import Evidence, Scratch, climb

_LEAST_GAIN = 0.01


@with_settings
class EMDD(ConceptClassifier):
    """EM-DD: a quicker `DiverseDensity`, which fits its concept to one instance of each bag.

    Each round takes every bag's nearest instance, and fits the concept to those. Of several
    searches, the one with the highest likelihood on the training bags wins.

    References
    ----------
    Q. Zhang and S. Goldman, "EM-DD: An Improved Multiple-Instance Learning Technique", NIPS 2001.

    Notes
    -----
    The concept, the threshold and the limits on the search are those of `DiverseDensity`.

    Examples
    --------
    >>> from milgui import EMDD, load_sample
    >>> bags = load_sample("musk1")
    >>> model = EMDD().fit(bags[::2])
    >>> model.score(bags[1::2], bags.labels[1::2]) > 0.6
    True
    """

    _: KW_ONLY
    n_starts: int = setting(N_STARTS)
    steps: int = setting(replace(STEPS, default=3))
    rounds: int = setting(
        replace(
            ROUNDS,
            default=10,
            help="The maximum number of rounds, in each of which every bag's nearest instance is "
            "chosen again. It stops sooner once the loss falls by less than 1%.",
        )
    )

    def _effort(self, bags: BagSet) -> float:
        """For forecasts: a generous count of one fit's operations."""
        passes = self.n_starts * self.rounds * (1 + self.steps * len(bags) / bags.n_instances)
        return search_effort(self._size(bags, len(bags)), int(passes))

    def _search(
        self, evidence: Evidence, concept: Singles, scratch: Scratch, meter: Meter
    ) -> float:
        singles, best, lowest = np.arange(len(evidence.offsets)), concept.copy(), np.inf
        for done in range(self.rounds + 1):
            chosen = evidence._replace(rows=nearest(evidence, concept)[0], offsets=singles)
            # A concept is judged on its nearest instances, not on those it was fitted to.
            loss, before = climb(chosen, concept, 0, scratch, meter), lowest
            if loss < lowest:
                best, lowest = concept.copy(), loss
            if done == self.rounds or not loss < (1 - _LEAST_GAIN) * before:
                break
            climb(chosen, concept, self.steps, scratch, meter)
        concept[:] = best
        return lowest


METHOD = Method(
    name="emdd",
    label="EM-DD",
    help="Diverse Density on each bag's most promising instance, which it chooses again and again.",
    use="Like Diverse Density, but quicker on large bags.",
    family=INSTANCE_FAMILY,
    estimator=EMDD,
    parameters=EMDD.parameters,
    tuning=Tuning(grid),
    advice=lambda settings: "use fewer starts",
)
