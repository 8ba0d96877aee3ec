"""Given splits as JSON. It holds each bag's part, so the files that gave them may be gone."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from engine.data.bags import BagSet
from engine.evaluation.given.sources import ColumnValue, Split
from engine.evaluation.protocols import GivenSplits
from .archive import Json

_LETTERS = "-LVT"  # for a bag that is unused, or in the training, validation or test part


def put_given(protocol: GivenSplits) -> Json:
    letters = np.array(list(_LETTERS))
    return {
        "sources": [_put_source(source) for source in protocol.sources],
        "splits": [
            {"name": name, "parts": ["".join(row) for row in letters[parts]], "warnings": [*notes]}
            for name, parts, notes in protocol.splits
        ],
    }


def get_given(stored: Json, data: BagSet) -> GivenSplits:
    splits = []
    for each in stored["splits"]:
        parts = np.array([list(map(_LETTERS.index, row)) for row in each["parts"]], np.int8)
        if parts.shape[1:] != (len(data),):
            raise ValueError("a split does not fit its bags")
        splits.append(Split(each["name"], parts, tuple(each["warnings"])))
    sources = tuple(map(_get_source, stored["sources"]))
    return GivenSplits.already_read(sources, tuple(splits), data)


def _put_source(source: Any) -> Json:
    if isinstance(source, str):
        return {"column": source}
    if isinstance(source, ColumnValue):
        return {"test_on": asdict(source)}
    if isinstance(source, Path):
        return {"file": str(source)}
    return {"values": [str(value) if value is not None else None for value in source.tolist()]}


def _get_source(stored: Json) -> Any:
    if "test_on" in stored:
        return ColumnValue(**stored["test_on"])
    if "column" in stored:
        return str(stored["column"])
    if "file" in stored:
        return Path(stored["file"])
    return np.array([None if value is None else str(value) for value in stored["values"]], object)
