"""Cox's partial likelihood, with Efron's rule for ties. Each step is linear in the bags."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from engine.runtime.arrays import Array, Bools, Floats

_WIDEST_GAP = 300.0  # between two log hazards, so that no sum is 0 and no square overflows


class Expansion(NamedTuple):
    """The loss at some risks, with its first two derivatives."""

    loss: float
    gradient: Floats
    curvature: Callable[[Floats], Floats]  # multiplies a vector by the Hessian


class PartialLikelihood:
    """A risk is a log hazard. The loss is the negative log of the partial likelihood."""

    def __init__(self, times: Floats, events: Bools) -> None:
        self._events = events
        distinct, self._moments = np.unique(times, return_inverse=True)
        self._n_moments = len(distinct)
        self._of_events = np.sort(self._moments[events])  # the moment of each event
        # Of d events at one moment, the k-th finds k / d of each of them gone already.
        earlier = np.arange(len(self._of_events)) - self._of_events.searchsorted(self._of_events)
        self._gone = earlier / np.bincount(self._of_events)[self._of_events]

    def at(self, risks: Floats) -> Expansion:
        logs = np.maximum(risks - risks.max(), -_WIDEST_GAP)
        hazards = np.exp(logs)
        totals = self._at_risk(hazards)
        expected = hazards * self._exposure(1 / totals)  # per bag, the number of its events

        def curvature(vector: Floats) -> Floats:
            shared = self._exposure(self._at_risk(hazards * vector) / totals**2)
            return np.asarray(expected * vector - hazards * shared)

        loss = np.log(totals).sum() - (risks - risks.max())[self._events].sum()
        return Expansion(float(loss), expected - self._events, curvature)

    def _at_risk(self, values: Floats) -> Floats:
        """Per event, the sum of the values of the bags that are at risk."""
        from_then_on = np.bincount(self._moments, values)[::-1].cumsum()[::-1]
        of_ties = np.bincount(self._moments, values * self._events)
        return np.asarray(from_then_on[self._of_events] - self._gone * of_ties[self._of_events])

    def _exposure(self, values: Floats) -> Floats:
        """Per bag, the sum of the values of the events at which it is at risk."""
        until_then = np.bincount(self._of_events, values, self._n_moments).cumsum()
        of_ties = np.bincount(self._of_events, values * self._gone, self._n_moments)
        return np.asarray(until_then[self._moments] - self._events * of_ties[self._moments])


def batch_loss(risks: Array, wanted: Array) -> tuple[float, Array]:
    """For a network. `wanted` has the times and the events, and only these bags are at risk."""
    found = PartialLikelihood(wanted[:, 0], wanted[:, 1] > 0).at(risks[:, 0].astype(np.float64))
    return found.loss, found.gradient[:, None].astype(risks.dtype)
