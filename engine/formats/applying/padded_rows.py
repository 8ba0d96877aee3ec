"""Rows that only fill bags up to a common size, and are no instances."""

import numpy as np

from engine.data.matrices import is_sparse
from engine.data.streams import block_rows
from engine.formats.errors import counted
from engine.formats.options import Options
from engine.formats.text.table import Column, Table
from engine.runtime.arrays import Bools, Ints, Matrix
from engine.runtime.messages import advised
from engine.runtime.monitor import Monitor

_PADDED_SHARE = 0.5  # of bags of unequal sizes that end in zeros, before it is worth a warning


def without_padding(
    table: Table,
    matrix: Matrix,
    bag: Column,
    options: Options,
    notices: list[str],
    monitor: Monitor,
) -> Bools:
    """The rows to keep. Only the file's own mask, or the user's word, drops any."""
    kept = np.ones(table.n_rows, bool)
    if options.padding == "keep":
        return kept
    if table.padding is not None:
        if count := int(table.padding.sum()):
            fact = f"Left out {counted(count, 'row')} that the mask or the lengths mark as padding."
            notices.append(advised(fact, "padding", "To keep them, pass --padding keep."))
        return ~table.padding
    order = np.argsort(bag.codes, kind="stable")[np.count_nonzero(bag.missing) :]
    sizes = np.bincount(bag.codes[order])
    ends = np.cumsum(sizes)
    if options.padding == "drop":
        is_real = ~_are_zero(matrix, order, monitor)
        places = np.arange(len(order))
        last_real = (
            np.maximum.reduceat(np.where(is_real, places, -1), ends - sizes) if len(order) else ends
        )
        kept[order[places > np.repeat(last_real, sizes)]] = False
        notices.append(
            f"Dropped {counted(int((~kept).sum()), 'row')} of zeros at the ends of bags."
        )
        return kept
    count = int(_are_zero(matrix, order[(ends - 1)[sizes > 1]], monitor).sum())
    if count > 1 and (len(set(sizes.tolist())) == 1 or count >= _PADDED_SHARE * len(sizes)):
        fact = (
            f"{count:,} of the {len(sizes):,} bags end in rows of zeros, which may be padding. "
            "They count as instances."
        )
        notices.append(advised(fact, "padding", "To leave them out, pass --padding drop."))
    return kept


def _are_zero(matrix: Matrix, rows: Ints, monitor: Monitor) -> Bools:
    if is_sparse(matrix):
        return np.asarray(abs(matrix[rows]).sum(axis=1) == 0)
    found, step = np.zeros(len(rows), bool), block_rows(matrix)
    for start in range(0, len(rows), step):
        monitor.check()
        found[start : start + step] = ~matrix[rows[start : start + step]].any(axis=1)
    return found
