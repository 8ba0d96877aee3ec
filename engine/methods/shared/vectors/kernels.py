"""Kernels between vectors."""

from __future__ import annotations

from typing import NamedTuple, Protocol

import numpy as np
from scipy.spatial.distance import cdist

from engine.runtime.arrays import Floats, Ints
from engine.runtime.threads import Workers, serial_blas

_DIFFERENCES_AT_ONCE = 2**23


class Vectors(NamedTuple):
    values: Floats  # a row per bag
    squares: Floats  # their squared lengths, with any parts that no training bag has

    @classmethod
    def of(cls, values: Floats) -> Vectors:
        return cls(values, np.einsum("bc,bc->b", values, values))

    def some(self, bags: Ints | slice) -> Vectors:
        return Vectors(self.values[bags], self.squares[bags])


class VectorKernel(Protocol):
    def between(self, ours: Vectors, theirs: Vectors, workers: Workers) -> Floats: ...

    def own(self, squares: Floats) -> Floats:
        """Each vector's value with itself, as far as the SVM must still normalise it."""
        return np.ones(len(squares))

    def gradient(self, point: Floats, theirs: Vectors, coefficients: Floats) -> Floats:
        """Of the sum of coefficient × kernel(point, their vector)."""


def products(ours: Vectors, theirs: Vectors, workers: Workers) -> Floats:
    """New bags are multiplied singly, so that none affects the rounding of another."""
    with serial_blas():
        if ours is theirs:
            workers.monitor.check()
            return np.asarray(ours.values @ ours.values.T)
        found = np.empty((len(ours.values), len(theirs.values)))
        for row, vector in zip(found, ours.values, strict=True):
            workers.monitor.check()
            np.dot(theirs.values, vector, out=row)
    return found


class Linear(VectorKernel):
    def between(self, ours: Vectors, theirs: Vectors, workers: Workers) -> Floats:
        return products(ours, theirs, workers)

    def own(self, squares: Floats) -> Floats:
        return squares

    def gradient(self, point: Floats, theirs: Vectors, coefficients: Floats) -> Floats:
        return np.asarray(coefficients @ theirs.values)


class Rbf(VectorKernel):
    """exp(-the squared distance)."""

    def between(self, ours: Vectors, theirs: Vectors, workers: Workers) -> Floats:
        gaps = products(ours, theirs, workers)
        gaps *= 2
        gaps -= ours.squares[:, None]
        gaps -= theirs.squares
        return np.exp(np.minimum(gaps, 0, out=gaps), out=gaps)

    def gradient(self, point: Floats, theirs: Vectors, coefficients: Floats) -> Floats:
        gaps = 2 * (theirs.values @ point) - point @ point - theirs.squares
        terms = coefficients * np.exp(np.minimum(gaps, 0))
        return np.asarray(2 * (terms @ theirs.values - terms.sum() * point))


class Laplace(VectorKernel):
    """exp(-the sum of absolute differences). No single feature can drown the others."""

    def between(self, ours: Vectors, theirs: Vectors, workers: Workers) -> Floats:
        found = np.zeros((len(ours.values), len(theirs.values)))
        step = max(1, min(32, _DIFFERENCES_AT_ONCE // max(theirs.values.size, 1)))

        def measure(start: int, worker: Workers) -> None:
            rows = slice(start, start + step)
            columns = slice(rows.stop if ours is theirs else None)  # the rest is its mirror image
            found[rows, columns] = cdist(ours.values[rows], theirs.values[columns], "cityblock")

        workers.for_each(range(0, len(found), step), measure)
        if ours is theirs:
            found = np.maximum(found, found.T)
        return np.exp(np.negative(found, out=found), out=found)

    def gradient(self, point: Floats, theirs: Vectors, coefficients: Floats) -> Floats:
        gaps = theirs.values - point
        return np.asarray((coefficients * np.exp(-np.abs(gaps).sum(axis=1))) @ np.sign(gaps))
