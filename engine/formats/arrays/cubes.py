"""3-D arrays, in which one axis holds the bags."""

import numpy as np

from engine.formats.errors import Question, shown
from engine.formats.inputs import Input
from engine.formats.text.column_names import mentions_label, names_lengths, names_mask
from engine.runtime.arrays import Array
from .variables import Variables, is_matrix, is_vector, last_part, n_values


def bag_axis(name: str, cube: Array, others: Variables, source: Input, *, in_pages: bool) -> int:
    """The labels say which. `in_pages` is for MATLAB, whose users put bags first or last."""
    options, shape = source.options, cube.shape
    source.used_options.add("bag_axis")
    if options.bag_axis is not None:
        return options.bag_axis - 1
    fits = _axes_that_fit(shape, others)
    if not fits:
        fits = [0, 2] if in_pages else [0]
    if options.like is not None and len(fits) > 1:
        width = options.like.n_features
        fits = [axis for axis in fits if np.delete(shape, axis)[1] == width] or fits
    size = " × ".join(f"{length:,}" for length in shape)
    if len(fits) > 1 and fits[0] == 0 and not (in_pages and 2 in fits):
        fact = f"{shown(name)} is {size}, and its first axis was taken as the bags."
        source.advise(fact, "bag_axis", "If another is, pass --bag-axis.")
    elif len(fits) > 1:
        choices = [str(axis + 1) for axis in fits]
        fact = f"{shown(name)} is {size}, and axis {' or '.join(choices)} could hold the bags."
        raise Question(fact, "bag_axis", choices, advice="Choose one with --bag-axis.")
    return fits[0]


def _axes_that_fit(shape: tuple[int, ...], others: Variables) -> list[int]:
    vectors = {name: {n_values(value)} for name, value in others.items() if is_vector(value)}
    matrices = {name: set(value.shape) for name, value in others.items() if is_matrix(value)}
    clues = [
        [
            n
            for name, n in vectors.items()
            if mentions_label(name) or names_lengths(last_part(name))
        ],
        [n for name, n in matrices.items() if mentions_label(name)],
        [n for name, n in vectors.items() if n != {1} and "feat" not in last_part(name)],
    ]
    for lengths in clues:
        if fits := [axis for axis in range(3) if any(shape[axis] in each for each in lengths)]:
            return fits
    return []


def holds_instances_in_columns(cube: Array, others: Variables) -> bool | None:
    """As far as a mask tells. The bags are on the first axis."""
    for name, value in others.items():
        if names_mask(last_part(name)) and is_matrix(value) and cube.shape[1] != cube.shape[2]:
            for axis in (1, 2):
                if sorted(value.shape) == sorted((len(cube), cube.shape[axis])):
                    return axis == 2
    return None


def as_cells(value: Array, count: int, size: int, axis: int) -> Array | None:
    """An array with something for each row of `count` bags of `size`, with the bags first."""
    if value.ndim == 3:
        value = np.moveaxis(value, axis, 0)
        value = value if value.shape[1] == size else value.swapaxes(1, 2)
    elif value.ndim == 2 and (value.shape != (count, size) or (count == size and axis)):
        value = value.T
    return value if value.ndim in (2, 3) and value.shape[:2] == (count, size) else None
