"""For data that a few directions do not describe: bound every pair by 8-bit products."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from engine.data.bags import BagSet
from engine.methods.citation.core.distance import Bags
from engine.methods.citation.core.neighbours import Neighbours
from engine.methods.compute.eight_bit.products import ROWS
from engine.methods.compute.eight_bit.rounding import Grid, Rounded, rounded
from engine.methods.compute.eight_bit.tiles import Block
from engine.runtime.arrays import Floats, Ints
from engine.runtime.compiled.decorators import routine
from engine.runtime.compiled.references import by_reference
from engine.runtime.monitor import Meter
from engine.runtime.threads import Workers
from .bounds.all_pairs import Table, fill_table
from .bounds.approximations import EightBitSide, best_share, eight_bit_side
from .bounds.verify import LowerBounds, Verifier, verify_neighbours
from .findings import Findings
from .route import Batch, Route, unsearched

TABLE_SIZE = 4096**2  # pairs of bags bounded at a time


def is_mirrored(bags: BagSet) -> bool:
    """Whether one table holds all pairs, so that each is bounded once for both its bags."""
    return len(bags) ** 2 <= TABLE_SIZE


def most_kept(bags: BagSet) -> int:
    """The most bounds from bags to instances to store. They save computing them again."""
    return min(TABLE_SIZE, bags.n_values)


@by_reference
class EightBitSearcher(NamedTuple):
    verifier: Verifier
    table: Table
    rows: Ints  # per query, its row of the table


class EightBitRoute(Route):
    def __init__(self, bags: BagSet, maximal: bool, grid: Grid, copy: Rounded) -> None:
        self.bags, self.maximal, self.grid = bags, maximal, grid
        self.share = best_share(bags, grid, copy, maximal)
        self.side = eight_bit_side(bags, grid, copy, self.share)

    def batches(self, queries: BagSet | None, owed: Ints, workers: Workers) -> Iterator[Batch]:
        asking, n_left = self.side, len(unsearched(owed))
        if queries is not None:
            copy = rounded(queries.store, self.grid, workers)
            asking = eight_bit_side(queries, self.grid, copy, self.share)
        mirrored = queries is None and is_mirrored(self.bags) and 2 * n_left > len(owed)
        rows, step = np.zeros(len(owed), np.int64), max(1, TABLE_SIZE // len(self.bags))
        while len(bags := unsearched(owed)[:step]):
            tabled = np.arange(len(owed)) if mirrored else bags
            rows[tabled] = np.arange(len(tabled))
            table, pairs = self._empty_table(tabled, mirrored), owed[bags] - owed[bags] // 8
            owed[bags] -= pairs
            fill_table(table, asking, self.side, self.maximal, int(pairs.sum()), workers)
            yield Batch(bags, partial(self._searcher, asking, table, rows))

    def _searcher(
        self, asking: EightBitSide, table: Table, rows: Ints, training: Bags, queries: Bags
    ) -> EightBitSearcher:
        sides = self.side._replace(bags=training), asking._replace(bags=queries)
        block = Block.for_rows_of(asking.copy, ROWS)
        verifier = Verifier.create(*sides, self.maximal, block)
        return EightBitSearcher(verifier, table, rows)

    def _empty_table(self, asked: Ints, mirrored: bool) -> Table:
        kept = self.bags.n_instances * (len(asked) * self.bags.n_instances <= most_kept(self.bags))
        to_instances = np.empty((len(asked), kept), np.float32)
        to_bags = np.zeros((len(asked), len(self.bags)), np.float32)
        return Table(asked, to_bags, to_instances, mirrored)


@routine
def search_eight_bit(
    searcher: EightBitSearcher,
    bag: int,
    own: int,
    near: Neighbours,
    reach: Floats,
    findings: Findings,
    meter: Meter,
) -> int:
    table, row = searcher.table, searcher.rows[bag]
    known = LowerBounds(table.to_bags, table.to_instances, row, table.mirrored)
    return verify_neighbours(searcher.verifier, bag, own, known, near, reach, findings, meter)
