"""NumPy's .npz and .npy files. Pickled objects in them are never loaded."""

import io
import json
import struct
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import IO, Any

import numpy as np

from engine.data.schema import Schema
from engine.formats.arrays import npy
from engine.formats.arrays.array_files import (
    holds_several_bags,
    table_of_named_bags,
    table_of_one_bag,
)
from engine.formats.arrays.companions import Companions
from engine.formats.arrays.many_bags import table_from
from engine.formats.arrays.on_disk import RawMatrix
from engine.formats.arrays.one_bag import feature_variables
from engine.formats.arrays.streaming import stays_on_disk, table_around
from engine.formats.arrays.variables import Variables, is_transposed, vector
from engine.formats.errors import damaged
from engine.formats.inputs import Input, stem_of
from engine.formats.inventory import Part
from engine.formats.options import Role
from engine.formats.text.column_names import names_group, names_places
from engine.formats.text.table import Column, Table, bag_column, coordinate_columns, spread
from engine.formats.unpack_limit import BLOCK_BYTES
from engine.runtime.arrays import Array, Matrix
from engine.runtime.errors import DataError

SIGNATURE = b"\x93NUMPY"
SPARSE_PARTS = ("X_data", "X_indices", "X_indptr", "X_shape")
SCHEMA = "milgui_schema"  # the array in which `save` keeps the schema, as JSON
LABEL_COLUMNS = "label_columns"  # the arrays of a time and an event, or of several labels
_MEMBER_HEADER = struct.Struct("<26xHH")  # of a zip file: the lengths of a name and its extras
_ADVICE = (
    "Data of any size can stay on disk as a folder with an .npy or .h5 file per bag, or as "
    "features.npy beside bag_ids.npy and labels.npy."
)


def recognises(source: Input) -> bool:
    if source.members:
        return all(name.endswith(".npy") and "/" not in name for name in source.members)
    return source.head.startswith(SIGNATURE)


def read(source: Input) -> Table:
    if not source.members:
        if (table := _streamed_cube(source)) is not None:
            return table
        array = read_npy(source)
        like = source.options.like
        if like is not None and array.shape[1:] == (like.n_features,):
            return Table.around(array, [bag_column([stem_of(source.path)], [len(array)])])
        return table_from({"X": array}, source)
    if "offsets.npy" not in source.members:
        variables = read_npz(source)
        if (table := table_of_named_bags(variables, source)) is not None:
            return table
        is_slide = any(map(names_places, variables)) and feature_variables(variables)
        if is_slide and not holds_several_bags(variables, source) and source.options.bag is None:
            return table_of_one_bag(variables, source)
        return table_from(variables, source)
    streamed = _streamed_member("X.npy", source)
    return _from_offsets(read_npz(source, streamed), source)


def read_npy(source: Input) -> Array:
    with source.open() as file, damaged("NumPy file"):
        return _array(file, _length(file), source)


def locate_npy(source: Input) -> Matrix:
    """A matrix of numbers stays in the file for now. Anything else is read."""
    header = _own_header(source)
    if header is not None and header.shape[:-2] in ((), (1,)):
        matrix = _matrix_in_file(header._replace(shape=header.shape[-2:]), 0, source)
        if matrix is not None:
            return matrix
    return read_npy(source)


def read_npz(source: Input, streamed: RawMatrix | None = None) -> Variables:
    """`streamed` stands for the array X, which is then not read."""
    variables: Variables = {} if streamed is None else {"X": streamed}
    with source.open() as file, damaged("NumPy file"), zipfile.ZipFile(file) as archive:
        for info in map(archive.getinfo, source.members):
            if (name := info.filename.removesuffix(".npy")) not in variables:
                with archive.open(info) as member:
                    variables[name] = _array(member, info.file_size, source)
    source.inventory.holds(Part.VARIABLE, variables)
    return variables


def member_start(file: IO[bytes], info: zipfile.ZipInfo) -> int:
    """Where the bytes of a zip file's member lie."""
    file.seek(info.header_offset)
    lengths = _MEMBER_HEADER.unpack(file.read(_MEMBER_HEADER.size))
    return int(file.tell() + sum(lengths))


def _length(file: IO[bytes]) -> int:
    length = file.seek(0, io.SEEK_END)
    file.seek(0)
    return length


def _array(file: IO[bytes], length: int, source: Input) -> Array:
    report = partial(source.monitor.report, f"Reading {source.path.name}")
    return npy.read_array(file, length, report, _ADVICE)


def _own_header(source: Input) -> npy.Header | None:
    if source.compression:
        return None
    with source.open() as file, damaged("NumPy file"):
        return npy.read_header(file, _length(file))


def _matrix_in_file(header: npy.Header, start: int, source: Input) -> RawMatrix | None:
    """The matrix whose header lies at `start` in the file, if it is one."""
    if len(header.shape) != 2 or 0 in header.shape or header.dtype.kind not in "biuf":
        return None
    height, width = header.shape
    shape = (width, height) if header.fortran else (height, width)
    matrix = RawMatrix(source.path, shape, header.dtype, start + header.length)
    return matrix.T if header.fortran else matrix


def _streamed_member(name: str, source: Input) -> RawMatrix | None:
    """A matrix in an .npz file, if it can and should stay there."""
    if name not in source.members or source.compression:
        return None
    with source.open() as file, damaged("NumPy file"), zipfile.ZipFile(file) as archive:
        info = archive.getinfo(name)
        if info.compress_type != zipfile.ZIP_STORED:
            return None
        start = member_start(file, info)
        capacity = min(info.file_size, info.compress_size, _length(file) - start)
        with archive.open(info) as member:
            matrix = _matrix_in_file(npy.read_header(member, capacity), start, source)
            if matrix is None or not stays_on_disk(matrix, source):
                return None
            while member.read(BLOCK_BYTES):  # reaching the end verifies the checksum
                source.monitor.report(f"Checking {source.path.name}", member.tell() / capacity)
    return matrix


def _streamed_cube(source: Input) -> Table | None:
    """Bags x instances x features, if that can and should stay in the file."""
    header = _own_header(source)
    if header is None or len(header.shape) != 3 or header.fortran:
        return None
    if source.options.bag_axis not in (None, 1):
        return None
    source.used_options.add("bag_axis")
    count, size, width = header.shape
    matrix = _matrix_in_file(header._replace(shape=(count * size, width)), 0, source)
    if matrix is None or not stays_on_disk(matrix, source):
        return None
    if is_transposed([(size, width)], source):
        return None
    return table_around(matrix, [bag_column(range(1, count + 1), size)], source)


def _from_offsets(variables: Variables, source: Input) -> Table:
    """The layout that `save` writes, in which bag i is `X[offsets[i]:offsets[i + 1]]`."""
    features = _features(variables)
    if SCHEMA in variables:
        source.inventory.uses(Part.VARIABLE, SCHEMA)
        with damaged("NumPy file"):
            source.found.original = Schema.from_json(json.loads(variables[SCHEMA].tobytes()))
    source.inventory.uses(
        Part.VARIABLE, "X", "offsets", "coordinates", "feature_names", *SPARSE_PARTS
    )
    if features.ndim != 2:
        raise DataError(f"X must be 2-D (instances × features), but is {features.ndim}-D.")
    arrays = _OtherArrays(variables, _bag_sizes(variables["offsets"], features.shape[0]), source)
    companions = Companions(variables, features, source)
    columns = [arrays.bag(), *arrays.labels_and_groups(companions), *arrays.named_by_save()]
    tile_size = arrays.tile_size()
    has_label = any(column.role == Role.LABEL for column in columns)
    columns += arrays.left_over(companions, has_label=has_label)
    table = table_around(features, columns + companions.columns, source, declared=True)
    table.padding, table.tile_size = companions.padding, tile_size
    if "feature_names" in variables:
        names = arrays.column("feature_names", features.shape[1], "features")
        table.name_features(names.texts().tolist())
    table.place = lambda row: f"row {row + 1} of X"
    return table


def _bag_sizes(stored: Array, n_instances: int) -> Array:
    offsets = np.ravel(stored)
    are_whole = offsets.dtype.kind in "iuf" and np.all(offsets == np.floor(offsets))
    if not are_whole or len(offsets) < 2 or offsets[0] != 0 or offsets[-1] != n_instances:
        raise DataError(
            f"The offsets must be whole numbers from 0 to the number of instances, {n_instances:,}."
        )
    if len(empty := np.flatnonzero(offsets[1:] <= offsets[:-1])):
        raise DataError(f"Bag {empty[0]} has no instances: the offsets must increase.")
    return np.diff(offsets.astype(np.int64))


class _OtherArrays:
    """Turns the arrays beside `X` and `offsets` into columns with a value for each instance."""

    def __init__(self, variables: Variables, sizes: Array, source: Input) -> None:
        self.variables, self.sizes, self.source = variables, sizes, source
        self.bag_of_row = np.repeat(np.arange(len(sizes)), sizes)

    def column(self, name: str, length: int, unit: str) -> Column:
        """The array as it is stored. `NAME_known` is false where a value is missing."""
        column = vector(self.variables[name], name=name, exact=True)
        self.source.inventory.uses(Part.VARIABLE, name, f"{name}_known")
        if len(column.values) != length:
            raise DataError(f"{name} has {len(column.values):,} values for {length:,} {unit}.")
        known = self.variables.get(f"{name}_known")
        if known is None or known.shape != (length,):
            return column
        return spread(column, np.where(known.astype(bool), np.arange(length), -1))

    def _per_bag(self, key: str, **details: Any) -> Column:
        return spread(self.column(key, len(self.sizes), "bags"), self.bag_of_row, **details)

    def _per_instance(self, key: str, **details: Any) -> Column:
        return replace(self.column(key, len(self.bag_of_row), "instances"), **details)

    def bag(self) -> Column:
        if "ids" not in self.variables:
            return bag_column(range(len(self.sizes)), self.sizes)
        return bag_column(list(self.column("ids", len(self.sizes), "bags").texts()), self.sizes)

    def labels_and_groups(self, companions: Companions) -> Iterator[Column]:
        for name in ("y", "labels"):
            several = companions.label_matrix(name, self.variables.get(name), len(self.sizes))
            if several:
                yield from (spread(each, self.bag_of_row, per_bag=True) for each in several)
            elif name in self.variables:
                yield self._per_bag(name, role=Role.LABEL)
        if "groups" in self.variables:
            yield self._per_bag("groups", role=Role.GROUP)
        if not {"y", "labels"} & set(self.variables):  # so that instance labels do not stand in
            yield Column(np.full(len(self.bag_of_row), -1), [], "y", Role.LABEL)

    def named_by_save(self) -> Iterator[Column]:
        variables = self.variables
        if "instance_ids" in variables:
            yield self._per_instance("instance_ids", role=Role.INSTANCE)
        if "instance_labels" in variables:
            yield self._per_instance("instance_labels", role=Role.INSTANCE_LABEL)
        if "coordinates" in variables:
            yield from coordinate_columns(np.atleast_2d(variables["coordinates"].T).T)
        for key, name in _named_columns(LABEL_COLUMNS, variables, self.source).items():
            yield self._per_bag(key, name=name, per_bag=True)
        for key, name in _named_columns("carried", variables, self.source).items():
            yield self._per_instance(key, name=name, role=Role.CARRY)
        for key, name in _named_columns("bag_columns", variables, self.source).items():
            yield self._per_bag(key, name=name, role=Role.IGNORE)

    def tile_size(self) -> Array | None:
        if "tile_size" not in self.variables:
            return None
        sizes = self.column("tile_size", len(self.sizes), "bags").numbers
        return None if sizes is None else sizes[self.bag_of_row]

    def left_over(self, companions: Companions, *, has_label: bool) -> Iterator[Column]:
        """The other arrays with a value per bag. Those with one per instance go to `companions`."""
        for name in self.source.inventory.unused(Part.VARIABLE):
            value = self.variables[name]
            if value.shape[:1] == self.bag_of_row.shape and companions.take_row_values(name, value):
                continue
            if value.shape == self.sizes.shape:
                # It may be the group, but is no rival to the labels.
                role = None if has_label or names_group(name) else Role.IGNORE
                yield self._per_bag(name, per_bag=True, role=role)


def _named_columns(field: str, variables: Variables, source: Input) -> dict[str, str]:
    """The name of each array that `save` has numbered."""
    source.inventory.uses(Part.VARIABLE, f"{field}_names")
    names = vector(variables.get(f"{field}_names", np.empty(0))).texts().tolist()
    return {key: name for j, name in enumerate(names) if (key := f"{field}_{j}") in variables}


def _features(variables: Variables) -> Any:
    if "X" in variables:
        return variables["X"]
    if not all(part in variables for part in SPARSE_PARTS):
        raise DataError("It has offsets, but no array X of features.")
    with damaged("sparse matrix"):
        return npy.checked_csr(*(variables[part] for part in SPARSE_PARTS))
