"""How instances are centred and scaled before they are compared."""

from typing import NamedTuple

import numpy as np

from engine.runtime.arrays import Floats, Ints

# Both are in a method's own unit of distance.
FAR = 100  # values this far from their centre begin to lose digits that matter
FARTHEST = 1e15  # values are clipped to this, so that an outlier cannot overflow float32


class Frame(NamedTuple):
    """Coordinate r of an instance x is (x[features[r]] - centre[r]) * scale[r], in float64."""

    features: Ints
    centre: Floats
    scale: Floats

    def scale_of_all(self, n_features: int) -> Floats:
        """The scale of every feature, with 0 for those that the frame leaves out."""
        return np.bincount(self.features, self.scale, n_features).astype(np.float64)
