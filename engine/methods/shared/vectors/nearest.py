"""What MInD and MILES share: the prototypes, and the smallest distances to them."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from engine.data.bags import BagSet
from engine.data.folds import even_sample
from engine.methods.compute.distance_blocks import ROWS_AT_ONCE
from engine.methods.contract.saved_arrays import Instances, Learned, SavedArrays
from engine.methods.contract.training import Training
from engine.methods.shared.frames import frame_of, restored_frame
from engine.methods.shared.grids import grid_arrays, grid_if_close, restored_grid
from engine.methods.shared.memory import FoldSize
from engine.methods.shared.prototypes import Prototypes
from engine.runtime.arrays import Floats, Ints, Singles
from engine.runtime.compiled.decorators import compiled
from engine.runtime.compiled.metering import settle_from_python
from engine.runtime.parameters import Parameter
from engine.runtime.threads import Workers

_USUAL, FEWER = 2048, 512
_MANY_VALUES, _MANY_BAGS = 2**24, 3000
_PER_BAG = 4  # bags are sampled so that each has about this many prototypes or more
N_PROTOTYPES = Parameter(
    "n_prototypes",
    "Prototypes",
    "The maximum number of training instances that bags are compared with. If there are more, "
    "they are sampled evenly over the classes and bags. "
    f"Automatic is {_USUAL:,}, or {FEWER} on large data.",
    int,
    None,
    flags=("--prototypes",),
    minimum=1,
    maximum=65536,
)


def is_large(bags: BagSet, n_training: int) -> bool:
    return bags.n_values * n_training > _MANY_VALUES * len(bags) or n_training > _MANY_BAGS


def most_prototypes(asked: int | None, bags: BagSet, n_training: int) -> int:
    return asked or (FEWER if is_large(bags, n_training) else _USUAL)


def is_mostly_zeros(bags: BagSet) -> bool:
    """As word counts are. It goes by a sample of the instances."""
    sample = bags.rows(np.arange(0, bags.n_instances, 1 + bags.n_instances // 64))
    return bool((sample != 0).sum() < sample.shape[0] * bags.n_features / 4)


def prototype_bytes(bags: BagSet, n_prototypes: int) -> int:
    """As they are kept."""
    per_row = 16 * bags.n_values // bags.n_instances if bags.is_sparse else 4 * bags.n_features
    return n_prototypes * per_row + 32 * bags.n_features


def scratch_bytes(fold: FoldSize, n_prototypes: int) -> int:
    """The prototypes as they are read, and each thread's block of rows and of distances."""
    bags, rows = fold.bags, fold.threads * ROWS_AT_ONCE
    blocks = (32 if bags.is_sparse else 12) * rows * n_prototypes
    return 3 * prototype_bytes(bags, n_prototypes + rows) + blocks + 16 * bags.n_instances


def most_owners(bags: BagSet, n_training: int, n_prototypes: int) -> int:
    """How many training bags can have a prototype."""
    is_sampled = np.sort(bags.sizes)[:n_training].sum() > n_prototypes
    return min(n_training, max(n_prototypes // _PER_BAG, 2) if is_sampled else n_prototypes)


def smallest_bytes(bags: BagSet, n_training: int, n_prototypes: int) -> int:
    """Of one bag's row in `Smallest`."""
    return 4 * n_prototypes + 8 * most_owners(bags, n_training, n_prototypes)


class Smallest(NamedTuple):
    """Squared distances, with a row per bag."""

    to_prototypes: Singles  # from the bag's nearest instance
    to_bags: Floats  # the mean over its instances, to the nearest prototype of each training bag


class Nearest(NamedTuple):
    prototypes: Prototypes
    owners: Ints  # each prototype's training bag

    @classmethod
    def of(
        cls, training: Training, scaling: str, gamma: float | None, asked: int | None
    ) -> tuple[Nearest, Smallest]:
        """Also measures the training bags."""

        def measured() -> tuple[Nearest, Smallest]:
            bags = training.bags
            rows = _sampled(training, most_prototypes(asked, bags, len(bags)))
            # Unscaled, a word that no training bag has must still add to a new bag's distances.
            frame = frame_of(training, scaling, gamma, keeps_all=scaling == "none")
            grid = grid_if_close(bags, frame.scale_of_all(bags.n_features), training.workers)
            nearest = cls._at(Prototypes.of(bags, rows, frame, grid), bags)
            return nearest, nearest.smallest(bags, training.workers, settles=True)

        return training.once(("nearest", scaling, gamma, asked), measured)

    @classmethod
    def restored(cls, saved: SavedArrays, n_features: int) -> Nearest:
        bags, frame = saved.take_bags("prototypes", n_features), restored_frame(saved, n_features)
        return cls._at(Prototypes.of_all(bags, frame, restored_grid(saved, n_features)), bags)

    @classmethod
    def _at(cls, prototypes: Prototypes, bags: BagSet) -> Nearest:
        return cls(prototypes, bags.offsets.searchsorted(prototypes.rows, "right") - 1)

    def arrays(self) -> Learned:
        held = self.prototypes
        instances = Instances(held.training, held.rows, np.append(self.starts, len(held.rows)))
        return {"prototypes": instances, **held.frame._asdict(), **grid_arrays(held.grid)}

    def only(self, places: Ints) -> Nearest:
        """With some of its prototypes."""
        held = self.prototypes
        fewer = Prototypes.of(held.training, held.rows[places], held.frame, held.grid)
        return Nearest(fewer, self.owners[places])

    @property
    def starts(self) -> Ints:
        """Where the prototypes of each training bag that has any begin."""
        return np.flatnonzero(np.diff(self.owners, prepend=-1))

    def smallest(self, bags: BagSet, workers: Workers, *, settles: bool = False) -> Smallest:
        bounds = np.append(self.starts, len(self.owners))
        minima = np.full((len(bags), len(self.owners)), np.inf, np.float32)
        sums = np.zeros((len(bags), len(bounds) - 1))

        def reduce(rows: slice, owners: Ints, block: Singles, worker: Workers) -> None:
            _reduce(block, owners, bounds, minima, sums)
            if settles:  # an instance stands for its pairs with those of the bags before it
                settle_from_python(worker.meter(), int(bags.offsets[owners].sum()))

        self.prototypes.reduce_distances(bags, reduce, workers)
        sums /= bags.sizes[:, None]
        return Smallest(minima, sums)


def _sampled(training: Training, most: int) -> Ints:
    """The bags take turns, so that a huge one cannot crowd out the others."""
    bags = training.bags
    if bags.n_instances <= most:
        return np.arange(bags.n_instances)
    random = np.random.default_rng(training.seed)
    chosen = even_sample(training.target.codes, max(most // _PER_BAG, 2), training.seed)
    drawn = [
        bags.offsets[bag] + random.choice(size, min(size, most), replace=False)
        for bag, size in zip(chosen, bags.sizes[chosen], strict=True)
    ]
    turns = np.concatenate([np.arange(len(rows)) + random.random() for rows in drawn])
    return np.sort(np.concatenate(drawn)[np.argsort(turns, kind="stable")[:most]])


@compiled
def _reduce(block: Singles, owners: Ints, bounds: Ints, minima: Singles, sums: Floats) -> None:
    for row in range(len(block)):
        distances, lowest, total = block[row], minima[owners[row]], sums[owners[row]]
        for column in range(len(distances)):
            value = distances[column]
            lowest[column] = value if value < lowest[column] else lowest[column]
        for bag in range(len(total)):
            some = distances[bounds[bag] : bounds[bag + 1]]
            nearest = some[0]
            for column in range(1, len(some)):
                nearest = some[column] if some[column] < nearest else nearest
            total[bag] += nearest
