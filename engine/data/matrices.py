"""Dense, sparse and streamed instance matrices behind the same few functions."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from engine.runtime.arrays import Array, Ints, Matrix, frozen
from engine.runtime.errors import DataError
from .absent import Absent
from .streams import Converted, Joined, Stream, Taken, blocks, is_better_streamed

# Squared distances between larger values could overflow, and infinities all tie.
LARGEST_VALUE = 1e140
_RUN = 4096  # values; too few for BLAS to start threads, which would then spin beside ours


def is_sparse(matrix: Any) -> bool:
    # Not scipy.sparse.issparse: importing SciPy would delay the window.
    return hasattr(matrix, "tocsr")


def as_matrix(values: Any, what: str = "The data") -> Matrix:
    """A read-only C-ordered float32 or float64 array, or a canonical float64 CSR array."""
    try:
        matrix = _as_floats(values)
    except (TypeError, ValueError) as error:
        raise DataError(f"{what} is not a table of real numbers: {error}.") from error
    if matrix.ndim != 2:
        raise DataError(f"{what} must be 2-D (instances x features), but is {matrix.ndim}-D.")
    if matrix.shape[1] == 0:
        raise DataError(f"{what} has no features.")
    if not is_sparse(matrix):
        return frozen(np.ascontiguousarray(matrix))
    from scipy.sparse import csr_array

    matrix = csr_array(matrix)
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    return matrix


def _as_floats(values: Any) -> Matrix:
    """Masked values become NaN. All but dense float32 becomes float64."""
    if np.ma.is_masked(values):
        values = np.where(values.mask, np.nan, values.data)
    matrix = values if is_sparse(values) else np.asarray(values)
    if matrix.dtype.kind not in "biufO":
        raise TypeError(f"its type is {matrix.dtype}")
    if matrix.dtype == np.float32 and not is_sparse(matrix):
        return matrix
    return matrix.astype(np.float64, copy=False)


def densified(matrix: Matrix) -> Matrix:
    return as_matrix(matrix.toarray()) if is_sparse(matrix) else matrix


def stored_like(matrix: Matrix, other: Matrix) -> Matrix:
    """Sparse if the other is, else dense."""
    return as_matrix(type(other)(matrix)) if is_sparse(other) else densified(matrix)


def stack_rows(parts: Sequence[Matrix]) -> Matrix:
    """One matrix of all the rows, sparse if any part is."""
    if not any(map(is_sparse, parts)):
        return as_matrix(np.concatenate(parts))
    from scipy.sparse import csr_array, vstack

    return as_matrix(vstack([csr_array(part) for part in parts], format="csr"))


def some_rows(matrix: Matrix, rows: Ints) -> Matrix:
    """A copy, or a stream if the copy would be large or come from disk."""
    if isinstance(matrix, Absent):
        return matrix.with_rows(len(rows))
    if is_better_streamed([matrix], len(rows) * matrix.shape[1] * matrix.dtype.itemsize):
        return Taken(matrix, rows)
    return as_matrix(matrix[rows])


def some_columns(matrix: Matrix, columns: Ints) -> Matrix:
    """A copy or a stream, as in `some_rows`."""
    if is_better_streamed([matrix], matrix.shape[0] * len(columns) * matrix.dtype.itemsize):
        taking = partial(np.take, indices=columns, axis=1)
        return Converted(matrix, taking, len(columns), matrix.dtype)
    return as_matrix(loaded(matrix)[:, columns])


def both_matrices(first: Matrix, second: Matrix) -> Matrix:
    """The rows of one and then those of the other: a copy or a stream, as in `some_rows`."""
    parts = [first, second]
    if isinstance(first, Absent):
        return first.with_rows(first.shape[0] + second.shape[0])
    if is_better_streamed(parts, sum(getattr(part, "nbytes", 0) for part in parts)):
        return Joined(parts)
    return stack_rows([loaded(part) for part in parts])


def loaded(matrix: Matrix) -> Matrix:
    """In memory. A stream does not keep this copy."""
    return matrix[:] if isinstance(matrix, Stream) else matrix


def is_clean(values: Array) -> bool:
    """Whether no value is missing or beyond `LARGEST_VALUE`."""
    if values.dtype in (np.float32, np.float64) and values.flags.c_contiguous:
        # Sums of squares clear most runs in one pass, where the extremes would take two.
        runs, rest = np.split(values.reshape(-1), [values.size // _RUN * _RUN])
        runs = runs.reshape(-1, _RUN)
        with np.errstate(all="ignore"):
            squares = float(np.vecdot(runs, runs).max(initial=0))
        if squares < LARGEST_VALUE**2 / 2:
            values = rest
    return not values.size or (
        float(values.min()) >= -LARGEST_VALUE and float(values.max()) <= LARGEST_VALUE
    )


def check_values(matrix: Matrix, place: Callable[[int, int], str], allow_missing: bool) -> bool:
    """Refuses huge or missing values, naming the first. Returns whether any is missing."""
    parts = [(0, matrix)] if is_sparse(matrix) else blocks(matrix)
    return sum(_check_block(block, start, place, allow_missing) for start, block in parts) > 0


def _check_block(
    matrix: Matrix, start: int, place: Callable[[int, int], str], allow_missing: bool
) -> bool:
    values = matrix.data if is_sparse(matrix) else matrix.reshape(-1)
    if is_clean(values):
        return False
    bad = np.abs(values) > np.float64(LARGEST_VALUE)
    if not allow_missing:
        bad |= np.isnan(values)
    if not bad.any():
        return True
    first = int(bad.argmax())
    if is_sparse(matrix):
        row, column = np.searchsorted(matrix.indptr, first, "right") - 1, matrix.indices[first]
    else:
        row, column = divmod(first, matrix.shape[1])
    where = place(start + int(row), int(column))
    if np.isnan(values[first]):
        raise DataError(f"A value is missing in {where}.")
    raise DataError(f"The value {values[first]:g} in {where} is beyond ±{LARGEST_VALUE:g}.")
