"""Missing, infinite and huge feature values, which are refused or dealt with as the options say."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from engine.data.matrices import LARGEST_VALUE, is_clean, is_sparse, some_columns
from engine.data.streams import Converted, is_on_disk
from engine.formats.arrays.streaming import reported_blocks, scan_of
from engine.formats.errors import Question, check_free_memory, counted, listed
from engine.formats.options import LOAD_OPTIONS, Options
from engine.formats.text.table import Table
from engine.runtime.arrays import Array, Bools, Ints, Matrix
from engine.runtime.errors import DataError
from engine.runtime.monitor import Monitor
from .features import Features


class _Gaps(NamedTuple):
    in_rows: Bools
    in_columns: Bools
    n_values: int
    n_infinite: int
    first: str  # says where the first one is


def handle_missing(
    table: Table,
    features: Features,
    kept: Bools,
    options: Options,
    notices: list[str],
    monitor: Monitor,
) -> tuple[Features, Bools, bool]:
    """The features and rows to keep, and whether values are still missing among them."""
    if is_on_disk(features.matrix) and (scan := scan_of(table)) and scan.is_clean:
        return features, kept, False

    in_rows, in_columns, count, n_infinite, first = _find_gaps(table, features, kept, monitor)
    if not count:
        return features, kept, False
    if options.missing == "refuse":
        raise Question(
            f"{first} ({count:,} in all).",
            "missing",
            LOAD_OPTIONS["missing"].allowed[1:],
            advice="Pass --missing drop-rows, --missing drop-features, or "
            "--missing fill to fill them from the training data.",
        )
    if n_infinite:
        notices.append(f"Counted {counted(n_infinite, 'infinite value')} as missing.")
    if options.missing == "drop-rows":
        notices.append(f"Dropped {counted(int(in_rows.sum()), 'row')} with missing values.")
        return features, kept & ~in_rows, False
    if options.missing == "fill" or options.like is not None:  # new bags keep every feature
        notices.append(f"Each run fills {counted(count, 'missing value')} from its training data.")
        matrix = _without_infinities(features.matrix) if n_infinite else features.matrix
        return features._replace(matrix=matrix), kept, True
    return _without_features(features, np.flatnonzero(in_columns), notices), kept, False


def _find_gaps(table: Table, features: Features, kept: Bools, monitor: Monitor) -> _Gaps:
    """The missing and infinite values in the kept rows. A huge value is refused."""

    def title(j: int) -> str:
        return table.title(features.origins[j]) if features.origins else f"feature {j + 1}"

    in_rows, in_columns = np.zeros(len(kept), bool), np.zeros(features.matrix.shape[1], bool)
    count, n_infinite, first = 0, 0, ""
    for rows, columns, values in _bad_places(features.matrix, kept, monitor):
        if (huge := np.isfinite(values)).any():
            raise DataError(
                f"{table.place(int(rows[huge][0]))}: The value in {title(columns[huge][0])} is "
                f"beyond ±{LARGEST_VALUE:g}."
            )
        if not first and len(rows):
            fault = f"A value is missing in {title(columns[0])}"
            if np.isinf(values[0]):
                fault = f"The value in {title(columns[0])} is infinite"
            first = f"{table.place(int(rows[0]))}: {fault}"
        in_rows[rows] = True
        in_columns[columns] = True
        count += len(rows)
        n_infinite += int(np.isinf(values).sum())
    return _Gaps(in_rows, in_columns, count, n_infinite, first)


def _bad_places(
    matrix: Matrix, kept: Bools, monitor: Monitor
) -> Iterator[tuple[Ints, Ints, Array]]:
    """Block by block, the rows and columns of bad values, and those values."""
    stage = "Checking the values"
    parts = [(0, matrix.data)] if is_sparse(matrix) else reported_blocks(matrix, stage, monitor)
    for start, values in parts:
        if is_clean(values):
            continue
        bad = ~(np.abs(values) <= np.float64(LARGEST_VALUE))
        if is_sparse(matrix):
            rows = np.searchsorted(matrix.indptr, np.flatnonzero(bad), "right") - 1
            columns = matrix.indices[bad]
        else:
            rows, columns = np.nonzero(bad)
        used = kept[rows + start]
        yield rows[used] + start, columns[used], values[bad][used]


def _as_missing(values: Array) -> Array:
    return np.where(np.isinf(values), np.nan, values)


def _without_infinities(matrix: Matrix) -> Matrix:
    """A copy, since the import dialog may try the same table in another way."""
    if is_on_disk(matrix):
        return Converted(matrix, _as_missing, matrix.shape[1], matrix.dtype)
    if not is_sparse(matrix):
        check_free_memory(matrix.nbytes)
        return _as_missing(matrix)
    matrix = matrix.copy()
    matrix.data = _as_missing(matrix.data)
    return matrix


def _without_features(features: Features, dropped: Ints, notices: list[str]) -> Features:
    matrix, names, _ = features
    left = np.setdiff1d(np.arange(matrix.shape[1]), dropped)
    if not len(left):
        raise Question(
            "Every feature has a missing value.", "missing", advice="Try another --missing."
        )
    notices.append(
        f"Dropped {counted(len(dropped), 'feature')} with missing values: "
        f"{listed([names[j] if names else j + 1 for j in dropped])}."
    )
    matrix = some_columns(matrix, left) if is_on_disk(matrix) else matrix[:, left]
    return Features(matrix, [names[j] for j in left] if names else None, ())
