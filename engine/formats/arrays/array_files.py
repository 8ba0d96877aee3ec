"""Decides whether a file of named arrays holds one bag or a whole set."""

import re
from typing import Any, NamedTuple, Protocol

import numpy as np

from engine.data.split_columns import is_split_word
from engine.formats.errors import listed
from engine.formats.inputs import Input, stem_of
from engine.formats.options import Role
from engine.formats.text.column_names import name_suggests, names_lengths
from engine.formats.text.table import Table
from .many_bags import table_from
from .one_bag import FEATURE_NAMES, feature_variables, one_bag, table_of_bags
from .variables import Variables, is_vector, last_part, n_values, vector

_FEWEST_NAMED_BAGS = 4  # fewer could be the parts of a split


class Opener(Protocol):
    def __call__(self, source: Input, *, lazy: bool = False) -> Variables: ...


class Unread(NamedTuple):
    """Stands for an array that is no part of a single bag, and was left in its file."""

    shape: tuple[int, ...]
    holds_cells: bool = False


def read_arrays(arrays_in: Opener, source: Input) -> Table:
    variables = arrays_in(source, lazy=True)
    if (table := table_of_named_bags(variables, source)) is not None:
        return table
    has_ids = any(_could_be_ids(name, value) for name, value in variables.items())
    if has_ids or holds_several_bags(variables, source):
        return table_from(arrays_in(source), source)
    return table_of_one_bag(variables, source)


def table_of_one_bag(variables: Variables, source: Input) -> Table:
    bag, name = one_bag(variables, source), source.path.name
    return table_of_bags([bag], [stem_of(source.path)], lambda _: name, source, declared=True)


def table_of_named_bags(variables: Variables, source: Input) -> Table | None:
    """From a matrix, or a group of arrays, under each bag's name."""
    fits = feature_variables(variables)
    are_groups = all("." in name and last_part(name) in FEATURE_NAMES for name in fits)
    names = [name.rpartition(".")[0] for name in fits] if are_groups else fits
    shapes = [variables[name].shape for name in fits]
    if len(set(names)) < _FEWEST_NAMED_BAGS or source.options.variable in variables:
        return None
    # Matrices of one height could as well be several kinds of features of one bag.
    if len({shape[-1] for shape in shapes}) > 1 or not (are_groups or len(set(shapes)) > 1):
        return None
    if any(is_split_word(word) for name in names for word in re.split(r"[._]", name)[-1:]):
        return None
    parts: dict[str, Variables] = {name: {} for name in names}
    for key, value in variables.items():
        parts.get(key.rpartition(".")[0] if are_groups else key, {})[key] = value
    bags = [one_bag(part, source) for part in parts.values()]
    source.notices.append(f"Took each of {listed(list(parts), 3)} as a bag.")
    return table_of_bags(bags, list(parts), list(parts).__getitem__, source, declared=True)


def holds_several_bags(variables: Variables, source: Input) -> bool:
    for name, value in variables.items():
        if not is_vector(value) or n_values(value) < 2:
            continue
        if name == "offsets" or (names_lengths(last_part(name)) and _counts_rows(value, variables)):
            return True
        if _could_be_ids(name, value) and 1 < vector(value).n_distinct < n_values(value):
            return True
    sets = [name for name, value in variables.items() if _could_be_bags(value)]
    if source.options.variable in variables:
        return source.options.variable in sets
    named = [name for name in feature_variables(variables) if last_part(name) in FEATURE_NAMES]
    return bool(sets) and not named


def _counts_rows(value: Any, variables: Variables) -> bool:
    sizes = vector(value).numbers
    shapes: list[Any] = [getattr(other, "shape", ()) for other in variables.values()]
    return sizes is not None and any(
        len(shape) == 2 and shape[0] == sizes.sum() for shape in shapes
    )


def _could_be_ids(name: str, value: Any) -> bool:
    shape: Any = getattr(value, "shape", ())
    is_line = bool(shape) and 1 < n_values(value) == max(shape)
    return is_line and name_suggests(last_part(name), Role.BAG)


def _could_be_bags(value: Any) -> bool:
    if isinstance(value, np.ndarray) and value.dtype == object:
        return any(np.ndim(cell) == 2 for cell in value.flat)
    shape: Any = getattr(value, "shape", ())
    return (len(shape) == 3 and shape[0] > 1) or getattr(value, "holds_cells", False)
