"""What a kernel method shows of each fold, and the accuracy of the folds finished so far."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Array, Floats, Ints

# Names in `Monitor.posted` and `Result.posted`.
KERNEL, BIN_WEIGHTS, ACCURACY = "kernel", "bin_weights", "accuracy"
MOST_BAGS_SHOWN = 400
_WEIGHT_RANGES = 40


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


def shown_bags(codes: Ints) -> Ints:
    order = np.argsort(codes, kind="stable")
    shown = min(len(order), MOST_BAGS_SHOWN)
    return order[np.arange(shown) * len(order) // shown]


def fold_accuracies(posted: Mapping[str, Any], codes: Ints) -> tuple[Floats, Floats]:
    """Each finished fold's accuracy, and that of all up to it. Codes below 0 are unknown."""
    folds = [(codes[bags], answers.codes) for _, bags, answers in posted.get("folds", ())]
    known = np.array([np.count_nonzero(truth >= 0) for truth, _ in folds])
    right = np.array([np.count_nonzero(truth == predicted) for truth, predicted in folds])
    right, known = right[known > 0], known[known > 0]
    return right / known, np.cumsum(right) / np.cumsum(known)
