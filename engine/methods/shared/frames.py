"""Instances about their training mean, in the features that vary, on the scale of a method."""

from collections.abc import Iterator

import numpy as np

from engine.data.matrices import is_sparse
from engine.methods.compute.frame import FARTHEST, Frame
from engine.methods.contract.saved_arrays import SavedArrays
from engine.methods.contract.training import Training
from engine.runtime.arrays import Floats, Matrix
from .moments import Moments

_VALUES_AT_ONCE = 2**16  # these stay in the cache


def frame_of(
    training: Training, scaling: str, gamma: float | None = None, *, keeps_all: bool = False
) -> Frame:
    """Squared distances in it are γ times the scaled ones. By default, the total variance is 1.

    It leaves out the features that are constant in the training bags, unless it `keeps_all`.
    """
    moments = Moments.of_training(training)
    features = np.arange(training.bags.n_features) if keeps_all else moments.varying
    divisor = moments.divisor(scaling)
    spread = np.linalg.norm((moments.deviation / divisor)[features]) or 1.0
    factor = 1 / spread if gamma is None else np.sqrt(gamma)
    scale = factor / divisor
    return Frame(features, moments.centre(training.bags, scale)[features], scale[features])


def restored_frame(saved: SavedArrays, width: int) -> Frame:
    features = saved.take("features", None, kind=np.int64, below=width)
    return Frame(features, saved.take("centre", len(features)), saved.take("scale", len(features)))


@np.errstate(over="ignore")
def framed(matrix: Matrix, frame: Frame) -> Floats:
    """Dense, whatever the matrix is."""
    if len(frame.features) < matrix.shape[1]:
        matrix = matrix[:, frame.features]
    values = (matrix.toarray() if is_sparse(matrix) else matrix) - frame.centre
    values *= frame.scale
    return np.asarray(np.clip(values, -FARTHEST, FARTHEST, out=values), order="C")


def framed_parts(matrix: Matrix, frame: Frame) -> Iterator[Floats]:
    """The same, a few rows at a time."""
    step = max(1, _VALUES_AT_ONCE // len(frame.features))
    for start in range(0, matrix.shape[0], step):
        yield framed(matrix[start : start + step], frame)
