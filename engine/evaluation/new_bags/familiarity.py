"""Tells whether a new bag is unlike the training bags, so that its prediction is a guess."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from engine.data.bags import BagSet
from engine.data.folds import INNER_FOLDS, even_sample, group_numbers
from engine.methods.contract.saved_arrays import SavedArrays
from engine.runtime.arrays import Array, Bools, Floats, Ints
from engine.runtime.monitor import Monitor
from .profile import MEASURES, Profile

FALSE_ALARM_RATE = 0.02
_LEAST_BAGS = 5
_LEAST_GROUPS = 3
_MOST_BAGS = 500  # that set the limits
_SAMPLE_ROWS = 1500
_SAMPLE_VALUES = 2**21
_LEAST_SPREAD = 0.02  # of a measure; keeps a tiny difference from counting
# Only a large residual is odd, whereas the other measures can also be too small.
_HAS_LOWER_LIMIT = np.array([not name.startswith("residual") for name in MEASURES])


@dataclass(frozen=True, eq=False)
class Familiarity:
    """A profile of the training instances, and the limits of a familiar bag's measures against it.

    The limits come from training bags that were held out, with their groups, from the profile
    that measured them. Only these summaries are kept, and no instance or bag.
    """

    profile: Profile
    limits: Floats  # the lowest and the highest x `MEASURES`

    @classmethod
    def learned(cls, training: BagSet, seed: int, monitor: Monitor) -> Familiarity:
        """From fewer than five bags nothing is learned, and no bag is unfamiliar."""
        if len(training) < _LEAST_BAGS:
            blank = Profile.of(np.zeros((1, 1)), seed)
            return cls(blank, np.outer([-1, 1], np.full(len(MEASURES), np.finfo(float).max)))
        random = np.random.default_rng(seed)
        units = _units(training)
        bags = even_sample(units, _MOST_BAGS, seed)
        units = np.unique(units[bags], return_inverse=True)[1]
        folds = random.permutation(units.max() + 1)[units] % INNER_FOLDS
        rows, owners = _sampled_rows(training, bags, random)
        sample = training.rows(rows)
        measures = np.empty((len(bags), len(MEASURES)))
        for fold in np.unique(folds):
            monitor.check()
            profile = Profile.of(sample[folds[owners] != fold], seed)
            measures[folds == fold] = profile.measure(
                _without_columns(training)[bags[folds == fold]], monitor
            )
        # The last fold's profile is kept: the limits would not fit one made from more bags.
        return cls(profile, _limits(measures, int(units.max()) + 1))

    def unfamiliar(self, new: BagSet, monitor: Monitor) -> Bools:
        """Which bags are unlike the training bags. Each is judged on its own."""
        measures = self.profile.measure(new, monitor)
        return np.asarray(((measures < self.limits[0]) | (measures > self.limits[1])).any(axis=1))

    def arrays(self) -> dict[str, Array]:
        """What `restored` needs."""
        fields = {name: np.asarray(value) for name, value in vars(self.profile).items()}
        return {**fields, "limits": self.limits}

    @classmethod
    def restored(cls, saved: SavedArrays, n_features: int) -> Familiarity:
        """Raises `KeyError` or `ValueError` if the arrays are not those of `arrays`."""
        features = saved.take("features", None, kind=np.int64, below=n_features)
        profile = Profile(
            features,
            saved.take("mean", len(features)),
            saved.take("scale", len(features)),
            saved.take("axes", len(features), None),
            saved.take("other_scale").item(),
            saved.take("magnitude").item(),
        )
        limits = saved.take("limits", 2, len(MEASURES))
        divisors = np.append(profile.scale, [profile.other_scale, profile.magnitude])
        numbers = (profile.mean, profile.axes, divisors, limits)
        if not all(np.isfinite(each).all() for each in numbers) or (divisors <= 0).any():
            raise ValueError("the profile of the training bags is out of range")
        return cls(profile, limits)


def _units(training: BagSet) -> Ints:
    """What is held out together: groups, or single bags if there are too few groups."""
    bags = np.arange(len(training))
    groups = group_numbers(training, bags)
    return bags if groups is None or groups.max() + 1 < _LEAST_GROUPS else groups


def _without_columns(bags: BagSet) -> BagSet:
    """Without the columns that taking a subset would copy."""
    return BagSet(bags.store, bags.offsets, bags.ids, has_missing=bags.has_missing)


def _sampled_rows(data: BagSet, bags: Ints, random: np.random.Generator) -> tuple[Ints, Ints]:
    """A few instances of each bag, and for each its place in `bags`. Wide data gets fewer."""
    fitting = _SAMPLE_VALUES * data.n_instances // (data.n_values + 1)
    n_rows = min(max(fitting, _MOST_BAGS), _SAMPLE_ROWS)
    counts = np.minimum(data.sizes[bags], n_rows // len(bags))
    rows = [
        data.offsets[bag] + np.sort(random.choice(data.sizes[bag], count, replace=False))
        for bag, count in zip(bags, counts, strict=True)
    ]
    return np.concatenate(rows), np.repeat(np.arange(len(bags)), counts)


def _limits(measures: Floats, n_units: int) -> Floats:
    """Some standard deviations either side of each measure's mean.

    Their number is the larger of two: the one that the held-out bags call for, and that of a normal
    prediction interval, which guards against there being too few of them to tell.
    """
    from scipy.special import stdtrit

    centre = measures.mean(axis=0)
    spread = np.maximum(measures.std(axis=0, ddof=1), _LEAST_SPREAD)
    scores = (measures - centre) / spread
    extremes = np.where(_HAS_LOWER_LIMIT, np.abs(scores), scores).max(axis=1)
    observed = np.quantile(extremes, 1 - FALSE_ALARM_RATE, method="weibull")
    n_limits = len(MEASURES) + _HAS_LOWER_LIMIT.sum()
    normal = stdtrit(n_units - 1, 1 - FALSE_ALARM_RATE / n_limits) * np.sqrt(1 + 1 / n_units)
    # A long tail on one side of one measure does not widen the other limits much.
    farthest = np.array([-scores.min(axis=0), scores.max(axis=0)])
    reach = np.maximum(np.minimum(observed, 1.5 * farthest), normal)
    # Real measures have longer tails than normal ones, and a few bags seldom show them.
    below, above = reach * (1 + 4 / len(measures)) * spread
    lowest = np.where(_HAS_LOWER_LIMIT, centre - below, -np.finfo(float).max)
    return np.array([lowest, centre + above])
