"""Votes that are amounts, such as a number or a survival time, and not the name of a class."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from engine.runtime.arrays import Floats, Ints
from engine.targets.answers import Answers
from engine.targets.target import Outputs, Target

_HALF = 31  # bits
_LOWER_HALF = (1 << _HALF) - 1


class Amounts(NamedTuple):
    """Each bag's row of `Target.as_matrix` in whole units, so that sums are exact in any order.

    A row of the table has 1, which counts the voters, then the upper half of each amount's bits,
    and then the lower halves.
    """

    table: Ints
    units: Floats
    outputs: Outputs

    @classmethod
    def of(cls, target: Target) -> Amounts | None:
        """None if the bags vote for classes."""
        if target.is_exclusive:
            return None
        values = np.nan_to_num(target.as_matrix())
        units = 2.0 ** np.maximum(np.frexp(np.abs(values).max(axis=0))[1] - 2 * _HALF, -1000)
        whole = np.rint(values / units).astype(np.int64)
        table = np.column_stack(
            [np.ones(len(whole), np.int64), whole >> _HALF, whole & _LOWER_HALF]
        )
        return cls(np.ascontiguousarray(table), units, target.outputs)

    def answers(self, of_voters: Ints, of_training: Ints) -> Answers:
        """From each query's sums of rows: over its voters, and over all its training bags."""
        return self.outputs.answers_from_votes(self._means(of_voters), self._means(of_training))

    def outside_each_fold(self, folds: Ints) -> Ints:
        """Folds x columns: the sums over the bags of all the other folds."""
        inside = np.zeros((folds.max() + 1, self.table.shape[1]), np.int64)
        np.add.at(inside, folds, self.table)
        return np.asarray(inside.sum(axis=0) - inside)

    def _means(self, sums: Ints) -> Floats:
        high, low = np.split(sums[:, 1:], 2, axis=1)
        high, low = high + (low >> _HALF), low & _LOWER_HALF
        return np.asarray((high * 2.0**_HALF + low) / sums[:, :1] * self.units)
