"""`Outcome`: the label of a bag in a survival analysis."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from engine.runtime.arrays import Array, Bools, Floats
from engine.runtime.errors import DataError
from .matrices import LARGEST_VALUE


@dataclass(frozen=True, order=True, slots=True)
class Outcome:
    """How long a bag was followed, and whether that ended in the event. `outcomes` makes them.

    Attributes
    ----------
    time : float
        In any unit, and at least 0.
    event : bool
        False if the bag is censored: the event had not happened by that time.
    """

    time: float
    event: bool

    def __str__(self) -> str:
        return f"{self.time:.15g} ({'event' if self.event else 'censored'})"


def outcomes(time: Any, event: Any) -> Array:
    """Labels for a survival analysis.

    Parameters
    ----------
    time : array-like
        Per bag, how long it was followed.
    event : array-like
        Per bag, 1 or True if that ended in the event, and 0 or False if it is censored.

    Returns
    -------
    ndarray of Outcome
        With None where the time or the event is NaN or None.

    Examples
    --------
    >>> from milgui import outcomes
    >>> [str(each) for each in outcomes([12, 30.5], [1, 0])]
    ['12 (event)', '30.5 (censored)']
    """
    try:
        times, events = np.asarray(time, np.float64), np.asarray(event, np.float64)
    except (TypeError, ValueError) as error:
        raise DataError(f"Survival times and events must be numbers: {error}.") from error
    if times.ndim != 1 or times.shape != events.shape:
        raise DataError(f"There are times of shape {times.shape} and events of {events.shape}.")
    if (odd := times[(times < 0) | (times > LARGEST_VALUE)]).size:
        problem = "negative" if odd[0] < 0 else "that large"
        raise DataError(f"A survival time cannot be {problem}, but one is {odd[0]:g}.")
    if (odd := events[(events != 0) & (events != 1) & ~np.isnan(events)]).size:
        raise DataError(f"An event must be 1, or 0 for censoring, but one is {odd[0]:g}.")
    labels = np.full(len(times), None)
    for bag in np.flatnonzero(~np.isnan(times + events)).tolist():
        labels[bag] = Outcome(float(times[bag]), bool(events[bag]))
    return labels


def are_outcomes(labels: Array | None) -> bool:
    if labels is None or labels.dtype != object:
        return False
    return isinstance(next((each for each in labels if each is not None), None), Outcome)


def times_and_events(labels: Any) -> tuple[Floats, Bools]:
    """The time is NaN where a label is no `Outcome`."""
    times = [each.time if isinstance(each, Outcome) else np.nan for each in labels]
    events = [isinstance(each, Outcome) and each.event for each in labels]
    return np.array(times, np.float64), np.array(events, bool)
