"""Sparse `index:value` rows, each after its bag and label, or with those in a file beside them."""

import io
import re
from array import array
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from engine.formats.errors import (
    Question,
    check_columns,
    check_free_memory,
    counted,
    naming_file,
    shown,
)
from engine.formats.inputs import HEAD_BYTES, Input, stem_of
from engine.formats.inventory import Part
from engine.formats.options import Role
from engine.formats.text.cell_values import word_in
from engine.formats.text.parsing import count_byte
from engine.formats.text.table import Column, Table
from engine.runtime import limits
from engine.runtime.arrays import Matrix, offsets_of
from engine.runtime.errors import DataError
from engine.runtime.notices import Gravity, NoticeKind

FROM_ZERO = NoticeKind("indices_from_zero", "The feature indices count from 0.")
ASSUMED_INDEX_BASE = NoticeKind(
    "assumed_index_base",
    "The feature indices were taken to count from {first}. Neither these rows nor the model show "
    "it, and if they do not, every feature is shifted by one.",
    Gravity.DOUBT,
    "index_base",
    "Say which with --index-base 0 or --index-base 1.",
)
_PAIR = re.compile(rb"\d+:[^:]+")
_ENDS_IN_PAIR = re.compile(rb"[\s,]\d+:[-+.\d][-+.\deE]*[\s,]*$")
_TIME = re.compile(rb"\d\d?:\d\d")
_ROW_NAMES, _COLUMN_NAMES = ".rownames", ".colnames"
_PAIR_BYTES = 16
_ROW_BYTES = 250
_LONG_LINE_BYTES = 1 << 20


def recognises(source: Input) -> bool:
    head = source.text[: 16 * HEAD_BYTES]
    lines = [line for _, line in islice(_lines(head), 20)]
    if _has_row_names(source):
        return True
    paired = [line for line in lines if _ENDS_IN_PAIR.search(line[-80:])]
    # A table's last column may hold times of day.
    times = all(sum(map(_is_pair, _tokens(line))) == 1 for line in paired) and all(
        _TIME.fullmatch(_tokens(line)[-1]) for line in paired
    )
    return 2 * len(paired) >= len(lines) and not times


def read(source: Input) -> Table:
    n_rows = count_byte(source.text, b"\n")
    limits.check_rows(n_rows)
    check_free_memory(count_byte(source.text, b":") * _PAIR_BYTES + n_rows * _ROW_BYTES)
    if source.decide("has_row_names", lambda: _has_row_names(source)):
        return _read_with_row_names(source)
    numbers: list[int] = []
    leads: list[list[bytes]] = []

    def rows() -> Iterator[tuple[int, list[bytes], list[bytes]]]:
        for number, line in _lines(source.text):
            tokens = _checked_tokens(number, line, source)
            first = next(
                (j for j, token in enumerate(tokens) if j and _is_pair(token)), len(tokens)
            )
            indices, values = _pairs(number, tokens[first:])
            lead = b":".join(tokens[:first]).replace(b"qid:", b"").split(b":")
            if leads and len(lead) != len(leads[0]):
                raise DataError(
                    f"line {number}: There are {counted(len(lead), 'value')} before the features, "
                    f"where line {numbers[0]} has {len(leads[0])}."
                )
            check_columns(len(lead))
            numbers.append(number)
            leads.append(lead)
            yield number, indices, values

    block = sparse_rows(rows(), None)
    opening = _tokens(next(_lines(source.text))[1])
    source.free_memory()
    block = _with_width(block, source)
    columns = [
        Column.of([word_in(cell.decode(), source.missing_words) for cell in cells])
        for cells in zip(*leads, strict=True)
    ]
    roles: tuple[Role, ...] = ()
    if len(columns) == 3 and opening[0].count(b":") == 2:
        roles = (Role.INSTANCE, Role.BAG, Role.LABEL)
    elif len(columns) == 2 and opening[1:] and opening[1].startswith(b"qid:"):
        roles = (Role.LABEL, Role.BAG)
    for column, role in zip(columns, roles, strict=False):
        column.role = role
    return Table(columns, lambda row: f"line {numbers[row]}", block)


def _checked_tokens(number: int, line: bytes, source: Input) -> list[bytes]:
    source.monitor.report(f"Reading line {number:,}")
    if len(line) > _LONG_LINE_BYTES:  # its tokens take many times its size
        limits.check_features(count_byte(line, b":"), f"pairs in line {number}")
        check_free_memory(30 * len(line))
    return _tokens(line)


def _pairs(number: int, tokens: list[bytes]) -> tuple[list[bytes], list[bytes]]:
    """The indices and the values."""
    if bad := next((token for token in tokens if token.count(b":") != 1), None):
        raise DataError(f"line {number}: {shown(bad.decode())} is no index:value pair.")
    parts = b":".join(tokens).split(b":") if tokens else []
    return parts[::2], parts[1::2]


def _has_row_names(source: Input) -> bool:
    first = _tokens(next(_lines(source.text), (0, b""))[1][:100])[0]
    return _is_pair(first) and _beside(source, _ROW_NAMES).is_file()


def _beside(source: Input, suffix: str) -> Path:
    return source.path.with_name(stem_of(source.path) + suffix)


def _names_in(path: Path, source: Input) -> list[str]:
    source.inventory.uses(Part.FILE, path)
    with naming_file(path.name):
        return [line.strip() for line in source.beside(path).text.decode().rstrip().split("\n")]


def _read_with_row_names(source: Input) -> Table:
    """Each line of NAME.rownames is `bag` or `bag:label`. NAME.colnames may name the features."""
    path = _beside(source, _ROW_NAMES)
    names = _names_in(path, source)
    lines = source.text.removesuffix(b"\n").split(b"\n")  # an empty one is a row of zeros
    if len(lines) < len(names) or any(map(bytes.strip, lines[len(names) :])):
        raise DataError(
            f"It has {counted(len(lines), 'row')}, but {path.name} names {len(names):,}."
        )
    block = sparse_rows(
        (
            (number, *_pairs(number, [*filter(None, _checked_tokens(number, line, source))]))
            for number, line in enumerate(lines[: len(names)], 1)
        ),
        None,
    )
    has_labels = all(":" in name for name in names)
    cells = zip(*(name.rsplit(":", 1) if has_labels else [name] for name in names), strict=True)
    columns = [
        Column.of([word_in(cell, source.missing_words) for cell in each], role=role)
        for each, role in zip(cells, (Role.BAG, Role.LABEL), strict=False)
    ]
    source.notices.append(f"The bags come from {path.name}.")
    titles, features = _beside(source, _COLUMN_NAMES), None
    if titles.is_file():
        features = _names_in(titles, source)
        block = _with_named_columns(block, len(features), source)
    else:
        block = _with_width(block, source)
    return Table(columns, lambda row: f"line {row + 1}", block, features)


def _with_named_columns(block: Matrix, count: int, source: Input) -> Matrix:
    source.used_options.add("index_base")
    given = source.options.index_base
    first = source.decide(
        "index_base", lambda: int(block.shape[1] > count) if given is None else given
    )
    if block.shape[1] > first + count or (block.indices < first).any():
        raise DataError(f"Its indices do not fit the {count:,} names in its {_COLUMN_NAMES} file.")
    source.found.index_base = first
    limits.check_features(count)
    block.resize((block.shape[0], first + count))
    return block[:, first:]


def sparse_rows(rows: Iterable[tuple[int, list[Any], list[Any]]], width: int | None) -> Matrix:
    """A CSR matrix from each line's number, indices and values."""
    from scipy.sparse import csr_array

    all_indices, all_values, sizes = array("q"), array("d"), array("q")
    for number, indices, values in rows:
        try:
            positions = list(map(int, indices))
            all_values.extend([np.nan if x == b"?" else float(x) for x in values])
        except ValueError as error:
            raise DataError(f"line {number}: An index or its value is not a number.") from error
        if min(positions, default=0) < 0:
            raise DataError(f"line {number}: An index is negative.")
        if max(positions, default=0) > limits.MAX_FEATURES:
            raise limits.OverLimit(
                f"line {number}: The index {shown(max(positions))} is beyond the limit of "
                f"{limits.MAX_FEATURES:,} features. Number the features in use from 1."
            )
        if len(set(positions)) < len(positions):
            raise DataError(f"line {number}: An index occurs twice.")
        all_indices.extend(positions)
        sizes.append(len(positions))
    columns = np.frombuffer(all_indices, np.int64)
    return csr_array(
        (np.frombuffer(all_values), columns, offsets_of(np.frombuffer(sizes, np.int64))),
        shape=(len(sizes), width or int(columns.max(initial=0)) + 1),
    )


def _with_width(block: Matrix, source: Input) -> Matrix:
    """Drop the unused index 0, and give new bags the training bags' features."""
    like = source.options.like
    source.used_options.add("index_base")
    first = source.decide("index_base", lambda: _index_base(block, source))
    source.found.index_base = first
    if first == 0:
        source.notices.append(FROM_ZERO())
    width = block.shape[1] - first if like is None else like.n_features
    limits.check_features(width)
    check_free_memory(block.nnz * _PAIR_BYTES)
    block.resize((block.shape[0], max(block.shape[1], first + width)))
    kept = block[:, first : first + width]
    if kept.nnz < block.nnz:
        source.notices.append(
            f"Left out {counted(block.nnz - kept.nnz, 'value')} of features "
            "that the training bags do not have."
        )
    return kept


def _index_base(block: Matrix, source: Input) -> int:
    """The number of the first feature. A few new rows need not show it, so training decides."""
    like, trained = source.options.like, source.training_schema
    has_zero = bool((block.indices == 0).any())
    if source.options.index_base == 1 and has_zero:
        raise Question("The index 0 occurs, so the indices do not count from 1.", "index_base")
    if source.options.index_base is not None:
        return source.options.index_base
    if like is None:
        return 0 if has_zero else 1
    if trained.index_base is not None and not trained.index_base_is_assumed:
        return trained.index_base
    if has_zero:
        return 0
    if (block.indices == like.n_features).any():  # which would be one too many, counted from 0
        return 1
    if trained.index_base is None:
        raise Question(
            "Neither these rows nor the training bags show whether the feature indices count "
            "from 0 or from 1.",
            "index_base",
            advice="Pass --index-base 0 or --index-base 1.",
        )
    source.notices.append(ASSUMED_INDEX_BASE(first=trained.index_base))
    return trained.index_base


def _is_pair(token: bytes) -> bool:
    return _PAIR.fullmatch(token) is not None


def _tokens(line: bytes) -> list[bytes]:
    return line.replace(b",", b" ").split() or [b""]


def _lines(text: bytes) -> Iterator[tuple[int, bytes]]:
    for number, raw in enumerate(io.BytesIO(text), 1):
        line = raw.partition(b" #")[0].strip()
        if line and not line.startswith((b"#", b"%")):
            yield number, line
