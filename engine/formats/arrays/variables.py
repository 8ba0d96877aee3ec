"""Named arrays, as MATLAB, NumPy, PyTorch and HDF5 files hold them, and their shapes."""

import math
import sys
from collections import Counter
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from engine.data.matrices import is_sparse, stack_rows
from engine.data.streams import Joined, is_on_disk
from engine.formats.errors import (
    Question,
    check_free_memory,
    empty_bags_notice,
    listed,
    shape_in_words,
    shown,
)
from engine.formats.inputs import Input
from engine.formats.text.column_names import normalized
from engine.formats.text.table import Column, spread
from engine.runtime import limits
from engine.runtime.arrays import Ints, Matrix
from engine.runtime.errors import DataError

# Arrays of numbers or text, sparse matrices, and object arrays of those (cell arrays).
Variables: TypeAlias = dict[str, Any]
ROW_BYTES = 100  # of an instance's bag, label and so on, while the bags are formed
_MOST_DESCRIBED = 6
_FEWEST_AGAINST_ONE = 5  # bags of one width, beside which a single other one is a stray


def check_declared(value: Any) -> None:
    """An empty or sparse array can declare any shape, at no cost to the file."""
    if isinstance(value, np.ndarray) and value.dtype == object:
        for cell in value.flat:
            check_declared(cell)
    if is_sparse(value):
        hollow = max(value.shape) > max(value.nnz, limits.MAX_FEATURES)
    else:
        hollow = isinstance(value, np.ndarray) and limits.is_hollow(value.shape, value.nbytes)
    if hollow:
        shape = shape_in_words(value.shape)
        raise limits.OverLimit(f"An array declares {shape} values, but holds next to none.")


def is_numeric(value: Any) -> bool:
    return (isinstance(value, np.ndarray) or is_sparse(value)) and value.dtype.kind in "biuf"


def last_part(name: str) -> str:
    return normalized(name.rpartition(".")[2])


def with_shapes(variables: Variables) -> str:
    """Their names for a message, each with its shape if it has one."""
    described = [
        shown(name) + (f" ({shape_in_words(value.shape)})" if hasattr(value, "shape") else "")
        for name, value in list(variables.items())[:_MOST_DESCRIBED]
    ]
    more = len(variables) - len(described)
    return ", ".join(described) + (f" and {more:,} more" if more else "")


def is_matrix(value: Any) -> bool:
    return is_numeric(value) and value.ndim == 2 and min(value.shape) > 1


def n_values(value: Any) -> int:
    return int(math.prod(value.shape))


def is_vector(value: Any) -> bool:
    if not (isinstance(value, np.ndarray) or is_sparse(value)) or value.dtype.kind not in "biufUSO":
        return False
    if value.dtype == object and not all(np.size(item) == 1 for item in value.flat):
        return False
    return 0 < n_values(value) == max(value.shape, default=1)


def vector(value: Any, **details: Any) -> Column:
    check_free_memory(n_values(value) * ROW_BYTES)
    flat = np.ravel(value.toarray() if is_sparse(value) else value)
    if flat.dtype == object:
        return Column.of([np.asarray(item).item() for item in flat], **details)
    flat = flat.astype(flat.dtype.newbyteorder("="))
    if flat.dtype.kind == "U" and flat.view(np.uint32).max(initial=0) > sys.maxunicode:
        raise DataError("An array of text is damaged: it holds codes that are no characters.")
    return Column.of(flat, **details)


def is_transposed(shapes: list[tuple[int, ...]], source: Input) -> bool:
    """Whether bags of these shapes hold an instance in each column."""
    source.used_options.add("transposed")
    return source.decide("transposed", lambda: _guess_transposed(shapes, source))


def _guess_transposed(shapes: list[tuple[int, ...]], source: Input) -> bool:
    options = source.options
    if options.transposed is not None:
        return options.transposed
    heights, widths = ({shape[axis] for shape in shapes} for axis in (0, 1))
    if len(heights) == 1 and len(widths) == 2 and options.like is None:
        usual = max(Counter(shape[1] for shape in shapes).values())
        if usual == len(shapes) - 1 >= _FEWEST_AGAINST_ONE:
            return False
    if len(heights) > 1 or len(widths) > 1:
        return len(heights) == 1
    if options.like is not None:
        return heights == {options.like.n_features} != widths
    source.advise(
        f"Every bag is {min(heights)} × {min(widths)}, and its rows were taken as the instances.",
        "transposed",
        "If its columns are, pass --transposed.",
    )
    return False


def stacked(
    bags: list[Matrix], name_of: Callable[[int], str], source: Input, transposed: bool | None = None
) -> tuple[Matrix, Ints]:
    """All instances in one matrix, and the bags' sizes. An empty bag is named in a notice."""
    filled = [index for index, bag in enumerate(bags) if 0 not in bag.shape]
    if not filled:
        raise DataError("No bag has any instances.")
    if empty := [name_of(index) for index, bag in enumerate(bags) if 0 in bag.shape]:
        source.notices.append(empty_bags_notice(empty))
    all_sizes, bags = np.zeros(len(bags), np.int64), [bags[index] for index in filled]
    if is_transposed([bag.shape for bag in bags], source) if transposed is None else transposed:
        bags = [bag.T for bag in bags]
    _require_one_width(bags, lambda index: name_of(filled[index]))
    sizes = [bag.shape[0] for bag in bags]
    limits.check_shape(sum(sizes), bags[0].shape[1])
    # The size of a sparse matrix is the number of its stored values.
    held = sum(bag.size * bag.dtype.itemsize for bag in bags if not is_on_disk(bag))
    check_free_memory(held + sum(sizes) * ROW_BYTES)
    all_sizes[filled] = sizes
    if any(map(is_on_disk, bags)):
        return Joined(bags), all_sizes
    return stack_rows(bags) if any(map(is_sparse, bags)) else np.concatenate(bags), all_sizes


def _require_one_width(bags: list[Matrix], name_of: Callable[[int], str]) -> None:
    widths = [bag.shape[1] for bag in bags]
    usual = Counter(widths).most_common(1)[0][0]
    odd = [index for index, width in enumerate(widths) if width != usual]
    if not odd:
        return
    fact = (
        f"{name_of(odd[0])} has {widths[odd[0]]:,} features, "
        f"but {name_of(widths.index(usual))} has {usual:,}."
    )
    if odd[1:]:
        fact += f" Others that differ: {listed([name_of(index) for index in odd[1:]])}."
    if len({bag.shape[0] for bag in bags}) > 1:
        raise DataError(fact)
    advice = "Remove what does not belong, or pass --transposed if each column is an instance."
    raise Question(fact, "transposed", advice=advice)


def oriented(matrix: Matrix, n_instances: int, source: Input) -> Matrix:
    """With an instance in each row."""
    transposed = source.options.transposed
    source.used_options.add("transposed")
    if transposed is None and matrix.shape[0] == matrix.shape[1] == n_instances > 1:
        raise Question(
            "The features are square, so instances could be rows or columns.",
            "transposed",
            advice="Pass --no-transposed for rows or --transposed for columns.",
        )
    if transposed is None:
        transposed = matrix.shape[0] != n_instances
    return matrix.T if transposed else matrix


def per_instance(labels: Column, bag: Column, source: Input, **details: Any) -> Column:
    """Labels given for each instance or for each bag, as one for each instance."""
    if len(labels.values) == len(bag.values):
        return spread(labels, np.arange(len(bag.values)), **details)
    rows = bag.codes
    if bag.numbers is not None and bag.is_whole and not bag.missing.any():
        rows = np.unique(bag.numbers, return_inverse=True)[1]
    if rows is bag.codes:
        comes_sorted = (bag.words or []) == sorted(bag.words or [])
    else:
        comes_sorted = np.array_equal(rows, bag.codes)
    if not comes_sorted:  # so there are two orders that could be meant
        how = "in order of first appearance" if rows is bag.codes else "by rising bag number"
        source.notices.append(f"There is one label per bag; they were matched {how}.")
    return spread(labels, rows, **details)
