"""The tested bags of low and of high risk: their Kaplan–Meier curves, and a log-rank test.

Each model puts a risk of 0 at its typical training bag, so no tested bag has a say in the cut.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple, cast

import numpy as np

from engine.data.labels import UNKNOWN
from engine.runtime.arrays import Bools, Floats, Ints
from engine.targets.scoring.bootstrap import AUC_WIDENING
from engine.targets.scoring.tested import Tested, group_means
from .target import SurvivalTarget

GROUP_NAMES = ("Low risk", "High risk")


def is_high(risks: Floats) -> Bools:
    return risks > 0


@dataclass(frozen=True, eq=False)
class RiskGroup:
    """The tested bags on one side of the cut. A patient with several bags counts once.

    Attributes
    ----------
    name : str
    times, events : ndarray
        Of its members.
    curve_times, survival : ndarray
        The Kaplan–Meier curve: from each of these times on, the share that has had no event.
    """

    name: str
    times: Floats
    events: Bools
    curve_times: Floats
    survival: Floats

    @classmethod
    def of(cls, name: str, times: Floats, events: Bools) -> RiskGroup:
        from scipy.stats import CensoredData, ecdf

        curve = ecdf(CensoredData.right_censored(times, ~events)).sf
        return cls(name, times, events, curve.quantiles, curve.probabilities)

    @property
    def median(self) -> float | None:
        """The time by which half have had the event. None if the curve never falls so far."""
        reached = self.curve_times[self.survival <= 0.5 + 1e-12]
        return float(reached[0]) if len(reached) else None

    def at_risk(self, moments: Floats) -> Ints:
        """How many were still followed at each of these times."""
        return np.asarray(len(self.times) - np.sort(self.times).searchsorted(moments))


class LogRank(NamedTuple):
    """Whether two risk groups differ in survival by more than chance.

    Its `statistic` is χ² with one degree of freedom, and its `p_value` is two-sided. After a
    cross-validation, χ² is divided by the square of `widening`, as the folds are not independent.
    """

    statistic: float
    p_value: float
    widening: float


def risk_groups(tested: Tested) -> tuple[RiskGroup, ...]:
    """Of the first repeat: low risk, then high risk. An empty group is left out."""
    first = next(tested.each_repeat())
    truth = cast(SurvivalTarget, first.truth)
    owners = _patients(truth, None if tested.groups is None else tested.groups[first.rows])
    _, firsts, patients = np.unique(owners, return_index=True, return_inverse=True)
    high = is_high(group_means(first.answers.predictions, patients))
    return tuple(
        RiskGroup.of(name, truth.times[firsts[members]], truth.events[firsts[members]])
        for name, members in zip(GROUP_NAMES, (~high, high), strict=True)
        if members.any()
    )


def _patients(truth: SurvivalTarget, groups: Ints | None) -> Ints:
    """A group whose bags share one outcome is a patient. In any other, each bag is one."""
    bags = np.arange(len(truth))
    if groups is None:
        return bags
    groups = np.unique(groups, return_inverse=True)[1]
    return np.where(truth.of_groups(groups).codes[groups] == UNKNOWN, len(bags) + bags, groups)


def log_rank(groups: tuple[RiskGroup, ...], *, of_cross_validation: bool) -> LogRank | None:
    """None unless there are two groups that were at risk together at an event."""
    from scipy.stats import CensoredData, chi2, logrank

    if len(groups) < 2 or not any(each.events.any() for each in groups):
        return None
    samples = (CensoredData.right_censored(each.times, ~each.events) for each in groups)
    with np.errstate(divide="ignore", invalid="ignore"):
        deviations = float(logrank(*samples).statistic)
    if not np.isfinite(deviations):
        return None
    # Bags that train each other's models can double the variance, as they do that of the AUC.
    widening = AUC_WIDENING if of_cross_validation else 1.0
    statistic = (deviations / widening) ** 2
    return LogRank(statistic, float(chi2.sf(statistic, 1)), widening)
