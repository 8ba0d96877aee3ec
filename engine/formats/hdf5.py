"""HDF5: one bag as pathology pipelines write it, or named arrays as MATLAB 7.3 does."""

from typing import Any

import numpy as np

from ..arrays import Array
from ..errors import DataError
from .headers import squeezed, suggests
from .options import Role
from .problems import Question, damaged, listed, shown
from .source import Source, stem_of
from .table import Column, Table, bag_column
from .variables import Variables, is_numeric, table_from

SIGNATURE = b"\x89HDF\r\n\x1a\n"
_FEATURES = ("features", "feats", "embeddings")
_COORDINATES = ("coords", "coordinates")
_DEEPEST = 12
_BEST_COMPRESSION = 2000  # deflate cannot beat 1032 to 1


def recognises(source: Source) -> bool:
    return source.head.startswith(SIGNATURE)


def read(source: Source) -> Table:
    variables = read_variables(source)
    if any(suggests(name, Role.BAG) for name in variables):
        return table_from(variables, source)
    features, coordinates = one_bag(variables, source)
    axes = [] if coordinates is None else coordinate_columns(coordinates)
    bag = bag_column([stem_of(source.path)], [len(features)])
    return Table.around(features, [bag, *axes], declared=True)


def coordinate_columns(coordinates: Array) -> list[Column]:
    return [
        Column.of(axis, name=f"coordinate_{number}", role=Role.COORDINATE)
        for number, axis in enumerate(coordinates.T, 1)
    ]


def one_bag(variables: Variables, source: Source) -> tuple[Array, Array | None]:
    """A bag's features, and its instances' coordinates if it has any."""
    arrays = {
        name: value[0] if value.ndim == 3 and len(value) == 1 else value
        for name, value in variables.items()
        if isinstance(value, np.ndarray) and is_numeric(value)
    }
    arrays = {name: value for name, value in arrays.items() if value.ndim == 2}
    places = [name for name in arrays if squeezed(name).startswith(_COORDINATES)]
    others = [name for name in arrays if name not in places]
    found = [name for name in others if squeezed(name) in _FEATURES] or others
    if source.options.variable in arrays:
        found = [source.options.variable]
    if not found:
        raise DataError(
            f"It has no matrix of features, only {listed(list(variables)) or 'nothing'}."
        )
    if len(found) > 1:
        raise Question(
            f"Any of {listed(found)} could hold the features. Choose one with --variable.",
            "variable",
            found,
        )
    features = arrays[found[0]]
    if places and len(arrays[places[0]]) != len(features):
        raise DataError(
            f"It has {len(arrays[places[0]]):,} coordinates for {len(features):,} instances."
        )
    return features, arrays[places[0]] if places else None


def read_variables(source: Source) -> Variables:
    """Every array, by its dotted path."""
    import h5py

    with source.open() as stream, damaged("HDF5 file"), h5py.File(stream, "r") as file:
        return _Walker(file, source).members(file, "", 0)


class _Walker:
    def __init__(self, file: Any, source: Source) -> None:
        self.file, self.monitor = file, source.monitor

    def members(self, group: Any, prefix: str, depth: int) -> Variables:
        import h5py

        found: Variables = {}
        for name in group:
            # Links may lead out of the file or round in circles. # starts MATLAB's own groups.
            if name.startswith("#") or not isinstance(group.get(name, getlink=True), h5py.HardLink):
                continue
            value = self.value(group[name], depth + 1)
            if isinstance(value, dict):
                found |= {f"{prefix}{name}.{key}": item for key, item in value.items()}
            else:
                found[prefix + name] = value
        return found

    def value(self, node: Any, depth: int) -> Any:
        import h5py

        self.monitor.check()
        if depth > _DEEPEST:
            raise DataError("Its groups or cells are nested too deeply.")
        kind = node.attrs.get("MATLAB_class")
        kind = kind.decode() if isinstance(kind, bytes) else kind
        if node.attrs.get("MATLAB_object_decode") == 3:
            return MatlabClassObject()
        if isinstance(node, h5py.Group):
            return _sparse(node) if "MATLAB_sparse" in node.attrs else self.members(node, "", depth)
        if not isinstance(node, h5py.Dataset) or node.attrs.get("MATLAB_empty"):
            return np.empty((0, 0))
        array = _stored(node)
        if h5py.check_ref_dtype(node.dtype):
            cells = np.empty(array.shape, object)
            for index in np.ndindex(array.shape):
                cells[index] = self.value(self.file[array[index]], depth + 1)
            return cells.T
        if kind == "char":
            return np.array(["".join(map(chr, row)).rstrip() for row in array.T.tolist()])
        return array.T if kind else array  # MATLAB stores columns first


class MatlabClassObject:
    """Stands for an object that only MATLAB can decode."""


def _stored(dataset: Any) -> Array:
    if dataset.is_virtual or dataset.external:
        raise DataError(f"{shown(dataset.name)} keeps its values in other files.")
    if dataset.nbytes > _BEST_COMPRESSION * dataset.id.get_storage_size() + (1 << 20):
        raise DataError(f"{shown(dataset.name)} declares far more values than the file holds.")
    return np.asarray(dataset[()])


def _sparse(group: Any) -> Any:
    from scipy.sparse import csc_array

    starts = _stored(group["jc"]).astype(np.int64)
    values, rows = (_stored(group[key]) if key in group else np.empty(0) for key in ("data", "ir"))
    shape = (int(group.attrs["MATLAB_sparse"]), len(starts) - 1)
    matrix = csc_array((values, rows.astype(np.int64), starts), shape=shape)
    matrix.check_format(full_check=True)
    return matrix
