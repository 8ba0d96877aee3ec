"""Splits bags into stratified folds."""

import warnings
from collections.abc import Iterator

import numpy as np

from engine.runtime.arrays import Ints
from .bags import BagSet
from .splits import Splits, places_by_number

INNER_FOLDS = 5
_MOST_GROUPS_FOR_SKLEARN = 2000  # with more, its splitter takes over a second
_MOST_REDRAWS = 20  # of a repeat whose folds an earlier repeat has


def group_numbers(data: BagSet, bags: Ints) -> Ints | None:
    """The groups of `bags`, numbered in sorted order. A bag without one is a group of its own."""
    if data.groups is None:
        return None
    groups = data.groups[bags]
    known = np.array([each not in (None, "") and each == each for each in groups.tolist()], bool)
    named = groups[known]
    names, inverse = np.unique(
        named.astype(str) if named.dtype == object else named, return_inverse=True
    )
    numbers = len(names) + np.cumsum(~known) - 1
    numbers[known] = inverse
    return np.asarray(numbers, np.int64)


def stratified_splits(
    codes: Ints, groups: Ints | None, n_folds: int, repeats: int, seed: int
) -> Splits:
    """Few groups can be dealt into folds in only a few ways, which then leaves fewer repeats."""
    if groups is None:
        folds = [_stratified(codes, n_folds, seed + repeat) for repeat in range(repeats)]
        return Splits(np.array(folds), np.arange(len(codes)))
    distinct: dict[bytes, Ints] = {}
    for repeat in range(repeats):
        for folds_of_bags in _draws(codes, groups, n_folds, seed + repeat):
            partition = partition_key(folds_of_bags)
            if partition not in distinct and len(np.unique(folds_of_bags)) == n_folds:
                distinct[partition] = folds_of_bags
                break
        else:
            break
    return Splits(np.array(list(distinct.values())), np.arange(len(codes)))


def dealt_folds(codes: Ints, groups: Ints, n_folds: int, random: np.random.Generator) -> Ints:
    """Each bag's fold. In random order, a group goes to the fold with the least of its class."""
    groups = np.unique(groups, return_inverse=True)[1]
    members = places_by_number(groups)
    class_sizes = np.zeros((int(codes.max()) + 1, n_folds), np.int64)
    sizes, folds = np.zeros(n_folds, np.int64), np.empty(len(codes), np.int64)
    for turn, group in enumerate(random.permutation(len(members))):
        bags = members[group]
        crowding = class_sizes[codes[bags]].sum(axis=0) * (len(codes) + 1) + sizes
        folds[bags] = fold = turn if turn < n_folds else crowding.argmin()  # so that none is empty
        np.add.at(class_sizes, (codes[bags], fold), 1)
        sizes[fold] += len(bags)
    return folds


def _draws(codes: Ints, groups: Ints, n_folds: int, seed: int) -> Iterator[Ints]:
    """scikit-learn shuffles only groups of one size, so its repeats can be copies of each other."""
    if groups.max() < _MOST_GROUPS_FOR_SKLEARN:
        yield _by_sklearn(codes, groups, n_folds, seed)
    random = np.random.default_rng(seed)
    for _ in range(_MOST_REDRAWS):
        yield dealt_folds(codes, groups, n_folds, random)


def _stratified(codes: Ints, n_folds: int, seed: int) -> Ints:
    """The folds of scikit-learn's shuffled `StratifiedKFold`, without its slow import.

    The classes, in the order of their first bags, are dealt round the folds like one pack of cards.
    """
    classes = places_by_number(np.unique(codes, return_inverse=True)[1])
    random, folds, dealt = np.random.RandomState(seed), np.empty_like(codes), 0
    for bags in sorted(classes, key=lambda bags: bags[0]):
        folds[bags] = random.permutation(np.sort((dealt + np.arange(len(bags))) % n_folds))
        dealt += len(bags)
    return folds


def _by_sklearn(codes: Ints, groups: Ints, n_folds: int, seed: int) -> Ints:
    from sklearn.model_selection import StratifiedGroupKFold

    splitter = StratifiedGroupKFold(n_folds, shuffle=True, random_state=seed)
    folds = np.empty_like(codes)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")  # the run warns of it
        warnings.filterwarnings("ignore", "The number of unique classes")
        for fold, (_, held_out) in enumerate(splitter.split(codes, codes, groups)):
            folds[held_out] = fold
    return folds


def partition_key(folds: Ints) -> bytes:
    """The same for all numberings of the same folds."""
    _, firsts, places = np.unique(folds, return_index=True, return_inverse=True)
    return bytes(firsts[places].tobytes())


def inner_splits(
    codes: Ints, groups: Ints | None, seed: int, most_folds: int = INNER_FOLDS
) -> Splits | None:
    """Folds within training bags, with groups kept whole. None if the bags are too few."""
    groups = None if groups is None or groups.max() == groups.min() else groups
    n_folds = min(most_folds, int(np.bincount(codes).max()))
    if groups is not None:
        n_folds = min(n_folds, len(np.unique(groups)))
    return stratified_splits(codes, groups, n_folds, 1, seed) if n_folds > 1 else None


def even_sample(codes: Ints, most: int, seed: int) -> Ints:
    """Up to `most` bags, ascending. The classes take turns, so that a rare one is not lost."""
    return np.sort(in_turns(codes, seed)[:most])


def in_turns(codes: Ints, seed: int) -> Ints:
    """All the bags in a random order in which the classes take turns."""
    shuffled = np.random.default_rng(seed).permutation(len(codes))
    turns = np.empty(len(codes), np.int64)
    for places in places_by_number(codes[shuffled]):
        turns[places] = np.arange(len(places))
    return shuffled[np.argsort(turns, kind="stable")]
