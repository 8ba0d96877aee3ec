"""Tests whether a column with one value in each bag all but determines the label.

The tests use ranks, so any monotone transform of the label counts. Each gives the probability
of such an agreement by luck, or 1 if the agreement is not close.
"""

import math

import numpy as np
import pandas as pd

from engine.runtime.arrays import Array, Ints

_CLOSE = 0.9  # a rank correlation; for two classes, it equals an AUC of 0.95
# Ties, as from censoring, limit a column's correlation. Below this, it tells too little.
_LEAST_CORRELATION = 0.65
_FEWEST_BAGS = 5
_BAGS_PER_CLASS = 2
_MOST_CODES = 9  # a column with more, each of one class, looks like a group
_MOST_TESTED = 100
_SCREENING_BAGS = 1000


def give_aways(
    values: Array, classes: Ints, numbers: Array | None, groups: Ints
) -> dict[int, float]:
    """For each column of `values` that agrees closely with the label, the p-value of that.

    All arguments have a row per labelled bag. `numbers` has the labels if they are measurements.
    """
    found = {}
    for column in _most_promising(values, classes, numbers):
        own = values[:, column].astype(np.float64)
        # A patient's bags repeat one fact, and count once.
        facts = pd.DataFrame({"group": groups, "value": own, "class": classes})
        bags = facts.dropna().drop_duplicates().index.to_numpy()
        if len(bags) < _FEWEST_BAGS or own[bags].min() == own[bags].max():
            continue
        luck = _p_value_for_classes(own[bags], _codes(classes[bags]))
        if numbers is not None:
            luck = min(luck, _p_value_for_numbers(own[bags], numbers[bags]))
        if luck < 1:
            found[column] = luck
    return found


def _most_promising(values: Array, classes: Ints, numbers: Array | None) -> list[int]:
    """In a wide table, the columns whose ranks the label explains best."""
    if values.shape[1] <= _MOST_TESTED:
        return list(range(values.shape[1]))
    order = np.argsort(classes if numbers is None else numbers, kind="stable")
    bags = order[:: len(order) // _SCREENING_BAGS + 1]
    ranks = pd.DataFrame(values[bags]).rank().to_numpy()
    ranks = np.nan_to_num(ranks - (np.isfinite(ranks).sum(axis=0) + 1) / 2)
    # A measurement is cut into four classes.
    parts = classes[bags] if numbers is None else np.arange(len(bags)) * 4 // len(bags)
    _, starts, sizes = np.unique(parts, return_index=True, return_counts=True)
    explained = (np.add.reduceat(ranks, starts) ** 2 / sizes[:, None]).sum(axis=0)
    share = explained / np.maximum((ranks**2).sum(axis=0), 1)
    return sorted(np.argsort(-share, kind="stable")[:_MOST_TESTED].tolist())


def _p_value_for_numbers(values: Array, numbers: Array) -> float:
    if numbers.min() == numbers.max():
        return 1.0
    correlation, highest = _rank_correlation(values, numbers)
    is_close = correlation >= max(_CLOSE * highest, _LEAST_CORRELATION)
    return _p_value(values, numbers) if is_close else 1.0


def _p_value_for_classes(values: Array, classes: Ints) -> float:
    n_classes = int(classes.max()) + 1
    if not 2 <= n_classes <= len(classes) // _BAGS_PER_CLASS:
        return 1.0
    codes = _codes(values)
    luck = _p_value_of_ranges(codes, classes)
    if codes.max() < _MOST_CODES:
        counts = np.zeros((codes.max() + 1, n_classes), np.int64)
        np.add.at(counts, (codes, classes), 1)
        luck = min(luck, _p_value_of_recoding(codes, classes, counts))
        if len(counts) == 2:  # it may mark one class among several
            marked = counts[counts.sum(axis=1).argmin()].argmax()
            luck = min(luck, n_classes * _p_value_of_ranges(codes, _codes(classes == marked)))
    return luck


def _p_value_of_ranges(codes: Ints, classes: Ints) -> float:
    """Whether the classes are ranges of the column, in any order."""
    from scipy.stats import kendalltau

    mean_ranks = np.bincount(classes, _ranks(codes)) / np.bincount(classes)
    ordered = np.argsort(np.argsort(mean_ranks))[classes]
    # Somers' D: of the pairs of bags from two classes, those in order less those out of order.
    somers = kendalltau(codes, ordered, method="asymptotic").statistic * math.sqrt(
        _unequal_pairs(codes) / _unequal_pairs(classes)
    )
    if somers < _CLOSE:
        return 1.0
    return _p_value(codes, ordered, math.lgamma(len(mean_ranks) + 1) - math.log(2))


def _p_value_of_recoding(codes: Ints, classes: Ints, counts: Ints) -> float:
    """Whether each code stands for one class, as a subtype does."""
    errors = len(classes) - counts.max(axis=1).sum()
    errors_without_column = len(classes) - counts.sum(axis=0).max()
    if errors > (1 - _CLOSE) * errors_without_column:
        return 1.0
    return _p_value(counts.argmax(axis=1)[codes], classes, len(counts) * math.log(counts.shape[1]))


def _p_value(one: Array, other: Array, log_tries: float = 0.0) -> float:
    """The p-value of their rank correlation, times the number of orders that were tried."""
    from scipy import special, stats

    def log_orders(codes: Array) -> float:
        return float(special.gammaln(np.unique(codes, return_counts=True)[1] + 1).sum())

    # The exact probability of this very table. It is the p-value if none could agree better.
    n, first, second = len(one), _codes(one), _codes(other)
    log_p = log_orders(first) + log_orders(second) - log_orders(first * n + second)
    log_p -= math.lgamma(n + 1)
    correlation, highest = _rank_correlation(one, other)
    if correlation < highest - 1e-9:
        t = correlation * math.sqrt((n - 2) / (1 - correlation**2))
        log_p = max(log_p, float(stats.t.logsf(t, n - 2)))
    return math.exp(min(log_p + math.log(2) + log_tries, 0.0))


def _rank_correlation(one: Array, other: Array) -> tuple[float, float]:
    """The size of Spearman's correlation, and the highest that their ties allow."""
    first, second = _ranks(one), _ranks(other)
    correlation = np.corrcoef(first, second)[0, 1]
    second = -second if correlation < 0 else second
    return abs(correlation), np.corrcoef(np.sort(first), np.sort(second))[0, 1]


def _ranks(values: Array) -> Array:
    return np.asarray(pd.Series(values).rank())


def _codes(values: Array) -> Ints:
    return np.unique(values, return_inverse=True)[1]


def _unequal_pairs(codes: Ints) -> float:
    return float(len(codes) ** 2 - (np.bincount(codes) ** 2).sum()) / 2
