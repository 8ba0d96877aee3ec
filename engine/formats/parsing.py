"""One pass of pandas' C parser over rows of delimited text."""

import csv
import io
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Array
from ..monitor import Monitor
from .spelling import MISSING_WORDS, word_in
from .table import Column

BLANKS = " "  # as a delimiter: any run of spaces and tabs
_CHUNK_CELLS = 1 << 20


class Irregular(Exception):
    """Some row does not have the expected fields. The caller knows how to find it."""


@dataclass(frozen=True)
class Body:
    """Rows of `width` fields, from byte `start` on."""

    text: bytes
    width: int
    start: int = 0
    delimiter: str = ","
    decimal: str | None = None
    quote: str = '"'
    escape: str | None = None
    word: Callable[[str], str | None] = word_in


def parse(body: Body, as_words: Collection[int], monitor: Monitor) -> list[Column]:
    """Columns in `as_words`, and any that turn out to hold text, keep their spelling."""
    parts = _read(body, as_words, monitor)
    late = [j for j in range(body.width) if j not in as_words and not _all_numbers(parts[j])]
    if late:
        as_words = {*as_words, *late}
        parts = _read(body, as_words, monitor)
    columns = []
    for position in range(body.width):
        pieces = parts.pop(position)
        if position in as_words:
            columns.append(_worded(body, pieces))
        else:
            values = pieces[0] if len(pieces) == 1 else np.concatenate(pieces)
            columns.append(Column(values, as_written=partial(_as_written, body, position)))
    return columns


def _as_written(body: Body, position: int) -> Column:
    return _worded(body, _read(body, {position}, Monitor(traced=False))[position])


def _all_numbers(pieces: list[Array]) -> bool:
    return all(piece.dtype.kind in "iuf" for piece in pieces)


def _read(body: Body, as_words: Collection[int], monitor: Monitor) -> dict[int, list[Array]]:
    parts: dict[int, list[Array]] = {position: [] for position in range(body.width)}
    for chunk in _chunks(body, as_words, monitor):
        if not isinstance(chunk.index, pd.RangeIndex) or chunk[body.width].notna().any():
            raise Irregular
        for position, values in chunk.items():
            if position < body.width:
                parts[position].append(values.to_numpy())
    if not sum(map(len, parts[0])):
        raise Irregular
    return parts


def _chunks(body: Body, as_words: Collection[int], monitor: Monitor) -> Iterator[Any]:
    stream = io.BytesIO(body.text)
    stream.seek(body.start)
    try:
        with pd.read_csv(
            stream,
            engine="c",
            sep=r"\s+" if body.delimiter == BLANKS else body.delimiter,
            header=None,
            # pandas lets the first row of a chunk be too long; a spare column catches that.
            names=range(body.width + 1),
            dtype=dict.fromkeys(as_words, object) or None,
            decimal="," if body.decimal == "," != body.delimiter else ".",
            quotechar=body.quote,
            escapechar=body.escape,
            skipinitialspace=True,
            keep_default_na=False,
            na_values=MISSING_WORDS if body.escape is None else ["", "?"],
            encoding_errors="replace",
            low_memory=False,
            chunksize=max(_CHUNK_CELLS // body.width, 1024),
        ) as reader:
            for chunk in reader:
                monitor.report("Reading the values", stream.tell() / len(body.text))
                yield chunk
    except (ValueError, IndexError, OverflowError, csv.Error) as error:
        raise Irregular from error


def _worded(body: Body, pieces: list[Array]) -> Column:
    codes, cells = pd.factorize(np.concatenate(pieces))
    cleaned = Column.of([*map(body.word, cells), None])
    return Column(cleaned.values[codes], cleaned.words, decimal=body.decimal)
