"""Projects of versions 1 and 2 name the bags that they refer to only by a fingerprint.

What their results tell about those bags takes the place of an outline. A data set stays without
one, even when the project is saved again, until its files are found.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from engine.data.absent import Absent
from engine.data.bags import BagSet
from engine.data.fingerprint import fingerprint
from engine.data.labels import UNKNOWN, as_labels
from engine.runtime.arrays import Array, Ints, frozen
from engine.runtime.monitor import Monitor
from engine.runtime.notices import NoticeKind
from engine.storage.origin import MORE_BAGS

Json: TypeAlias = dict[str, Any]
GetArray: TypeAlias = Callable[[Any], Array]  # from what stands for it in the document

NAMES_UNKNOWN = NoticeKind(
    "bag_names_unknown",
    "An earlier milgui saved this project, so the bags' names, sizes and measured labels are "
    "unknown until the data is found. Bags are numbered in the order of their file.",
)
GROUPS_UNKNOWN = NoticeKind(
    "groups_unknown",
    "The groups are unknown too. Bags that always shared a fold count as one group, so intervals "
    "and tests can differ from those with the real groups.",
)
# Each guess at the added bags reads all the values once. Small data allows for more guesses.
_MOST_VALUES_READ, _FEWEST_GUESSES = 10**9, 3


def bags_from_results(number: int, document: Json, get: GetArray) -> BagSet:
    """A data set as far as the project's results tell. It has no instances and no features."""
    results = document["results"]
    tested = [each for each in results if each["protocol"].get("data", each["data"]) == number]
    n_bags = max(
        [
            1,
            *(int(get(each["bags"]).max()) + 1 for each in tested),
            *(_bags_in_use(each, get) for each in results if each["data"] == number),
            *(_bags_in_splits(each) for each in document["grids"] if each["data"] == number),
        ]
    )
    groups = _groups(tested, n_bags, get)
    return BagSet(
        Absent((0, 0), "The project does not hold the feature values."),
        frozen(np.zeros(n_bags + 1, np.int64)),
        frozen(np.array([f"#{place + 1}" for place in range(n_bags)])),
        _labels(tested, n_bags, get),
        groups,
        warnings=(NAMES_UNKNOWN(),) if groups is None else (NAMES_UNKNOWN(), GROUPS_UNKNOWN()),
    )


def _bags_in_use(result: Json, get: GetArray) -> int:
    in_folds = int(get(result["folds"]).shape[1])
    if result["protocol"]["kind"] == "new-bags":
        return in_folds - len(get(result["queries"]))
    return _bags_in_splits(result) or in_folds


def _bags_in_splits(job: Json) -> int:
    splits = job["protocol"].get("splits")
    return len(splits[0]["parts"][0]) if splits else 0


def _labels(results: list[Json], n_bags: int, get: GetArray) -> Array | None:
    labels = np.full(n_bags, None, object)
    for result in results:
        classes, truth = get(result["classes"]), get(result["truth"])
        if result["resolved_task"] == "classification":  # else no label was kept
            known = truth != UNKNOWN
            labels[get(result["bags"])[known]] = classes[truth[known]].tolist()
    return as_labels(labels)


def _groups(results: list[Json], n_bags: int, get: GetArray) -> Array | None:
    """A grouped run never split a group, so bags that always shared a fold are whole groups."""
    rows = []
    for result in results:
        if result["protocol"].get("grouped") and result["protocol"]["kind"] != "hold-out":
            for folds in get(result["folds"]):
                row = -1 - np.arange(n_bags)  # a bag that was left out shares no fold
                row[get(result["bags"])] = folds[get(result["queries"])]
                rows.append(row)
    if not rows:
        return None
    numbers = np.unique(np.transpose(rows), axis=0, return_inverse=True)[1].reshape(-1)
    return frozen(np.array([f"#{number + 1}" for number in numbers]))


def find_without_outline(
    read: BagSet, known: BagSet, expected: str, path: Path, monitor: Monitor
) -> BagSet | None:
    """The bags with this fingerprint: all that were read from `path`, or all but some new ones."""
    if fingerprint(read, monitor) == expected:
        return read
    guesses_left = max(_FEWEST_GUESSES, _MOST_VALUES_READ // max(read.n_values, 10**6))
    for added in _guesses_at_added(read, len(known), path):
        monitor.check()
        kept = np.delete(np.arange(len(read)), added)
        if not _fits_labels(read, kept, known):
            continue
        found = read[kept]
        if fingerprint(found, monitor) == expected:
            notice = MORE_BAGS(name=read.name, now=len(read), saved=len(found))
            return replace(found, warnings=(*found.warnings, notice))
        guesses_left -= 1
        if not guesses_left:
            break
    return None


def _guesses_at_added(read: BagSet, fewest_saved: int, path: Path) -> Iterator[Ints]:
    """Places of bags that may be new, the likeliest first."""
    surplus = len(read) - fewest_saved
    if surplus <= 0:
        return
    newest_first = _newest_first(read, path)
    if surplus > 1:
        yield newest_first[:surplus]
    yield from newest_first[:, None]


def _newest_first(read: BagSet, path: Path) -> Ints:
    """By when the file of each bag was written or moved, and else from the last bag backwards."""
    written: dict[str, float] = {}
    for file in filter(Path.is_file, path.rglob("*") if path.is_dir() else ()):
        status = file.stat()
        written[file.stem] = max(status.st_mtime, status.st_ctime)
    times = [written.get(name, 0.0) for name in read.ids.tolist()]
    return np.argsort(times, kind="stable")[::-1]


def _fits_labels(read: BagSet, kept: Ints, known: BagSet) -> bool:
    if known.labels is None or read.labels is None:
        return known.labels is None
    places = np.flatnonzero(known.labelled)
    return bool((read.labels[kept[places]] == known.labels[places]).all())
