"""AnnData's .h5ad: cells are the instances, and the columns of `obs` give bags and labels."""

from dataclasses import replace
from typing import Any

import numpy as np

from engine.formats.arrays.npy import checked_csr
from engine.formats.arrays.streaming import table_around
from engine.formats.arrays.variables import vector
from engine.formats.errors import check_free_memory, shown
from engine.formats.inputs import Input
from engine.formats.inventory import Part, only_fit
from engine.formats.options import Role
from engine.formats.text.table import Column, Table, coordinate_columns
from engine.runtime import limits
from engine.runtime.arrays import Matrix
from engine.runtime.errors import DataError
from . import hdf5

_PLACES = ("obsm/spatial", "obsm/X_spatial")
_SPARSE_PARTS = ("data", "indices", "indptr")


def recognises(source: Input) -> bool:
    if not hdf5.recognises(source):
        return False
    with hdf5.walking(source) as walker:
        file = walker.file
        if "obs" not in list(file) or hdf5.is_link(file, "obs"):
            return False
        return "_index" in file["obs"].attrs


def read(source: Input) -> Table:
    source.used_options.add("variable")
    with hdf5.walking(source, lazy=True) as walker:
        file = walker.file
        parts = [
            path
            for name in list(file)
            if name not in ("obs", "var")
            for path in _matrix_paths(file, name)
        ]
        source.inventory.holds(Part.VARIABLE, parts)
        places = [path for path in parts if path in _PLACES][:1]
        fits = [
            p
            for p in parts
            if p.startswith(("X", "layers/", "obsm/", "raw/X")) and p not in _PLACES
        ]
        name = source.decide("variable", lambda: _choose_features(fits, source), fits.__contains__)
        source.inventory.uses(Part.VARIABLE, name, *places)
        matrix, columns = _matrix(_node_at(file, name), walker), _obs(_node_at(file, "obs"), walker)
        for path in places:
            columns += coordinate_columns(walker.stored(_node_at(file, path)))
        names = [] if name.startswith("obsm/") else _gene_names(name, walker)
    table = table_around(matrix, columns, source, declared=True)
    if len(names) == matrix.shape[1]:
        table.name_features(names)
    if len(fits) > 1:
        table.choices["variable"] = tuple(fits)
    return table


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
    if kind not in ("csr_matrix", "csc_matrix"):
        matrix = walker.value(node, 0)
        if getattr(matrix, "ndim", 0) != 2:
            raise DataError(f"{shown(node.name)} is not a matrix.")
        return matrix
    height, width = map(int, node.attrs["shape"])
    limits.check_shape(height, width)
    values, indices, starts = (walker.stored(_node_at(node, part)) for part in _SPARSE_PARTS)
    if kind == "csr_matrix":
        return checked_csr(values, indices, starts, (height, width))
    check_free_memory(8 * height + 16 * len(values))
    return checked_csr(values, indices, starts, (width, height)).T.tocsr()


def _obs(frame: Any, walker: hdf5.Walker) -> list[Column]:
    index = _text(frame.attrs["_index"])
    names = [_text(name) for name in frame.attrs.get("column-order", [])]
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
