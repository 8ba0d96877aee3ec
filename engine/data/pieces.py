"""Hands a large set of bags to threads in pieces, so that it is never in memory whole."""

from collections.abc import Callable
from typing import TypeVar

from engine.runtime.arrays import Matrix
from engine.runtime.threads import Workers, serial_blas
from .bags import PIECE_BYTES, BagSet

T = TypeVar("T")
MOST_BYTES_IN_PIECES = (
    2**29
)  # as float64, in the pieces of all threads: huge bags get fewer threads


def each_piece(
    bags: BagSet, work: Callable[[int, BagSet, Workers], None], workers: Workers
) -> None:
    """Call `work(first bag, piece, workers)` for pieces that cover the bags, in any order.

    A large set is dealt out a piece per thread, so that one reads while the others compute.
    """
    if fits_one_piece(bags):
        work(0, bags.in_memory(), workers)
        return
    workers = workers.at_most(MOST_BYTES_IN_PIECES // (8 * bags.n_features * int(bags.sizes.max())))
    pieces = bags.pieces(PIECE_BYTES // (4 * workers.threads))
    workers.for_each(pieces, lambda piece, alone: work(*piece, alone))


def each_bag(bags: BagSet, work: Callable[[int, Matrix], T], workers: Workers) -> list[T]:
    """The values of `work(bag, its instances)`. A bag's rounding does not depend on the others."""
    values: dict[int, T] = {}

    def in_piece(first: int, piece: BagSet, workers: Workers) -> None:
        def one(bag: int, alone: Workers) -> None:
            rows = piece.matrix[piece.offsets[bag] : piece.offsets[bag + 1]]
            values[first + bag] = work(first + bag, rows)

        # On small bags, threads would only wait for each other.
        workers.at_most(piece.n_values // len(piece) // 2**14).for_each(range(len(piece)), one)

    with serial_blas():
        each_piece(bags, in_piece, workers)
    return [values[bag] for bag in range(len(bags))]


def fits_one_piece(bags: BagSet) -> bool:
    return bags.is_sparse or 8 * bags.n_instances * bags.n_features <= PIECE_BYTES


def at_hand(bags: BagSet) -> BagSet:
    """A small set in memory, so that it is read only once; a large one as it is."""
    return bags.in_memory() if fits_one_piece(bags) else bags
