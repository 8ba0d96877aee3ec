"""The part of a project whose data is missing. It is kept as stored, so that saving loses none."""

from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

from engine.runtime.arrays import Array
from .archive import Json, Reader, as_json
from .data_files import carried_over
from .dataset_codec import Dataset, MissingData, stored_paths

_DECIDING_CELLS = ("protocol", "seed", "threads")  # a study that changes these starts again


@dataclass(frozen=True, eq=False)
class Blocked:
    errors: Mapping[int, MissingData]  # by the number that each missing data set had
    needed: Mapping[int, Dataset]  # data sets that are there, and that it refers to
    project: Path
    datasets: Mapping[int, Json]
    results: Mapping[int, Json]
    runs: Sequence[Json]
    grids: Sequence[Json]
    study: Json | None  # with only the blocked data sets and their cells
    arrays: Mapping[str, Array]

    @property
    def missing(self) -> list[MissingData]:
        """One for each file."""
        return list({error.expected: error for error in self.errors.values()}.values())

    @property
    def last_run_number(self) -> int:
        return max((run["number"] for run in self.runs), default=0)

    def add_to(self, document: Json, needed: Mapping[int, int], project: Path) -> None:
        """`needed` gives the numbers that those data sets have in this document."""
        data = {**needed, **dict(zip(self.datasets, count(len(document["datasets"]))))}
        results = dict(zip(self.results, count(len(document["results"]))))
        kept = {
            "datasets": deepcopy([*self.datasets.values()]),
            "results": deepcopy([*self.results.values()]),
            "grids": deepcopy([*self.grids]),
        }
        for name, entries in kept.items():
            for holder, key in (place for entry in entries for place in _references(entry)):
                holder[key] = data[holder[key]]
            document[name] += entries
        for stored in (path for entry in kept["datasets"] for path in stored_paths(entry)):
            carried = carried_over(stored, self.project, project)
            stored.clear()
            stored.update(carried)
        for run in self.runs:
            race = run["race"] and [results[each] for each in run["race"]]
            document["runs"].append(run | {"result": results[run["result"]], "race": race})
        if self.study:
            study = document.setdefault("study", self.study | {"data": [], "cells": []})
            _add_to_study(study, self.study, data, results)


def set_aside(
    loaded: Mapping[int, Dataset], errors: Mapping[int, MissingData], project: Path, reader: Reader
) -> tuple[Json, Blocked]:
    """The document without what needs the data sets in `errors`, and that part.

    Results keep their numbers, so a blocked one leaves None in its place.
    """

    def is_blocked(entry: Json) -> bool:
        return any(holder[key] in errors for holder, key in _references(entry))

    document, rest = reader.document, dict(reader.document)
    datasets = {number: document["datasets"][number] for number in sorted(errors)}
    results = {at: each for at, each in enumerate(document["results"]) if is_blocked(each)}
    rest["results"] = [None if at in results else e for at, e in enumerate(document["results"])]
    runs = [run for run in document["runs"] if run["result"] in results]
    rest["runs"] = [run for run in document["runs"] if run not in runs]
    grids = list(filter(is_blocked, document["grids"]))
    rest["grids"] = [grid for grid in document["grids"] if grid not in grids]
    study = document.get("study")
    names = {each["name"] for each in study["data"] if each["bags"] in errors} if study else set()
    if study:
        rest["study"] = _columns(study, {each["name"] for each in study["data"]} - names)
    study = _columns(study, names) if study and names else None
    entries = [*datasets.values(), *results.values(), *grids]
    used = {holder[key] for entry in entries for holder, key in _references(entry)}
    needed = {number: loaded[number] for number in used - errors.keys()}
    arrays = {name: reader.get(name) for name in set(_texts(entries)) & reader.array_names}
    parts = (datasets, results, runs, grids, study, arrays)
    blocked = Blocked(errors, needed, project, *parts)
    empty: Json = {name: [] for name in ("datasets", "results", "runs", "grids")}
    blocked.add_to(empty, dict.fromkeys(needed, 0), project)  # damage must show now, not in a save
    return rest, blocked


def _references(entry: Json) -> Iterator[tuple[Json, str]]:
    """Where a data set, a result or a grid gives the number of a data set."""
    places = (entry, "data"), (entry.get("protocol", {}), "data"), (entry.get("origin", {}), "like")
    return ((holder, key) for holder, key in places if key in holder)


def _texts(node: Any) -> Iterator[str]:
    if isinstance(node, str):
        yield node
    elif isinstance(node, list | dict):
        for value in node.values() if isinstance(node, dict) else node:
            yield from _texts(value)


def _columns(study: Json, names: set[str]) -> Json:
    return study | {
        "data": [each for each in study["data"] if each["name"] in names],
        "cells": [each for each in study["cells"] if each["place"][0] in names],
    }


def _add_to_study(
    study: Json, blocked: Json, data: Mapping[int, int], results: Mapping[int, int]
) -> None:
    same = all(as_json(study[key]) == as_json(blocked[key]) for key in _DECIDING_CELLS)
    for column in blocked["data"]:
        old, taken = column["name"], {each["name"] for each in study["data"]}
        name = next(n for n in (old + f" ({at})" * (at > 1) for at in count(1)) if n not in taken)
        study["data"].append(column | {"name": name, "bags": data[column["bags"]]})
        for cell in _columns(blocked, {old})["cells"] if same else ():
            result = None if cell["result"] is None else results[cell["result"]]
            study["cells"].append(cell | {"place": [name, cell["place"][1]], "result": result})
