"""What methods post for live views, and the accuracy of the folds finished so far."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from engine.data.bags import BagSet
from engine.data.splits import Splits, pairs_between_bags
from engine.runtime.arrays import Array, Floats, Ints
from engine.runtime.notices import NoticeKind
from engine.targets.answers import Answers
from engine.targets.scoring.bootstrap import ratio

# Names in `Monitor.posted` and `Result.posted`.
KERNEL, BIN_WEIGHTS, FOLDS, BLEND = "kernel", "bin_weights", "folds", "blend"
SAMPLING_ERROR = "sampling_error"
MOST_BAGS_SHOWN = 400
_WEIGHT_RANGES = 40

LINEAR_SOLVER = NoticeKind(
    "linear_solver",
    "FAMER used its linear solver, which fits the same SVM without a kernel matrix.",
)


@dataclass(frozen=True, eq=False)
class KernelPicture:
    """One fold's kernel between training bags, sorted by class. Many bags are thinned evenly."""

    matrix: Floats
    ids: Array
    labels: Array
    n_training: int


@dataclass(frozen=True, eq=False)
class WeightDistribution:
    """Of the bins that hold a training instance."""

    edges: Floats
    bins: Ints  # how many weigh between two edges

    @classmethod
    def of(cls, weights: Floats) -> WeightDistribution:
        top = float(weights.max()) or 1.0
        bins, edges = np.histogram(weights, _WEIGHT_RANGES, (0, top))
        return cls(edges, bins)


class SamplingError(NamedTuple):
    """The standard error of a kernel value, for growing numbers of hashes up to the run's own."""

    hashes: Ints
    errors: Floats


def shown_bags(codes: Ints, at_most: int = MOST_BAGS_SHOWN) -> Ints:
    order = np.argsort(codes, kind="stable")
    shown = min(len(order), MOST_BAGS_SHOWN, at_most)
    return order[np.arange(shown) * len(order) // shown]


class FoldsSoFar(Sequence[tuple[int, Ints, Answers]]):
    """The repeat, held-out bags and answers of each finished fold.

    It is the present start of growing lists. A copy after each fold would take quadratic time.
    """

    def __init__(self, folds: list[tuple[int, Ints, Answers]], ends: list[int]) -> None:
        self._folds, self._ends, self._places = folds, ends, range(len(folds))

    @property
    def ends(self) -> Ints:
        """The job's count of settled pairs when each fold ended."""
        return np.array(self._ends[: len(self)], np.int64)

    def __len__(self) -> int:
        return len(self._places)

    def __getitem__(self, key: Any) -> Any:
        places = self._places[key]
        return [self._folds[at] for at in places] if isinstance(key, slice) else self._folds[places]


def fold_ends(splits: Splits, sizes: Ints, all_pairs: int) -> Ints:
    """`FoldsSoFar.ends` for a finished run that no longer has them. The last is `all_pairs`."""
    pairs = [
        pairs_between_bags(sizes[training]) + int(sizes[training].sum() * sizes[held_out].sum())
        for _, training, held_out in splits.each_fold()
    ]
    total = max(sum(pairs), 1)
    return np.array([all_pairs * done // total for done in accumulate(pairs)], np.int64)


class FoldScores(NamedTuple):
    """An entry per finished fold. NaN marks a fold that is too small to have a score."""

    accuracy: Floats  # in a regression, this and the next are the mean size of the errors
    accuracy_so_far: Floats


def fold_scores(posted: Mapping[str, Any], data: BagSet) -> FoldScores:
    """Of a cross-validation, whose folds index the labelled bags of its data."""
    assert data.labels is not None
    labels = data.labels[data.labelled]
    folds = [(bags, answers) for _, bags, answers in posted.get(FOLDS, ())]
    right = np.array([answers.running_total(labels[bags]) for bags, answers in folds])
    asked = np.array([len(bags) for bags, _ in folds]) * ~np.isnan(right)
    return FoldScores(ratio(right, asked), ratio(np.nancumsum(right), np.cumsum(asked)))
