"""Joins label tables to the bags, and to each other on the columns that they share."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from engine.data.split_columns import is_split_word, names_split
from engine.formats.columns.column_keys import ABOUT_BAGS
from engine.formats.errors import Question, counted, listed, shown
from engine.formats.guessing.roles import guess_roles
from engine.formats.guessing.spellings import respelled
from engine.formats.inputs import Input
from engine.formats.inventory import Part
from engine.formats.options import Role
from engine.formats.text.column_names import (
    mentions_label,
    name_suggests,
    names_description,
    normalized,
    role_by_name,
    series_of,
)
from engine.formats.text.table import Column, Table, spread
from engine.runtime.errors import DataError
from .matching import BagNames, Match, best_match, best_match_or_prefix, loosely, rows_by_text
from .reading import read_label_table

_MOST_CANDIDATES = 20  # for the column of bags; the label tables are read for each


class UnclearName(Question):
    """A name in a label table fits several bags."""


def with_labels(table: Table, source: Input) -> Table:
    """`table` with the labels from the options' tables in place of its own."""
    bag, own_label = source.decide(
        "bag_and_own_label",
        lambda: _guess_bag_and_label(table, source),
        lambda stored: all((position or 0) < len(table.columns) for position in stored),
    )
    listed_bag = source.decide(
        "bag_that_labels_list",
        lambda: _column_that_tables_list(table, bag, source),
        lambda stored: (stored or 0) < len(table.columns),
    )
    if listed_bag is not None:
        bag, own_label = listed_bag, None if own_label == listed_bag else own_label
        table.columns[bag].role = Role.BAG
        source.notices.append(f"Took {table.title(bag)} as the bag, since the label table has it.")
    if bag is None:
        source.notices.append("The label table was not used, since no column is known as the bag.")
        return table
    added = label_columns(source.options.label_tables, table.columns[bag], source)
    if added and own_label is not None:
        table.columns[own_label].role = Role.IGNORE
    old_label = next((column for column in table.columns if column.role == Role.LABEL), None)
    for column in table.columns if added else []:
        if column is old_label or (column.per_bag and not names_description(column.name)):
            column.role = Role.IGNORE
    columns = table.columns + added
    return replace(table, columns=columns, has_label_table=True, joined_on=table.columns[bag])


def _guess_bag_and_label(table: Table, source: Input) -> list[int | None]:
    """Their positions, before any label table is joined."""
    unset: dict[str, Any] = dict.fromkeys(ABOUT_BAGS)
    options = replace(source.options, **unset)
    plain = replace(options, keep=(), carry=(), ignore=())  # which may name the tables' columns
    for label, each in product(("none", None), (options, plain)):
        guess = guess_roles(table, replace(each, label=label))
        if guess.column_of(Role.BAG) is not None:
            return [guess.column_of(Role.BAG), guess.column_of(Role.LABEL)]
    return [None, None]


def _column_that_tables_list(table: Table, guessed: int | None, source: Input) -> int | None:
    """The one column whose values a label table lists, unless the guessed bag is as good."""
    if source.options.bag is not None or any(c.role == Role.BAG for c in table.columns):
        return None

    def is_listed(column: Column, *, is_guessed: bool = False) -> bool:
        names = BagNames(column.as_text().words or [])
        for path in source.options.label_tables:
            unrecorded = Input(source.path, source.options, source.monitor)
            labels = read_label_table(path, names, unrecorded)
            position, match = (best_match_or_prefix if is_guessed else best_match)(labels, names)
            key = labels.columns[position]
            # Numbers can match by chance, and a label table also lists the classes.
            is_sure = column.is_text or (
                key.name and normalized(key.name) == normalized(column.name)
            )
            is_key = 2 * key.n_distinct > labels.n_rows and not mentions_label(key.name)
            if match.n_found and (
                is_guessed or (is_sure and is_key and 2 * match.n_found > column.n_distinct)
            ):
                return True
        return False

    if guessed is not None and is_listed(table.columns[guessed], is_guessed=True):
        return None
    candidates = [
        position
        for position, column in enumerate(table.columns)
        if column.role is None
        and (column.words or not (table.structured or series_of(column.name) or not column.name))
        and column.is_discrete
        and 1 < column.n_distinct < table.n_rows
    ]
    fits = [j for j in candidates[:_MOST_CANDIDATES] if is_listed(table.columns[j])]
    return fits[0] if len(fits) == 1 else None


def _name_column(table: Table, bags: BagNames, file: Input) -> tuple[int, Match]:
    """The position of a label table's column of bag names, and the bags that it names."""
    may_be_prefixes = file.decide("may_be_prefixes", lambda: True)
    guess = cache(lambda: (best_match_or_prefix if may_be_prefixes else best_match)(table, bags))
    position = file.decide("name_column", lambda: guess()[0], lambda j: j < len(table.columns))
    key = table.columns[position]
    by_prefix = file.decide("by_prefix", lambda: guess()[1].by_prefix)
    match = bags.match_prefixes(key) if by_prefix else bags.match(key)
    texts = key.texts()
    spelled = {bags.names[bag]: sorted(set(texts[own].tolist())) for bag, own in match.rows.items()}
    decided = file.decide("names", lambda: spelled)
    if decided is spelled:
        return position, match
    # A bag that no row named when the schema was made stays without a label.
    rows_of, named = rows_by_text(key), {text for each in decided.values() for text in each}
    rows = {
        bag: own
        for bag, name in enumerate(bags.names)
        if (own := [row for text in decided.get(name, ()) for row in rows_of.get(text, ())])
    }
    return position, Match(
        rows, {}, [text for text in match.absent if text not in named], by_prefix
    )


def _tidied(table: Table, key: int, file: Input, notices: list[str]) -> Table:
    columns = [replace(column, listed_as=number) for number, column in enumerate(table.columns, 1)]
    columns[key].role = Role.BAG  # so that no name is taken for an unknown value
    return replace(table, columns=respelled(columns, file, notices, about_bags=True))


def label_columns(
    paths: Sequence[Path], bag: Column, source: Input, names: BagNames | None = None
) -> list[Column]:
    """The tables' other columns, with a value for each instance."""
    bag = bag.as_text()
    join = _Join(names or BagNames(bag.words or []), source)
    source.inventory.uses(Part.FILE, *paths)
    tables = {path: read_label_table(path, join.bags, source) for path in paths}
    keys = {
        path: _name_column(table, join.bags, source.aside(path)) for path, table in tables.items()
    }
    for path, table in tables.items():
        tables[path] = _tidied(table, keys[path][0], source.aside(path), source.notices)
    waiting = sorted(tables, key=lambda path: (-keys[path][1].n_found, keys[path][1].by_prefix))
    while joined := next((p for p in waiting if join.add(p, tables[p], *keys[p])), None):
        waiting.remove(joined)
    if waiting and source.options.like is None:
        shared = ", and it shares none with the other tables" * (len(waiting) < len(tables))
        raise DataError(
            f"No column of {waiting[0].name} holds the bags' names, such as "
            f"{shown(join.bags.names[0])}{shared}."
        )
    if waiting:
        source.notices.append(f"{waiting[0].name} names none of these bags, and was not used.")
    if used := [path.name for path in tables if path not in waiting]:
        if not join.columns:
            raise DataError(f"{used[0]} names the bags, but has no column of labels.")
        is_open = source.options.label is None and source.options.time is None
        if is_open and source.options.like is None and source.stored is None:
            _refuse_empty_label(tables, join.columns)
        source.notices.append(f"The labels come from {', '.join(used)}.")
    return [spread(column, bag.values, per_bag=True) for column in join.columns]


def _refuse_empty_label(tables: Mapping[Path, Table], joined: list[Column]) -> None:
    """Or another column, such as the age, would take its place."""
    if any(name_suggests(column.name, Role.LABEL) for column in joined):
        return
    for path, table in tables.items():
        for column in table.columns:
            if name_suggests(column.name, Role.LABEL) and not column.n_distinct:
                raise Question(
                    f"The column {shown(column.name)} of {path.name} is empty.",
                    "label",
                    [each.name for each in joined if each.name],
                    advice="Fill it in, or choose another with --label.",
                )


class _Join:
    def __init__(self, bags: BagNames, source: Input) -> None:
        self.bags, self.source = bags, source
        self.columns: list[Column] = []  # with a value for each bag
        self.key_names: set[str] = set()

    def add(self, path: Path, table: Table, position: int, match: Match) -> bool:
        """By the bags' names or by shared columns, if either finds any."""
        shared = [
            (ours, theirs)
            for theirs in table.columns
            if (ours := self._named(theirs))
            and not (mentions_label(ours.name) or names_split(ours.name))
        ]
        keys, rows = [table.columns[position]], match.rows
        if shared and normalized(keys[0].name) not in self.key_names:
            through = self._rows_sharing(shared)
            is_shared = any(theirs is keys[0] for _, theirs in shared)
            if is_shared or len(through) > match.n_found:
                keys, rows, match = [theirs for _, theirs in shared], through, Match({}, {}, [])
        for name, bags in match.unclear.items():
            raise UnclearName(
                f"{path.name} has {shown(name)}, which fits {len(bags):,} bags: "
                f"{listed([self.bags.names[bag] for bag in bags], longest=80)}.",
                "labels",
                advice="In the table that --labels names, give each its folder or its own name.",
            )
        if not rows:
            return False
        if match.rows:
            self.key_names.add(normalized(keys[0].name))
        if match.absent:
            self.source.notices.append(
                f"{path.name} lists {counted(len(match.absent), 'bag')} that the data lacks, "
                f"such as {listed(match.absent[:3])}."
            )
        earlier = list(self.columns)
        if match.by_prefix:
            self._add_patients(keys[0], rows, path, table, earlier)
        for column in table.columns:
            if column not in keys and column.name != "" and column.n_distinct:
                self._merge(self._per_bag(column, rows, path, table, keys[0]), path, earlier)
        return True

    def _add_patients(
        self,
        key: Column,
        rows: Mapping[int, list[int]],
        path: Path,
        table: Table,
        earlier: list[Column],
    ) -> None:
        """The names that the bags start with are also their groups."""
        bag, own = next(iter(rows.items()))
        self.source.notices.append(
            f"{path.name} lists names that the bags' names start with, such as "
            f"{shown(key.cell(own[0]))} for {shown(self.bags.names[bag], 80)}. "
            "Bags that start alike have one label and are one group."
        )
        if role_by_name(key.name) != (Role.GROUP, 1):
            key = replace(key, name="patient", aliases=(key.name,) if key.name else ())
        if not any(c.name == key.name and c.role != Role.BAG for c in table.columns):
            self._merge(self._per_bag(key, rows, path, table, key), path, earlier)

    def _named(self, other: Column) -> Column | None:
        name = normalized(other.name)
        return next((c for c in self.columns if name and normalized(c.name) == name), None)

    def _rows_sharing(self, shared: list[tuple[Column, Column]]) -> dict[int, list[int]]:
        """Exactly as they are spelled, or else loosely."""
        ours, theirs = (
            list(zip(*(column.texts().tolist() for column in side), strict=True))
            for side in zip(*shared, strict=True)
        )
        exact, loose = defaultdict(list), defaultdict(list)
        for row, key in enumerate(theirs):
            exact[key].append(row)
            loose[tuple(map(loosely, key))].append(row)
        known = set(ours)
        found = {
            bag: exact.get(key)
            or [row for row in loose.get(tuple(map(loosely, key)), []) if theirs[row] not in known]
            for bag, key in enumerate(ours)
            if all(key)
        }
        return {bag: rows for bag, rows in found.items() if rows}

    def _per_bag(
        self, column: Column, rows: Mapping[int, list[int]], path: Path, table: Table, key: Column
    ) -> Column:
        chosen, doubt = np.full(len(self.bags.names), -1), ""
        for bag, own in rows.items():
            known = [row for row in own if not column.missing[row]]
            others = [
                row for row in known[1:] if not _agree(column.cell(row), column.cell(known[0]))
            ]
            if others:
                doubt = doubt or (
                    f"{path.name}, {table.place(others[0])}: {shown(key.cell(others[0]))} "
                    "is listed twice, with different labels."
                )
            elif known:
                chosen[bag] = known[0]
        return spread(column, chosen, doubt=doubt)

    def _merge(self, column: Column, path: Path, earlier: list[Column]) -> None:
        """Tables of different bags, such as train.csv and test.csv, fill one column."""
        old = self._named(column)
        if old is None and column.name is None and len(earlier) == 1 and not earlier[0].name:
            old = earlier[0]
        if old is None or old not in earlier:
            self.columns.append(column)
            return
        pairs = list(zip(old.texts().tolist(), column.texts().tolist(), strict=True))
        clashes = [bag for bag, (a, b) in enumerate(pairs) if a and b and not _agree(a, b)]
        if clashes and names_split(column.name):  # a table for each fold
            self.columns.append(replace(column, name=f"{column.name}_{len(self.columns) + 1}"))
            return
        doubt = old.doubt or column.doubt
        for bag in clashes[:1]:
            doubt = (
                f"{path.name} gives {shown(self.bags.names[bag])} the {old.name or 'label'} "
                f"{shown(pairs[bag][1])}, but another table gives {shown(pairs[bag][0])}."
            )
        values = [None if a and b and not _agree(a, b) else a or b or None for a, b in pairs]
        merged = Column.of(values, name=old.name, listed_as=old.listed_as, doubt=doubt)
        merged.aliases = old.aliases + column.aliases
        self.columns[self.columns.index(old)] = merged


def _agree(one: str, other: str) -> bool:
    return one == other or (
        (one[0].isdigit() or is_split_word(one)) and loosely(one) == loosely(other)
    )
