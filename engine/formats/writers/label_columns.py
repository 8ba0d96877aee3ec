"""Labels that take more than one column, as the writers name and fill those."""

import numpy as np

from engine.data.bags import BagSet
from engine.data.label_sets import label_names, label_values
from engine.data.labels import UNKNOWN
from engine.data.outcomes import are_outcomes, times_and_events
from engine.formats.text.column_names import LABEL_MARK
from engine.runtime.arrays import Floats

TIME, EVENT = "time", "event"


def label_columns(data: BagSet, like: BagSet | None = None) -> dict[str, Floats]:
    """With NaN for what is unknown. Empty for classes and numbers.

    Bags without labels get the columns of their training bags, `like`.
    """
    pattern = like.labels if data.labels is None and like is not None else data.labels
    values = [None] * len(data) if data.labels is None else data.labels
    if are_outcomes(pattern):
        times, events = times_and_events(values)
        return {TIME: times, EVENT: np.where(np.isnan(times), np.nan, events)}
    names = label_names(pattern)
    table = label_values(values, names) if names else np.empty((0, 0))
    columns = np.where(table == UNKNOWN, np.nan, table).T
    return {LABEL_MARK + name: column for name, column in zip(names, columns, strict=True)}
