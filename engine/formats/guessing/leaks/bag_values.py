"""What the features say about whole bags."""

import numpy as np

from engine.data.bags import BagSet
from engine.data.matrices import densified, loaded, some_columns, some_rows
from engine.runtime.arrays import Array, Ints

_SCREENING_ROWS = 64
_CELLS_AT_ONCE = 1 << 22
_SKETCH_FEATURES = 64
_SKETCH_ROWS = 20_000


def constant_features(data: BagSet, features: Ints) -> tuple[Ints, Array]:
    """Those of `features` with one value in each bag, and these values as bags x features.

    Features that are sparse or stay on disk come as one array, and are not looked at.
    """
    if data.is_sparse or data.is_streamed:
        return features[:0], np.empty((len(data), 0))
    matrix, starts = data.matrix, data.offsets[:-1]
    # A few pairs of rows rule out nearly every feature that varies.
    several = np.flatnonzero(data.sizes > 1)
    for bag in several[:: len(several) // _SCREENING_ROWS + 1]:
        first, last = matrix[starts[bag], features], matrix[data.offsets[bag + 1] - 1, features]
        features = features[(first == last) | np.isnan(first) | np.isnan(last)]
    found, values = [features[:0]], [np.empty((len(data), 0), matrix.dtype)]
    step = _CELLS_AT_ONCE // len(matrix) + 1
    for start in range(0, len(features), step):
        some = features[start : start + step]
        block = matrix[:, some]
        lowest, highest = np.fmin.reduceat(block, starts), np.fmax.reduceat(block, starts)
        differs_between_bags = np.fmin.reduce(lowest) < np.fmax.reduce(highest)
        wanted = ~(lowest < highest).any(axis=0) & differs_between_bags
        found.append(some[wanted])
        values.append(lowest[:, wanted])
    return np.concatenate(found), np.hstack(values)


def sketch(data: BagSet) -> Array:
    """Each bag's mean in some of the features, standardised. It reads only a sample of the rows."""
    counts = np.minimum(data.sizes, _SKETCH_ROWS // len(data) + 1)
    owner = np.repeat(np.arange(len(data)), counts)
    starts = np.cumsum(counts) - counts
    places = (np.arange(len(owner)) - starts[owner]) * data.sizes[owner] // counts[owner]
    rows = data.offsets[owner] + places
    if data.is_sparse:
        filled = np.bincount(data.matrix.indices, minlength=data.n_features)
        features = np.sort(np.argsort(-filled, kind="stable")[:_SKETCH_FEATURES])
    else:
        features = np.arange(0, data.n_features, data.n_features // _SKETCH_FEATURES + 1)
    if isinstance(data.store, np.ndarray):
        sample = data.store[np.ix_(rows, features)]
    else:
        sample = densified(loaded(some_columns(some_rows(data.store, rows), features)))
    sample = np.nan_to_num(np.asarray(sample, np.float64))
    sample /= np.maximum(np.abs(sample).max(axis=0), np.finfo(float).tiny)  # or squares overflow
    means = np.add.reduceat(sample, starts) / counts[:, None]
    spread = means.std(axis=0)
    return np.asarray(means / np.where(spread > 1e-12, spread, np.inf))
