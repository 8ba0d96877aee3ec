"""Finds a split in a column of the bags, in a file, or in a list of values."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from engine.data.bag_facts import column_named
from engine.data.bags import BagSet
from engine.data.folds import group_numbers
from engine.evaluation.units import RELATED_BAGS_LEFT_OUT
from engine.formats.errors import listed
from engine.runtime.arrays import Array
from engine.runtime.errors import SettingsError
from engine.runtime.messages import advised
from engine.runtime.notices import NoticeKind
from .columns import as_word, parts_in
from .files import files_by_fold
from .folds import TEST, TRAIN, UNUSED, VALIDATION

VALIDATION_AS_TEST = NoticeKind(
    "validation_as_test",
    "The split has no test bags, so its validation bags are scored. Nothing was chosen on them.",
)


class Split(NamedTuple):
    """What one column says."""

    name: str
    parts: Array  # folds x bags
    notices: tuple[str, ...] = ()


@dataclass(frozen=True)
class ColumnValue:
    """A source of a split: the bags with this value are tested, and the others train."""

    column: str
    value: str
    grouped: bool | None = None  # unless False, the test bags' groups are not learned from

    def __str__(self) -> str:
        return f"{self.column} = {self.value}"

    def split_of(self, data: BagSet) -> Split:
        words = np.array([as_word(each) for each in data.bag_columns[self.column].tolist()])
        is_test = words == as_word(self.value)
        if not is_test.any():
            values = listed(sorted(set(words.tolist()) - {""}), 12)
            message = f"No bag has {self.value!r} in {self.column}, which holds {values}."
            raise SettingsError(message, "splits")
        parts, groups = np.where(is_test, TEST, TRAIN), group_numbers(data, np.arange(len(data)))
        if groups is None or self.grouped is False:
            return Split(str(self), parts[None])
        related = np.isin(groups, groups[is_test]) & ~is_test
        if related.any() and (related | is_test).all():
            fact = f"Every other bag shares its group with a bag of {self}, so none could train."
            advice = "To train on them all the same, pass --no-grouped."
            raise SettingsError(advised(fact, "grouped", advice), "splits")
        notices = (RELATED_BAGS_LEFT_OUT(count=int(related.sum())),) if related.any() else ()
        return Split(str(self), np.where(related, UNUSED, parts)[None], notices)


def is_named(source: Any) -> bool:
    return isinstance(source, str | os.PathLike)


def located(sources: Any, data: BagSet) -> tuple[Any, ...]:
    """Each as a column's name as the data spells it, a file's whole path, or an array."""
    is_list = isinstance(sources, list | tuple) and not _are_values(sources, len(data))
    return tuple(_located(each, data) for each in (sources if is_list else [sources]))


def _are_values(items: Sequence[Any], n_bags: int) -> bool:
    """As opposed to the names of columns or files, which do not repeat."""
    if any(isinstance(each, ColumnValue) for each in items):
        return False
    if items and all(map(is_named, items)):
        return len(set(items)) < len(items) == n_bags
    return not any(map(np.ndim, items))


def _located(source: Any, data: BagSet) -> Any:
    if isinstance(source, ColumnValue):
        return replace(source, column=column_named(data, source.column, "splits"))
    if not is_named(source):
        return np.array(source, object)
    columns = data.bag_columns
    if isinstance(source, str):
        if source in columns:
            return source
        if alike := [name for name in columns if name.casefold() == source.casefold()]:
            return alike[0]
    if source and os.path.exists(path := os.path.expanduser(source)):  # noqa: PTH110, PTH111
        return Path(path).absolute()
    others = f" Those are: {', '.join(columns)}." if columns else ""
    raise SettingsError(
        f"{str(source)!r} is neither a file nor a column with one value for each bag.{others}",
        "splits",
    )


def splits_in(sources: Sequence[Any], data: BagSet) -> Iterator[Split]:
    """Of sources that have been `located`. Files that follow one another may be parts of a fold."""
    for are_files, group in groupby(sources, key=lambda source: isinstance(source, Path)):
        run = list(group)
        found = _in_files(run, data) if are_files else (_in_data(each, data) for each in run)
        yield from (_checked(split, data) for split in found)


def _in_files(paths: list[Path], data: BagSet) -> Iterator[Split]:
    from .tables import read_lists, read_splits

    for files in files_by_fold(paths):
        found = [read_lists(files, data)] if files[1:] else read_splits(files[0][0], data)
        yield from (Split(*each) for each in found)


def _in_data(source: Any, data: BagSet) -> Split:
    if isinstance(source, str):
        return Split(source, parts_in(data.bag_columns[source], source))
    if isinstance(source, ColumnValue):
        return source.split_of(data)
    if source.shape != (len(data),):
        fact = f"A split needs one value for each of the {len(data):,} bags."
        raise SettingsError(fact, "splits")
    return Split("The split", parts_in(source, "The split"))


def _checked(split: Split, data: BagSet) -> Split:
    """Test bags need no label, but the others do."""
    if not (split.parts == TEST).any() and (held_out := split.parts == VALIDATION).any():
        notices = (*split.notices, VALIDATION_AS_TEST())
        split = Split(split.name, np.where(held_out, TEST, split.parts), notices)
    unlabelled = np.isin(split.parts, (TRAIN, VALIDATION)) & ~data.labelled
    parts = np.where(unlabelled, UNUSED, split.parts).astype(np.int8)
    for part, what in ((TEST, "test bag"), (TRAIN, "training bag with a label")):
        if not (parts == part).any(axis=1).all():
            raise SettingsError(
                f"{split.name} leaves no {what}. A split marks bags as train, val or test, or "
                "gives each the number of its fold.",
                "splits",
            )
    return split._replace(parts=parts)
