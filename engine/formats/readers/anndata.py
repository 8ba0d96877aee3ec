"""AnnData's .h5ad: cells are the instances, and the columns of `obs` give bags and labels."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from engine.formats.arrays.npy import checked_csr
from engine.formats.arrays.streaming import table_around
from engine.formats.arrays.variables import is_numeric, vector, with_shapes
from engine.formats.errors import check_free_memory, shown
from engine.formats.inputs import Input
from engine.formats.inventory import Part, only_fit
from engine.formats.options import Role
from engine.formats.text.column_names import normalized
from engine.formats.text.table import Column, Table, coordinate_columns
from engine.runtime import limits
from engine.runtime.arrays import Array, Matrix
from engine.runtime.errors import DataError
from . import hdf5

_PLACES = ("obsm/spatial", "obsm/X_spatial")
_TILE_SPEC = "uns/tile_spec"  # says how a slide was cut into tiles, whose corners are given
_SLIDES = "uns/spatial"
_SPOT_DIAMETER = "scalefactors/spot_diameter_fullres"
_AXES = (("x", "y"), ("pxlcolinfullres", "pxlrowinfullres"), ("imagecol", "imagerow"))
_SPARSE_PARTS = ("data", "indices", "indptr")


def recognises(source: Input) -> bool:
    if not hdf5.recognises(source):
        return False
    with hdf5.walking(source) as walker:
        file = walker.file
        if "obs" not in list(file) or hdf5.is_link(file, "obs"):
            return False
        return "_index" in file["obs"].attrs


class Parts(NamedTuple):
    matrix: Matrix
    feature_names: list[str] | None
    columns: list[Column]  # of `obs`
    coordinates: Array | None
    tile_size: Array | None  # for each row
    variables: list[str]  # all that could hold the features


def read(source: Input) -> Table:
    parts = parts_of(source)
    places = [] if parts.coordinates is None else coordinate_columns(parts.coordinates)
    table = table_around(parts.matrix, parts.columns + places, source, declared=True)
    table.tile_size = parts.tile_size
    if parts.feature_names:
        table.name_features(parts.feature_names)
    if len(parts.variables) > 1:
        table.choices["variable"] = tuple(parts.variables)
    return table


def parts_of(source: Input) -> Parts:
    source.used_options.add("variable")
    with hdf5.walking(source, lazy=True) as walker:
        file = walker.file
        paths = [
            path
            for name in list(file)
            if name not in ("obs", "var")
            for path in _matrix_paths(file, name)
        ]
        source.inventory.holds(Part.VARIABLE, paths)
        places = [path for path in paths if path in _PLACES][:1]
        fits = [
            path
            for path in paths
            if path.startswith(("X", "layers/", "obsm/", "raw/X")) and path not in _PLACES
        ]
        name = source.decide("variable", lambda: _choose_features(fits, source), fits.__contains__)
        source.inventory.uses(Part.VARIABLE, name, *places)
        matrix, columns = _matrix(_node_at(file, name), walker), _obs(_node_at(file, "obs"), walker)
        names = [] if name.startswith("obsm/") else _gene_names(name, walker)
        points = _coordinates(_node_at(file, places[0]), walker) if places else None
        sizes = _tile_sizes(paths, columns, walker) if places else None
    if points is not None:
        if len(points) != matrix.shape[0]:
            raise DataError(
                f"It has {len(points):,} coordinates for {matrix.shape[0]:,} instances."
            )
        source.found.centred = _TILE_SPEC not in paths  # as spots and cells are
    return Parts(
        matrix, names if len(names) == matrix.shape[1] else None, columns, points, sizes, fits
    )


def _coordinates(node: Any, walker: hdf5.Walker) -> Array:
    """With x first."""
    if _encoding(node) != "dataframe":
        points = walker.stored(node)
        if points.ndim != 2:
            raise DataError(f"{with_shapes({node.name: points})} is no matrix of coordinates.")
        return points
    names = _column_names(node)
    for pair in _AXES:
        if len(found := [n for axis in pair for n in names if normalized(n) == axis]) == 2:
            return _frame_values(node, found, walker)
    return _frame_values(node, names, walker)


def _frame_values(frame: Any, names: list[str], walker: hdf5.Walker) -> Array:
    numbers = [_column(frame, name, walker).numbers for name in names]
    if not numbers or any(each is None for each in numbers):
        raise DataError(f"The data frame {shown(frame.name)} does not hold only numbers.")
    return np.column_stack([each for each in numbers if each is not None])


def _tile_sizes(paths: list[str], obs: list[Column], walker: hdf5.Walker) -> Array | None:
    """For each row, in pixels: the width of the tiles, or the diameter of its slide's spots."""

    def size_at(path: str) -> float:
        node = walker.file
        for name in path.split("/"):
            if not hasattr(node, "keys") or hdf5.is_link(node, name):
                return np.nan
            node = node[name]
        value = walker.value(node, 0)
        return float(value.item()) if is_numeric(value) and value.size == 1 else np.nan

    if _TILE_SPEC in paths:
        walker.source.inventory.uses(Part.VARIABLE, _TILE_SPEC)
        sizes = {"": size_at(f"{_TILE_SPEC}/base_width")}
    elif _SLIDES in paths and hasattr(slides := _node_at(walker.file, _SLIDES), "keys"):
        sizes = {name: size_at(f"{_SLIDES}/{name}/{_SPOT_DIAMETER}") for name in slides}
    else:
        return None
    if not any(0 < size < np.inf for size in sizes.values()):
        return None
    if len(set(sizes.values())) == 1:
        return np.full(len(obs[0].values), max(sizes.values()))
    for column in obs:
        if column.words and set(column.words) <= set(sizes):
            return column.by_word([sizes[word] for word in column.words])
    return None


def _choose_features(fits: list[str], source: Input) -> str:
    if not fits:
        raise DataError("It has no matrix X, and no other features.")
    wanted = source.options.variable
    wanted = next((path for path in fits if path.rpartition("/")[2] == wanted), wanted)
    if source.options.variable in fits:
        wanted = source.options.variable
    if wanted is None and "X" in fits:
        return "X"
    return only_fit(fits, "variable", "Any of {} could hold the features.", wanted)


def _matrix_paths(file: Any, name: str) -> list[str]:
    import h5py

    if name == "X" or hdf5.is_link(file, name) or not isinstance(file[name], h5py.Group):
        is_null = not hdf5.is_link(file, name) and _encoding(file[name]) == "null"
        return [] if is_null else [name]
    return [f"{name}/{key}" for key in file[name]]


def _node_at(group: Any, path: str) -> Any:
    for name in path.split("/"):
        if hdf5.is_link(group, name):
            raise DataError(f"{shown(path)} is missing, or is only a link.")
        group = group[name]
    return group


def _text(value: Any) -> str:
    return value.decode() if isinstance(value, bytes) else str(value)


def _encoding(node: Any) -> str:
    return _text(node.attrs.get("encoding-type", ""))


def _matrix(node: Any, walker: hdf5.Walker) -> Matrix:
    kind = _encoding(node)
    if kind == "dataframe":
        return _frame_values(node, _column_names(node), walker)
    if kind not in ("csr_matrix", "csc_matrix"):
        matrix = walker.value(node, 0)
        if getattr(matrix, "ndim", 0) != 2:
            raise DataError(f"{with_shapes({node.name: matrix})} is not a matrix.")
        return matrix
    height, width = map(int, node.attrs["shape"])
    limits.check_shape(height, width)
    values, indices, starts = (walker.stored(_node_at(node, part)) for part in _SPARSE_PARTS)
    if kind == "csr_matrix":
        return checked_csr(values, indices, starts, (height, width))
    check_free_memory(8 * height + 16 * len(values))
    return checked_csr(values, indices, starts, (width, height)).T.tocsr()


def _column_names(frame: Any) -> list[str]:
    return [_text(name) for name in frame.attrs.get("column-order", [])]


def _obs(frame: Any, walker: hdf5.Walker) -> list[Column]:
    index, names = _text(frame.attrs["_index"]), _column_names(frame)
    return [
        replace(_column(frame, index, walker), name="instance", role=Role.INSTANCE),
        *(replace(_column(frame, name, walker), name=name, aside=True) for name in names),
    ]


def _column(frame: Any, name: str, walker: hdf5.Walker) -> Column:
    def stored(path: str) -> Any:
        return walker.stored(_node_at(frame, path))

    node = _node_at(frame, name)
    if _encoding(node).startswith("nullable"):
        column = vector(stored(f"{name}/values")).as_text()
        return replace(column, values=np.where(stored(f"{name}/mask"), -1, column.values))
    if _encoding(node) == "categorical":
        codes, categories = stored(f"{name}/codes"), _column(node, "categories", walker)
    elif "categories" in node.attrs:  # before AnnData 0.8
        codes, categories = stored(name), vector(stored(f"__categories/{name}"))
    else:
        return vector(stored(name))
    words = categories.texts().tolist()
    if codes.ndim != 1 or ((codes < -1) | (codes >= len(words))).any():
        raise ValueError(f"the codes of {name} do not fit its categories")
    return Column(codes.astype(np.int64), words, nominal=True)


def _gene_names(matrix: str, walker: hdf5.Walker) -> list[str]:
    group = walker.file["raw"] if matrix.startswith("raw/") else walker.file
    if "var" not in list(group):
        return []
    frame = _node_at(group, "var")
    return list(_column(frame, _text(frame.attrs["_index"]), walker).texts().tolist())
