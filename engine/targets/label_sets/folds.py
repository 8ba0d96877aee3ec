"""Folds that balance every label, by iterative stratification (Sechidis et al., 2011)."""

import numpy as np

from engine.data.folds import partition_key
from engine.data.splits import Splits
from engine.runtime.arrays import Ints

_MOST_REDRAWS = 20  # of a repeat whose folds an earlier repeat has


def balanced_folds(
    values: Ints, groups: Ints | None, n_folds: int, repeats: int, seed: int
) -> Splits:
    """From bags x labels. Few groups can be dealt in few ways, which then leaves fewer repeats."""
    n_bags = len(values)
    units = np.arange(n_bags) if groups is None else np.unique(groups, return_inverse=True)[1]
    # Bags without a label are shared out like those with it. The last column counts all bags.
    kinds = np.column_stack([values == 1, values == 0, np.ones(n_bags, bool)])
    counts = np.zeros((units.max() + 1, kinds.shape[1]), np.int64)
    np.add.at(counts, units, kinds)
    distinct: dict[bytes, Ints] = {}
    for repeat in range(repeats):
        random = np.random.default_rng(seed + repeat)
        draws = (_dealt(counts, n_folds, random)[units] for _ in range(_MOST_REDRAWS))
        folds = next((each for each in draws if partition_key(each) not in distinct), None)
        if folds is None:
            break
        distinct[partition_key(folds)] = folds
    return Splits(np.array(list(distinct.values())), np.arange(n_bags))


def _dealt(counts: Ints, n_folds: int, random: np.random.Generator) -> Ints:
    """Each unit's fold, from units x kinds of how many such bags it has.

    The kind with the fewest bags left goes first. Each of its units goes to the fold that has the
    least of that kind and, among those, the least of the unit's other kinds.
    """
    folds, totals = np.full(len(counts), -1), counts.sum(axis=0)
    held, left = np.zeros((n_folds, len(totals)), np.int64), totals.copy()
    rarity, n_waiting = 1 / np.maximum(totals, 1), len(counts)
    while n_waiting:
        kind = np.where(left > 0, left, left.max() + 1).argmin()
        for unit in random.permutation(np.flatnonzero((folds < 0) & (counts[:, kind] > 0))):
            is_empty = held[:, -1] == 0
            must_wait = ~is_empty & (n_waiting <= is_empty.sum())  # so that no fold stays empty
            crowding = np.einsum("fk,k->f", held, counts[unit] * rarity)
            fold = np.lexsort((random.random(n_folds), crowding, held[:, kind], must_wait))[0]
            folds[unit], n_waiting = fold, n_waiting - 1
            held[fold] += counts[unit]
            left -= counts[unit]
    return folds
