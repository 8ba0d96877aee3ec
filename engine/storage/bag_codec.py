"""Bags in an archive."""

from engine.data.bags import NAMED_COLUMNS, BagSet
from engine.formats.arrays.npy import checked_csr
from engine.runtime.limits import check_memory
from .archive import Json, Reader, Writer
from .notice_codec import get_warnings, put_warnings

_COLUMNS = ("labels", "ids", "groups", "instance_ids", "instance_labels", "coordinates")
_SPARSE_PARTS = ("data", "indices", "indptr")


def put_bags(bags: BagSet, writer: Writer) -> Json:
    check_memory(bags.bytes_to_gather, "Saving a copy of the data")
    matrix = bags.in_memory().matrix
    if bags.is_sparse:
        stored = {part: writer.put(getattr(matrix, part)) for part in _SPARSE_PARTS}
        features = {"sparse": stored, "shape": matrix.shape}
    else:
        features = {"dense": writer.put(matrix)}
    return {
        "name": bags.name,
        "features": features,
        "offsets": writer.put(bags.offsets),
        **{column: writer.put(getattr(bags, column)) for column in _COLUMNS},
        **{
            field: [[name, writer.put(values)] for name, values in getattr(bags, field).items()]
            for field in NAMED_COLUMNS
        },
        "tile_size": writer.put(bags.tile_size),
        "feature_names": bags.feature_names,
        "notices": put_warnings(bags.warnings),
    }


def get_bags(stored: Json, reader: Reader) -> BagSet:
    features = stored["features"]
    if "dense" in features:
        matrix = reader.get(features["dense"])
    else:
        values, indices, starts = (reader.get(features["sparse"][part]) for part in _SPARSE_PARTS)
        matrix = checked_csr(values, indices, starts, features["shape"])
    columns = {column: reader.get(stored[column]) for column in _COLUMNS}
    for field in NAMED_COLUMNS:
        columns[field] = {name: reader.get(values) for name, values in stored.get(field, ())}
    return BagSet.from_arrays(
        matrix,
        reader.get(stored["offsets"]),
        **columns,
        tile_size=reader.get(stored.get("tile_size")),
        feature_names=stored["feature_names"],
        allow_missing=True,
        name=stored["name"],
        warnings=get_warnings(stored["notices"]),
    )
