"""HDF5: one bag as pathology pipelines write it, or named arrays as MATLAB 7.3 does."""

import io
import math
from collections import ChainMap
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from engine.data.schema import MICROMETRES
from engine.formats.arrays.array_files import Unread, read_arrays
from engine.formats.arrays.npy import checked_csr
from engine.formats.arrays.on_disk import Hdf5Matrix
from engine.formats.arrays.one_bag import FEATURE_NAMES
from engine.formats.arrays.variables import Variables
from engine.formats.errors import damaged, shown
from engine.formats.inputs import Input
from engine.formats.inventory import Part
from engine.formats.text.column_names import names_places, normalized
from engine.formats.text.table import Table
from engine.runtime import limits
from engine.runtime.arrays import Array
from engine.runtime.errors import DataError

SIGNATURE = b"\x89HDF\r\n\x1a\n"
_FIRST_USER_BLOCK = 512  # the file proper may start at this or a higher power of two
_DEEPEST = 12
_BEST_COMPRESSION = 2000  # deflate cannot beat 1032 to 1


def recognises(source: Input) -> bool:
    if source.is_folder or source.head.startswith(SIGNATURE):
        return not source.is_folder
    start = _FIRST_USER_BLOCK
    with io.BytesIO(source.head) if source.compression else source.open() as file:
        while file.seek(start) and (found := file.read(len(SIGNATURE))):
            if found == SIGNATURE:
                return not source.head.startswith(b"PK")  # where it is one of the files inside
            start *= 2
    return False


def read(source: Input) -> Table:
    return read_arrays(arrays_in, source)


def arrays_in(source: Input, *, lazy: bool = False) -> Variables:
    """Every array, by its dotted path. If `lazy`, matrices other than coordinates are not read."""
    with walking(source, lazy=lazy) as walker:
        variables = walker.members(walker.file, 0)
        source.inventory.holds(Part.VARIABLE, variables)
        places = [name for name in walker.file if names_places(name) and name in variables]
        if places and np.size(variables[places[0]]) > 1:
            attributes = ChainMap(walker.file[places[0]].attrs, walker.file.attrs)
            if _is_in_micrometres(attributes):
                source.found.unit = MICROMETRES
            if size := _tile_size(attributes):
                variables.setdefault("tile_size", np.array(size))
    return variables


def _is_in_micrometres(attributes: Mapping[str, Any]) -> bool:
    unit = attributes.get("unit", attributes.get("units"))
    if unit is None:  # a tile size in micrometres alone is in the units of the coordinates
        return "tile_size_um" in attributes and "patch_size_level0" not in attributes
    text = unit.decode(errors="replace") if isinstance(unit, bytes) else str(unit)
    return text.casefold() in ("um", "μm") or text.casefold().startswith(("micron", "micromet"))


def _tile_size(attributes: Mapping[str, Any]) -> float | None:
    """In the units of the coordinates: full-resolution pixels, or micrometres for STAMP."""

    def number(name: str) -> float:
        values = np.ravel(attributes.get(name, 0))
        is_size = values.size and values.dtype.kind in "iuf" and 0 < values[0] < math.inf
        return float(values[0]) if is_size else 0.0

    whole_size = "tile_size_um" if _is_in_micrometres(attributes) else "patch_size_level0"
    for name in (whole_size, "tile_size"):
        if number(name):
            return number(name)
    if number("target_magnification"):
        scale = number("level0_magnification") / number("target_magnification")
    else:  # CLAM's size is that at the level where the tiles were cut
        scale = number("downsample") or float(not number("patch_level"))
    return number("patch_size") * scale or None


@contextmanager
def walking(source: Input, *, lazy: bool = False) -> Iterator["Walker"]:
    import h5py

    with source.open() as stream, damaged("HDF5 file"):
        size = stream.seek(0, io.SEEK_END)
        with h5py.File(stream, "r") as file:
            yield Walker(file, size, source, lazy and not source.compression)


class Walker:
    def __init__(self, file: Any, size: int, source: Input, lazy: bool) -> None:
        self.file, self.size, self.source, self.lazy = file, size, source, lazy
        self.visits = self.bytes_read = 0

    def members(self, group: Any, depth: int) -> Variables:
        found: Variables = {}
        for name in group:
            if name.startswith("#") or name == "_types":  # MATLAB's and Julia's own groups
                continue
            if is_link(group, name):
                if normalized(name) in FEATURE_NAMES:  # or another matrix would be taken for them
                    raise DataError(f"{shown(name)} is only a link, and links are not followed.")
                found[name] = None
                continue
            value = self.value(group[name], depth + 1)
            if isinstance(value, dict):
                found |= {f"{name}.{key}": item for key, item in value.items()}
            else:
                found[name] = value
        return found

    def value(self, node: Any, depth: int) -> Any:
        import h5py

        self.source.monitor.check()
        self.visits += 1  # a few groups that each name the next many times have countless paths
        if depth > _DEEPEST or self.visits > self.size:
            raise DataError("Its groups or cells are nested too deeply.")
        kind = node.attrs.get("MATLAB_class")
        kind = kind.decode() if isinstance(kind, bytes) else kind
        if node.attrs.get("MATLAB_object_decode") == 3:
            return MatlabClassObject(str(kind))
        if isinstance(node, h5py.Group):
            is_matrix = "MATLAB_sparse" in node.attrs
            return self.sparse(node) if is_matrix else self.members(node, depth)
        if not isinstance(node, h5py.Dataset) or node.attrs.get("MATLAB_empty"):
            return np.empty((0, 0))
        if self.lazy and h5py.check_ref_dtype(node.dtype):
            return Unread(node.shape, holds_cells=True)
        if self.lazy and node.ndim > 1 and not names_places(node.name.rpartition("/")[2]):
            return self.located(node, by_column=bool(kind)) if kind != "char" else None
        array = self.stored(node)
        if not array.ndim and (fields := _bit_array_fields(array.dtype)):
            return self.bits(array[()][fields[0]], array[()][fields[1]], depth)
        if h5py.check_ref_dtype(node.dtype):
            cells = np.empty(array.shape, object)
            for index in np.ndindex(array.shape):
                cells[index] = self.value(self.file[array[index]], depth + 1)
            return cells.T
        if kind == "char":
            letters = np.moveaxis(np.atleast_2d(array.T), 1, -1)  # a text runs along the 2nd axis
            rows = letters.reshape(-1, letters.shape[-1]).tolist()
            texts = np.array(["".join(map(chr, row)).rstrip() for row in rows])
            return texts.reshape(letters.shape[:-1])
        return array.T if kind else array  # MATLAB stores columns first

    def bits(self, chunks: Any, length: Any, depth: int) -> Array:
        """Julia's BitArray keeps 64 values in each number, from the lowest bit up."""
        packed = np.ascontiguousarray(self.value(self.file[chunks], depth + 1), "<u8")
        if not 0 <= length <= 64 * packed.size:
            raise ValueError("a bit array declares more values than it holds")
        return np.unpackbits(packed.reshape(-1).view(np.uint8), count=length, bitorder="little")

    def located(self, dataset: Any, *, by_column: bool) -> Any:
        self.require_values(dataset)
        shape = (dataset.shape or ())[:: -1 if by_column else 1]
        if dataset.dtype.kind not in "biuf" or len(shape) < 2 or shape[:-2] not in ((), (1,)):
            return Unread(shape)
        if 0 in shape or (by_column and len(shape) == 3):
            return self.stored(dataset).T if by_column else self.stored(dataset)
        matrix = Hdf5Matrix(self.source.path, dataset)
        return matrix.T if by_column else matrix

    def stored(self, dataset: Any) -> Array:
        self.require_values(dataset)
        self.bytes_read += dataset.nbytes
        limits.check_unpacked(self.bytes_read, self.size)
        limits.check_memory(dataset.nbytes, f"Reading {shown(dataset.name)}")
        return np.asarray(dataset[()])

    def require_values(self, dataset: Any) -> None:
        name = shown(dataset.name)
        if dataset.is_virtual or dataset.external:
            raise DataError(f"{name} keeps its values in other files.")
        capacity = _BEST_COMPRESSION * min(dataset.id.get_storage_size(), self.size)
        if dataset.nbytes > capacity + (1 << 20):
            raise DataError(f"{name} declares far more values than the file holds.")
        if limits.is_hollow(dataset.shape or (), dataset.nbytes):
            raise DataError(f"{name} declares a vast shape, but holds no values.")
        if dataset.chunks:  # each is unpacked whole, however little of it is in use
            limits.check_unpacked(math.prod(dataset.chunks) * dataset.dtype.itemsize, self.size)
            _require_filters(dataset)

    def sparse(self, group: Any) -> Any:
        def part(name: str) -> Array:
            if is_link(group, name):
                raise DataError(f"{shown(group.name)} has no {name} of its own.")
            return self.stored(group[name])

        starts, names = part("jc").astype(np.int64), list(group)
        values, rows = (part(name) if name in names else np.empty(0) for name in ("data", "ir"))
        limits.check_rows(height := int(group.attrs["MATLAB_sparse"]))
        return checked_csr(values, rows.astype(np.int64), starts, (len(starts) - 1, height)).T


def _bit_array_fields(dtype: np.dtype[Any]) -> tuple[str, ...]:
    """JLD ends the fields' names with an underscore, and JLD2 does not."""
    names = (dtype.names or ())[:2]
    return names if [name.rstrip("_") for name in names] == ["chunks", "len"] else ()


def _require_filters(dataset: Any) -> None:
    import h5py

    settings = dataset.id.get_create_plist()
    for code, _, _, name in map(settings.get_filter, range(settings.get_nfilters())):
        if h5py.h5z.filter_avail(code) or not dataset.size:
            continue
        try:  # the writer may have skipped the filter
            dataset[(0,) * dataset.ndim]
        except OSError as error:
            raise DataError(
                f"{shown(dataset.name)} is compressed with the HDF5 filter "
                f"{shown(name.decode(errors='replace') or code)}, which cannot be read. "
                "Save it again with gzip compression or with none."
            ) from error


@dataclass
class MatlabClassObject:
    """Stands for an object that only MATLAB can decode."""

    kind: str = ""


def is_link(group: Any, name: str) -> bool:
    """Links may lead out of the file, or round in circles."""
    import h5py

    return not isinstance(group.get(name, getlink=True), h5py.HardLink)
