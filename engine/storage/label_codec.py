"""Survival outcomes and sets of labels in an archive, where they are arrays of numbers."""

from collections.abc import Callable
from typing import Any

import numpy as np

from engine.data.label_sets import as_label_sets, label_names, label_values
from engine.data.labels import UNKNOWN
from engine.data.outcomes import are_outcomes, outcomes, times_and_events
from engine.runtime.arrays import Array
from engine.runtime.limits import check_memory

_BYTES_PER_LABEL = 128  # of an object, apart from the values in it


def put_objects(labels: Array, put: Callable[[Array], Any]) -> Any:
    """Labels that .npy could hold only as a pickle. Plain ones with gaps become a list."""
    if are_outcomes(labels):
        times, events = times_and_events(labels)
        return {"times": put(times), "events": put(events)}
    if names := label_names(labels):
        return {"label_names": names, "values": put(label_values(labels, names).astype(np.int8))}
    return labels.tolist()


def get_objects(stored: dict[str, Any], get: Callable[[str], Array]) -> Array:
    """The inverse of `put_objects`, where that gave no list. Damaged values raise an error."""
    if "times" in stored:
        times = get(stored["times"])
        check_memory(_BYTES_PER_LABEL * times.size, "Opening it")
        return outcomes(times, get(stored["events"]))
    names, values = stored["label_names"], get(stored["values"])
    if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
        raise ValueError("the labels' names are no text")
    if values.dtype != np.int8 or values.shape[1:] != (len(names),) or len({*names}) < len(names):
        raise ValueError("the labels do not fit their names")
    if len(names) < 2 or ((values < UNKNOWN) | (values > 1)).any():
        raise ValueError("the labels are not several, or not yes or no")
    check_memory(_BYTES_PER_LABEL * len(values) + 16 * values.size, "Opening it")
    return as_label_sets(values, tuple(names))
