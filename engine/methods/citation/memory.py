"""Estimates of one fold's peak memory, in bytes, from sizes alone. They err high."""

from engine.data.bags import PIECE_BYTES, BagSet
from engine.targets.classes.target import ClassTarget
from engine.targets.target import Target
from .core.problem import require_memory_for_table
from .plus.eight_bit_route import TABLE_SIZE, most_kept
from .plus.findings import INBOX
from .plus.rows import HELD_BYTES
from .plus.sparse_route import MOST_MIRRORED

PER_BAND = 32  # of a tally, for each bag and class: a count and a distance in both roles


def of_copy(bags: BagSet, *, scaled: bool) -> int:
    """The instances once more, as they are or in float64, with their row numbers."""
    size = 12 if bags.is_sparse else 8 if scaled else bags.dtype_of_values.itemsize
    return size * bags.n_values + 24 * bags.n_instances


def of_index(bags: BagSet, threads: int, target_type: type[Target] = ClassTarget) -> int:
    """FALCON+, if it starts on one route and ends on another."""
    n_classes = target_type.count_outputs(bags)
    if not target_type.is_exclusive:
        n_classes = 1 + 4 * n_classes  # up to two `Amounts` for each output, in two halves
    per_bag = 1600 + 80 * threads + 3 * PER_BAND * n_classes  # outlines, scratch space and a tally
    per_bag += 16 * INBOX + 24  # findings
    if bags.is_sparse:
        route = 64 * bags.n_values + 24 * bags.n_features + 16 * threads * bags.n_instances
        route += 16 * min(len(bags) * bags.n_instances, MOST_MIRRORED)
    else:
        points = 64 if bags.n_features <= 64 else 128
        tables = min(len(bags) ** 2, TABLE_SIZE) + most_kept(bags)
        eight_bit = bags.n_values + 128 * bags.n_instances + 4 * tables
        eight_bit += threads * (2**20 + 256 * int(bags.sizes.max()))
        route = eight_bit + 2 * points * bags.n_instances
    return route + 96 * bags.n_instances + per_bag * len(bags)


def of_reading(bags: BagSet, threads: int) -> int:
    """FALCON+ on bags that stay on disk: the rows that it holds, and a piece of the new bags."""
    largest = 8 * bags.n_features * int(bags.sizes.max())
    return 4 * HELD_BYTES + 2 * PIECE_BYTES + 2 * threads * largest


def of_table(bags: BagSet) -> int:
    """The paper's variants, which keep a number or two for each pair of bags."""
    require_memory_for_table(len(bags))
    wide_indices = 8 * bags.n_values if bags.is_sparse else 0
    return 13 * len(bags) ** 2 + 1200 * len(bags) + 64 * bags.n_instances + wide_indices
