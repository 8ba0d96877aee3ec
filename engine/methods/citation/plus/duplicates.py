"""Bags at distance zero from very many others, such as those with a blank patch.

Their neighbours are just the bags at distance zero, and listing those for each bag would take
quadratic time. Here they are counted instead. Two bags are at distance zero if they share a
*token*: an instance or, for the maximal distance, their whole set of instances.
"""

from __future__ import annotations

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from engine.data.bags import BagSet
from engine.data.streams import block_rows, blocks
from engine.methods.citation.core.problem import Ballot
from engine.methods.citation.core.tally import CITER, REFERENCE, Tally, single_votes
from engine.runtime.arrays import Array, Bools, Ints, Matrix, frozen
from engine.runtime.compiled.decorators import compiled, inlined
from engine.runtime.compiled.metering import stopped
from engine.runtime.monitor import Meter, Monitor

# Two different numbers whose squared difference underflows to zero are both below this.
_TINY = 1e-140


class Tokens(NamedTuple):
    """The tokens that several bags share, the most widely shared first."""

    of_bags: Matrix  # sparse bags x tokens
    holders: Matrix  # and the other way round

    @classmethod
    def of(cls, bags: BagSet, maximal: bool, monitor: Monitor) -> Tokens | None:
        """None if two different instances have the same hash, or may be at distance zero."""
        from scipy.sparse import csr_array

        firsts = _first_copies(bags, monitor)
        if firsts is None:
            return None
        n = len(bags)
        held = csr_array((np.ones(len(firsts), bool), firsts, bags.offsets.copy()))
        held.sum_duplicates()
        if maximal:
            sets = _numbered(held)
            held = csr_array((np.ones(n, bool), sets, np.arange(n + 1)))
        counts = np.bincount(held.indices)
        shared = np.flatnonzero(counts > 1)
        held = held[:, shared[np.argsort(-counts[shared], kind="stable")]]
        held.sort_indices()
        return cls(held, held.T.tocsr())

    def crowded(self, ballot: Ballot, depth: int) -> Bools:
        """The bags with `depth` others at distance zero, whichever fold is held out."""
        from scipy.sparse import csr_array

        sizes = np.diff(self.holders.indptr)
        lost = np.zeros(len(sizes), np.int64)
        for folds in ballot.folds:
            ones = np.ones(len(ballot.queries), np.int64)
            shape = len(folds), folds.max() + 1
            held_out = csr_array((ones, (ballot.queries, folds[ballot.queries])), shape)
            lost = np.maximum(lost, (self.holders @ held_out).max(axis=1).toarray().ravel())
        return np.asarray(self.of_bags @ (sizes - lost > depth), bool)

    def vote(self, ballot: Ballot, crowded: Bools, tally: Tally, meter: Meter) -> None:
        """What searches around the `crowded` bags would have added to the tally."""
        columns, amounts = single_votes(ballot.codes, tally)
        order = np.argsort(_numbered(self.of_bags), kind="stable")
        arrays = (*_lists(self.of_bags), *_lists(self.holders))
        voters = _Voters(*arrays, order, crowded, columns, amounts)
        for repeat, folds in enumerate(ballot.folds):
            rows = ballot.query_numbers.copy()
            rows[rows >= 0] += repeat * len(ballot.queries)
            sums = np.zeros((folds.max() + 2, *tally.counts[0, :, 0].shape), np.int64)
            shared, stack = (np.zeros(size, np.int64) for size in self.of_bags.shape)
            _count(voters, folds, rows, sums, shared, stack, tally, meter)


def _lists(matrix: Matrix) -> tuple[Ints, Ints]:
    return matrix.indptr.astype(np.int64), matrix.indices.astype(np.int64)


def _numbered(matrix: Matrix) -> Ints:
    """A number for each row: the rank of its list of columns among the distinct lists."""
    text, starts = matrix.indices.astype(">u8").tobytes(), (8 * _lists(matrix)[0]).tolist()
    lists = [text[start:end] for start, end in pairwise(starts)]
    places = {each: place for place, each in enumerate(sorted(set(lists)))}
    return np.array([places[each] for each in lists])


def _first_copies(bags: BagSet, monitor: Monitor) -> Ints | None:
    """For each instance, the row that stands for all its copies. None as in `Tokens.of`."""
    hashes, store = np.zeros(bags.n_instances, np.uint64), bags.store
    factors = np.random.default_rng(0).integers(0, 2**63, bags.n_features, np.uint64) * 2 + 1
    if bags.is_sparse:
        mixed = np.zeros(store.nnz + 1, np.uint64)
        if _hash(frozen(store.data[:, None]), factors, mixed[1:]):
            return None
        mixed[1:] *= factors[store.indices]
        hashes = np.diff(mixed.cumsum()[store.indptr])
    for first, block in [] if bags.is_sparse else blocks(store):
        monitor.check()
        if _hash(frozen(block), factors, hashes[first:]):
            return None
    order = np.argsort(hashes)
    starts = np.flatnonzero(np.diff(hashes[order], prepend=hashes[order[0]] ^ np.uint64(1)))
    firsts = np.empty_like(order)
    firsts[order] = np.repeat(order[starts], np.diff(starts, append=len(order)))
    copies = np.flatnonzero(firsts != np.arange(len(firsts)))
    step = len(firsts) if bags.is_sparse else block_rows(store) // 32 + 1
    for start in range(0, len(copies), step):
        monitor.check()
        some = copies[start : start + step]
        if (bags.rows(some) != bags.rows(firsts[some])).max():
            return None
    return firsts


@compiled
def _hash(values: Array, factors: Array, hashes: Array) -> bool:
    """Hash each row, ignoring zeros. Returns whether any other value is below `_TINY`."""
    tiny = False
    for row in range(len(values)):
        total = np.uint64(0)
        for feature in range(values.shape[1]):
            value = np.float64(values[row, feature]) + 0.0  # -0 is 0
            bits = np.float64(value).view(np.uint64)
            total += (bits ^ bits >> np.uint64(32)) * factors[feature]
            tiny |= (value != 0) & (abs(value) < _TINY)
        hashes[row] = total
    return tiny


class _Voters(NamedTuple):
    bag_starts: Ints
    tokens: Ints
    token_starts: Ints
    holders: Ints
    order: Ints  # of the bags, such that those with the same widely shared tokens are together
    crowded: Bools
    columns: Ints  # per bag, what its vote adds to a tally
    amounts: Ints


@inlined
def _change_token(
    voters: _Voters, token: int, change: int, folds: Ints, sums: Ints, shared: Ints
) -> None:
    """Put a token on the stack (1) or take it off (-1).

    `shared` counts each bag's tokens on the stack. A bag's vote is in `sums` while it has any.
    """
    for at in range(voters.token_starts[token], voters.token_starts[token + 1]):
        other = voters.holders[at]
        shared[other] += change
        is_first_or_last = shared[other] == (1 if change > 0 else 0)
        if not is_first_or_last:
            continue
        for role in range(1 + voters.crowded[other]):  # only a crowded bag is a CITER here
            for part in range(voters.columns.shape[1]):
                column, amount = voters.columns[other, part], change * voters.amounts[other, part]
                sums[folds[other], role, column] += amount
                sums[-1, role, column] += amount


@compiled
def _count(
    voters: _Voters,
    folds: Ints,
    rows: Ints,
    sums: Ints,
    shared: Ints,
    stack: Ints,
    tally: Tally,
    meter: Meter,
) -> None:
    """Keeps, per fold and in all, the votes of the bags that hold a token on the stack.

    From one bag to the next, only the tokens after their common beginning are changed.
    """
    height = 0
    for bag in voters.order:
        own = voters.tokens[voters.bag_starts[bag] : voters.bag_starts[bag + 1]]
        if rows[bag] < 0 or stopped(meter):
            continue
        common = 0
        while common < min(height, len(own)) and stack[common] == own[common]:
            common += 1
        for place in range(common, height):
            _change_token(voters, stack[place], -1, folds, sums, shared)
        for place in range(common, len(own)):
            stack[place] = own[place]
            _change_token(voters, own[place], 1, folds, sums, shared)
        height = len(own)
        for role in range(REFERENCE if voters.crowded[bag] else CITER, CITER + 1):
            for column in range(sums.shape[2]):
                amount = sums[-1, role, column] - sums[folds[bag], role, column]
                tally.counts[rows[bag], role, 0, column] += amount
                if amount:
                    tally.nearest[rows[bag], role, 0, column] = 0
