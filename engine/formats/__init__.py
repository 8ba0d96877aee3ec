"""Reads bags from files."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ..arrays import offsets_of
from ..bags import BagSet
from ..errors import DataError
from ..monitor import Monitor


def load(source: Any, *, monitor: Monitor | None = None, **options: Any) -> BagSet:
    path = Path(source)
    try:
        reader = {".npz": _npz, ".arff": _arff}.get(path.suffix, _csv)
        return replace(reader(path), name=path.stem)
    except (OSError, ValueError, KeyError, IndexError) as error:
        raise DataError(f"{path.name}: {error}") from error


def _npz(path: Path) -> BagSet:
    with np.load(path) as file:
        return BagSet.from_arrays(file["X"], file["offsets"], file.get("y"))


def _arff(path: Path) -> BagSet:
    rows = re.findall(r"""^([^@%,\n]+),["'](.*)["'],([^,\n]+)""", path.read_text(), re.MULTILINE)
    bags = [
        np.loadtxt([x.rstrip(",") for x in r[1].split("\\n")], delimiter=",", ndmin=2) for r in rows
    ]
    labels: list[Any] = [row[2] for row in rows]
    if all(label.lstrip("-").isdigit() for label in labels):
        labels = list(map(int, labels))
    return BagSet.from_bags(bags, labels, ids=[row[0] for row in rows])


def _csv(path: Path) -> BagSet:
    import pandas as pd

    table = pd.read_csv(path)
    if not {"bag", "label"} <= set(table.columns):
        table = pd.read_csv(path, header=None).rename(columns={0: "label", 1: "bag"})
    codes, ids = pd.factorize(table.pop("bag"))
    labels = table.pop("label").groupby(codes).max().tolist()
    rows = table.to_numpy()[np.argsort(codes, kind="stable")]
    return BagSet.from_arrays(rows, offsets_of(np.bincount(codes)), labels, ids=ids)
