"""Finds the times and events among a table's columns, and which belong together."""

from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from engine.formats.columns import grouping
from engine.formats.options import Role
from engine.formats.text.column_names import series_of
from engine.formats.text.survival_names import OVERALL, SurvivalName, survival_name
from engine.formats.text.table import Column, Table
from engine.formats.text.yes_or_no import event_in, is_yes_or_no, known_words
from engine.runtime.arrays import Bools
from engine.targets.classes.positive import positive_is_arbitrary
from .label_codes import MOST_EVENT_CODES

_MOST_SLIPS = 0.1  # the share of bags with two values, in a column that is meant to have one
_FEW_VALUES = 4  # so many may be codes, such as those of competing risks
_CALENDAR_YEARS = (1900, 2100)
_SAME_ORDER = 0.999  # the rank correlation of one time in two units, each rounded
_UNTOLD = SurvivalName(frozenset({"vital", "status"}), frozenset())  # for Dead and Alive
# How well the names of a time and an event fit, from the best.
_SAME, _BOTH_OVERALL, _ONE_IS_OPEN = range(3)


class EndPoint(NamedTuple):
    """Positions of columns."""

    time: int
    event: int
    follow_up: int | None = None

    @property
    def roles(self) -> dict[int, Role]:
        pairs = zip(self, (Role.TIME, Role.EVENT, Role.FOLLOW_UP), strict=True)
        return {position: role for position, role in pairs if position is not None}


def survival_names(table: Table, positions: Iterable[int]) -> dict[int, SurvivalName]:
    """Of the columns that are named like a time or an event, or hold words such as `Dead`."""
    names, series = {}, Counter(series_of(column.name) for column in table.columns)
    for position in positions:
        column = table.columns[position]
        if (stem := series_of(column.name)) and series[stem] > _FEW_VALUES:
            continue  # numbered features
        name = survival_name(column.name)
        if (name is None or not name.is_clinical) and spells_events(column):
            name = name if name and not name.other_words else _UNTOLD
        if name is not None:
            names[position] = name
    return names


def spells_events(column: Column) -> bool:
    """Whether its words, such as `Dead` and `Alive`, say which bags had the event."""
    if not column.words or len(column.words) > MOST_EVENT_CODES or column.numbers is not None:
        return False
    words = known_words(column)
    return bool(words) and None not in map(event_in, words)


class EndPoints:
    """`names` has the columns that are in question."""

    def __init__(self, table: Table, bag: Column, names: dict[int, SurvivalName]) -> None:
        self.columns, self.bag = table.columns, bag
        self.names = {j: name for j, name in names.items() if self.describes_bags(j)}

    def describes_bags(self, position: int) -> bool:
        """A slip in a few cells is allowed here, so that it gets an error of its own."""
        mixed = grouping.mixed_bags(self.bag.codes, self.columns[position].codes)
        several = np.bincount(self.bag.codes[~self.bag.missing]) > 1
        return bool(mixed.sum() <= _MOST_SLIPS * several.sum())

    @cached_property
    def times(self) -> list[int]:
        return [j for j, name in self.names.items() if self._is_time(self.columns[j], name)]

    @cached_property
    def events(self) -> list[int]:
        others = [j for j in self.names if j not in self.times]
        return [j for j in others if self._is_event(self.columns[j], self.names[j])]

    def outcomes(self) -> list[int]:
        """Every column that seems to tell what became of a bag, such as `age_at_death`."""
        plain = [j for j in self.times + self.events if not self.names[j].other_words]
        return [
            position
            for position, name in self.names.items()
            if name.is_clinical
            or name.says_time_until
            or (position in plain and not name.is_part_of_date)
        ]

    def is_evident(self, point: EndPoint) -> bool:
        """Unlike `time` and `status`, which could be anything."""
        named = [self.names[j].is_clinical for j in point.roles if j in self.names]
        return any(named) or spells_events(self.columns[point.event])

    def find(self, *, time: int | None = None, event: int | None = None) -> list[EndPoint]:
        """The pairs whose names fit best, perhaps only those with this time or this event."""
        fits = {
            point: fit
            for each in (self.events if event is None else [event])
            for point, fit in self._with_event(each, time).items()
        }
        best = [
            point
            for point, fit in fits.items()
            if fit == min(other for rival, other in fits.items() if rival.time == point.time)
        ]
        best.sort(key=self._clarity)
        distinct = [p for at, p in enumerate(best) if not any(self._same(p, q) for q in best[:at])]
        return sorted(distinct, key=lambda point: point[:2])

    def _with_event(self, event: int, chosen: int | None) -> dict[EndPoint, int]:
        """Its best times, and how well each fits."""
        fits = {j: fit for j in self.times if (fit := self._fit(j, event)) is not None}
        partial = [j for j in fits if self._is_only_for_events(j, event)]
        follow_ups = [j for j in fits if j not in partial and self.names[j].says_follow_up]
        whole = [j for j in fits if j not in partial + follow_ups]
        if partial and follow_ups and (chosen in partial + follow_ups or not whole):
            time = chosen if chosen in partial else min(partial, key=fits.__getitem__)
            fullest = min(follow_ups, key=lambda j: self.columns[j].missing.sum())
            point = EndPoint(time, event, chosen if chosen in follow_ups else fullest)
            return {point: fits[time]} if chosen in (None, *point) else {}
        if chosen is not None:
            return {EndPoint(chosen, event): fits[chosen]} if chosen in fits else {}
        usable = whole + follow_ups or partial
        ranks = {j: (j in follow_ups, not self.names[j].is_clinical, fits[j]) for j in usable}
        if _SAME in [fits[j] for j in whole]:
            ranks = {j: rank for j, rank in ranks.items() if fits[j] == _SAME}
        return {EndPoint(j, event): fits[j] for j in ranks if ranks[j] == min(ranks.values())}

    def _fit(self, time: int, event: int) -> int | None:
        """None if they cannot belong together."""
        ours, theirs = self.names[time], self.names.get(event)
        if theirs is None:  # the user's choice
            return _ONE_IS_OPEN if ours.is_clinical or not ours.other_words else None
        if ours.number != theirs.number:
            return None
        if bool(self.columns[time].listed_as) != bool(self.columns[event].listed_as):
            return None  # only one is from a label table
        if not ours.is_clinical and not self._fits_plain_time(time, event):
            return None
        if (ours.end_point, ours.other_words) == (theirs.end_point, theirs.other_words):
            return _SAME if ours.is_clinical or theirs.is_clinical or not ours.other_words else None
        if (ours.other_words and not ours.is_clinical) or theirs.other_words:
            return None
        if (ours.end_point or OVERALL) == (theirs.end_point or OVERALL):
            return _BOTH_OVERALL
        return None if ours.end_point and theirs.end_point else _ONE_IS_OPEN

    def _fits_plain_time(self, time: int, event: int) -> bool:
        """A recording has a `duration` too, and its `event` or `status` may be its class."""
        name, column = self.names[time], self.columns[event]
        is_clinical = self.names[event].is_clinical or spells_events(column)
        if not is_clinical and (name.is_part_of_date or not self._has_many_values(time)):
            return False
        if spells_events(column) or is_yes_or_no(column) or not column.n_distinct:
            return True
        words = known_words(column)
        if column.numbers is not None:
            return len(words) <= _FEW_VALUES
        if any(event_in(word) is not None for word in words):
            return True
        return name.words == {"time"} and positive_is_arbitrary(words)

    def _has_many_values(self, position: int) -> bool:
        return self.columns[position].n_distinct > min(_FEW_VALUES, self.bag.n_distinct // 2)

    def _is_time(self, column: Column, name: SurvivalName) -> bool:
        if column.is_text or name.says_event or "age" in name.other_words:
            return False
        if not name.says_time:  # a bare `OS` may be either
            is_measured = column.n_distinct > _FEW_VALUES or not column.is_discrete
            return is_measured and not name.other_words
        if column.numbers is None or not column.n_distinct or "year" not in name.words:
            return True
        return not _CALENDAR_YEARS[0] <= np.nanmedian(column.numbers) <= _CALENDAR_YEARS[1]

    def _is_event(self, column: Column, name: SurvivalName) -> bool:
        if not column.is_discrete or column.n_distinct > MOST_EVENT_CODES or name.says_time:
            return False
        return name.says_event or bool(name.end_point) or name.says_censoring

    def _is_only_for_events(self, time: int, event: int) -> bool:
        """As the days to death are, which are missing for all who live."""
        known = self._known(time)
        codes = self.columns[event].codes
        with_time, without = (set(codes[rows].tolist()) - {-1} for rows in (known, ~known))
        is_named_so = bool(self.names[time].end_point) and not self.names[time].says_follow_up
        return is_named_so and len(with_time) <= 1 and bool(without - with_time)

    def _known(self, position: int) -> Bools:
        numbers = self.columns[position].numbers
        return ~self.columns[position].missing if numbers is None else ~np.isnan(numbers)

    def _clarity(self, point: EndPoint) -> tuple[bool, bool, int]:
        """Lowest for the pair that raises no question, and has the most values."""
        column, name = self.columns[point.event], self.names.get(point.event)
        is_clear = spells_events(column) or (
            is_yes_or_no(column) and not (name and name.says_censoring)
        )
        gaps = np.count_nonzero(column.missing | ~self._known(point.time))
        return not is_clear, point.follow_up is not None, int(gaps)

    def _same(self, one: EndPoint, other: EndPoint) -> bool:
        """Whether they differ only in the time's unit, or in the words for the event."""
        first, second = (self.columns[point.event].codes for point in (one, other))
        if grouping.mixed_bags(first, second).any() or grouping.mixed_bags(second, first).any():
            return False
        if one.time == other.time:
            return True
        times = [self.columns[point.time].numbers for point in (one, other)]
        if one.event != other.event or times[0] is None or times[1] is None:
            return False
        return bool(pd.DataFrame(dict(enumerate(times))).corr("spearman").iloc[0, 1] > _SAME_ORDER)
