"""Finds the nearest points in near-linear time, with a forest of random projection trees."""

from collections.abc import Iterator

import numpy as np

from engine.runtime.arrays import Array, Bools, Ints
from engine.runtime.monitor import Monitor

_TREES = 6
_LEAF_SIZE = 256


def nearest_points(points: Array, asked: Bools, count: int, monitor: Monitor) -> Ints:
    """Asked points x `count`: the nearest other points, of which there must be one.

    A small search is made in full. In a large one, a neighbour that is far closer than the rest
    is almost always found. Where there are too few neighbours, the nearest is repeated.
    """
    random = np.random.default_rng(0)
    is_small = np.count_nonzero(asked) * len(points) <= (_TREES * _LEAF_SIZE) ** 2
    n_trees, leaf_size = (1, len(points)) if is_small else (_TREES, _LEAF_SIZE)
    found = np.zeros((len(points), n_trees * count), np.int64)
    distances = np.full(found.shape, np.inf, np.float32)
    for tree in range(n_trees):
        for leaf in _leaves(points, leaf_size, random):
            monitor.check()
            rows = np.flatnonzero(asked[leaf])
            squares = _squared_distances(points[leaf], rows)
            for column in range(tree * count, (tree + 1) * count):
                places = np.arange(len(rows)), squares.argmin(axis=1)
                found[leaf[rows], column] = leaf[places[1]]
                distances[leaf[rows], column] = squares[places]
                squares[places] = np.inf
    return _best_distinct(found[asked], distances[asked], count)


def _leaves(points: Array, leaf_size: int, random: np.random.Generator) -> Iterator[Ints]:
    """Halves the points along random directions until the parts are small."""
    pending = [np.arange(len(points))]
    while pending:
        part = pending.pop()
        if len(part) <= leaf_size:
            yield part
            continue
        reach = points[part] @ random.standard_normal(points.shape[1], np.float32)
        half = len(part) // 2
        ordered = part[np.argpartition(reach, half)]
        pending += [ordered[:half], ordered[half:]]


def _squared_distances(points: Array, rows: Ints) -> Array:
    """From the points in `rows` to all points. That of a point to itself is infinite."""
    centred = points - points.mean(axis=0)
    norms = np.einsum("ij,ij->i", centred, centred)
    squares: Array = (-2 * centred[rows]) @ centred.T
    squares += norms
    squares += norms[rows, None]
    squares[np.arange(len(rows)), rows] = np.inf
    return squares


def _best_distinct(found: Ints, distances: Array, count: int) -> Ints:
    best = np.empty((len(found), count), np.int64)
    rows = np.arange(len(found))
    for rank in range(count):
        columns = distances.argmin(axis=1)
        is_found = np.isfinite(distances[rows, columns])
        best[:, rank] = np.where(is_found, found[rows, columns], best[:, 0])
        distances[found == best[:, [rank]]] = np.inf
    return best
