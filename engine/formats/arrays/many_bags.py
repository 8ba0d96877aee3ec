"""Finds a whole set of bags among named arrays: in cells, in a 3-D array, or in one matrix."""

from dataclasses import replace
from typing import Any

import numpy as np

from engine.data.matrices import is_sparse
from engine.formats.errors import Question, check_free_memory, not_among
from engine.formats.inputs import Input
from engine.formats.inventory import Part, only_fit
from engine.formats.options import Role
from engine.formats.text.column_names import (
    mentions_label,
    name_suggests,
    names_lengths,
    names_mask,
    names_places,
)
from engine.formats.text.table import Column, Table, bag_column
from engine.runtime.arrays import Array, Ints, Matrix
from engine.runtime.errors import DataError
from . import cubes
from .companions import Companions
from .variables import (
    ROW_BYTES,
    Variables,
    check_declared,
    is_matrix,
    is_numeric,
    is_vector,
    last_part,
    n_values,
    oriented,
    per_instance,
    stacked,
    vector,
    with_shapes,
)

_FEATURE_NAMES = ("features", "feats", "x", "data", "bags", "instances", "embeddings")


def table_from(variables: Variables, source: Input, *, in_pages: bool = False) -> Table:
    """`in_pages` says that the last axis of a 3-D array is as likely to hold bags as the first."""
    source.used_options |= {"variable", "transposed"}
    for value in variables.values():
        check_declared(value)
    grids = {name: grid for name, v in variables.items() if (grid := _bags_in(v)) is not None}
    sets = _possible_features([n for n, v in variables.items() if n in grids or is_cube(v)], True)
    matrices = _possible_features([n for n, v in variables.items() if is_matrix(v)], not sets)
    if matrices and all(mentions_label(name) for name in sets):
        sets = []
    name = source.decide(
        "variable",
        lambda: _features_among(sets or matrices, sets + matrices, variables, source),
        variables.__contains__,
    )
    source.inventory.uses(Part.VARIABLE, name)
    others = {key: value for key, value in variables.items() if key != name}
    if name in grids:
        table = _from_cells(grids[name], others, source)
    elif is_cube(variables[name]):
        table = _from_cube(name, variables[name], others, source, in_pages)
    elif is_numeric(variables[name]) and variables[name].ndim == 2:
        table = _from_matrix(variables[name], others, source)
    else:
        raise Question(
            f"{with_shapes({name: variables[name]})} is not a matrix.",
            "variable",
            advice="Pass another --variable.",
        )
    if len(sets + matrices) > 1:
        table.choices["variable"] = tuple(sets + matrices)
    return table


def is_cube(value: Any) -> bool:
    return (
        isinstance(value, np.ndarray) and value.ndim == 3 and is_numeric(value) and value.size > 0
    )


def _possible_features(names: list[str], or_labels: bool) -> list[str]:
    """Never coordinates or masks. Arrays named like labels count only as a last resort."""
    names = [n for n in names if not names_places(last_part(n)) and not names_mask(last_part(n))]
    plain = [name for name in names if not mentions_label(name.rpartition(".")[2])]
    return plain or (names if or_labels else [])


def _features_among(
    fits: list[str], choices: list[str], variables: Variables, source: Input
) -> str:
    wanted = source.options.variable
    if wanted in variables:
        return str(wanted)
    if wanted is not None and source.options.like is None:
        raise not_among("variable", wanted, list(variables), choices)
    if not fits:
        raise DataError(
            f"No variable holds features; there are {with_shapes(variables) or 'none'}."
        )
    named = [name for name in fits if last_part(name) in _FEATURE_NAMES]
    fact = "Several variables could hold the features: {}."
    return only_fit(named if len(named) == 1 else fits, "variable", fact)


def _bags_in(value: Any) -> Array | None:
    """The cells as one row per bag, with the bag in the first column, if they are bags."""
    if not isinstance(value, np.ndarray) or not value.size:
        return None
    if value.dtype != object or value.ndim not in (1, 2):
        return None
    grids = [value.reshape(-1, 1)] if max(value.shape) == value.size else [value, value.T]
    if value.shape == (1, 2) and is_numeric(value[0, 1]) and n_values(value[0, 1]) == 1:
        grids = [value]  # one bag and its label
    for grid in sorted(grids, key=len, reverse=True):
        for position, cells in enumerate(grid.T):
            if not all(is_numeric(cell) and cell.ndim == 2 for cell in cells):
                continue
            scalars = sum(n_values(cell) == 1 for cell in cells)
            # A few cells with a lone number among them are one bag and its label.
            if scalars < len(cells) and not (scalars and len(grids) > 1 and len(cells) <= 3):
                return np.roll(grid, -position, axis=1)
    return None


def _from_cube(name: str, cube: Array, others: Variables, source: Input, in_pages: bool) -> Table:
    axis = source.decide(
        "bag_axis", lambda: cubes.bag_axis(name, cube, others, source, in_pages=in_pages)
    )
    cube = np.moveaxis(cube, axis, 0)
    check_free_memory(len(cube) * 2 * ROW_BYTES)
    transposed = source.options.transposed
    if transposed is None:
        transposed = source.decide(
            "transposed_by_mask", lambda: cubes.holds_instances_in_columns(cube, others)
        )
    matrix, sizes = stacked(list(cube), lambda index: f"Bag {index + 1}", source, transposed)
    by_row = {
        key: list(cells)
        for key, value in others.items()
        if isinstance(value, np.ndarray)
        and not is_vector(value)
        and (cells := cubes.as_cells(value, len(sizes), sizes[0], axis)) is not None
    }
    return _with_companions(Companions(others, matrix, source), sizes, by_row)


def _from_cells(grid: Array, others: Variables, source: Input) -> Table:
    matrix, sizes = stacked(list(grid[:, 0]), lambda index: f"Bag {index + 1}", source)
    own = {f"cell_{position}": cells for position, cells in enumerate(grid.T[1:], 2)}
    source.inventory.holds(Part.VARIABLE, own)
    found, by_row = Companions(others | own, matrix, source), {}
    for name, value in found.variables.items():
        if _is_cell_per_bag(value, len(sizes)) and not is_vector(value):
            cells = [_by_row(c, size) for c, size in zip(value.flat, sizes, strict=True) if size]
            shapes = {None if cell is None else cell.shape[1:] for cell in cells}
            if len(shapes) == 1 and None not in shapes:
                by_row[name] = cells
    return _with_companions(found, sizes, by_row, frozenset(own))


def _is_cell_per_bag(value: Any, count: int) -> bool:
    is_cells = isinstance(value, np.ndarray) and value.dtype == object
    return is_cells and value.size == count == max(value.shape, default=0)


def _by_row(cell: Any, size: int) -> Array | None:
    if is_vector(cell) and n_values(cell) == size:
        column = vector(cell)
        return column.texts() if column.numbers is None else column.numbers
    if isinstance(cell, np.ndarray) and cell.ndim == 2 and size in cell.shape:
        return cell if len(cell) == size else cell.T
    return None


def _with_companions(
    found: Companions, sizes: Ints, by_row: dict[str, Any], own: frozenset[str] = frozenset()
) -> Table:
    """`by_row` has, bag by bag, the arrays that fit the rows. `own` are cells beside the bags'."""
    count, about = len(sizes), {}
    owner = np.repeat(np.arange(count), sizes)
    rows = {name: _joined_rows(cells) for name, cells in by_row.items()}
    left = {
        n: v
        for n, v in found.variables.items()
        if n not in rows or not found.take_row_values(n, rows[n])
    }
    for name, value in left.items():
        is_label = name in own or mentions_label(name.rpartition(".")[2])
        if is_vector(value) and n_values(value) == count:
            if not found.take_lengths(name, value, sizes):
                about[name] = vector(value, name=found.title(name))
                found.used(name)
            continue
        several = []
        if name in rows and rows[name].ndim == 1 and is_label:
            marks = Column.of(rows[name], name=found.title(name))
            marks.role = Role.INSTANCE_LABEL if marks.n_distinct <= 2 else Role.IGNORE
            found.columns.append(marks)
            found.used(name)
            if len(set(sizes.tolist())) > 1 or name in own:
                continue
            marks.role, marks.per_bag = None, True  # or it has as many labels as a bag has rows
        if _is_cell_per_bag(value, count) and is_label:
            several = found.label_lists(name, np.ravel(value))
        found.add_per_bag(several or found.label_matrix(name, value, count), owner)
    ids = _bag_names(about, count)
    found.add_per_bag(list(about.values()), owner)
    columns = sorted(found.columns, key=lambda column: not column.per_bag)
    table = Table.around(found.matrix, [bag_column(ids, sizes), *columns])
    return replace(table, padding=found.padding)


def _joined_rows(cells: list[Array]) -> Array:
    is_text = any(cell.dtype.kind not in "biuf" for cell in cells)
    return np.concatenate([cell.astype(str) for cell in cells] if is_text else cells)


def _bag_names(about: dict[str, Column], count: int) -> Any:
    """Takes them out of `about`, if they are there."""
    for name, column in about.items():
        short = last_part(name)
        is_name = column.is_text or name_suggests(short, Role.BAG) or "id" in short
        unique = column.n_distinct == count > 2 * (len(about) == 1)
        if is_name and unique and not name_suggests(short, Role.LABEL):
            return about.pop(name).texts().tolist()
    return range(1, count + 1)


def _from_matrix(matrix: Matrix, others: Variables, source: Input) -> Table:
    vectors = {name: value for name, value in others.items() if is_vector(value)}
    name, bag = _bag_ids(matrix, vectors, source)
    if bag is None:
        return _as_table(matrix, vectors, source)
    matrix = oriented(matrix, len(bag.values), source)
    if is_sparse(matrix):  # MATLAB users often store full data as sparse
        matrix = matrix.toarray() if 2 * matrix.nnz > n_values(matrix) else matrix.tocsr()
    found = Companions(others, matrix, source, [bag])
    found.used(name)
    n_rows, lengths = len(bag.values), (len(bag.values), bag.n_distinct)
    for key, value in others.items():
        rows = _by_row(value, n_rows) if key not in vectors or is_numeric(value) else None
        if key == name or (rows is not None and found.take_row_values(key, rows)):
            continue
        if key in vectors and n_values(value) in lengths:
            columns = [vector(value, name=found.title(key))]
            found.used(key)
        else:
            columns = found.label_matrix(key, value, n_rows)
            columns = columns or found.label_matrix(key, value, bag.n_distinct)
        for each in columns:
            column = per_instance(each, bag, source)
            roles = (Role.INSTANCE, Role.INSTANCE_LABEL)
            column.role = next((role for role in roles if name_suggests(column.name, role)), None)
            column.per_bag = column.role is None
            found.columns.append(column)
    return replace(Table.around(matrix, found.columns), padding=found.padding)


def _bag_ids(matrix: Matrix, vectors: Variables, source: Input) -> tuple[str, Column | None]:
    found = {name: vector(v) for name, v in vectors.items() if n_values(v) in matrix.shape}
    found = {name: column for name, column in found.items() if column.is_discrete}
    ids = [name for name in found if name_suggests(last_part(name), Role.BAG)]
    for name, value in vectors.items() if not ids else ():
        sizes = vector(value).numbers if names_lengths(last_part(name)) else None
        if name == "offsets" and is_numeric(value) and n_values(value) > 1:
            bounds = vector(value).values
            sizes = np.diff(bounds) if bounds[0] == 0 else None
        if sizes is not None and sizes.min() >= 1 and np.floor(sizes).sum() in matrix.shape:
            return name, bag_column(range(1, len(sizes) + 1), sizes.astype(np.int64))
    ids = ids or [
        name
        for name, column in found.items()
        if 2 < column.n_distinct < len(column.values)
        and not name_suggests(last_part(name), Role.LABEL)
    ]
    if source.options.bag in found:
        ids = [str(source.options.bag)]
    if not ids:
        return "", None
    name = only_fit(ids, "bag", "Any of {} could hold the bag ids.")
    return name, replace(found[name], name=name, role=Role.BAG)


def _as_table(matrix: Matrix, vectors: Variables, source: Input) -> Table:
    """The bags must be among the matrix's own columns."""
    if is_sparse(matrix):
        raise DataError("No variable groups the instances into bags.")
    plain = Table.around(matrix.T if source.options.transposed else matrix, [])
    labels = [
        name
        for name, value in vectors.items()
        if n_values(value) == plain.n_rows and name_suggests(last_part(name), Role.LABEL)
    ]
    source.inventory.uses(Part.VARIABLE, *labels)
    return Table(
        plain.columns + [vector(vectors[name], name=name, per_bag=True) for name in labels]
    )
