"""Sentences that running work posts for the user, which end up among the result's warnings."""

from collections.abc import Iterable

from .monitor import Monitor

NOTES = "notes"  # the name in `Monitor.posted`


def notes_of(monitor: Monitor) -> tuple[str, ...]:
    return tuple(dict.fromkeys(monitor.posted.get(NOTES, ())))


def post_notes(notes: Iterable[str], monitor: Monitor) -> None:
    """Add those that are new."""
    known = notes_of(monitor)
    if (joined := tuple(dict.fromkeys((*known, *notes)))) != known:
        monitor.post(NOTES, joined)
