"""A monitor for the work that a run does on the side."""

from typing import Self

from ..counters import N_COUNTERS, Counter
from ..ledger import Offshoot
from ..monitor import Monitor
from ..notes import notes_of, post_notes


class Errand(Offshoot):
    """Stops with its parent. On leaving, it hands over its notes and counts, but no progress."""

    def __init__(self, parent: Monitor) -> None:
        super().__init__(parent)
        self._parent = parent

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        counts = self._lanes[:, :N_COUNTERS].sum(axis=0)
        counts[Counter.SETTLED] = 0
        self._parent.meter().counts[:N_COUNTERS] += counts
        post_notes(notes_of(self), self._parent)
