"""Decides whether features stay on disk, and makes a table of those that do.

Such a table has a column per feature like any other, so that options and guesses mean the same.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from engine.data.matrices import is_clean, some_columns
from engine.data.streams import BLOCK_BYTES, Stream, blocks
from engine.formats.errors import check_columns
from engine.formats.inputs import Input
from engine.formats.text.table import Column, Table
from engine.runtime import limits
from engine.runtime.arrays import Array, Matrix
from engine.runtime.monitor import Monitor

ALWAYS_STREAMED_BYTES = 10**9
SHARE_OF_FREE_MEMORY = 0.25


def stays_on_disk(matrix: Stream, source: Input) -> bool:
    if source.archives:  # unpacked into a folder that is gone afterwards
        return False
    source.used_options.add("stream")
    if source.options.stream is not None:
        return source.options.stream
    return is_too_large_to_load(matrix.nbytes)


def is_too_large_to_load(nbytes: int) -> bool:
    return nbytes > ALWAYS_STREAMED_BYTES or (
        nbytes > BLOCK_BYTES and nbytes > SHARE_OF_FREE_MEMORY * limits.available_memory()
    )


def table_around(
    matrix: Matrix, columns: Sequence[Column], source: Input, *, declared: bool = False
) -> Table:
    """Like `Table.around`, but the matrix may be in files. It stays there if it is large."""
    if not isinstance(matrix, Stream):
        return Table.around(matrix, columns, declared=declared)
    limits.check_shape(*matrix.shape)
    if not stays_on_disk(matrix, source):
        return Table.around(read_whole(matrix, source.monitor), columns, declared=declared)
    check_columns(matrix.shape[1])
    # A stand-in that takes no memory lets the usual checks run.
    table = Table.around(np.broadcast_to(np.float32(0), (matrix.shape[0], 1)), columns)
    scan = Scan(matrix, source.monitor)
    features = [StreamedColumn(scan, number, declared) for number in range(matrix.shape[1])]
    return replace(table, columns=[*features, *columns], block=None)


def read_whole(matrix: Stream, monitor: Monitor) -> Array:
    limits.check_memory(matrix.nbytes, "Reading it all")
    whole = np.empty(matrix.shape, matrix.dtype)
    for start, block in reported_blocks(matrix, "Reading the features", monitor):
        whole[start : start + len(block)] = block
    return whole


def reported_blocks(matrix: Matrix, stage: str, monitor: Monitor) -> Iterator[tuple[int, Array]]:
    for start, block in blocks(matrix):
        monitor.report(stage, start / matrix.shape[0])
        yield start, block


class Scan:
    """One pass over streamed features, which finds all that forming the bags usually needs."""

    def __init__(self, matrix: Stream, monitor: Monitor) -> None:
        self.matrix, self.monitor, self.is_clean = matrix, monitor, True
        # The first column tells the number of rows, and the last may hold instance labels.
        ends = {0, matrix.shape[1] - 1}
        self.columns = {number: np.empty(matrix.shape[0], matrix.dtype) for number in ends}
        self._rows: dict[int, Array] = {}
        for start, block in reported_blocks(matrix, "Checking the values", monitor):
            self.is_clean = self.is_clean and is_clean(block)
            for number, column in self.columns.items():
                column[start : start + len(block)] = block[:, number]

    def column(self, number: int) -> Array:
        if number not in self.columns:
            self.columns[number] = some_columns(self.matrix, np.array([number]))[:][:, 0]
        return self.columns[number]

    def value(self, row: int, number: int) -> Array:
        """As an array of one. A preview asks for the first rows of every column."""
        if number in self.columns:
            return self.columns[number][[row]]
        if row not in self._rows:
            self._rows[row] = self.matrix[[row]][0]
        return self._rows[row][[number]]


class StreamedColumn(Column):
    """Reads its values only if a guess asks for them."""

    def __init__(self, scan: Scan, number: int, declared: bool) -> None:
        self.scan, self.number, self.declared = scan, number, declared

    def __repr__(self) -> str:
        return f"<StreamedColumn {self.number}>"

    @cached_property
    def values(self) -> Array:  # type: ignore[override]
        return self.scan.column(self.number)

    def cell(self, row: int) -> str:
        return Column(self.scan.value(row, self.number)).cell(0)


def scan_of(table: Table) -> Scan | None:
    first = table.columns[0] if table.columns else None
    return first.scan if isinstance(first, StreamedColumn) else None


def in_memory(table: Table, scan: Scan) -> Table:
    """The same table with its features read."""
    width = scan.matrix.shape[1]
    read = Table.around(read_whole(scan.matrix, scan.monitor), table.columns[width:])
    for column, streamed in zip(read.columns[:width], table.columns, strict=False):
        column.name, column.declared = streamed.name, streamed.declared
    return replace(table, columns=read.columns, block=read.block)
