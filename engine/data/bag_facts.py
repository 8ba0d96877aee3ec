"""The columns that say something about whole bags, such as their site, as categories."""

from typing import Any, NamedTuple

import numpy as np

from engine.runtime.arrays import Array, Ints
from engine.runtime.errors import SettingsError
from .bags import BagSet

NO_VALUE = "(none)"
_MOST_NUMBERS_AS_NAMES = 20  # more different numbers are measurements, such as an age
_RANGES = 4


class Categories(NamedTuple):
    names: list[str]
    codes: Ints  # per bag, the position of its name
    are_ranges: bool = False

    @classmethod
    def of(cls, values: Array) -> "Categories":
        """Measurements are cut at their quartiles."""
        items = [None if each != each or each == "" else each for each in values.tolist()]
        distinct: set[Any] = set(items) - {None}
        is_numeric = all(isinstance(each, int | float) for each in distinct)
        if is_numeric and len(distinct) > _MOST_NUMBERS_AS_NAMES:
            return cls._ranges(np.array(items, np.float64))
        ordered: list[Any] = sorted(distinct) if is_numeric else sorted(distinct, key=str)
        ordered += [None] * (None in items)
        code_of = {value: code for code, value in enumerate(ordered)}
        names = [NO_VALUE if value is None else str(value) for value in ordered]
        return cls(names, np.array([code_of[each] for each in items], np.int64))

    @classmethod
    def _ranges(cls, numbers: Array) -> "Categories":
        is_known = ~np.isnan(numbers)
        cuts = np.quantile(numbers[is_known], np.arange(1, _RANGES) / _RANGES)
        places = np.where(is_known, np.searchsorted(cuts, numbers), _RANGES)
        used, codes = np.unique(places, return_inverse=True)
        names = []
        for place in used:
            inside = numbers[places == place]
            names.append(f"{inside.min():g} to {inside.max():g}" if place < _RANGES else NO_VALUE)
        return cls(names, codes, are_ranges=True)


def column_named(data: BagSet, name: str, setting: str) -> str:
    """The name of one of the `bag_columns` as the data spells it."""
    if name in data.bag_columns:
        return name
    if alike := [each for each in data.bag_columns if each.casefold() == str(name).casefold()]:
        return alike[0]
    others = f" Those are: {', '.join(data.bag_columns)}." if data.bag_columns else ""
    raise SettingsError(f"{name!r} is no column with one value for each bag.{others}", setting)
