"""Diverse Density: the point that is near every positive bag and far from the negative ones."""

from dataclasses import KW_ONLY

from engine.data.bags import BagSet
from engine.methods.contract.fields import setting, with_settings
from engine.methods.contract.method import Method, Tuning
from engine.runtime.arrays import Singles
from engine.runtime.monitor import Meter
from . import INSTANCE_FAMILY
from .concepts import N_STARTS, STEPS, ConceptClassifier, grid, search_effort
from .likelihood import Evidence, Scratch, climb


@with_settings
class DiverseDensity(ConceptClassifier):
    """Diverse Density: finds one concept, a point with a scale for each feature.

    A bag is positive if one of its instances is near enough to the point. Of several searches, the
    one with the highest likelihood on the training bags wins.

    References
    ----------
    O. Maron and T. Lozano-Pérez, "A Framework for Multiple-Instance Learning", NIPS 1997.

    Notes
    -----
    With a point t and scales s, an instance x is positive with the chance exp(−Σ s²(x − t)²), and a
    bag is positive if any instance is. L-BFGS maximises the likelihood of the bags' labels. The
    threshold on a bag's nearest distance is the one with the best balanced accuracy on the training
    bags.

    The searches start from a sample of the instances, and stop before they converge. There are two
    numbers to fit for each feature, so more steps would mostly fit noise.

    Examples
    --------
    >>> from milgui import DiverseDensity, load_sample
    >>> bags = load_sample("musk1")
    >>> model = DiverseDensity().fit(bags[::2])
    >>> model.score(bags[1::2], bags.labels[1::2]) > 0.6
    True
    """

    _: KW_ONLY
    n_starts: int = setting(N_STARTS)
    steps: int = setting(STEPS)

    def _effort(self, bags: BagSet) -> float:
        """For forecasts: a generous count of one fit's operations."""
        return search_effort(self._size(bags, len(bags)), self.n_starts * self.steps)

    def _search(
        self, evidence: Evidence, concept: Singles, scratch: Scratch, meter: Meter
    ) -> float:
        return climb(evidence, concept, self.steps, scratch, meter)


METHOD = Method(
    name="dd",
    label="Diverse Density",
    help="Finds the point that is near an instance of each positive bag, and far from all others.",
    use="If the deciding instances are all alike.",
    family=INSTANCE_FAMILY,
    estimator=DiverseDensity,
    parameters=DiverseDensity.parameters,
    tuning=Tuning(grid),
    advice=lambda settings: "use fewer starts",
)
