"""Finds a tile's zoom level and position in the first columns, before its embedding."""

import re

import numpy as np
import pandas as pd

from engine.formats.columns import grouping
from engine.formats.errors import Question, listed
from engine.formats.inventory import Part
from engine.formats.options import Role, training_schema
from engine.formats.text.column_names import PLACEHOLDER, normalized, series_of
from engine.formats.text.table import Column
from engine.runtime.notices import NoticeKind
from .guess import Assignment
from .layouts import counts_instances

TILE_PLACES = NoticeKind(
    "tile_places",
    "Took {columns} for each tile's {what}, and left them out of the features.",
    option=Role.FEATURE,
    advice="To keep them, pass --keep {keys}.",
)
_FEWEST_FEATURES = 4
_SAMPLED_ROWS = 20
_SAMPLED_FEATURES = 16
_FEWEST_NEIGHBOURS = 8  # rows beyond each bag's first, before a pattern in them means anything
_FEWEST_FOR_A_QUESTION = 64  # features; an embedding has more
_HIGHEST_ZOOM = 100
_SHARE_IN_LINE = 0.5
_PLACE_NAME = re.compile(
    r"(?:tile|patch|zoom|deepzoom|dz)?(?:level|zoom|mag|magnification|[xyzij]|rows?|col(?:umn)?s?)"
)


def leave_out_tile_places(given: Assignment) -> None:
    bag = given.column(Role.BAG)
    if bag is None or given.table.is_sparse or given.training_names():
        return
    if given.options.like is not None:
        _follow_training_bags(given)
        return
    lead = _leading_whole_columns(given)
    if Role.COORDINATE in given.roles.values():
        if len(lead) == 1:
            _leave_out_zoom(given, bag, lead[0])
        return
    zoom = [j for j in (lead[:1] + lead[2:] if lead[2:] else []) if _is_zoom(bag, given.columns[j])]
    axes = [j for j in lead if j not in zoom[:1]]
    if len(axes) != 2 or not _tell_rows_apart(bag, *(given.columns[j] for j in axes)):
        return
    keys = [given.table.key(j) for j in lead]
    has_rows_enough = given.table.n_rows - bag.n_distinct >= _FEWEST_NEIGHBOURS
    if has_rows_enough and (zoom or _follow_a_grid(bag, *(given.columns[j] for j in axes))):
        _take(given, axes, zoom[:1])
        what = "zoom level and position" if zoom else "position"
        columns = "columns " + (listed(keys) if given.columns[lead[0]].name else ", ".join(keys))
        given.notices.append(TILE_PLACES(columns=columns, what=what, keys=",".join(keys)))
    elif zoom or len(given.free()) >= _FEWEST_FOR_A_QUESTION:
        joined, given.tile_places = ",".join(keys), lead
        raise Question(
            f"Only the first columns, {listed(keys)}, hold whole numbers. They may say where "
            "each tile lies, and would then outweigh the features.",
            Role.IGNORE.value,
            keys,
            advice=f"Pass --ignore {joined} or --coordinates if so, and else --keep {joined}.",
        )


def _leave_out_zoom(given: Assignment, bag: Column, position: int) -> None:
    """Where the coordinates are known, a zoom level has its name or stands before them."""
    column = given.columns[position]
    is_named = column.name and not series_of(column.name)
    if (is_named or given.roles.get(position + 1) == Role.COORDINATE) and _is_zoom(bag, column):
        given.leave_out(Role.IGNORE, position, "it is the tiles' zoom level")
        given.tile_places = [position]


def _take(given: Assignment, axes: list[int], others: list[int]) -> None:
    for position in (*axes, *others):
        given.give(Role.COORDINATE if position in axes else Role.IGNORE, position)
        given.inventory.uses(Part.COLUMN, position)
    given.tile_places = sorted([*axes, *others])


def _follow_training_bags(given: Assignment) -> None:
    """Arrays that are as wide as the training bags' were have the same columns left out."""
    like, trained = given.options.like, training_schema(given.options).columns
    first = next((j for j, each in enumerate(trained) if each.role == Role.FEATURE), 0)
    lead = [j for j in range(first) if trained[j].role in (Role.COORDINATE, Role.IGNORE)]
    free = given.free()
    if like is None or not given.table.structured or not set(lead) <= set(free):
        return
    if sum(not given.columns[j].words for j in free) == like.n_features + len(lead):
        axes = [j for j in lead if trained[j].role == Role.COORDINATE]
        _take(given, axes, [j for j in lead if j not in axes])


def _leading_whole_columns(given: Assignment) -> list[int]:
    """Up to three columns of whole numbers, if the columns after them hold fractions."""
    free = [j for j in given.free() if not given.columns[j].per_bag][: 3 + _SAMPLED_FEATURES]
    rows = np.linspace(0, given.table.n_rows - 1, _SAMPLED_ROWS).astype(int)
    lead: list[int] = []
    for position in free[:4]:
        is_declared = given.columns[position].declared and not given.table.from_matrices
        if is_declared or not _is_place_name(given.columns[position]):
            break
        if not all(given.columns[position].cell(row).isdigit() for row in rows):
            break
        lead.append(position)
    rest = [given.columns[j] for j in free[len(lead) :]]
    if not 0 < len(lead) <= 3 or len(rest) < _FEWEST_FEATURES:
        return []
    # A feature that is always 0, as after a ReLU, is no sign of counts.
    samples = [{column.cell(row) for row in rows} for column in rest]
    if any(len(cells) > 1 and all(map(str.isdigit, cells)) for cells in samples):
        return []
    has_fractions = 2 * sum(len(cells) > 1 for cells in samples) > len(samples)
    return lead if has_fractions and all(given.columns[j].is_whole for j in lead) else []


def _is_place_name(column: Column) -> bool:
    """Or no name. What milgui itself wrote is a feature."""
    if series_of(column.name) == PLACEHOLDER.format(""):
        return False
    plain = normalized(column.name)
    return not plain or bool(series_of(column.name) or _PLACE_NAME.fullmatch(plain))


def _is_zoom(bag: Column, column: Column) -> bool:
    numbers = column.numbers
    is_small = numbers is not None and numbers.max() <= _HIGHEST_ZOOM
    return bool(is_small) and grouping.is_constant_within(bag, column)


def _tell_rows_apart(bag: Column, x: Column, y: Column) -> bool:
    """And are not an instance's number and its label, which do so too."""
    if bag.n_distinct == len(bag.values) or min(x.n_distinct, y.n_distinct) < 2:
        return False
    if counts_instances(bag, x) or counts_instances(bag, y):
        return False
    return not pd.DataFrame({"bag": bag.codes, "x": x.codes, "y": y.codes}).duplicated().any()


def _follow_a_grid(bag: Column, x: Column, y: Column) -> bool:
    """Whether most tiles have a neighbour at the usual step, along one axis or the other."""
    points = np.column_stack([bag.codes, np.asarray(x.numbers), np.asarray(y.numbers)])
    steps = []
    for along, across in ((1, 2), (2, 1)):
        order = np.lexsort((points[:, along], points[:, across], points[:, 0]))
        gaps = np.diff(points[order], axis=0)
        steps.append(gaps[(gaps[:, 0] == 0) & (gaps[:, across] == 0), along])
    if not all(map(len, steps)):  # as for an id that runs through the file
        return False
    most = max(np.unique(each, return_counts=True)[1].max() for each in steps)
    return bool(most >= _SHARE_IN_LINE * (len(points) - bag.n_distinct))
