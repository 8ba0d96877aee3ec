"""The encoder that needs no download: percentiles of a patch's colours and gradients."""

import numpy as np

from engine.runtime.arrays import Array

_PERCENTILES = (0, 1, 10, 50, 90, 99, 100)
_COLOURS = ("brightness", "red-green", "yellow-blue")
_SCALES = (1, 2, 4)  # pixels are averaged in squares of this side
FEATURE_NAMES = tuple(
    f"{measure} p{percentile}"
    for measure in (*_COLOURS, *(f"gradient {scale} px" for scale in _SCALES))
    for percentile in _PERCENTILES
)


def describe(patches: Array) -> Array:
    """Patches x height x width x 3 in uint8, as patches x features."""
    red, green, blue = np.moveaxis(patches, 3, 0).astype(np.float32, order="C") / 255
    brightness = (red + green + blue) / 3
    colours = brightness, red - green, (red + green) / 2 - blue
    gradients = [_gradient(_averaged(brightness, scale)) for scale in _SCALES]
    return np.hstack([_percentiles(each) for each in (*colours, *gradients)])


def _averaged(values: Array, scale: int) -> Array:
    bottom, right = (length // scale * scale for length in values.shape[1:])
    steps = range(scale)
    shifted = [values[:, y:bottom:scale, x:right:scale] for y in steps for x in steps]
    return np.asarray(np.mean(shifted, axis=0))


def _gradient(values: Array) -> Array:
    across, down = np.diff(values, axis=2)[:, :-1], np.diff(values, axis=1)[:, :, :-1]
    return np.asarray(np.sqrt(across**2 + down**2))


def _percentiles(values: Array) -> Array:
    ordered = np.sort(values.reshape(len(values), -1))  # several times faster than np.percentile
    return ordered[:, np.array(_PERCENTILES) * (ordered.shape[1] - 1) // 100]
