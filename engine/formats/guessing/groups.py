"""Finds the column that says which bags belong together, such as a patient's slides."""

import numpy as np

from engine.formats.columns import grouping
from engine.formats.errors import Question, listed, shown
from engine.formats.options import NO_COLUMN, Role
from engine.formats.text.column_names import name_suggests, names_group, names_id, normalized
from engine.formats.text.table import Column
from engine.runtime.arrays import Ints
from .guess import Assignment

# A coarser column with fewer values than this may be the arms of a study, and not its groups.
_FEWEST_GROUPS = 5
_VAGUE_NAMES = ("case", "group", "groups", "groupid", "groupname", "groupno", "groupnumber")
_MOST_SLIPS = 0.1  # the share of bags with two values, in a column that is meant to have one


def named_groups(given: Assignment) -> list[int]:
    """The columns without a role that are named like a group and have one value in each bag."""
    bag = given.column(Role.BAG)
    if bag is None:
        return []
    return [
        position
        for position in given.undecided()
        if names_group(given.columns[position].name)
        and _could_hold_ids(given, position)
        and grouping.is_constant_within(bag, given.columns[position])
    ]


def possible_conditions(given: Assignment) -> list[int]:
    """The columns named `group` or `case` with so few values that they may be the label."""
    return [
        position
        for position in named_groups(given)
        if normalized(given.columns[position].name) in _VAGUE_NAMES
        and 1 < given.columns[position].n_distinct < _FEWEST_GROUPS
    ]


def _could_hold_ids(given: Assignment, position: int) -> bool:
    column = given.columns[position]
    if given.table.structured and column.declared and not (column.per_bag or column.aside):
        return False
    if name_suggests(column.name, Role.GROUP):
        return column.is_discrete or not column.declared
    if column.is_text or names_id(column.name):
        return column.is_discrete and column.n_distinct > 0
    # Beside acceptors, `donor` counts a molecule's hydrogen bond donors.
    is_count = any("acceptor" in normalized(other.name) for other in given.columns)
    return column.is_whole and column.n_distinct > 0 and not column.declared and not is_count


def settle_group(given: Assignment) -> None:
    """Of the columns named like a group, take the one that splits none of the others' groups."""
    found, bag = named_groups(given), given.column(Role.BAG)
    if bag is None or Role.GROUP in given.single:
        return
    if not found:
        _refuse_broken_group(given, bag)
        return
    codes = {j: grouping.codes_by_bag(bag, given.columns[j]) for j in found}
    whole = [j for j in found if all(_keeps_whole(codes[j], codes[k]) for k in found)]
    counts = [given.columns[j].n_distinct for j in found]
    if whole and given.columns[whole[0]].n_distinct >= min(_FEWEST_GROUPS, max(counts)):
        given.give(Role.GROUP, whole[0])
    elif given.options.like is not None:
        given.give(Role.GROUP, (whole or found)[0])
    else:
        keys = [given.table.key(j) for j in found]
        raise Question(
            f"Several columns could say which bags belong together: {listed(keys)}. "
            "The bags of one group are never split between training and testing.",
            "group",
            keys,
            advice=f"Choose one with --group COLUMN, or pass --group {NO_COLUMN}.",
        )


def _refuse_broken_group(given: Assignment, bag: Column) -> None:
    """A slip in a few cells must not leave the bags without their groups."""
    for position in given.undecided() if given.options.like is None else []:
        column = given.columns[position]
        if not (names_group(column.name) and _could_hold_ids(given, position)):
            continue
        mixed = grouping.mixed_bags(bag.codes, column.codes)
        if mixed.mean() <= _MOST_SLIPS and column.is_discrete and column.n_distinct > 2:
            row = int(np.argmax(bag.codes == mixed.argmax()))
            raise Question(
                f"Bag {shown(bag.cell(row))} has more than one value in "
                f"{given.table.title(position)}, which otherwise groups the bags.",
                "group",
                [given.table.key(position)],
                advice=f"Mend that, or pass --group {NO_COLUMN}.",
            )


def _keeps_whole(coarse: Ints, fine: Ints) -> bool:
    """Whether bags that share a `fine` code always share a `coarse` one. -1 is no group."""
    own_groups = coarse.max(initial=0) + 1 + np.arange(len(coarse))
    return not grouping.mixed_bags(fine, np.where(coarse < 0, own_groups, coarse)).any()
