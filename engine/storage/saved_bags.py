"""Finds the bags that a project was saved with among those that its files hold now.

The files may have gained bags or features, and bags and instances may come in another order.
Whatever is found must have the saved fingerprint, so changed data is never taken for the old.
"""

from collections import defaultdict, deque
from dataclasses import replace
from typing import Any

import numpy as np

from engine.data.bags import BagSet
from engine.data.features import matched_features
from engine.data.fingerprint import fingerprint, instance_checksums
from engine.data.matrices import some_columns, some_rows
from engine.runtime.arrays import Array, Bools, Ints, frozen
from engine.runtime.errors import DataError
from engine.runtime.monitor import Monitor
from engine.runtime.notices import NoticeKind
from .origin import MORE_BAGS
from .outline import Outline

CHANGED_COLUMN = NoticeKind(
    "bag_column_changed",
    "The column {column!r} has changed since the project was saved. The project uses its saved "
    "values.",
)
_NOT_FOUND = -1


def find_saved_bags(
    read: BagSet, outline: Outline, expected: str, monitor: Monitor
) -> BagSet | None:
    """The outline's bags in their saved order, or None unless they have this fingerprint."""
    saved = outline.bags
    places = _places(saved.ids, read.ids)
    if (places == _NOT_FOUND).any():
        return None
    found = read if np.array_equal(places, np.arange(len(read))) else read[places]
    if any(differs.any() for differs in _differences(found, saved).values()):
        return None
    try:
        found = _with_features_of(found, saved)
    except DataError:
        return None
    found = _with_facts_of(found, saved, len(read))
    if fingerprint(found, monitor) == expected:
        return found
    if outline.checksums is None or found.is_sparse:
        return None
    found = _in_saved_order(found, outline.checksums, monitor)
    return found if fingerprint(found, monitor) == expected else None


def difference(read: BagSet, outline: Outline) -> str:
    """Why `find_saved_bags` found nothing, as the end of a sentence."""
    saved = outline.bags
    places = _places(saved.ids, read.ids)
    if (gone := places == _NOT_FOUND).any():
        return f"it lacks {_named(saved.ids[gone])}"
    for what, differs in _differences(read[places], saved).items():
        if differs.any():
            return f"the {what} has changed for {_named(saved.ids[differs])}"
    return "the feature values have changed"


def _named(ids: Array) -> str:
    first = repr(str(ids[0]))
    return f"the bag {first}" if len(ids) == 1 else f"{len(ids):,} bags, such as {first}"


def _places(wanted: Array, present: Array) -> Ints:
    """Where each wanted name is. Bags that share a name are taken in their order."""
    places: dict[str, deque[int]] = defaultdict(deque)
    for place, name in enumerate(present.tolist()):
        places[name].append(place)
    return np.array([places[n].popleft() if places[n] else _NOT_FOUND for n in wanted.tolist()])


def _differences(found: BagSet, saved: BagSet) -> dict[str, Bools]:
    return {
        "label": _differs(found.labels, saved.labels, len(saved)),
        "group": _differs(found.groups, saved.groups, len(saved)),
        "number of instances": found.sizes != saved.sizes,
    }


def _differs(ours: Array | None, theirs: Array | None, length: int) -> Bools:
    first, second = ([None] * length if each is None else each.tolist() for each in (ours, theirs))
    return np.array([not _is_same(*pair) for pair in zip(first, second, strict=True)])


def _is_same(first: Any, second: Any) -> bool:
    """One more bag can turn a column of whole numbers into fractions, or into text."""
    if first == second or str(first) == str(second):
        return True
    try:
        return isinstance(first, str) != isinstance(second, str) and float(first) == float(second)
    except (TypeError, ValueError):
        return False


def _with_features_of(found: BagSet, saved: BagSet) -> BagSet:
    """A new bag can bring a new category, or a higher feature number in a sparse file."""
    if (
        found.is_sparse
        and found.matrix.indices.max(initial=0) < saved.n_features < found.n_features
    ):
        store = some_columns(found.store, np.arange(saved.n_features))
        return replace(found, store=store, feature_names=saved.feature_names)
    if found.n_features == saved.n_features and {*(found.feature_names or ())} != {
        *(saved.feature_names or ())
    }:
        return found  # columns were renamed, which changes no result
    return matched_features(found, saved.feature_names, saved.n_features)


def _with_facts_of(found: BagSet, saved: BagSet, n_read: int) -> BagSet:
    """With the labels, groups and bag columns exactly as the results knew them."""
    has_more = n_read > len(saved)
    # A reading by the schema does not repeat the first one's doubts. And what it says about more
    # bags would not be true of these.
    said = dict.fromkeys(saved.warnings if has_more else (*saved.warnings, *found.warnings))
    notices = [
        notice
        for notice in said
        if not (MORE_BAGS.matches(notice) or CHANGED_COLUMN.matches(notice))
    ]
    if has_more:
        notices.append(MORE_BAGS(name=found.name, now=n_read, saved=len(saved)))
    for name, values in saved.bag_columns.items():
        if _differs(found.bag_columns.get(name), values, len(saved)).any():
            notices.append(CHANGED_COLUMN(column=name))
    return replace(
        found,
        labels=saved.labels,
        groups=saved.groups,
        bag_columns=found.bag_columns | saved.bag_columns,
        has_missing=saved.has_missing,
        warnings=tuple(notices),
    )


def _in_saved_order(found: BagSet, saved_checksums: Array, monitor: Monitor) -> BagSet:
    """With each bag's instances in the order of these checksums."""
    owners = np.repeat(np.arange(len(found)), found.sizes)
    rows = np.empty(found.n_instances, np.int64)
    rows[np.lexsort((saved_checksums, owners))] = np.lexsort(
        (instance_checksums(found, monitor), owners)
    )

    def reordered(values: Array | None) -> Array | None:
        return None if values is None else frozen(values[rows])

    return replace(
        found,
        store=some_rows(found.store, rows),
        instance_ids=reordered(found.instance_ids),
        instance_labels=reordered(found.instance_labels),
        coordinates=reordered(found.coordinates),
        carried={name: frozen(values[rows]) for name, values in found.carried.items()},
    )
