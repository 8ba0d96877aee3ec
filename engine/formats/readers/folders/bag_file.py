"""Reads the file of one bag, whatever its format."""

from dataclasses import replace

import numpy as np

from engine.formats.applying.features import features_of, numbers_of, side_by_side
from engine.formats.arrays.array_files import holds_several_bags
from engine.formats.arrays.one_bag import Bag, one_bag
from engine.formats.arrays.variables import Variables
from engine.formats.errors import NoRows, Question
from engine.formats.guessing.roles import guess_roles
from engine.formats.inputs import Input, suffix_of
from engine.formats.inventory import Part
from engine.formats.options import Options, Role
from engine.formats.readers import data_frame, delimited, hdf5, numpy_files, tensors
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
    if file.head.startswith(b"\x80"):
        raise DataError(f"This is {tensors.OTHER_PICKLE}.")
    if suffix_of(file.path) in (".h5", ".hdf5", ".npy", ".npz", ".pt", ".pth"):
        raise DataError("It is damaged, or is not what its name says.")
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
    arrays = arrays_of(file)
    if arrays is None:
        try:
            return _text_bag(_table(file), file)
        except NoRows:
            return Bag(np.empty((0, 0)))
    if holds_several_bags(arrays, file) and list(arrays) != ["features"]:
        raise _several_bags()
    return one_bag(arrays, file)


def _table(file: Input) -> Table:
    return data_frame.read(file) if data_frame.recognises(file) else delimited.read(file)


def _several_bags() -> Question:
    advice = "Open the file itself, or pick it with --sheet."
    return Question("It holds several bags.", "sheet", advice=advice)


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
    alone = guess_roles(table, Options())
    if alone.question is None and alone.column_of(Role.LABEL) is not None:
        own = table.columns[alone.columns_of(Role.BAG)[0]]
        evident = own.name is None and table.n_rows >= 2 * own.n_distinct >= 8
        if own.n_distinct > 1 and (evident or name_suggests(own.name, Role.BAG)):
            raise _several_bags()
    for column in table.columns:  # small bags prove nothing, so only names count
        column.declared = column.name is None
        if name_suggests(column.name, Role.BAG) and column.n_distinct == 1:
            column.role = Role.IGNORE
    table.columns.append(bag_column([""], [table.n_rows]))
    # Text cannot wait for the joined table; any other column is left to the options there.
    options = file.options
    named = [(column.name, column.is_text) for column in table.columns if column.name]
    ignored = [name for name, is_text in named if is_text and name in options.ignore]
    carried = [name for name, is_text in named if is_text and name in options.carry]
    kept = [name for name, is_text in named if not is_text and name in options.keep]
    facts = [c for c in table.columns if c.name not in ignored + carried and _is_fact(c)]
    table.columns = [column for column in table.columns if column not in facts]
    own_options = Options(label="none", group="none", ignore=ignored, keep=kept, carry=carried)
    guess = guess_roles(table, own_options)
    # Whether numbers stand for a site or a group shows only beside the other files.
    if undecided := [j + 1 for j in guess.asides if not table.columns[j].is_text]:
        guess = guess_roles(table, replace(own_options, keep=[*kept, *undecided]))
    if guess.question is not None:
        raise guess.question
    features = features_of(table, guess, Options(missing=options.missing), file.notices)
    file.notices += guess.notices
    axes = [numbers_of(table, position) for position in guess.columns_of(Role.COORDINATE)]
    texts: dict[tuple[Role | None, str], Array] = {
        (role, str(column.name) if role == Role.CARRY else role.value): column.texts()
        for column, role in zip(table.columns, guess.roles, strict=True)
        if role in (Role.INSTANCE, Role.INSTANCE_LABEL, Role.CARRY)
    }
    texts |= {(None, str(column.name)): column.texts() for column in facts}
    points = np.column_stack(axes) if axes else None
    return Bag(features.matrix, features.names, points, texts, ignored=frozenset(ignored))
