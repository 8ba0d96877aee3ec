"""One pass of pandas' C parser over rows of delimited text.

The text is cut into pieces, which threads parse straight into one matrix. Where the numeric
columns are the features, that matrix becomes the `BagSet`'s without another copy.
"""

import io
import os
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..arrays import Array, offsets_of
from ..monitor import Monitor
from .spelling import MISSING_WORDS, is_literal, word_in
from .table import Column

BLANKS = " "  # as a delimiter: any run of spaces and tabs
PIECE_BYTES = 1 << 22
_ROWS_WORTH_A_PIECE = 1024  # each piece costs some microseconds per column
_MOST_THREADS = 8
_TILE_CELLS = 1 << 17


class Irregular(Exception):
    """Some row does not have the expected fields. The caller knows how to find it."""


@dataclass(frozen=True)
class Body:
    """Rows of `width` fields, in pieces of whole rows."""

    pieces: Sequence[bytes | memoryview]
    width: int
    delimiter: str = ","
    decimal: str | None = None
    missing: Collection[str] = MISSING_WORDS
    word: Callable[[str], str | None] = word_in


class _Parsed(NamedTuple):
    n_rows: int
    cells: list[Array]  # of the columns read as words
    not_numbers: set[int]


def piece_size(width: int) -> int:
    return max(PIECE_BYTES, 4 * width * _ROWS_WORTH_A_PIECE)


def cut(text: bytes, width: int, start: int = 0) -> list[bytes | memoryview]:
    """Pieces that end at line ends outside quotes."""

    def pieces(start: int) -> Iterator[memoryview]:
        end = start
        inside_quotes = False
        while end < len(text):
            last, end = end, text.find(b"\n", end + piece_size(width)) + 1 or len(text)
            if text.find(b'"', last, end) >= 0:
                inside_quotes ^= text.count(b'"', last, end) % 2 == 1
            if not inside_quotes or end == len(text):
                yield memoryview(text)[start:end]
                start = end

    return list(pieces(start))


def count_byte(text: bytes | memoryview, byte: bytes) -> int:
    """Several times faster than `bytes.count`."""
    return int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord(byte)))


def parse(body: Body, as_words: Collection[int], monitor: Monitor) -> list[Column]:
    """Columns in `as_words`, and any that turn out to hold text, keep their spelling."""
    room = [count_byte(piece, b"\n") + 1 for piece in body.pieces]
    if (sum(room) - len(room)) * (body.width - 1) > 2 * sum(map(len, body.pieces)):
        raise Irregular  # too few bytes for that many full rows
    starts = offsets_of([n - (p[-1:] == b"\n") for n, p in zip(room, body.pieces, strict=True)])
    wordy = sorted(as_words)
    numeric = [position for position in range(body.width) if position not in as_words]
    block = np.empty((starts[-1], len(numeric)))
    parsed = _in_threads(
        lambda k: _parse_piece(body, k, wordy, block[starts[k] : starts[k + 1]]), body, monitor
    )
    if late := set().union(*(piece.not_numbers for piece in parsed)):
        return parse(body, {*as_words, *late}, monitor)
    n_rows = sum(piece.n_rows for piece in parsed)
    if not n_rows:
        raise Irregular
    if n_rows < len(block):  # blank lines
        block = np.concatenate(
            [block[s : s + p.n_rows] for s, p in zip(starts, parsed, strict=False)]
        )
    columns = {
        position: Column(
            block[:, k], home=(block, k), as_written=partial(_respelled, body, position)
        )
        for k, position in enumerate(numeric)
    }
    for k, position in enumerate(wordy):
        codes, cells = pd.factorize(np.concatenate([piece.cells[k] for piece in parsed]))
        cleaned = Column.of([*map(body.word, cells), None])
        columns[position] = Column(cleaned.values[codes], cleaned.words, decimal=body.decimal)
        columns[position].exact = any(map(is_literal, cells))
    return [columns[position] for position in range(body.width)]


def _respelled(body: Body, position: int) -> Column:
    return parse(body, {position}, Monitor(traced=False))[position]


def _in_threads(work: Callable[[int], _Parsed], body: Body, monitor: Monitor) -> list[_Parsed]:
    count, parsed = len(body.pieces), []
    monitor.report("Reading the values", 0.0)
    if count <= 1:
        return list(map(work, range(count)))
    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS), "milgui-reading")
    try:
        for piece in pool.map(work, range(count)):
            parsed.append(piece)
            monitor.report("Reading the values", len(parsed) / count)
    finally:
        pool.shutdown(cancel_futures=True)
    return parsed


def _frame(body: Body, piece: bytes, types: dict[int, type], *, infer: bool) -> Any:
    try:
        return pd.read_csv(
            io.BytesIO(piece),
            engine="c",
            sep=r"\s+" if body.delimiter == BLANKS else body.delimiter,
            header=None,
            names=range(body.width + 1),  # the spare column takes a trailing delimiter
            dtype=types or (None if infer else np.float64),
            decimal="," if body.decimal == "," != body.delimiter else ".",
            skipinitialspace=b" " in piece,  # it slows the tokenizer by half
            keep_default_na=False,
            na_values=body.missing,
            encoding_errors="replace",
            low_memory=not infer,  # faster, but it infers a type for each run of rows
        )
    except (ValueError, IndexError, OverflowError) as error:
        raise Irregular from error


def _parse_piece(body: Body, index: int, wordy: list[int], numbers: Array) -> _Parsed:
    piece = bytes(body.pieces[index])
    words: dict[int, type] = dict.fromkeys(wordy, object)
    floats: dict[int, type] = dict.fromkeys(range(body.width + 1) if wordy else (), float)
    try:
        frame = _frame(body, piece, floats | words, infer=False)
    except Irregular:  # perhaps just text in some column
        frame = _frame(body, piece, words, infer=True)
    # pandas takes the surplus of a long first row for an index.
    if not frame.index.equals(pd.RangeIndex(len(frame))) or frame[body.width].notna().any():
        raise Irregular
    if len(frame) > len(numbers):
        raise Irregular
    arrays = [values.to_numpy() for _, values in frame.items()]
    rest = {j: arrays[j] for j in range(body.width) if j not in words}
    not_numbers = {j for j, array in rest.items() if array.dtype.kind not in "iuf" and len(array)}
    if rest and len(frame) and not not_numbers:
        fill_columns(numbers[: len(frame)], list(rest.values()))
    return _Parsed(len(frame), [arrays[j] for j in wordy], not_numbers)


def fill_columns(matrix: Array, arrays: Sequence[Array]) -> None:
    """Copy each array into a column, through a tile that stays in cache."""
    step = max(_TILE_CELLS // len(arrays), 512)
    tile = np.empty((len(arrays), min(step, len(matrix))), matrix.dtype)
    for start in range(0, len(matrix), step):
        rows = matrix[start : start + step]
        for line, array in zip(tile, arrays, strict=True):
            line[: len(rows)] = array[start : start + step]
        rows[:] = tile[:, : len(rows)].T
