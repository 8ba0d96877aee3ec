"""NumPy's .npz, in which bag i is `X[offsets[i]:offsets[i + 1]]`."""

import json
import zipfile
from typing import IO, Any

import numpy as np

from engine.data.bags import NAMED_COLUMNS, BagSet
from engine.formats.arrays.streaming import reported_blocks
from engine.formats.readers.numpy_files import LABEL_COLUMNS, SCHEMA, SPARSE_PARTS
from engine.runtime.monitor import Monitor
from .label_columns import label_columns

_OPTIONAL = ("labels", "groups", "instance_ids", "instance_labels", "coordinates", "feature_names")


def write(data: BagSet, file: IO[bytes], monitor: Monitor) -> None:
    monitor.report("Writing")
    arrays = _all_but_dense_features(data)
    # What was too large for memory is not compressed, so that it can stay on disk again.
    packing = zipfile.ZIP_STORED if data.is_on_disk else zipfile.ZIP_DEFLATED
    with zipfile.ZipFile(file, "w", packing) as archive:
        for name, values in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, np.asarray(values), allow_pickle=False)
        if not data.is_sparse:
            with archive.open("X.npy", "w", force_zip64=True) as member:
                descr, shape = data.dtype_of_values.str, data.store.shape
                header = {"descr": descr, "fortran_order": False, "shape": shape}
                np.lib.format.write_array_header_1_0(member, header)
                for _, block in reported_blocks(data.store, "Writing", monitor):
                    member.write(block.tobytes())
    monitor.check()


def _all_but_dense_features(data: BagSet) -> dict[str, Any]:
    arrays: dict[str, Any] = {"offsets": data.offsets, "ids": data.ids}
    if data.is_sparse:
        parts = (data.matrix.data, data.matrix.indices, data.matrix.indptr, data.matrix.shape)
        arrays |= dict(zip(SPARSE_PARTS, parts, strict=True))
    columns = {name: getattr(data, name) for name in _OPTIONAL}
    columns["tile_size"] = data.tile_size
    if several := label_columns(data):
        columns |= {"labels": None, f"{LABEL_COLUMNS}_names": list(several)}
        columns |= {f"{LABEL_COLUMNS}_{j}": each for j, each in enumerate(several.values())}
    for field in NAMED_COLUMNS:  # numbered, since a user's names may not suit a zip file
        if named := getattr(data, field):
            columns[f"{field}_names"] = list(named)
            columns |= {f"{field}_{number}": each for number, each in enumerate(named.values())}
    for name, values in columns.items():
        if values is None:
            continue
        key, array = "y" if name == "labels" else name, np.asarray(values)
        if array.dtype == object:  # with None, which only a pickle could hold as it is
            known = [item for item in array.tolist() if item is not None] or [0]
            arrays[f"{key}_known"] = np.array([item is not None for item in array.tolist()])
            array = np.array([known[0] if item is None else item for item in array.tolist()])
        arrays[key] = array.astype(str) if array.dtype == object else array
    if data.schema is not None:
        stored = json.dumps(data.schema.for_new_bags().to_json())
        arrays[SCHEMA] = np.frombuffer(stored.encode(), np.uint8)
    return arrays
