"""From a table and its columns' roles to a `BagSet`."""

import re
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Array, Bools, Ints, offsets_of
from ..bags import BagSet
from ..errors import DataError
from ..matrices import LARGEST_VALUE, is_sparse
from . import grouping
from .bag_labels import labels_of
from .feature_matrix import Features, features_of, numbers_of
from .guess import Guess
from .options import MISSING_CHOICES, Options, Role
from .problems import LabelsOnly, Question, counted, listed, shown
from .table import Column, Table

POINT_ZERO = re.compile(r"(-?\d+)[.,]0+")
_ROUNDED_BY_EXCEL = re.compile(r"\d[.,]\d{1,5}E\+[1-9]\d")


def assemble(table: Table, guess: Guess, options: Options, name: str) -> BagSet:
    if guess.question is not None:
        raise LabelsOnly if _only_labels(table, guess) else guess.question
    notices = [*table.notices, *guess.notices]
    features = features_of(table, guess, options.like, notices)
    bag = _bag_names(table, guess, notices)
    kept = ~bag.gaps
    if not kept.all():
        if options.missing != "drop-rows":
            raise Question(
                f"{table.place(int(np.argmin(kept)))}: The row belongs to no bag. Fill in its bag, "
                "or leave such rows out with --missing drop-rows.",
                "missing",
            )
        notices.append(f"Dropped {counted(int(bag.gaps.sum()), 'row')} without a bag.")
    features, kept = _without_gaps(table, features, kept, options, notices)
    if not kept.any():
        raise Question("Every row has a missing value. Try another --missing.", "missing")
    bags = np.full(table.n_rows, -1, np.int64)
    bags[kept] = pd.factorize(bag.values[kept])[0]
    if lost := bag.n_distinct - int(bags.max()) - 1:
        notices.append(f"That left {counted(lost, 'bag')} empty and dropped.")
    in_order = kept.all() and bool(np.all(bags[1:] >= bags[:-1]))
    order = np.argsort(bags, kind="stable")[np.count_nonzero(~kept) :]
    rows: Any = slice(None) if in_order else order
    offsets = offsets_of(np.bincount(bags[kept]))
    labels, instance_labels = labels_of(table, guess, bags, options, notices)
    instance = guess.column_of(Role.INSTANCE)
    axes = [numbers_of(table, position) for position in guess.columns_of(Role.COORDINATE)]
    return BagSet.from_arrays(
        features.matrix if in_order else features.matrix[rows],
        offsets,
        labels,
        ids=np.array(bag.words)[bag.values[order[offsets[:-1]]]],
        groups=_groups(table, guess, bags),
        instance_ids=None if instance is None else table.columns[instance].texts()[rows],
        instance_labels=None if instance_labels is None else instance_labels[rows],
        coordinates=np.column_stack(axes)[rows] if axes else None,
        feature_names=features.names,
        allow_missing=True,
        name=name,
        warnings=list(dict.fromkeys(notices)),
    )


def _only_labels(table: Table, guess: Guess) -> bool:
    """One row per name, a label, and no measurements."""
    first = table.columns[0]
    return (
        guess.column_of(Role.BAG) is None
        and not table.is_sparse
        and (guess.column_of(Role.LABEL) is not None or len(table.columns) == 2)
        and first.is_text
        and first.n_distinct == table.n_rows
        and len(table.columns) <= 3
        and all(column.is_discrete for column in table.columns)
    )


def _bag_names(table: Table, guess: Guess, notices: list[str]) -> Column:
    bag = table.columns[guess.columns_of(Role.BAG)[0]].spelled()
    words = bag.words or []
    if rounded := next(filter(_ROUNDED_BY_EXCEL.fullmatch, words), None):
        notices.append(
            f"Bag names like {shown(rounded)} look rounded by a spreadsheet, "
            "which may have merged different bags."
        )
    # 7.0 is how a column of floats spells bag 7; but 1.0 beside 1.1 is a name.
    whole = [match[1] if (match := POINT_ZERO.fullmatch(word)) else word for word in words]
    if (
        bag.exact
        or bag.nominal
        or whole == words
        or not all(word.lstrip("-").isdigit() for word in whole)
    ):
        return bag
    merged = Column.of([*whole, None])
    return Column(merged.values[bag.values], merged.words)


def _groups(table: Table, guess: Guess, bags: Ints) -> Array | None:
    position = guess.column_of(Role.GROUP)
    if position is None:
        return None
    column = table.columns[position].spelled()
    lowest, highest = grouping.extremes(bags, column.values)
    if (lowest != highest).any():
        row = int(np.argmax((bags >= 0) & ~column.gaps & (column.values != lowest[bags])))
        raise Question(
            f"{table.place(row)}: The bag is in more than one group of {table.title(position)}. "
            "Pass another --group.",
            "group",
        )
    return np.asarray(np.array([*(column.words or []), ""])[highest])


def _without_gaps(
    table: Table, features: Features, kept: Bools, options: Options, notices: list[str]
) -> tuple[Features, Bools]:
    matrix = features.matrix
    values = matrix.data if is_sparse(matrix) else matrix
    with np.errstate(all="ignore"):  # one quick pass, which any gap or huge value fails
        if float(np.einsum("...i,...i->...", values, values).sum()) <= LARGEST_VALUE:
            return features, kept

    def places(bad: Bools) -> tuple[Ints, Ints]:
        if is_sparse(matrix):
            rows = np.searchsorted(matrix.indptr, np.flatnonzero(bad), "right") - 1
            columns = matrix.indices[bad]
        else:
            rows, columns = np.nonzero(bad)
        return rows[kept[rows]], columns[kept[rows]]

    def title(feature: int) -> str:
        return (
            table.title(features.origins[feature]) if features.origins else f"feature {feature + 1}"
        )

    rows, columns = places(np.abs(values) > np.float64(LARGEST_VALUE))
    if len(rows):
        raise DataError(
            f"{table.place(int(rows[0]))}: The value in {title(columns[0])} is infinite or "
            f"beyond ±{LARGEST_VALUE:g}."
        )
    rows, columns = places(np.isnan(values))
    if not len(rows):
        return features, kept
    if options.missing == "refuse":
        raise Question(
            f"{table.place(int(rows[0]))}: A value is missing in {title(columns[0])} "
            f"({len(rows):,} in all). Pass --missing drop-rows, --missing drop-features, or "
            "--missing fill to fill them from the training data.",
            "missing",
            MISSING_CHOICES[1:],
        )
    if options.missing == "drop-rows":
        kept = kept.copy()
        kept[rows] = False
        notices.append(f"Dropped {counted(len(set(rows.tolist())), 'row')} with missing values.")
    elif options.missing == "fill" or options.like is not None:  # new bags keep every feature
        notices.append(
            f"Each run fills {counted(len(rows), 'missing value')} from its training data."
        )
    else:
        features = _without_features(features, np.unique(columns), notices)
    return features, kept


def _without_features(features: Features, dropped: Ints, notices: list[str]) -> Features:
    left = np.setdiff1d(np.arange(features.matrix.shape[1]), dropped)
    if not len(left):
        raise Question("Every feature has a missing value. Try another --missing.", "missing")
    names = features.names
    notices.append(
        f"Dropped {counted(len(dropped), 'feature')} with missing values: "
        f"{listed([names[j] if names else j + 1 for j in dropped])}."
    )
    return Features(features.matrix[:, left], [names[j] for j in left] if names else None, ())
