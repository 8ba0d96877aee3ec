"""How many bags have which label, for a first look at a file."""

from typing import Any

from .bags import BagSet
from .label_sets import label_names, label_values
from .labels import UNKNOWN
from .outcomes import are_outcomes, times_and_events


def label_counts(data: BagSet) -> dict[str, Any]:
    """As JSON. `classes` is empty where there is `survival`, or several `labels`."""
    if data.labels is not None and are_outcomes(data.labels):
        times, events = times_and_events(data.labels[data.labelled])
        counts = {"events": int(events.sum()), "censored": int((~events).sum())}
        extremes = {"shortest_time": float(times.min()), "longest_time": float(times.max())}
        return {"classes": {}, "survival": counts | extremes}
    if names := label_names(data.labels):
        codes = {"yes": 1, "no": 0, "unknown": UNKNOWN}
        by_name = {
            name: {word: int((values == code).sum()) for word, code in codes.items()}
            for name, values in zip(names, label_values(data.labels, names).T, strict=True)
        }
        return {"classes": {}, "labels": by_name}
    return {"classes": {str(label): count for label, count in data.class_counts().items()}}
