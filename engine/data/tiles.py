"""A bag's instances as square tiles. Their coordinates are top left corners, or else centres."""

from itertools import chain

import numpy as np

from engine.runtime.arrays import Floats, Ints
from engine.runtime.parameters import Parameter
from .bags import BagSet

TILE_SIZE = Parameter(
    "tile_size",
    "The tile size",
    "The side of a tile, in the units of the coordinates. By default it is the size that the file "
    "states, or else the step of the tiles’ grid.",
    int,
    None,
    minimum=1,
    maximum=1_000_000,
)
_FEWEST_TILES, _LEAST_SHARE = 3, 0.1  # that must have a step in common; any two nearest have
_MOST_OTHER_BAGS = 20


def corners_of(data: BagSet, rows: Ints | slice, size: float | None = None) -> Floats:
    """Of instances of one bag, x 2. An unknown coordinate is NaN. `size` is that of their tiles."""
    points = _points(data, rows)
    if not len(points) or data.schema is None or not data.schema.for_new_bags().centred:
        return points
    first = (rows.start or 0) if isinstance(rows, slice) else rows[0]
    bag = int(np.searchsorted(data.offsets, first, "right")) - 1
    return points - (size or tile_size_of(data, bag)) / 2


def unit_of(data: BagSet) -> str:
    """Of the coordinates. Empty if it is unknown, which is taken for pixels."""
    return "" if data.schema is None else data.schema.for_new_bags().unit


def _points(data: BagSet, rows: Ints | slice) -> Floats:
    assert data.coordinates is not None
    points = np.asarray(data.coordinates[rows], float)
    return np.pad(points.reshape(len(points), -1), ((0, 0), (0, 1)))[:, :2]


def tile_size_of(data: BagSet, bag: int) -> float:
    """The file's, or else the grid's."""
    stated = np.nan if data.tile_size is None else float(data.tile_size[bag])
    return stated if stated > 0 else _grid_step(data, bag)


def _grid_step(data: BagSet, bag: int) -> float:
    """The smallest common gap between neighbours, which holes and shifted regions do not change.

    Slides can differ in magnification, so other bags count only if this one has too few tiles.
    """
    gaps = np.empty(0)
    others = (each for each in range(min(len(data), _MOST_OTHER_BAGS)) if each != bag)
    for each in chain([bag], others):
        gaps = np.r_[gaps, _gaps(_points(data, slice(*data.offsets[each : each + 2])))]
        steps, counts = np.unique(gaps, return_counts=True)
        common = steps[counts >= max(_FEWEST_TILES, _LEAST_SHARE * len(gaps))]
        if len(common):
            return float(common[0])
        if len(gaps) > _FEWEST_TILES / _LEAST_SHARE:  # scattered points, such as cells
            break
    return float(np.median(gaps)) if len(gaps) else 1.0


def _gaps(corners: Floats) -> Floats:
    """For each tile, the largest size at which it would overlap no other."""
    from scipy.spatial import KDTree

    points = np.unique(corners[np.isfinite(corners).all(axis=1)], axis=0)
    if len(points) < 2:
        return np.empty(0)
    gaps = KDTree(points).query(points, k=[2], p=np.inf)[0][:, 0]
    return np.asarray(gaps.astype(np.float32), float)  # equal, despite rounded coordinates
