"""Where the patches of a picture lie."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from engine.runtime.arrays import Array, Bools, Ints
from engine.runtime.limits import OverLimit
from engine.runtime.monitor import Monitor
from .files import Box, Picture, Slide

SLIDE_PATCH = 256
MAX_PATCHES = 2_000_000  # of one picture, with its background
_USUAL_PATCHES = 40  # of a photo
_SAME_SCALE = 0.05  # a slide this near to the wanted resolution is not rescaled
_LEAST_TISSUE = 0.1  # the share of a slide's patch
_TISSUE_SAMPLES = 8  # along the side of a patch, by which that share is measured
_MOST_SAMPLES = 1 << 22  # that are in memory at once


class Grid(NamedTuple):
    corners: Ints  # x and y of each patch's top left corner, row by row
    side: int  # in the picture's own pixels


def usual_patch(sizes: Sequence[tuple[int, int]]) -> int:
    """The power of two that cuts a photo of the median size into about 40 patches."""
    area = float(np.median([width * height for width, height in sizes]))
    return int(np.clip(2 ** round(math.log2(area / _USUAL_PATCHES) / 2), 16, 2048))


def grid_of(picture: Picture, settings: Mapping[str, Any], monitor: Monitor) -> Grid:
    if isinstance(picture, Slide):
        return _tissue_grid(picture, _slide_side(picture, settings), monitor)
    return covering_grid(picture.size, settings["patch"])


def covering_grid(size: tuple[int, int], side: int) -> Grid:
    """Spread evenly from edge to edge. They overlap where the size is no multiple of theirs."""
    xs, ys = (
        np.arange(count) * max(length - side, 0) // max(count - 1, 1)
        for length, count in zip(size, _check_count(size, side), strict=True)
    )
    return Grid(np.stack(np.meshgrid(xs, ys), axis=-1).reshape(-1, 2), side)


def scale_of(slide: Slide, settings: Mapping[str, Any]) -> float | None:
    """The micrometres of one of its own pixels."""
    return slide.microns_per_pixel or settings["microns_per_pixel"]


def _slide_side(slide: Slide, settings: Mapping[str, Any]) -> int:
    scale = scale_of(slide, settings)
    shrink = settings["resolution"] / scale if scale else 1
    if abs(shrink - round(shrink)) <= _SAME_SCALE * shrink:
        shrink = round(shrink)
    return max(1, round(int(settings["patch"]) * shrink))


def _tissue_grid(slide: Slide, side: int, monitor: Monitor) -> Grid:
    columns, rows = _check_count(slide.size, side)
    n = _TISSUE_SAMPLES
    step = max(1, _MOST_SAMPLES // (columns * n * n))
    shares = []
    for row in range(0, rows, step):
        monitor.report("Finding the tissue")
        height = min(step, rows - row)
        strip = Box(0, row * side, columns * side, height * side)
        tissue = _is_tissue(slide.region(strip, (columns * n, height * n), monitor))
        shares.append(tissue.reshape(height, n, columns, n).mean(axis=(1, 3)))
    return Grid(np.argwhere(np.vstack(shares) >= _LEAST_TISSUE)[:, ::-1] * side, side)


def _is_tissue(pixels: Array) -> Bools:
    """Background is light and without colour, as glass is, or else black."""
    lightest, darkest = pixels.max(axis=2), pixels.min(axis=2)
    is_glass = (lightest >= 190) & (lightest - darkest < 18)
    return np.asarray(~is_glass & (lightest > 25))


def _check_count(size: tuple[int, int], side: int) -> tuple[int, int]:
    """Gives the columns and rows."""
    columns, rows = (math.ceil(length / side) for length in size)
    if columns * rows > MAX_PATCHES:
        raise OverLimit(
            f"It would have {columns * rows:,} patches, and the limit is {MAX_PATCHES:,}. "
            "Choose larger patches."
        )
    return columns, rows
