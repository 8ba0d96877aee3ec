"""MATLAB, NumPy, HDF5 and AnnData files.

Checksums would stop nearly every change to a container, so compressed MATLAB files and .npz files
are packed after the change, and HDF5 files are built from a description.
"""

import io
import struct
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from scipy.io import savemat
from scipy.sparse import csc_array, csr_array

from . import inputs
from .inputs import BAGS, LABELS, OFFSETS, OWNER, X, joined, load_as_told, npy, parts_of, written

WORDS = [
    *(struct.pack("<i", number) for number in (-1, 0, 1, 2, 14, 15, 10**7, 2**31 - 1)),
    *b"'<f4' '>f8' '<U0' '|S2' '<c16' '|b1' '<M8[s]' '<f2' '|V4' (0,) () True -1".split(),
    *b"X offsets y y_known ids groups instance_ids instance_labels coordinates X_shape".split(),
    *b"feature_names features coords bag_ids labels nlab milbag lablist featlab 2000000000".split(),
    *b"f4 f2 c8 S3 i8 u8 b1 char cell sparse empty object unwritten link text nan".split(),
    *b"bits frame obs/label obs/_index obsm/spatial uns/tile_spec/base_width folder".split(),
    inputs.NEXT_PART,
]
_MATLAB_73 = b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM"
_MOST_WRITTEN = 4096


def _matlab(variables: dict[str, Any], version: str = "5") -> bytes:
    file = io.BytesIO()
    savemat(file, variables, format=version)
    return file.getvalue()


def _npz(**arrays: Any) -> bytes:
    return joined("npz", *(name.encode() + b" " + npy(array) for name, array in arrays.items()))


def seeds() -> list[bytes]:
    cells = np.empty((len(BAGS), 2), object)
    records = np.empty(len(BAGS), [("name", object), ("data", object), ("label", object)])
    for index, bag in enumerate(BAGS):
        cells[index, 0], cells[index, 1] = bag, LABELS[index]
        records[index] = (f"m{index}", bag, LABELS[index])
    prtools = {"data": X, "nlab": LABELS[OWNER, None] + 1, "lablist": [[0], [1]]}
    plain, sparse = {"X": X, "bag_ids": OWNER * 1.0, "labels": LABELS * 1.0}, csr_array(X)
    parts = {f"X_{part}": getattr(sparse, part) for part in ("data", "indices", "indptr", "shape")}
    cells_by_slide = ["X f4 14 3", "obs/_index text 14", "obs/slide i8 14", "obs frame"]
    spots = ["obsm/spatial f8 14 2", "uns/spatial/a/scalefactors/spot_diameter_fullres nan"]
    tiles = ["obsm/spatial/x f8 14", "obsm/spatial frame", "uns/tile_spec/base_width i8"]
    return [
        *(
            joined(kind, *cells_by_slide, *more)
            for kind in ("h5", "folder")
            for more in (spots, tiles)
        ),
        joined("h5", "X f8 14 3", "bag_ids i8 14", "y bits 6 1"),
        joined("mat", _matlab(plain)),
        joined("mat", _matlab(plain, "4")),
        joined("mat", _matlab(plain | {"X": csc_array(X)}, "4")),
        joined("mat", _matlab(plain | {"X": csc_array(X)})),
        joined("mat", _matlab({"bags": records})),
        joined("mat", _matlab({"x": {**prtools, "ident": {"milbag": OWNER[:, None]}}})),
        joined("deflated", _matlab({"data": cells})),
        joined("npy", npy(np.column_stack([LABELS[OWNER], OWNER, X]))),
        joined("npy", npy(np.stack([X, X]))),
        _npz(**plain),
        _npz(X=X, offsets=OFFSETS, y=LABELS, y_known=LABELS, ids=list("abcdef"), coordinates=X),
        _npz(**parts, offsets=OFFSETS, groups=LABELS, feature_names=list("abc")),
        joined("h5", "features f4 14 3", "coords i8 14 2"),
        joined("h5", "X f8 14 3", "bag_ids i8 14", "g/labels S3 14"),
        joined("7.3", "data cell 6 1", "labels f8 1 6", "name char 6 3"),
        joined("7.3", "X sparse 14 3", "bag_ids f8 1 14"),
    ]


def run(data: bytes, folder: Path) -> None:
    kind, *parts = parts_of(data)
    content = inputs.NEXT_PART.join(parts)
    if kind == b"npz":
        members = (part.partition(b" ") for part in parts)
        content = inputs.zipped(
            (f"{name.decode('latin-1')}.npy", rest) for name, _, rest in members
        )
    elif kind == b"deflated":
        packed = zlib.compress(content[128:])
        content = content[:128] + struct.pack("<II", 15, len(packed)) + packed
    elif kind in (b"h5", b"7.3"):
        content = _hdf5(parts, as_matlab=kind == b"7.3")
    elif kind == b"folder":
        for name in "ab":
            written(folder / f"{name}.h5ad", _hdf5(parts, as_matlab=False))
        load_as_told(folder, data)
        return
    elif kind not in (b"mat", b"npy"):
        return
    load_as_told(written(folder / "a.mat", content), data)


def _hdf5(descriptions: list[bytes], *, as_matlab: bool) -> bytes:
    """Each description is a name, a kind and a shape."""
    stream = io.BytesIO()
    with h5py.File(stream, "w", userblock_size=512 * as_matlab) as file:
        for description in descriptions:
            with suppress(Exception):  # it describes nothing that can be written
                name, kind, *shape = description.split()
                node = _node(file, name, kind.decode(), tuple(map(int, shape)))
                if as_matlab:
                    node.attrs["MATLAB_class"] = np.bytes_(kind)
    start = _MATLAB_73 * as_matlab
    return start + stream.getvalue()[len(start) :]


def _node(file: Any, name: bytes, kind: str, shape: tuple[int, ...]) -> Any:
    if kind == "link":
        file[name] = file  # a circle
        return file
    if kind == "frame":  # of what has been written under this name
        group = file.require_group(name)
        group.attrs.update({"_index": "_index", "encoding-type": "dataframe"})
        group.attrs["column-order"] = np.array([key for key in group if key != "_index"], "S")
        return group
    if kind == "bits":
        chunks = file.create_dataset(b"#" + name, data=np.arange(5, 5 + shape[1] % 99, dtype="u8"))
        fields = np.dtype([("chunks", h5py.ref_dtype), ("len", "i8")])
        return file.create_dataset(name, data=np.array((chunks.ref, shape[0]), fields))
    if kind == "sparse":
        group = file.create_group(name)
        group.attrs["MATLAB_sparse"] = shape[0]
        matrix = csc_array(X[:, : shape[1]])
        group["data"], group["ir"], group["jc"] = matrix.data, matrix.indices, matrix.indptr
        return group
    special = {"cell": h5py.ref_dtype, "text": h5py.string_dtype(), "char": "u2"}
    special |= dict.fromkeys(("empty", "object", "unwritten", "nan"), "f8")
    node = file.create_dataset(name, shape, special.get(kind, kind))
    if kind in ("empty", "object"):
        node.attrs["MATLAB_empty" if kind == "empty" else "MATLAB_object_decode"] = 3
    elif kind == "unwritten" or node.nbytes > _MOST_WRITTEN:
        pass
    elif kind == "cell":
        cells = file.require_group("#refs#")
        for index, bag in zip(np.ndindex(shape), BAGS, strict=False):
            node[index] = cells.create_dataset(str(len(cells)), data=bag).ref
    else:
        values = np.resize(OWNER, shape) * (np.nan if kind == "nan" else 1)
        node[...] = (
            values.astype(str).astype(object) if kind == "text" else values.astype(node.dtype)
        )
    return node
