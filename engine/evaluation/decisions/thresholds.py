"""The least score, from 0 to 1, at which a bag is predicted to be positive."""

import math
from typing import Any, NamedTuple

import numpy as np

from engine.runtime.arrays import Bools, Floats
from engine.runtime.errors import SettingsError
from engine.runtime.notices import Gravity, Notice, NoticeKind

FIXED, BALANCED, SENSITIVITY, SPECIFICITY = "fixed", "balanced", "sensitivity", "specificity"
USUAL = 0.5
THRESHOLD_PICKED_ON_TEST_BAGS = NoticeKind(
    "threshold_picked_on_test_bags",
    "These scores are optimistic, since the threshold was picked on the bags that score it. For "
    "fair scores, have it chosen inside the training bags.",
    Gravity.DOUBT,
)
PICKED_ON_TEST_BAGS = THRESHOLD_PICKED_ON_TEST_BAGS()
TOO_FEW_FOR_AIM = NoticeKind(
    "too_few_for_threshold",
    "The threshold cannot promise a {rate} of {aim:.4g}%: that takes {needed} {side} bags to "
    "choose it on, and there were fewer. It was estimated from the spread of their scores, so new "
    "bags may fall short of it.",
    Gravity.DOUBT,
)
_HIGHEST_AIM = 0.999  # no sample could show that all new bags pass
_EDGE = 1e-9  # keeps the log-odds of a score of 0 or 1 finite


class Threshold(NamedTuple):
    """How a threshold is to be found."""

    kind: str
    value: float = USUAL  # the threshold, or the wanted sensitivity or specificity

    @classmethod
    def of(cls, given: Any) -> "Threshold":
        kind, equals, number = str(given).strip().lower().rpartition("=")
        if not equals and number == BALANCED:
            return cls(BALANCED)
        try:
            value = float(number.removesuffix("%")) / (100 if number.endswith("%") else 1)
        except ValueError:
            value = math.nan
        if not (0 <= value <= 1 and (not equals or kind.strip() in (SENSITIVITY, SPECIFICITY))):
            raise SettingsError(
                "The threshold must be a number from 0 to 1, balanced, or a wanted share such as "
                f"sensitivity=0.9 or specificity=0.9, not {given!r}.",
                "threshold",
            )
        return cls(kind.strip() or FIXED, value)

    @property
    def setting(self) -> float | str:
        """As `Job.threshold` holds it."""
        if self.kind == FIXED:
            return self.value
        return BALANCED if self.kind == BALANCED else f"{self.kind}={self.value!r}"

    @property
    def aim(self) -> str:
        if self.kind == BALANCED:
            return "the highest balanced accuracy"
        return f"a {self.kind} of {100 * self.value:g}%"

    def chosen_on(self, scores: Floats, positive: Bools) -> float:
        """From bags of both classes that the model has not learned from."""
        if self.kind == BALANCED:
            return _balanced(scores, positive)
        ours, others = scores[positive], scores[~positive]
        if self.kind == SENSITIVITY:
            return -_raised_into_gap(-self._bound(ours, lower=True), -ours, -others)
        return math.nextafter(
            _raised_into_gap(self._bound(others, lower=False), others, ours), math.inf
        )

    def notices(self, positive: Bools) -> list[Notice]:
        """Says if these bags are too few to choose it on."""
        if self.kind not in (SENSITIVITY, SPECIFICITY):
            return []
        side = "positive" if self.kind == SENSITIVITY else "negative"
        if np.sum(positive == (self.kind == SENSITIVITY)) >= self._bags_needed:
            return []
        needed = self._bags_needed
        return [TOO_FEW_FOR_AIM(rate=self.kind, aim=100 * self.value, needed=needed, side=side)]

    @property
    def _bags_needed(self) -> int:
        """On average, n / (n + 1) of new bags score above the lowest of n others."""
        aim = min(self.value, _HIGHEST_AIM)
        return math.ceil(round(aim / (1 - aim), 9))

    def _bound(self, scores: Floats, *, lower: bool) -> float:
        """A bound on the wanted share of these scores, and on average of new ones."""
        from scipy.special import expit, logit, stdtrit

        sign, count = -1 if lower else 1, len(scores)
        methods: Any = ("weibull", "inverted_cdf")
        bound = max(np.quantile(sign * scores, self.value, method=each) for each in methods)
        if 1 < count < self._bags_needed and np.ptp(scores):
            # It lies beyond all of them, where a normal curve of their log-odds puts it.
            odds = logit(np.clip(scores, _EDGE, 1 - _EDGE))
            reach = stdtrit(count - 1, min(self.value, _HIGHEST_AIM)) * math.sqrt(1 + 1 / count)
            bound = max(bound, sign * expit(odds.mean() + sign * reach * odds.std(ddof=1)))
        return float(sign * bound)


def _raised_into_gap(bound: float, wanted: Floats, others: Floats) -> float:
    """An upper bound on the wanted scores, raised as far as that lets in none of the others.

    It stops halfway between the next of the others and the last wanted score below that.
    """
    next_other = others[others > bound].min(initial=math.inf)
    last_wanted = wanted[wanted < next_other].max(initial=bound)
    halfway = last_wanted if math.isinf(next_other) else (last_wanted + next_other) / 2
    return float(max(bound, last_wanted, min(halfway, math.nextafter(next_other, -math.inf))))


def _balanced(scores: Floats, positive: Bools) -> float:
    """Halfway between two scores. Of equally good ones, that with the most even errors."""
    levels, places = np.unique(scores, return_inverse=True)
    if len(levels) == 1:
        return USUAL
    missed, cleared = (
        np.cumsum(np.bincount(places, side))[:-1] / side.sum() for side in (positive, ~positive)
    )
    best = np.lexsort((np.abs(1 - missed - cleared), np.round(missed - cleared, 12)))[0]
    return max(float(levels[best : best + 2].mean()), math.nextafter(levels[best], math.inf))
