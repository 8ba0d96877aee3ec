"""Columns that say where a bag comes from, such as its site. They go to `bag_columns`."""

from engine.formats.columns import grouping
from engine.formats.errors import listed
from engine.formats.inventory import Part
from engine.formats.options import Role
from engine.formats.text.cell_values import TRUTH_VALUES
from engine.formats.text.column_names import names_key, names_site, series_of
from engine.formats.text.table import Column
from engine.runtime.notices import NoticeKind
from .groups import named_groups
from .guess import Assignment

BAG_FACTS = NoticeKind(
    "bag_facts",
    "Kept {columns} as information about each bag, and not among the features.",
    option=Role.FEATURE,
    advice="To make features of such a column, pass --keep COLUMN.",
)


def set_aside_bag_facts(given: Assignment, bag: Column) -> None:
    """Text with one value in each bag, and numbers that stand for a site, a group or an id."""
    groups = named_groups(given)
    found = [
        position
        for position in given.free()
        if (position in groups or _holds_names(given.columns[position]))
        and grouping.is_constant_within(bag, given.columns[position])
    ]
    for position in found:
        given.set_aside(position)
        given.inventory.uses(Part.COLUMN, position)
    for position in given.free():
        column = given.columns[position]
        if not column.is_text and _holds_names(column) and names_site(column.name):
            given.leave_out(Role.IGNORE, position, "it is named like a site or a batch")
            given.asides.append(position)
    if found:
        given.notices.append(BAG_FACTS(columns=listed([given.table.key(j) for j in found], 20)))


def _holds_names(column: Column) -> bool:
    if column.nominal:  # the file declares its categories, so it is a feature
        return False
    if column.is_text:
        return not all(word.casefold() in TRUTH_VALUES for word in column.words or [])
    if column.declared or not column.name or series_of(column.name):
        return False
    return (names_site(column.name) or names_key(column.name)) and column.is_discrete
