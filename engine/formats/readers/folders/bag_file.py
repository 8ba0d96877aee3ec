"""Reads the file of one bag, whatever its format."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

import numpy as np

from engine.data.schema import ColumnSchema, Schema
from engine.formats.applying.features import features_of, numbers_of, side_by_side
from engine.formats.arrays.array_files import holds_several_bags
from engine.formats.arrays.one_bag import Bag, one_bag
from engine.formats.arrays.variables import Variables, with_shapes
from engine.formats.errors import NoRows, Question
from engine.formats.guessing.proposal import require_features
from engine.formats.guessing.roles import guess_roles
from engine.formats.inputs import Input, suffix_of
from engine.formats.inventory import Part
from engine.formats.options import ColumnKey, Options, Role
from engine.formats.readers import anndata, data_frame, delimited, hdf5, numpy_files, tensors
from engine.formats.readers.unreadable import refuse_unreadable
from engine.formats.text.cell_values import TRUTH_VALUES
from engine.formats.text.column_names import (
    mentions_label,
    name_suggests,
    names_description,
    names_group,
    names_site,
)
from engine.formats.text.table import Column, Table, bag_column
from engine.runtime.arrays import Array
from engine.runtime.errors import DataError

_FACT = "fact"  # in place of a role: see `_is_fact`
_SOLE_NAMES = (["features"], ["arr_0"])  # of an array that was saved without a name


def arrays_of(file: Input) -> Variables | None:
    """None for a table."""
    if numpy_files.recognises(file):
        return (
            numpy_files.read_npz(file)
            if file.members
            else {"features": numpy_files.locate_npy(file)}
        )
    for reader in (tensors, hdf5):
        if reader.recognises(file):
            return dict(reader.arrays_in(file, lazy=True))
    refuse_unreadable(file)
    if (suffix := suffix_of(file.path)) in (".h5", ".hdf5", ".h5ad", ".npy", ".npz", ".pt", ".pth"):
        if not file.head:
            raise DataError("The file is empty.")
        raise DataError(f"It does not begin as {suffix} files do. It is another kind, or damaged.")
    return None


def companion_arrays(file: Input, content: str) -> Variables:
    """Of a file about a bag. An array without a name of its own is called `content`."""
    arrays = arrays_of(file)
    if arrays is None:
        try:
            table = _table(file)
        except NoRows:
            return {}
        kept = [j for j, column in enumerate(table.columns) if column.name != ""]
        if len(kept) == 1:
            return {content: table.columns[kept[0]].texts()}
        return {content: side_by_side([numbers_of(table, j) for j in kept])}
    if list(arrays) in _SOLE_NAMES:
        file.inventory.uses(Part.VARIABLE, *arrays)
        return dict.fromkeys([content], *arrays.values())
    return arrays


def read_bag(file: Input) -> Bag:
    if suffix_of(file.path) == ".h5ad" and anndata.recognises(file):
        return _annotated_bag(file)
    arrays = arrays_of(file)
    if arrays is None:
        try:
            return _text_bag(_table(file), file)
        except NoRows:
            return Bag(np.empty((0, 0)))
    if holds_several_bags(arrays, file) and list(arrays) != ["features"]:
        raise _several_bags(f": {with_shapes(arrays)}")
    return one_bag(arrays, file)


def _annotated_bag(file: Input) -> Bag:
    """Of the columns about its cells, it keeps the labels and those with one text throughout."""
    parts = anndata.parts_of(file)
    size = None if parts.tile_size is None else float(parts.tile_size.max(initial=0))
    bag = Bag(parts.matrix, parts.feature_names, parts.coordinates, tile_size=size)
    for column in parts.columns:
        name, is_constant = str(column.name), column.n_distinct == 1
        if column.role == Role.INSTANCE or name_suggests(name, Role.INSTANCE_LABEL):
            role = column.role or Role.INSTANCE_LABEL
            bag.texts[role, role.value] = column.texts()
        elif is_constant and name_suggests(name, Role.LABEL) and not bag.labels:
            bag.labels = [max(column.texts().tolist())]
        elif _is_fact(column):
            bag.texts[None, name] = column.texts()
        else:
            file.inventory.holds(Part.COLUMN, [name])
    return bag


def _table(file: Input) -> Table:
    return data_frame.read(file) if data_frame.recognises(file) else delimited.read(file)


def _several_bags(details: str = "") -> Question:
    advice = "Open the file itself, or pick it with --sheet."
    return Question(f"It holds several bags{details}.", "sheet", advice=advice)


def _is_fact(column: Column) -> bool:
    """Such as the bag's patient or hospital. It gets its role once the files are joined."""
    if column.role is not None or not column.name:
        return False
    if name_suggests(column.name, Role.GROUP):
        return column.n_distinct == 1
    if len(column.values) == 1 and not (names_group(column.name) or names_site(column.name)):
        return False  # it may as well name the one instance
    return (
        column.is_text
        and column.n_distinct == 1
        and not column.missing.any()
        and column.cell(0).casefold() not in TRUTH_VALUES
        and not mentions_label(column.name)
        and (names_group(column.name) or not names_description(column.name))
    )


def _text_bag(table: Table, file: Input) -> Bag:
    if table.n_rows == 1 and all(column.is_text and not column.name for column in table.columns):
        raise NoRows("There is only a header.")
    runs: list[Any] = file.decide(
        "roles",
        lambda: [[role, len(list(run))] for role, run in groupby(_guess_roles(table, file))],
        lambda stored: sum(count for _, count in stored) == len(table.columns),
    )
    roles = [role for role, count in runs for _ in range(count)]
    pairs = list(zip(table.columns, roles, strict=True))
    columns = (ColumnSchema(c.name, Role.IGNORE if r == _FACT else Role(r)) for c, r in pairs)
    schema = Schema(tuple(columns), missing=file.options.missing)
    features = features_of(table, schema, file.notices)
    axes = [numbers_of(table, position) for position in schema.columns_of(Role.COORDINATE)]
    texts: dict[tuple[Role | None, str], Array] = {
        (Role(role), str(column.name) if role == Role.CARRY else role): column.texts()
        for column, role in pairs
        if role in (Role.INSTANCE, Role.INSTANCE_LABEL, Role.CARRY)
    }
    texts |= {(None, str(column.name)): column.texts() for column, role in pairs if role == _FACT}
    points = np.column_stack(axes) if axes else None
    ignored = frozenset(_text_columns_among(file.options.ignore, table))
    return Bag(features.matrix, features.names, points, texts, ignored=ignored)


def _text_columns_among(keys: Sequence[ColumnKey], table: Table) -> list[str]:
    return [c.name for c in table.columns if c.name and c.is_text and c.name in keys]


def _guess_roles(table: Table, file: Input) -> list[Any]:
    """Each column's role within one bag, or `_FACT`."""
    _refuse_several_bags(table)
    for column in table.columns:  # small bags prove nothing, so only names count
        column.declared = column.name is None
        if name_suggests(column.name, Role.BAG) and column.n_distinct == 1:
            column.role = Role.IGNORE
    # Options about text apply now. Those about numbers apply once the files are joined.
    ignored = _text_columns_among(file.options.ignore, table)
    carried = _text_columns_among(file.options.carry, table)
    numbers = [column.name for column in table.columns if column.name and not column.is_text]
    kept = [name for name in numbers if name in file.options.keep]
    others = [c for c in table.columns if c.name in ignored + carried or not _is_fact(c)]
    as_bag = replace(table, columns=[*others, bag_column([""], [table.n_rows])])
    options = Options(label="none", group="none", ignore=ignored, keep=kept, carry=carried)
    guess = guess_roles(as_bag, options)
    # Whether numbers stand for a site, a group or a position shows only beside the other files.
    undecided = [
        j + 1 for j in (*guess.asides, *guess.tile_places) if not as_bag.columns[j].is_text
    ]
    if undecided:
        guess = guess_roles(as_bag, replace(options, keep=[*kept, *undecided]))
    if guess.question is not None:
        raise guess.question
    require_features(as_bag, guess)
    file.notices += guess.notices
    roles = dict(zip(as_bag.columns, guess.roles, strict=True))
    return [roles[column].value if column in roles else _FACT for column in table.columns]


def _refuse_several_bags(table: Table) -> None:
    alone = guess_roles(table, Options())
    if alone.question is None and alone.column_of(Role.LABEL) is not None:
        own = table.columns[alone.columns_of(Role.BAG)[0]]
        evident = own.name is None and table.n_rows >= 2 * own.n_distinct >= 8
        if own.n_distinct > 1 and (evident or name_suggests(own.name, Role.BAG)):
            raise _several_bags()
