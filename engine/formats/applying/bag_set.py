"""From a table and its `Schema` to a `BagSet`."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from engine.data.bags import BagSet
from engine.data.matrices import some_rows
from engine.data.schema import Schema
from engine.data.streams import is_on_disk
from engine.formats.columns import grouping
from engine.formats.errors import Question, counted, shown
from engine.formats.options import Options, Role
from engine.formats.text.column_names import names_description
from engine.formats.text.table import Column, Table, values_at
from engine.runtime.arrays import Array, Bools, Ints, Matrix, offsets_of
from engine.runtime.errors import DataError
from engine.runtime.limits import in_units
from engine.runtime.messages import advised
from engine.runtime.monitor import Monitor
from .bag_columns import bag_column_positions, values_by_bag
from .features import features_of, numbers_of
from .labels import labels_of
from .missing_values import handle_missing
from .padded_rows import without_padding

POINT_ZERO = re.compile(r"(-?\d+)[.,]0+")
_ROUNDED_BY_EXCEL = re.compile(r"\d[.,]\d{1,5}E\+[1-9]\d")


class Assembled(NamedTuple):
    bags: BagSet
    origins: Sequence[int]  # the table's column behind each feature
    facts: dict[int, Array]  # the bag columns, by their positions in the table


def assemble(
    table: Table, schema: Schema, options: Options, notices: list[str], monitor: Monitor
) -> Assembled:
    """The bags' warnings are `notices`, and whatever is noticed here."""
    for column, role in zip(table.columns, schema.roles, strict=True):
        if column.doubt and role != Role.IGNORE:
            raise DataError(column.doubt)
    features = features_of(table, schema, notices)
    bag = _bag_names(table, schema, notices)
    kept = _rows_with_a_bag(table, bag, options, notices)
    kept = kept & without_padding(table, features.matrix, bag, options, notices, monitor)
    features, kept, has_missing = handle_missing(table, features, kept, options, notices, monitor)
    if not kept.any():
        raise Question("Every row has a missing value.", "missing", advice="Try another --missing.")
    bags = np.full(table.n_rows, -1, np.int64)
    bags[kept] = pd.factorize(bag.values[kept])[0]
    if lost := bag.n_distinct - int(bags.max()) - 1:
        notices.append(f"That left {counted(lost, 'bag')} empty and dropped.")
    in_order = kept.all() and bool(np.all(bags[1:] >= bags[:-1]))
    order = np.argsort(bags, kind="stable")[np.count_nonzero(~kept) :]
    rows: Any = slice(None) if in_order else order
    offsets = offsets_of(np.bincount(bags[kept]))
    labels, instance_labels = labels_of(table, schema, bags, options, notices)
    instance = schema.column_of(Role.INSTANCE)
    axes = [numbers_of(table, position) for position in schema.columns_of(Role.COORDINATE)]
    matrix, on_disk = features.matrix, is_on_disk(features.matrix)
    if not in_order:
        matrix = some_rows(matrix, order) if on_disk else matrix[order]
    notices += _notices_about_streaming(matrix, options)
    first_rows = order[offsets[:-1]]
    positions = bag_column_positions(table, schema, bags, options)
    facts = {position: values_by_bag(table.columns[position], bags) for position in positions}
    data = BagSet.from_arrays(
        matrix,
        offsets,
        labels,
        ids=values_at(bag.words or [], bag.values[first_rows]),
        groups=_groups(table, schema, bags),
        instance_ids=None if instance is None else table.columns[instance].texts()[rows],
        instance_labels=None if instance_labels is None else instance_labels[rows],
        coordinates=np.column_stack(axes)[rows] if axes else None,
        carried={
            name: table.columns[j].texts()[rows]
            for name, j in _by_name(table, _carried(table, schema))
        },
        bag_columns={name: facts[j] for name, j in _by_name(table, positions)},
        tile_size=None if table.tile_size is None else table.tile_size[first_rows],
        files=None if table.files is None else table.files[first_rows].astype(str),
        feature_names=features.names,
        allow_missing=True,
        schema=schema,
        warnings=list(dict.fromkeys(notices)),
        has_missing=has_missing if on_disk else None,
    )
    return Assembled(data, features.origins, facts)


def _rows_with_a_bag(table: Table, bag: Column, options: Options, notices: list[str]) -> Bools:
    if bag.missing.any():
        if options.missing != "drop-rows":
            raise Question(
                f"{table.place(int(np.argmax(bag.missing)))}: The row belongs to no bag.",
                "missing",
                advice="Fill in its bag, or leave such rows out with --missing drop-rows.",
            )
        notices.append(f"Dropped {counted(int(bag.missing.sum()), 'row')} without a bag.")
    return ~bag.missing


def _notices_about_streaming(matrix: Matrix, options: Options) -> Iterator[str]:
    if is_on_disk(matrix):
        fact = (
            f"The features ({in_units(matrix.nbytes)}) stay on disk and are read as needed, so "
            "leave their files as they are. A project refers to them and holds no copy."
        )
        yield advised(fact, "stream", "To read them into memory, pass --no-stream.")
    elif options.stream:
        yield "This data cannot be left on disk, so it was read into memory."


def _carried(table: Table, schema: Schema) -> list[int]:
    """A scaffold goes along to the exports even where it is the group."""
    groups = [j for j in schema.columns_of(Role.GROUP) if table.columns[j].is_text]
    scaffolds = [j for j in groups if names_description(table.columns[j].name)]
    return sorted(schema.columns_of(Role.CARRY) + scaffolds)


def _by_name(table: Table, positions: list[int]) -> Iterator[tuple[str, int]]:
    """Each column under a name of its own."""
    taken = set()
    for position in positions:
        name = table.columns[position].name or ""
        name = f"{name or 'column'}_{position + 1}" if not name or name in taken else name
        taken.add(name)
        yield name, position


def _bag_names(table: Table, schema: Schema, notices: list[str]) -> Column:
    bag = table.columns[schema.columns_of(Role.BAG)[0]].as_text()
    words = bag.words or []
    if rounded := next(filter(_ROUNDED_BY_EXCEL.fullmatch, words), None):
        notices.append(
            f"Bag names like {shown(rounded)} look rounded by a spreadsheet, "
            "which may have merged different bags."
        )
    # 7.0 is how a column of floats spells bag 7; but 1.0 beside 1.1 is a name.
    whole = [match[1] if (match := POINT_ZERO.fullmatch(word)) else word for word in words]
    if bag.exact or bag.nominal or whole == words:
        return bag
    return bag.reworded(whole) if all(word.lstrip("-").isdigit() for word in whole) else bag


def _groups(table: Table, schema: Schema, bags: Ints) -> Array | None:
    position = schema.column_of(Role.GROUP)
    if position is None:
        return None
    column = table.columns[position].as_text()
    lowest, highest = grouping.extremes(bags, column.values)
    if (lowest != highest).any():
        row = int(np.argmax((bags >= 0) & ~column.missing & (column.values != lowest[bags])))
        raise Question(
            f"{table.place(row)}: The bag is in more than one group of {table.title(position)}.",
            "group",
            advice="Pass another --group.",
        )
    return values_at([*(column.words or []), ""], highest)
