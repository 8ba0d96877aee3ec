"""What a project keeps of bags that it only refers to: enough to show their results."""

from dataclasses import dataclass, replace

import numpy as np

from engine.data.absent import Absent
from engine.data.bags import BagSet
from engine.data.fingerprint import instance_checksums
from engine.runtime.arrays import Array
from engine.runtime.monitor import Monitor
from .archive import Json, Reader, Writer
from .bag_codec import get_schema, put_schema
from .notice_codec import get_warnings, put_warnings

_PER_BAG = ("labels", "ids", "groups", "tile_size")
_NO_VALUES = "The project does not hold the feature values."


@dataclass(frozen=True, eq=False)
class Outline:
    bags: BagSet  # names, labels, groups, sizes and bag columns, with an absent store
    # One per instance, to undo a sorting of a table's rows. None for sparse data and data on disk.
    checksums: Array | None

    @classmethod
    def of(cls, bags: BagSet, monitor: Monitor) -> "Outline":
        has_checksums = not (bags.is_sparse or bags.is_on_disk)
        return cls(
            replace(bags, store=Absent(bags.store.shape, _NO_VALUES)),
            instance_checksums(bags, monitor) if has_checksums else None,
        )


def put_outline(outline: Outline, writer: Writer) -> Json:
    bags = outline.bags
    return {
        "offsets": writer.put(bags.offsets),
        **{column: writer.put(getattr(bags, column)) for column in _PER_BAG},
        "bag_columns": [[name, writer.put(values)] for name, values in bags.bag_columns.items()],
        "carried": [[name, writer.put(values)] for name, values in _carried_by_bags(bags).items()],
        "n_features": bags.n_features,
        "feature_names": bags.feature_names,
        "has_missing": bags.has_missing,
        "notices": put_warnings(bags.warnings),
        "schema": put_schema(bags.schema),
        "checksums": writer.put(outline.checksums),
    }


def get_outline(stored: Json, reader: Reader) -> Outline:
    offsets = reader.get(stored["offsets"])
    bags = BagSet.from_arrays(
        Absent((int(offsets[-1]), int(stored["n_features"])), _NO_VALUES),
        offsets,
        **{column: reader.get(stored[column]) for column in _PER_BAG},
        bag_columns={name: reader.get(values) for name, values in stored["bag_columns"]},
        carried={
            name: np.repeat(reader.get(each), np.diff(offsets)) for name, each in stored["carried"]
        },
        feature_names=stored["feature_names"],
        has_missing=bool(stored["has_missing"]),
        schema=get_schema(stored["schema"]),
        warnings=get_warnings(stored["notices"]),
    )
    checksums = reader.get(stored["checksums"])
    if checksums is not None and checksums.shape != (bags.n_instances,):
        raise ValueError("the checksums do not fit their bags")
    return Outline(bags, checksums)


def _carried_by_bags(bags: BagSet) -> dict[str, Array]:
    """Text that is constant in each bag, such as SMILES, which the predictions table shows."""
    firsts = {name: values[bags.offsets[:-1]] for name, values in bags.carried.items()}
    return {
        name: values
        for name, values in firsts.items()
        if np.array_equal(np.repeat(values, bags.sizes), bags.carried[name])
    }
