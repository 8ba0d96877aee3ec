"""NumPy's .npz and .npy files. Pickled objects in them are never loaded."""

import io
import math
import zipfile
from typing import IO, Any

import numpy as np

from ..arrays import Array
from ..errors import DataError
from .hdf5 import coordinate_columns
from .options import Role
from .problems import damaged
from .source import Source, stem_of
from .table import Column, Table, bag_column, spread
from .variables import Variables, table_from, vector

SIGNATURE = b"\x93NUMPY"
SPARSE_PARTS = ("X_data", "X_indices", "X_indptr", "X_shape")
_BLOCK_BYTES = 1 << 24


def recognises(source: Source) -> bool:
    if source.members:
        return all(name.endswith(".npy") and "/" not in name for name in source.members)
    return source.head.startswith(SIGNATURE)


def read(source: Source) -> Table:
    if not source.members:
        array = read_npy(source)
        like = source.options.like
        if like is not None and array.shape[1:] == (like.n_features,):
            return Table.around(array, [bag_column([stem_of(source.path)], [len(array)])])
        return table_from({"X": array}, source)
    variables = read_npz(source)
    return _own_layout(variables) if "offsets" in variables else table_from(variables, source)


def read_npy(source: Source) -> Array:
    with source.open() as file, damaged("NumPy file"):
        return _array(file, source)


def read_npz(source: Source) -> Variables:
    variables = {}
    with source.open() as file, damaged("NumPy file"), zipfile.ZipFile(file) as archive:
        for name in source.members:
            with archive.open(name) as member:
                variables[name.removesuffix(".npy")] = _array(member, source)
    return variables


def _array(file: IO[bytes], source: Source) -> Array:
    """Like `np.load`, but memory grows with what the file holds, not with what it declares."""
    formats: Any = np.lib.format
    first = formats.read_magic(file) == (1, 0)
    read_header = formats.read_array_header_1_0 if first else formats.read_array_header_2_0
    shape, fortran, dtype = read_header(file)
    if dtype.hasobject:
        raise DataError(
            "It holds pickled Python objects, which could run code and are never loaded. "
            "Save plain arrays instead: np.savez(path, X=X, offsets=offsets, y=y)."
        )
    size, content = math.prod(shape) * dtype.itemsize, io.BytesIO()
    while block := file.read(_BLOCK_BYTES):
        content.write(block)
        source.monitor.report(
            f"Reading {source.path.name}", min(content.tell() / max(size, 1), 1.0)
        )
    array = np.frombuffer(content.getbuffer()[:size], dtype)
    return array.reshape(shape, order="F" if fortran else "C")


def _own_layout(variables: Variables) -> Table:
    features = _features(variables)
    offsets = np.ravel(variables["offsets"])
    if features.ndim != 2:
        raise DataError(f"X must be 2-D (instances × features), but is {features.ndim}-D.")
    whole = (
        offsets.dtype.kind in "iuf" and len(offsets) > 1 and np.all(offsets == np.floor(offsets))
    )
    if not whole or offsets[0] != 0 or offsets[-1] != features.shape[0]:
        raise DataError(
            f"The offsets must be whole numbers from 0 to the number of instances, "
            f"{features.shape[0]:,}."
        )
    if len(empty := np.flatnonzero(offsets[1:] <= offsets[:-1])):
        raise DataError(f"Bag {empty[0]} has no instances: the offsets must increase.")
    sizes: Array = np.diff(offsets.astype(np.int64))
    owner = np.repeat(np.arange(len(sizes)), sizes)

    def stored(name: str, length: int, per: str) -> Column:
        column = vector(variables[name], name=name)
        if len(column.values) != length:
            raise DataError(f"{name} has {len(column.values):,} values for {length:,} {per}.")
        if f"{name}_known" in variables and variables[f"{name}_known"].shape == (length,):
            known = variables[f"{name}_known"].astype(bool)
            return spread(column, np.where(known, np.arange(length), -1))
        return column

    ids = stored("ids", len(sizes), "bags").texts() if "ids" in variables else range(len(sizes))
    columns = [bag_column(list(ids), sizes)]
    for name, role in (("y", Role.LABEL), ("labels", Role.LABEL), ("groups", Role.GROUP)):
        if name in variables:
            columns.append(spread(stored(name, len(sizes), "bags"), owner, role=role))
    if not {"y", "labels"} & set(variables):  # so that instance labels do not stand in
        columns.append(Column(np.full(len(owner), -1), [], "y", Role.LABEL))
    for name, role in (("instance_ids", Role.INSTANCE), ("instance_labels", Role.INSTANCE_LABEL)):
        if name in variables:
            columns.append(stored(name, len(owner), "instances"))
            columns[-1].role = role
    if "coordinates" in variables:
        columns += coordinate_columns(np.atleast_2d(variables["coordinates"].T).T)
    table = Table.around(features, columns, declared=True)
    if "feature_names" in variables:
        names = stored("feature_names", features.shape[1], "features").texts().tolist()
        table.block_names = names
        for column, name in zip([] if table.is_sparse else table.columns, names, strict=False):
            column.name = name
    table.place = lambda row: f"row {row + 1} of X"
    return table


def _features(variables: Variables) -> Any:
    if "X" in variables:
        return variables["X"]
    if not all(part in variables for part in SPARSE_PARTS):
        raise DataError("It has offsets, but no array X of features.")
    from scipy.sparse import csr_array

    *parts, shape = (variables[part] for part in SPARSE_PARTS)
    with damaged("sparse matrix"):
        matrix = csr_array(tuple(parts), shape=tuple(shape))
        matrix.check_format(full_check=True)
    return matrix
