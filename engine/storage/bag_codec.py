"""Bags in an archive, and their fingerprint."""

import hashlib
import json

import numpy as np

from ..bags import BagSet
from .archive import Json, Reader, Writer

_COLUMNS = ("labels", "ids", "groups", "instance_ids", "instance_labels", "coordinates")
_SPARSE_PARTS = ("data", "indices", "indptr")


def put_bags(bags: BagSet, writer: Writer) -> Json:
    matrix = bags.matrix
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
        "feature_names": bags.feature_names,
        "warnings": bags.warnings,
    }


def get_bags(stored: Json, reader: Reader) -> BagSet:
    features = stored["features"]
    if "dense" in features:
        matrix = reader.get(features["dense"])
    else:
        from scipy.sparse import csr_array

        parts = tuple(reader.get(features["sparse"][part]) for part in _SPARSE_PARTS)
        matrix = csr_array(parts, shape=tuple(features["shape"]))
        matrix.check_format(full_check=True)
    return BagSet.from_arrays(
        matrix,
        reader.get(stored["offsets"]),
        **{column: reader.get(stored[column]) for column in _COLUMNS},
        feature_names=stored["feature_names"],
        allow_missing=True,
        name=stored["name"],
        warnings=stored["warnings"],
    )


def fingerprint(bags: BagSet) -> str:
    """Of all that a result depends on, however the file is spelled or the values are stored."""
    columns = (bags.offsets, bags.labels, bags.ids, bags.groups)
    listed = [None if column is None else column.tolist() for column in columns]
    digest = hashlib.sha256(json.dumps([bags.n_features, *listed], default=str).encode())
    if bags.is_sparse:
        digest.update(bags.matrix.indptr.astype("<i8").tobytes())
        digest.update(bags.matrix.indices.astype("<i8").tobytes())
    values = bags.matrix.data if bags.is_sparse else bags.matrix.reshape(-1)
    for start in range(0, len(values), 2**20):
        block = values[start : start + 2**20].astype("<f8")
        block[np.isnan(block)] = np.inf  # NaN has many bit patterns, and no value is infinite
        digest.update(block.tobytes())
    return digest.hexdigest()
