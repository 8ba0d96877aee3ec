"""Chooses a route from the data. The choice changes the time, never the answers."""

from functools import cached_property

import numpy as np

from engine.data.bags import BagSet
from engine.data.pieces import fits_one_piece
from engine.methods.compute.eight_bit.rounding import Grid, Rounded, rounded, sample_of
from engine.runtime.threads import Workers, serial_blas
from .bounds.projection import SAMPLE_SIZE, fit_projection
from .budget import is_quicker_in_eight_bits
from .eight_bit_route import EightBitRoute
from .probe_route import ProbeRoute
from .route import Route
from .rows import DiskRows, Rows
from .sparse_route import SparseRoute, made_sparse
from .tree_route import TreeRoute

_SPARSE_ENOUGH = 0.03  # the share of non-zeros below which dense storage is searched as sparse
_DENSE_ENOUGH = 0.25  # and above which sparse storage is searched as dense
_FEW_FEATURES = 64
_WORTH_A_TRY = 0.5  # of the squared distance between near instances, along the directions


def stays_on_disk(bags: BagSet) -> bool:
    return bags.is_on_disk and bags.bytes_to_gather > 0 and not fits_one_piece(bags)


class Routes:
    """Training bags with the route that seems cheapest, and the 8-bit one to fall back on."""

    def __init__(self, bags: BagSet, maximal: bool, workers: Workers) -> None:
        if not stays_on_disk(bags):
            bags.gather(workers.monitor)
            bags = bags.in_memory()
        self.bags = made_sparse(bags, workers) if _is_sparse(bags) else bags.dense()
        self.maximal = maximal
        self._copy: Rounded | None = None
        self.first = first_route(self, workers)

    @cached_property
    def grid(self) -> Grid:
        return Grid.of(self.bags)

    def copy(self, workers: Workers) -> Rounded:
        """In 8 bits, made when it is first needed."""
        self._copy = self._copy or rounded(self.bags.store, self.grid, workers)
        return self._copy

    def eight_bit(self, workers: Workers) -> Route:
        return EightBitRoute(self.bags, self.maximal, self.grid, self.copy(workers))

    def stored_alike(self, queries: BagSet, workers: Workers) -> BagSet:
        return made_sparse(queries, workers) if self.bags.is_sparse else queries.dense()

    def rows(self, queries: BagSet | None, workers: Workers) -> Rows:
        if not self.bags.is_streamed:
            return Rows(self.bags, queries)
        return DiskRows(self.bags, queries, self.grid, self.copy(workers), workers)


def first_route(routes: Routes, workers: Workers) -> Route:
    bags, maximal = routes.bags, routes.maximal
    if bags.is_sparse:
        return SparseRoute(bags, maximal)
    if is_quicker_in_eight_bits(bags, maximal):
        return routes.eight_bit(workers)
    with serial_blas():
        projection = fit_projection(sample_of(bags, SAMPLE_SIZE), upper_bounds=maximal)
    if projection.explained >= _WORTH_A_TRY:
        return (ProbeRoute if maximal else TreeRoute)(bags, projection, workers)
    return routes.eight_bit(workers)


def _is_sparse(bags: BagSet) -> bool:
    if bags.is_sparse:
        return bags.n_values < _DENSE_ENOUGH * bags.n_instances * bags.n_features
    if bags.n_features <= _FEW_FEATURES:
        return False
    sample = sample_of(bags, 32)
    return bool(np.count_nonzero(sample != 0) < _SPARSE_ENOUGH * sample.size)
