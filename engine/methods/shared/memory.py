"""Estimates of one fold's peak memory, in bytes, from sizes alone. They err high.

They should be at most twice the real peak, which `python -m benchmarks.memory` measures.
"""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np

from engine.data.bags import PIECE_BYTES, BagSet
from engine.data.pieces import MOST_BYTES_IN_PIECES, fits_one_piece
from engine.data.streams import is_better_streamed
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
    def n_held_out(self) -> int:
        return len(self.bags) - self.n_training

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


class Kept(NamedTuple):
    """The bytes that a member of `auto` holds until the blend is made."""

    own: int
    shared_as: Hashable = None  # members that give the same name hold these only once
    shared: int = 0


def of_summaries(fold: FoldSize, per_feature: int) -> int:
    """STK and linear NSK, whose vectors have so many numbers `per_feature`."""
    length = per_feature * fold.features_in_use
    vectors = 8 * length * max(fold.n_training, fold.n_held_out)
    answering = 8 * length * min(fold.n_training, fold.n_held_out) + 3 * of_queries(fold)
    work = max(of_svm_on_vectors(fold, length), answering, of_statistics(fold))
    return of_reading(fold) + vectors + work


def of_statistics(fold: FoldSize) -> int:
    """Scratch space for the minima, maxima and means of some bags at a time."""
    width = fold.bags.n_features
    return 100 * min(len(fold.bags) * width, max(2**20, width))


def of_scaled_instances(bags: BagSet) -> int:
    """As the kernels between instances take them."""
    return (2 * _SPARSE_ENTRY if bags.is_sparse else 4) * bags.n_values + 24 * bags.n_instances


def of_pairs(fold: FoldSize) -> int:
    """NSK and miGraph, which hold a scaled copy of all the instances."""
    bags, _, threads, clipped, _ = fold
    if bags.is_sparse:
        pairs = min(bags.n_instances * int(bags.sizes.max()), max(PAIRS_AT_ONCE, bags.n_instances))
        copies = _SPARSE_ENTRY * bags.n_values * (1 + threads) + 40 * threads * pairs
    else:
        gathered = 0 if fits_one_piece(bags) else 8 if clipped else bags.dtype_of_values.itemsize
        copies = (gathered + 1) * bags.n_values + 4 * threads * bags.n_instances
    work = max(of_svm(fold), 2 * of_queries(fold))
    return of_reading(fold) + of_scaled_instances(bags) + copies + work


def of_reading(fold: FoldSize) -> int:
    """The fold's two sets of bags, and what is read of them at one time."""
    bags, _, _, clipped, _ = fold
    details = (bags.instance_ids, bags.instance_labels, bags.coordinates)
    subsets = 32 * bags.n_instances + sum(each.nbytes for each in details if each is not None)
    subsets += 2 * bags.ids.nbytes + 96 * len(bags)
    if bags.is_sparse:
        return subsets + (3 + 2 * clipped) * _SPARSE_ENTRY * bags.n_values + 96 * bags.n_features
    sums = 16 * fold.n_training * bags.n_features * (clipped or bags.has_missing)  # the scaler's
    moments = 8 * 80 * bags.n_features
    sides = (fold.n_training, fold.n_held_out)
    copies = sum(_of_side(fold, bags.n_values * count // len(bags)) for count in sides)
    return subsets + sums + moments + copies + (0 if fits_one_piece(bags) else _of_pieces(fold))


def _of_side(fold: FoldSize, n_values: int) -> int:
    """The copies of the training or the held-out bags. Large sets are read in pieces instead."""
    bags = fold.bags
    stored, is_changed = bags.dtype_of_values.itemsize * n_values, fold.clipped or bags.has_missing
    taken = 0 if is_better_streamed([bags.store], stored) else stored
    if 8 * n_values > PIECE_BYTES:
        return taken
    return stored + 8 * n_values * (is_changed + (fold.clipped and bags.has_missing))


def _of_pieces(fold: FoldSize) -> int:
    """Those that the threads have in hand, and the next one, as they are read and scaled."""
    bags = fold.bags
    largest = bags.n_features * int(bags.sizes.max())
    in_hand = min(fold.threads * largest, MOST_BYTES_IN_PIECES // 8)
    n_values = max(in_hand + largest, 2 * PIECE_BYTES // (4 * 8))
    return n_values * (bags.dtype_of_values.itemsize + 8 * fold.clipped + 9 * bags.has_missing)


def of_svm(fold: FoldSize) -> int:
    """The kernel matrix, the copy that `Machine.fit` makes, and a part of it for each thread."""
    return 8 * fold.n_training**2 * (2 + min(fold.threads, fold.n_rows))


def of_svm_on_vectors(fold: FoldSize, length: int) -> int:
    """Once the SVM is solved, the model copies its support vectors, which all may be."""
    return max(of_svm(fold), 8 * fold.n_training * (fold.n_training + length))


def of_queries(fold: FoldSize, n_compared: int | None = None) -> int:
    """One batch of kernel values between held-out bags and training bags: by default, all."""
    return 8 * min(fold.n_held_out * (n_compared or fold.n_training), KERNEL_VALUES_AT_ONCE)
