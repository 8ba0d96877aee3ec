"""How long running work may still take, from its pace so far. It reads no clock of its own."""

from typing import NamedTuple

from .counters import Work
from .monitor import Monitor, Steps

LEAST_SECONDS = 1.0  # of work, before a pace means anything


class _Mark(NamedTuple):
    seconds: float
    done: float


class Pace:
    """Follows one measure of progress, which may grow smoothly or in large steps."""

    def __init__(self, lag: float = 0.0) -> None:
        """`lag` is the share of a pause that is taken to go into work already counted as done."""
        self._lag = lag
        self._start = self._first = self._latest = _Mark(0.0, 0.0)

    def add(self, seconds: float, done: float) -> None:
        """After so many seconds of work, the share `done` was finished."""
        mark = _Mark(seconds, done)
        if done < self._latest.done:  # another stage has begun
            self._start = self._first = self._latest = mark
        elif done > self._latest.done:
            self._latest = mark
            if self._first is self._start:
                self._first = mark

    def seconds_left(self, seconds: float) -> float | None:
        """None before any progress, and once the work has taken longer than predicted."""
        start, first, latest = self._start, self._first, self._latest
        # Preparations come only once, so measure from the first progress when enough has followed.
        since = first if latest.done - first.done >= first.done - start.done else start
        if latest.done <= since.done:
            return None
        reached = latest.seconds + self._lag * (seconds - latest.seconds)
        needed = (1 - latest.done) * (reached - since.seconds) / (latest.done - since.done)
        left = needed - (seconds - reached)
        return left if left > 0 else None


def share_of_time(work: Work, steps: Steps | None) -> float:
    """The progress in pairs, corrected for the time that further steps take."""
    if steps is None or not work.progress:
        return work.progress
    if not work[steps.counter]:
        return 0.0  # what comes before the first step says nothing about the pace of the steps
    spent = work.distance_calculations + steps.cost * work[steps.counter]
    expected = work.distance_calculations / work.progress + steps.cost * steps.total
    return spent / expected if expected else work.progress


class TimeLeft:
    """Estimates the time left of one monitor's work. Call `update` several times a second."""

    def __init__(self, monitor: Monitor, seconds: float = 0.0) -> None:
        """`seconds` is what the caller's clock showed when the work began."""
        self.monitor = monitor
        self.done = 0.0  # the share of the work, from 0 to 1, for a progress bar
        self._clock, self._worked, self._share = seconds, 0.0, 0.0
        # `monitor.fraction` reports finished work. Pairs can be settled before their fold ends.
        self._by_fraction, self._by_pairs = Pace(), Pace(lag=0.5)

    def update(self, seconds: float) -> float | None:
        """The seconds left at this time on the caller's clock, or None if there is no telling."""
        fraction, work = self.monitor.fraction or 0.0, self.monitor.snapshot()
        self.done = max(fraction, work.progress)
        elapsed, self._clock = max(seconds - self._clock, 0), seconds
        if self.monitor.compiling:
            return None
        self._worked += elapsed
        self._by_fraction.add(self._worked, fraction)
        self._share = max(self._share, share_of_time(work, self.monitor.steps))
        self._by_pairs.add(self._worked, self._share)
        if self._worked < LEAST_SECONDS:
            return None
        if fraction:  # it also covers a job's inner folds, which settle no pairs
            return self._by_fraction.seconds_left(self._worked)
        if self.monitor.fraction == 0 and 0 < self._share < 1:
            # The first fold has not ended, and each of the others will repeat all of its steps.
            return self._worked * (1 - self._share) / self._share
        return self._by_pairs.seconds_left(self._worked)
