"""For methods that can do with the rounded instances' own distances, and need no exact ones."""

import numpy as np

from engine.data.bags import BagSet
from engine.methods.contract.saved_arrays import Learned, SavedArrays
from engine.runtime.arrays import Floats, Matrix, Singles
from engine.runtime.compiled import simd
from engine.runtime.compiled.decorators import compiled, inlined
from engine.runtime.compiled.metering import stopped
from engine.runtime.compiled.simd import LANES
from engine.runtime.monitor import Meter
from engine.runtime.threads import Workers
from .products import PANELS, ROWS
from .rounding import SAMPLE_SIZE, Grid, Rounded, rounded, sample_of
from .tiles import Block, multiply_tile, take_row, tile_distances

LEAST_FEATURES, LEAST_INSTANCES = 256, 4096  # with fewer, float32 is fast enough
# How far rounding may move instances, in root mean square and in the method's own unit: the
# distance at which a kernel falls to 1/e, or else the data's deviation.
MOST_MOVED = 0.02


def grid_if_close(training: BagSet, scale: Floats, workers: Workers) -> Grid | None:
    """None where rounding would save little, or change too much."""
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


def measurable(store: Matrix, grid: Grid, workers: Workers) -> Rounded:
    """Rounded, with lengths a hair short, so that float32 puts no instance apart from itself."""
    copy = rounded(store, grid, workers)
    np.multiply(copy.lengths, 1 - 2.0**-20, out=copy.lengths)
    return copy


@inlined
def scaled_distances(
    block: Block, top: int, row: int, columns: Rounded, panel: int, part: int, unit: float
) -> simd.Vector:
    found = tile_distances(block, top, row, columns, panel, part) * simd.splat(np.float32(unit))
    return simd.maximum(found, simd.splat(np.float32(0)))


def distance_table(ours: Rounded, theirs: Rounded, unit: float, meter: Meter) -> Singles:
    """Squared, with rows and columns for the padding too."""
    table = np.empty((len(ours.steps), len(theirs.steps)), np.float32)
    _fill(ours, theirs, unit, Block.for_rows_of(ours, len(table)), table, meter)
    return table


@compiled
def _fill(
    ours: Rounded, theirs: Rounded, unit: float, block: Block, table: Singles, meter: Meter
) -> None:
    for first in range(0, len(table), len(block.factors)):
        n_rows = min(len(block.factors), len(table) - first)
        for row in range(n_rows):
            take_row(ours, first + row, block, row)
        for panel in range(0, len(theirs.codes), PANELS):
            if stopped(meter):
                return
            count = min(PANELS, len(theirs.codes) - panel)
            for top in range(0, n_rows, ROWS):
                multiply_tile(block, top, theirs, panel, count)
                for row in range(min(ROWS, n_rows - top)):
                    for part in range(count):
                        found = scaled_distances(block, top, row, theirs, panel, part, unit)
                        simd.store(table[first + top + row], (panel + part) * LANES, found)
