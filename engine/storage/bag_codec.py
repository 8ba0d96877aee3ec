"""Bags in an archive."""

from engine.data.bags import NAMED_COLUMNS, BagSet
from engine.data.labels import as_labels
from engine.data.matrices import is_sparse
from engine.data.schema import Schema
from engine.data.stand_in import Totals, totals_behind
from engine.formats.arrays.npy import checked_csr
from engine.runtime.arrays import Matrix
from engine.runtime.limits import check_memory, check_shape
from .archive import Json, Reader, Writer
from .notice_codec import get_warnings, put_warnings

_COLUMNS = (
    "labels",
    "ids",
    "groups",
    "instance_ids",
    "instance_labels",
    "coordinates",
    "tile_size",
    "files",
)
_SPARSE_PARTS = ("data", "indices", "indptr")
_FLAGS = ("has_missing", "has_instance_ids", "has_instance_labels")


def put_bags(bags: BagSet, writer: Writer) -> Json:
    if totals := totals_behind(bags):
        return _put_totals(totals, bags.name, writer)
    return {
        "name": bags.name,
        "features": put_matrix(bags.store, writer),
        "offsets": writer.put(bags.offsets),
        **{column: writer.put(getattr(bags, column)) for column in _COLUMNS},
        **{
            field: [[name, writer.put(values)] for name, values in getattr(bags, field).items()]
            for field in NAMED_COLUMNS
        },
        "schema": put_schema(bags.schema),
        "feature_names": bags.feature_names,
        "notices": put_warnings(bags.warnings),
    }


def get_bags(stored: Json, reader: Reader) -> BagSet:
    if "totals" in stored:
        return _get_totals(stored, reader).stand_in(stored["name"])
    columns = {column: reader.get(stored[column]) for column in _COLUMNS}
    for field in NAMED_COLUMNS:
        columns[field] = {name: reader.get(values) for name, values in stored[field]}
    return BagSet.from_arrays(
        get_matrix(stored["features"], reader),
        reader.get(stored["offsets"]),
        **columns,
        schema=get_schema(stored["schema"]),
        feature_names=stored["feature_names"],
        allow_missing=True,
        name=stored["name"],
        warnings=get_warnings(stored["notices"]),
    )


def put_schema(schema: Schema | None) -> Json | None:
    return None if schema is None else schema.to_json()


def get_schema(stored: Json | None) -> Schema | None:
    return None if stored is None else Schema.from_json(stored)


def put_matrix(matrix: Matrix, writer: Writer) -> Json:
    if not is_sparse(matrix):
        return {"dense": writer.put(matrix)}
    parts = {part: writer.put(getattr(matrix, part)) for part in _SPARSE_PARTS}
    return {"sparse": parts, "shape": matrix.shape}


def get_matrix(stored: Json, reader: Reader) -> Matrix:
    if "dense" in stored:
        return reader.get_dense(stored["dense"])
    values, indices, starts = (reader.get(stored["sparse"][part]) for part in _SPARSE_PARTS)
    return checked_csr(values, indices, starts, stored["shape"])


def _put_totals(totals: Totals, name: str, writer: Writer) -> Json:
    return {
        "name": name,
        "totals": {
            "labels": writer.put(totals.labels),
            "task": totals.task,
            "counts": totals.counts,
            "n_instances": totals.n_instances,
            "n_features": totals.n_features,
            **{flag: getattr(totals, flag) for flag in _FLAGS},
        },
        "feature_names": totals.feature_names,
        "schema": put_schema(totals.schema),
    }


def _get_totals(stored: Json, reader: Reader) -> Totals:
    numbers, names = stored["totals"], stored["feature_names"]
    counts = [int(count) for count in numbers["counts"]]
    n_instances, n_features = int(numbers["n_instances"]), int(numbers["n_features"])
    labels = as_labels(reader.get(numbers["labels"]))
    if labels is None or min(counts) < 0 or not 0 < sum(counts) <= n_instances or n_features < 1:
        raise ValueError("the totals of the training bags do not add up")
    if names is not None and len(names) != n_features:
        raise ValueError("the features' names do not fit")
    check_shape(1, n_features)
    check_memory((64 + labels.itemsize) * sum(counts) + 16 * n_instances, "Opening it")
    return Totals(
        labels,
        task=str(numbers["task"]),
        counts=counts,
        n_instances=n_instances,
        n_features=n_features,
        feature_names=None if names is None else tuple(map(str, names)),
        schema=get_schema(stored["schema"]),
        **{flag: bool(numbers[flag]) for flag in _FLAGS},
    )
