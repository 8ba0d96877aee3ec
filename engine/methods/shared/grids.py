"""When a method that needs no exact distances may compare instances in 8 bits, and on what grid."""

import numpy as np

from engine.data.bags import BagSet
from engine.methods.compute.eight_bit.rounding import SAMPLE_SIZE, Grid, rounded, sample_of
from engine.methods.contract.saved_arrays import Learned, SavedArrays
from engine.runtime.arrays import Floats
from engine.runtime.threads import Workers

LEAST_FEATURES, LEAST_INSTANCES = 256, 4096  # with fewer, float32 is fast enough
# How far rounding may move instances, in root mean square and in the method's own unit: the
# distance at which a kernel falls to 1/e, or else the data's deviation.
MOST_MOVED = 0.02


def grid_if_close(training: BagSet, scale: Floats, workers: Workers) -> Grid | None:
    """None where rounding to a grid would save little time, or move the instances too far."""
    is_large = training.n_features >= LEAST_FEATURES and training.n_instances >= LEAST_INSTANCES
    if training.is_sparse or not is_large:
        return None
    grid, sample = Grid.of(training, scale), sample_of(training, 4 * SAMPLE_SIZE)
    moved = rounded(sample, grid, workers).moved[: len(sample)]
    return grid if float(moved.mean(dtype=np.float64)) * grid.unit <= MOST_MOVED**2 else None


def grid_arrays(grid: Grid | None) -> Learned:
    """For model files."""
    if grid is None:
        return {}
    return {f"grid_{name}": np.atleast_1d(value) for name, value in grid._asdict().items()}


def restored_grid(saved: SavedArrays, n_features: int) -> Grid | None:
    if "grid_centre" not in saved:
        return None
    wide = saved.take("grid_wide", None, kind=np.int64, below=n_features)
    return Grid(
        saved.take("grid_centre", n_features),
        saved.take("grid_factors", n_features),
        wide,
        saved.take("grid_wide_factors", len(wide)),
        float(saved.take("grid_levels", 1)[0]),
        float(saved.take("grid_unit", 1)[0]),
    )
