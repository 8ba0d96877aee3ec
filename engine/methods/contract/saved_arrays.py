"""What a model learned, as it goes to a file and comes back."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from engine.data.bags import BagSet
from engine.data.matrices import some_rows
from engine.data.scaling import Scaler
from engine.runtime.arrays import Array, Ints, frozen

# An array whose name ends so is not needed to predict, and is saved only with the examples.
FOR_EXAMPLES = "_for_examples"
# The name of an array with a row that sums up each of some training bags.
SUPPORT_VECTORS = "support_vectors"
# The name of the number of different training instances among what is saved.
N_INSTANCES_HELD = "n_instances_held"
_SCALER_PARTS = ("fill", "shift", "divisor", "clip_centre")


class Instances(NamedTuple):
    """Training instances that predicting needs. Users are told how many a model holds."""

    training: BagSet  # as `_learn` was given them
    rows: Ints  # ascending
    offsets: Ints  # of the bags that these rows form

    @classmethod
    def of_bags(cls, training: BagSet, bags: Ints) -> Instances:
        wanted = np.isin(np.arange(len(training)), bags)
        offsets = np.append(0, np.cumsum(training.sizes[wanted]))
        return cls(training, np.flatnonzero(np.repeat(wanted, training.sizes)), offsets)

    def as_bags(self) -> BagSet:
        """Without names or labels. Values that are on disk stay there."""
        store = self.training.store
        if len(self.rows) < self.training.n_instances:
            store = some_rows(store, self.rows)
        return BagSet(store, frozen(self.offsets), np.arange(len(self.offsets) - 1).astype(str))


Learned: TypeAlias = dict[str, Array | Instances]
State: TypeAlias = dict[str, Array | BagSet]


def state_of(learned: Mapping[str, Array | Instances]) -> State:
    """With its instances as bags, and their count. Several members may hold the same ones."""
    state: State = {}
    rows = [np.zeros(0, np.int64)]
    for name, value in learned.items():
        if isinstance(value, Instances):
            rows.append(value.rows)
            state[name] = value.as_bags()
        else:
            state[name] = value
    state[N_INSTANCES_HELD] = np.array([len(np.unique(np.concatenate(rows)))], np.int64)
    return state


def scaler_arrays(scaler: Scaler, name: str) -> Learned:
    steps = {part: getattr(scaler, part) for part in _SCALER_PARTS}
    return {f"{name}_{part}": values for part, values in steps.items() if values is not None}


class SavedArrays(dict[str, Array | BagSet]):
    """A model file's arrays. `take` validates each, since compiled code checks no index."""

    def take(
        self, name: str, *shape: int | None, kind: type = np.float64, below: Any = None
    ) -> Array:
        """None in the shape allows any length. With `below`, the values are indices."""
        array = self[name]
        if isinstance(array, BagSet):
            raise ValueError(f"{name} is no array")
        fits = array.ndim == len(shape) and all(
            wanted in (None, length) for wanted, length in zip(shape, array.shape, strict=True)
        )
        if not fits or array.dtype != kind:
            raise ValueError(f"{name} has the wrong shape or type")
        if below is not None and not ((array >= 0) & (array < below)).all():
            raise ValueError(f"{name} is out of range")
        return np.ascontiguousarray(array)

    def take_bags(self, name: str, n_features: int) -> BagSet:
        """What was saved as `Instances`."""
        bags = self[name]
        if not isinstance(bags, BagSet) or bags.n_features != n_features or bags.has_missing:
            raise ValueError(f"{name} are no instances of this model")
        return bags

    def take_scaler(self, name: str, n_features: int) -> Scaler:
        """What was saved by `scaler_arrays`."""
        saved = [part for part in _SCALER_PARTS if f"{name}_{part}" in self]
        return Scaler(**{part: self.take(f"{name}_{part}", n_features) for part in saved})
