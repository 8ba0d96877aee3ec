"""Once the bag and the label are known: which of the other columns are no features."""

import re

from engine.formats.columns import grouping
from engine.formats.errors import Question, listed
from engine.formats.inventory import Part
from engine.formats.options import Role
from engine.formats.text.column_names import (
    names_description,
    names_key,
    names_site,
    role_by_name,
    series_of,
)
from engine.formats.text.table import Column
from engine.runtime.messages import Message, Option
from engine.runtime.notices import NoticeKind
from .groups import named_groups, settle_group
from .guess import Assignment

BAG_FACTS = NoticeKind(
    "bag_facts",
    "Kept {columns} as information about each bag, and not among the features.",
    option=Role.FEATURE,
    advice="To make features of such a column, pass --keep COLUMN.",
)
REMARKS = re.compile(r"[\W_]*(?:note|remark|comment|description)[\W_]*s?[\W_]*", re.I)


def exclude_non_features(given: Assignment) -> None:
    bag, label = given.column(Role.BAG), given.column(Role.LABEL)
    if bag is None:
        advice = Option("bag", " with --bag COLUMN.")
        raise Question(Message("Name the column that groups the rows", advice), "bag")
    settle_group(given)
    if given.training_names():
        _carry_descriptions(given)
        given.roles |= dict.fromkeys(given.free(), Role.IGNORE)
    if not given.table.structured:
        _leave_out_instance_names(given, bag, label)
        _carry_descriptions(given)
        _leave_out_useless_columns(given)
    _set_aside_bag_facts(given, bag)
    _leave_out_instance_labels(given, bag, label)


def _leave_out_instance_labels(given: Assignment, bag: Column, label: Column | None) -> None:
    """A last column may hold them without being named so."""
    features = [j for j in range(len(given.columns)) if given.roles.get(j) in (None, Role.FEATURE)]
    if len(features) < 2 or (last := features[-1]) in given.roles:
        return
    column, like = given.columns[last], given.options.like
    is_last = given.table.structured or last == len(given.columns) - 1
    if column.declared or not is_last or Role.INSTANCE_LABEL in given.single:
        return
    if like is not None:
        hidden = len(features) == like.n_features + 1 and column.n_distinct <= 2
    else:
        hidden = label is not None and grouping.holds_instance_labels(bag, label, column)
    if hidden:
        why = "its maximum is the label in every bag, so it holds instance labels"
        given.leave_out(Role.INSTANCE_LABEL, last, why)


def _leave_out_instance_names(given: Assignment, bag: Column, label: Column | None) -> None:
    free, at = dict.fromkeys(given.free()), given.single[Role.BAG] or 0
    if Role.INSTANCE in given.single or (len(free) < 2 and not given.table.is_sparse):
        return

    def names_instances(position: int) -> bool:
        if position not in free:
            return False
        column = given.columns[position]
        if column.declared and not column.is_text and not column.nominal:
            return False
        # Where each bag is one row, text that bags share is a fact about them, such as a site.
        is_unique_text = column.is_text and column.n_distinct == given.table.n_rows
        several = bag.n_distinct < given.table.n_rows or is_unique_text
        return several and grouping.names_instances(bag, column)

    why = "it never repeats within a bag, so it names the instances"
    texts = [
        j
        for j in free
        if given.columns[j].words and given.columns[j].is_text and not given.columns[j].declared
    ]
    for position in [*([0] if at == 1 else []), at + 1, *texts]:
        if names_instances(position):
            given.leave_out(Role.INSTANCE, position, why)
            return
    # bag, label, instance, instance label
    if label and given.single[Role.LABEL] == at + 1 and at + 3 in free and len(free) > 2:
        marks = given.columns[at + 3]
        if names_instances(at + 2) and grouping.holds_instance_labels(bag, label, marks):
            given.leave_out(Role.INSTANCE, at + 2, why)
            given.leave_out(Role.INSTANCE_LABEL, at + 3, "it holds instance labels")


def _carry_descriptions(given: Assignment) -> None:
    for position in given.free():
        column = given.columns[position]
        if (
            column.words
            and names_description(column.name)
            and column.is_text
            and not column.nominal
        ):
            given.leave_out(Role.CARRY, position, "it is text, and is carried along to the exports")
            given.asides.append(position)


def _leave_out_useless_columns(given: Assignment) -> None:
    for position in given.free():
        column = given.columns[position]
        if given.table.is_sparse:
            given.give(Role.IGNORE, position)
        elif column.declared:
            continue
        elif REMARKS.fullmatch(column.name or "") and (column.is_text or column.missing.all()):
            given.leave_out(Role.IGNORE, position, "it holds remarks")
        elif column.words and column.is_text and column.n_distinct == 1:
            given.leave_out(Role.IGNORE, position, "it holds the same text throughout")
        elif role_by_name(column.name) in ((Role.LABEL, 0), (Role.LABEL, 1)):
            marks = given.column(Role.LABEL) and Role.INSTANCE_LABEL not in given.single
            role = Role.INSTANCE_LABEL if marks else Role.IGNORE
            given.leave_out(role, position, "it is named like a label")


def _set_aside_bag_facts(given: Assignment, bag: Column) -> None:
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
        return not column.is_true_or_false
    if column.declared or not column.name or series_of(column.name):
        return False
    return (names_site(column.name) or names_key(column.name)) and column.is_discrete
