"""Estimates of one fold's peak memory, in bytes, from sizes alone. They err high."""

from typing import NamedTuple

import numpy as np

from engine.data.bags import PIECE_BYTES, BagSet
from engine.data.pieces import MOST_BYTES_IN_PIECES, fits_one_piece
from engine.methods.compute.instances import PAIRS_AT_ONCE
from engine.targets.classes.target import ClassTarget
from engine.targets.target import Target
from .svm import KERNEL_VALUES_AT_ONCE

_SPARSE_ENTRY = 12  # a value and its column


class FoldSize(NamedTuple):
    bags: BagSet
    n_training: int
    threads: int
    clipped: bool  # whether the fold makes a scaled copy, in float64
    target_type: type[Target] = ClassTarget

    @property
    def n_classes(self) -> int:
        return max(self.target_type.count_outputs(self.bags), 2)

    @property
    def n_rows(self) -> int:
        """Of its `Machine`."""
        count = self.target_type.count_outputs(self.bags)
        return 1 if count == 2 and self.target_type.is_exclusive else count

    @property
    def features_in_use(self) -> int:
        """An upper bound on the number of features that are not always 0."""
        bags = self.bags
        if not bags.is_sparse:
            return bags.n_features
        return int(np.count_nonzero(np.bincount(bags.matrix.indices)))


def of_summaries(fold: FoldSize, per_feature: int) -> int:
    """STK and linear NSK, whose vectors have so many numbers `per_feature`."""
    bags = fold.bags
    vectors = 8 * per_feature * len(bags) * fold.features_in_use
    learning = 8 * fold.n_training**2 + of_svm(fold)
    return of_reading(fold) + vectors + of_statistics(fold) + max(learning, 4 * of_queries(fold))


def of_statistics(fold: FoldSize) -> int:
    """Scratch space for the minima, maxima and means of some bags at a time."""
    width = fold.bags.n_features
    return 80 * min(len(fold.bags) * width, max(2**20, width))


def of_pairs(fold: FoldSize) -> int:
    """NSK and miGraph, which hold a scaled copy of all the instances."""
    bags, n_training, threads, clipped, _ = fold
    if bags.is_sparse:
        pairs = min(bags.n_instances * int(bags.sizes.max()), max(PAIRS_AT_ONCE, bags.n_instances))
        copies = _SPARSE_ENTRY * bags.n_values * (3 + threads) + 40 * threads * pairs
    else:
        gathered = 0 if fits_one_piece(bags) else 8 if clipped else bags.dtype_of_values.itemsize
        copies = (gathered + 5) * bags.n_values + 4 * threads * bags.n_instances
    learning = 8 * n_training**2 + of_svm(fold)
    return of_reading(fold) + copies + 24 * bags.n_instances + max(learning, of_queries(fold))


def of_reading(fold: FoldSize, piece_bytes: int = PIECE_BYTES) -> int:
    """The fold's two sets of bags, and what is read of them at one time."""
    bags, _, threads, clipped, _ = fold
    details = (bags.instance_ids, bags.instance_labels, bags.coordinates)
    subsets = 32 * bags.n_instances + sum(each.nbytes for each in details if each is not None)
    subsets += 2 * bags.ids.nbytes + 96 * len(bags)
    if bags.is_sparse:
        return subsets + (3 + 3 * clipped) * _SPARSE_ENTRY * bags.n_values + 96 * bags.n_features
    copies = 1 + bags.has_missing + 2 * clipped
    size = 8 if clipped else bags.dtype_of_values.itemsize
    subsets += 16 * len(bags) * bags.n_features * clipped  # the scaler's sums
    moments = 8 * 80 * bags.n_features
    if fits_one_piece(bags):
        return subsets + moments + copies * size * bags.n_values
    largest = bags.n_features * int(bags.sizes.max())
    in_hand = max(min(threads * largest, MOST_BYTES_IN_PIECES // 8), largest)
    return subsets + moments + (copies + 1) * max(size * in_hand, piece_bytes)


def of_svm(fold: FoldSize) -> int:
    """The kernel matrix, the copy that `Machine.fit` makes, and a part of it for each thread."""
    return 8 * fold.n_training**2 * (2 + min(fold.threads, fold.n_rows))


def of_queries(fold: FoldSize) -> int:
    """One batch of kernel values between held-out and training bags."""
    return 8 * min((len(fold.bags) - fold.n_training) * fold.n_training, KERNEL_VALUES_AT_ONCE)
