"""Columns beside the label that say what a bag is, or how it is tested. None is a feature."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from engine.data.split_columns import MOST_FOLDS, is_split_word, looks_like_split, names_split
from engine.formats.columns import grouping
from engine.formats.columns.column_keys import key_for_label, label_position
from engine.formats.errors import Question, listed
from engine.formats.options import Options, Role, training_schema
from engine.formats.text.column_names import (
    mentions_label,
    name_suggests,
    normalized,
    role_by_name,
    series_of,
)
from engine.formats.text.table import Column, Table, indicator_columns
from engine.formats.text.yes_or_no import is_yes_or_no, known_words
from engine.runtime.notices import Gravity, NoticeKind
from .guess import Assignment

KEPT_POSSIBLE_LABEL = NoticeKind(
    "kept_possible_label",
    "Kept {columns} among the features, though such a column, with two values and constant "
    "within bags, could be another label.",
    Gravity.DOUBT,
    Role.IGNORE,
    "If it is, leave it out with --ignore.",
)
MOST_CLASSES = 10
_LONGEST_SERIES_OF_LABELS = 4  # such as BRCA1 and BRCA2
_MEASUREMENT = re.compile(r"[ie]c50|^p?k[id]$|activity|affinity|potency|response", re.I)
_FEWEST_REPEATS = 4  # rows beyond one per bag, before being constant within bags means anything


def possible_splits(table: Table) -> list[int]:
    return [
        position
        for position, column in enumerate(table.columns)
        if (not table.structured or column.per_bag or column.aside)
        and (column.words or names_split(column.name))
        and column.n_distinct <= MOST_FOLDS + 1
        and looks_like_split(column.name, column.classes[1])
    ]


def leave_out_splits(given: Assignment, splits: list[int]) -> None:
    """Called as more becomes known. A name such as `set` or `fold2` counts only if the column is
    constant within bags, and one such as `test` only once it is not needed as the label."""
    bag = given.column(Role.BAG)
    for position in [j for j in splits if j not in given.roles]:
        column = given.columns[position]
        if could_be_label(column) and Role.LABEL not in given.single:
            continue
        is_evident = column.is_text or normalized(column.name) in ("fold", "split")
        if column.per_bag or column.aside:
            given.give(Role.IGNORE, position)
        elif is_evident or (bag is not None and grouping.is_constant_within(bag, column)):
            given.leave_out(Role.IGNORE, position, "it splits the bags for training and testing")


def could_be_label(split: Column) -> bool:
    """Like the result of a `test`."""
    has_words = any(map(is_split_word, split.words or []))
    return not has_words and normalized(split.name) in ("test", "val", "valid", "set", "subset")


def listed_labels(column: Column) -> list[Column]:
    """A 0/1 column for each label in cells like `wren;owl` or `[1, 3]`.

    The cells as they are stay on offer, under another name.
    """
    if not column.words or not mentions_label(column.name) or not column.is_text:
        return []
    marks = r"[,;|\s]" if all(word[:1] + word[-1:] == "[]" for word in column.words) else r"[;|]"
    lists = [
        [label for part in re.split(marks, word) if (label := part.strip(" '\"[]"))]
        for word in column.words
    ]
    if max(map(len, lists)) < 2 or sum(map(len, lists)) == len(set().union(*lists)):
        return []
    column.aliases, column.name, column.per_bag = (str(column.name),), "combination", True
    found = indicator_columns([None if code < 0 else lists[code] for code in column.values])
    return [replace(each, per_bag=True) for each in found]


def which_label(given: Assignment, positions: list[int]) -> Question:
    keys = [key_for_label(given.table, j) for j in sorted(positions)]
    fact = f"There are {len(keys)} label columns: {listed(keys, 20)}."
    return Question(fact, "label", keys, advice="Choose one with --label COLUMN.")


def settle_labels(given: Assignment, *, is_guess: bool) -> None:
    """Where a table has several labels, ask which one, and leave the others out."""
    bag, position = given.column(Role.BAG), given.single.get(Role.LABEL)
    if bag is None:
        return
    may_ask = given.options.like is None and (is_guess or Role.LABEL not in given.single)
    others = _named_like_labels(given, bag, position)
    if len(several := [j for j, role in given.roles.items() if role == Role.LABEL]) > 1:
        others += [j for j in _like_several(given, bag, several) if j not in others]
    elif position is not None or (may_ask and not others):
        others += [j for j in _alike_in_a_row(given, bag, position) if j not in others]
    if (
        may_ask
        and position is None
        and len(others) == 1
        and Role.INSTANCE_LABEL not in given.single
    ):
        given.give(Role.LABEL, others.pop())
    elif may_ask and others and (position is not None or others[1:]):
        raise which_label(given, others if position is None else [position, *others])
    elif may_ask and Role.INSTANCE_LABEL not in given.single:
        _offer_measurements(given, bag, position)
    for other in others:
        given.leave_out(Role.IGNORE, other, "it looks like another label")


def has_many_values(column: Column, n_bags: int) -> bool:
    """Whether its numbers measure something, rather than name classes."""
    is_number = column.numbers is not None and not column.nominal
    return is_number and column.n_distinct > max(2, min(MOST_CLASSES, n_bags // 2))


def _offer_measurements(given: Assignment, bag: Column, guessed: int | None) -> None:
    """A number for each bag, such as pIC50, may be the label. Only the user knows."""
    known = np.flatnonzero(~bag.missing)
    if len(known) - bag.n_distinct < _FEWEST_REPEATS:
        return
    largest = np.flatnonzero(bag.codes == np.bincount(bag.codes[known]).argmax())
    at, free = given.single[Role.BAG] or 0, given.free()
    is_doubtful = guessed is None or names_split(given.columns[guessed].name)

    def fits(j: int) -> bool:
        column = given.columns[j]
        is_placed = (
            abs(j - at) == 1 or j == free[-1] or (column.name and not series_of(column.name))
        )
        if not (_MEASUREMENT.search(column.name or "") or (is_doubtful and is_placed)):
            return False
        if column.numbers is None or len(set(np.nan_to_num(column.numbers[largest]))) > 1:
            return False  # which settles most features from a few rows
        return has_many_values(column, bag.n_distinct) and grouping.is_constant_within(bag, column)

    found = [j for j in free if fits(j)]
    if found and (len(found) < len(free) or given.table.is_sparse):
        keys = [given.table.key(j) for j in found + ([] if guessed is None else [guessed])]
        fact = f"The label could be {listed(keys, 20)}, with one value in each bag."
        advice = f"Pass --label {keys[0]} or another of these, or --label none."
        raise Question(fact, "label", keys, advice=advice)


def _named_like_labels(given: Assignment, bag: Column, position: int | None) -> list[int]:
    series = None if position is None else series_of(given.columns[position].name)
    free = [j for j in given.free() if given.columns[j].name and not given.columns[j].per_bag]
    siblings = [j for j in free if series and series_of(given.columns[j].name) == series]
    if not all(grouping.is_constant_within(bag, given.columns[j]) for j in siblings):
        siblings = []

    def is_label(column: Column) -> bool:
        if not mentions_label(column.name) or not column.n_distinct:
            return False
        is_few = column.is_discrete and column.n_distinct <= max(2, bag.n_distinct // 2)
        is_evident = name_suggests(column.name, Role.LABEL) and bag.n_distinct < len(bag.values)
        is_axis = normalized(column.name) == "y" and not is_few
        return (is_few or is_evident) and not is_axis and grouping.is_constant_within(bag, column)

    if position is not None and role_by_name(given.columns[position].name) == (Role.LABEL, 0):
        # Beside `bag_label`, `label` is the instances' own.
        free = [j for j in free if role_by_name(given.columns[j].name) != (Role.LABEL, 1)]
    found = [j for j in free if j in siblings or is_label(given.columns[j])]
    return found if len(found) < len(given.free()) or given.table.is_sparse else []


def _like_several(given: Assignment, bag: Column, labels: list[int]) -> list[int]:
    """Beside several labels, any other yes or no about whole bags may be one more."""
    is_complete = given.columns[labels[0]].per_bag  # the file sets its labels apart
    if is_complete or len(bag.values) - bag.n_distinct < _FEWEST_REPEATS:
        return []
    words = {word for j in labels for word in known_words(given.columns[j])}
    own_series = {None, *(series_of(given.columns[j].name) for j in labels)}
    free = given.free()
    sizes = Counter(series_of(given.columns[j].name) for j in free)

    def is_alike(column: Column) -> bool:
        series = series_of(column.name)
        if series not in own_series and sizes[series] > _LONGEST_SERIES_OF_LABELS:
            return False  # numbered features
        if column.per_bag or not column.is_discrete or not 0 < column.n_distinct <= MOST_CLASSES:
            return False
        is_answer = is_yes_or_no(column) or set(known_words(column)) <= words
        return is_answer and grouping.is_constant_within(bag, column)

    found = [j for j in free if is_alike(given.columns[j])]
    return found if len(found) < len(free) or given.table.is_sparse else []


def columns_as_in_training(
    table: Table, options: Options, roles: Collection[Role]
) -> dict[int, Role]:
    """Those with these roles: by name, or by place in a table that is laid out the same."""
    trained = training_schema(options).columns
    found: dict[int, Role] = {}
    is_alike = [each.name for each in trained] == [each.name for each in table.columns]
    for place, column in enumerate(trained):
        if column.role in roles and (is_alike or column.name):
            position = place if is_alike else label_position(table, column.name or "")
            found |= {} if position is None else {position: column.role}
    return found


def _alike_in_a_row(given: Assignment, bag: Column, position: int | None) -> list[int]:
    """Columns with the label's two values, constant within bags, that stand in a row with it."""
    label = given.columns[-1 if position is None else position]
    if label.per_bag or label.n_distinct > 2 or len(bag.values) - bag.n_distinct < _FEWEST_REPEATS:
        return []
    free, values = set(given.free()), set(label.classes[1])
    values |= {0, 1} if values <= {0, 1} else set()
    # A name such as TP53 or BRCA2 ends in a number, yet belongs to no series of features.
    sizes = Counter(series_of(given.columns[j].name) for j in free)
    own_series = {None, series_of(label.name), *(name for name, size in sizes.items() if size <= 2)}

    def is_alike(j: int) -> bool:
        return (
            j in free
            and series_of((column := given.columns[j]).name) in own_series
            and column.is_discrete
            and 0 < column.n_distinct <= 2
            and set(column.classes[1]) <= values
            and grouping.is_constant_within(bag, column)
        )

    found = []
    for step in (-1, 1):
        at = (len(given.columns) if position is None else position) + step
        while is_alike(at):
            found.append(at)
            at += step
    varied = [j for j in found if given.columns[j].n_distinct == 2]
    # A column called `label` is the only one, and where no names help, two alike may be chance.
    fewest = 1 + (not label.name or label.declared) + (position is None)
    if varied and fewest <= len(found) < len(free) and not name_suggests(label.name, Role.LABEL):
        return found
    if label.name and position is not None:  # wherever they stand
        marks = [j for j in free if given.columns[j].cell(0) in set(map(str, values))]
        varied = [j for j in marks if is_alike(j) and given.columns[j].n_distinct == 2]
    if not (found := varied):
        return []
    columns = listed([given.table.key(j) for j in sorted(found)])
    given.notices.append(KEPT_POSSIBLE_LABEL(columns=columns))
    return []
