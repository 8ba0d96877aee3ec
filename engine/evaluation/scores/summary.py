"""Means and deviations of scores over the repeats or the folds, for any kind of label."""

from collections.abc import Callable, Mapping, Sequence
from typing import TypeAlias

import numpy as np

from engine.data.splits import places_by_number
from engine.runtime.arrays import Floats
from .bootstrap import Bootstrap, mean_of_defined
from .tested import Repeat, Tested

# Gives each score by its name, with a value for each weighting. NaN marks an undefined one.
Scorer: TypeAlias = Callable[[Repeat, Bootstrap], dict[str, Floats]]


def mean_over_repeats(scorer: Scorer, tested: Tested, draws: Bootstrap) -> dict[str, Floats]:
    found = [scorer(repeat, draws.only(repeat.rows)) for repeat in tested.each_repeat()]
    return {name: mean_of_defined(np.array([each[name] for each in found]), 0) for name in found[0]}


def value_or_none(scores: Mapping[str, Floats], name: str) -> float | None:
    """A score of the rows as they are, unless it is undefined."""
    return None if name not in scores or np.isnan(scores[name][0]) else float(scores[name][0])


def each_fold(repeat: Repeat) -> list[Repeat]:
    return [repeat.only(places) for places in places_by_number(repeat.folds)]


def spread_samples(tested: Tested) -> tuple[str, list[Repeat]]:
    """What a score's spread is taken over: "repeats" or "folds", and those. There may be none."""
    repeats = list(tested.each_repeat())
    if len(tested.repeats) > 1:
        return "repeats", repeats
    return "folds", each_fold(repeats[0]) if tested.has_large_folds else []


def deviation(values: Sequence[float] | Floats) -> float | None:
    """The sample standard deviation of those that are defined, if there are two."""
    defined = np.asarray(values)[np.isfinite(values)]
    return float(defined.std(ddof=1)) if len(defined) > 1 else None
