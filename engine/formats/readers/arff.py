"""Weka's ARFF, relational or flat, and KEEL's dialect of it.

No maintained library reads relational attributes. The rows are cut apart here, and the numbers
inside them go through pandas in one pass.
"""

import io
import json
import re
from array import array
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from engine.formats.errors import check_free_memory, empty_bags_notice, shown
from engine.formats.inputs import Input
from engine.formats.options import Role
from engine.formats.text.arff_syntax import (
    ANY_WEIGHT,
    Attribute,
    Header,
    read_header,
    sparse_entries,
    split_row,
    values_of,
)
from engine.formats.text.column_names import name_suggests, normalized, real_names
from engine.formats.text.parsing import IrregularRows, TableBody, count_byte, parse
from engine.formats.text.table import Column, Table, bag_column, spread
from engine.runtime.arrays import Ints, offsets_of
from engine.runtime.errors import DataError
from engine.runtime.limits import check_rows
from .sparse_text import sparse_rows

# Starts a comment with what Weka's three attributes have no room for, about the bag below it.
EXTRAS_MARK = "% milgui "
_START = re.compile(rb"(?:\s|%[^\n]*+)*+@(?:relation|attribute)\b", re.I)
_BLANK_LINES = re.compile(rb"\n\s*\n")
_COMMENT_LINES = re.compile(rb"^[ \t]*%.*", re.M)
_MISSING = ("", "?")
_DENSE_CELL_BYTES = 10  # as text and as a number
_STAYS_SPARSE = (
    "Sparse rows stay sparse only inside a relational attribute of numbers, or as index:value text."
)


def recognises(source: Input) -> bool:
    return _START.match(source.text) is not None


def read(source: Input) -> Table:
    header = read_header(source.text)
    relational = [j for j, found in enumerate(header.attributes) if found.kind == "relational"]
    if len(relational) > 1:
        raise DataError("There are several relational attributes, but a bag can have only one.")
    if all(line.startswith(b"%") for _, line in _data_lines(source, header)):
        raise DataError("There are no rows of data.")
    rows_start = sum(map(len, islice(io.BytesIO(source.text), header.n_lines)))
    if ANY_WEIGHT.search(source.text, rows_start):
        source.notices.append("Did not use the weights in braces: all rows count alike.")
    check_free_memory(len(source.text))  # for a copy of the rows alone
    return (
        _read_relational(source, header, relational[0])
        if relational
        else _read_flat(source, header)
    )


def _data_lines(source: Input, header: Header) -> Iterator[tuple[int, bytes]]:
    """The lines after @data that hold anything, stripped and numbered."""
    for number, line in islice(enumerate(io.BytesIO(source.text), 1), header.n_lines, None):
        if number % 4096 == 0 or len(line) > 4096:
            source.monitor.report(f"Reading line {number:,}")
        if stripped := line.strip():
            yield number, stripped


def _with_line_numbers(rows: bytes, lines: Ints) -> Iterator[tuple[int, bytes]]:
    """Each row, after the line of the file that it comes from."""
    return zip(map(int, lines), map(bytes.strip, io.BytesIO(rows)), strict=True)


def _read_flat(source: Input, header: Header) -> Table:
    numbers, rows = array("q"), io.BytesIO()
    for number, line in _data_lines(source, header):
        if not line.startswith(b"%"):
            numbers.append(number)
            rows.write(line + b"\n")
    source.free_memory()
    columns = _columns(header.attributes, rows.getvalue(), np.array(numbers), source)
    for column in columns:
        if column.name in header.outputs:
            column.per_bag = len(header.outputs) > 1
            column.role = None if column.per_bag else Role.LABEL
        elif header.inputs and header.outputs and column.name not in header.inputs:
            column.declared = False
    return Table(columns, lambda row: f"line {numbers[row]}")


class _BagLines(NamedTuple):
    """The data of a relational file. The lists have an item for each bag."""

    numbers: list[int]  # of the lines
    sizes: list[int]
    outer: list[list[str | None]]  # the values beside the instances
    extras: list[bytes]  # the JSON in the comment above the line
    rows: bytes  # all the instances, one in each line
    are_sparse: bool


def _bag_lines(source: Input, header: Header, position: int) -> _BagLines:
    """`position` is that of the relational attribute."""
    attributes, inner = header.attributes, header.attributes[position].inner
    numbers, sizes, outer, extras, extra = [], [], [], [], b"{}"
    empty = []
    rows, sparse = io.BytesIO(), all(found.kind == "numeric" for found in inner)
    for number, line in _data_lines(source, header):
        if line.startswith(b"%"):
            if line.startswith(EXTRAS_MARK.encode() + b"{"):
                extra = line[len(EXTRAS_MARK) :]
            continue
        values = values_of(line, attributes, number)
        bag = _instances(values.pop(position) or b"")
        if not bag:
            empty.append(values[0].decode() if position and values[0] else f"line {number}")
            extra = b"{}"
            continue
        numbers.append(number)
        rows.write(bag + b"\n")
        sizes.append(count_byte(bag, b"\n") + 1)
        sparse &= bag.startswith(b"{")
        outer.append([None if value is None else value.decode() for value in values])
        extras.append(extra)
        extra = b"{}"
    source.free_memory()
    if not sizes:
        raise DataError(f"line {number}: The bag has no instances, and neither has any other.")
    if empty:
        source.notices.append(empty_bags_notice(empty))
    return _BagLines(numbers, sizes, outer, extras, rows.getvalue(), sparse)


def _read_relational(source: Input, header: Header, position: int) -> Table:
    attributes = header.attributes
    inner = attributes[position].inner
    if not inner:
        raise DataError("The relational attribute declares no features.")
    numbers, sizes, outer, extras, rows, sparse = _bag_lines(source, header, position)
    check_rows(sum(sizes))
    owner, offsets = np.repeat(np.arange(len(sizes)), sizes), offsets_of(sizes)
    lines = np.array(numbers)[owner]
    if sparse:
        table = _sparse_table(inner, rows, lines)
    else:
        table = Table(_columns(inner, rows, lines, source), structured=True)
    table.place = lambda row: f"line {lines[row]}, instance {row - offsets[owner[row]] + 1}"
    others = attributes[:position] + attributes[position + 1 :]
    about = [Column.of([row[j] for row in outer], name=each.name) for j, each in enumerate(others)]
    has_ids = position > 0 and (others[0].kind != "numeric" or _could_number_bags(about[0]))
    # Lists of ids often go stale, and nothing depends on them.
    for j in range(has_ids, len(about)):
        about[j] = _with_declared_type(about[j], others[j], np.array(numbers))
    names = about[0].texts().tolist() if has_ids else list(range(len(sizes)))
    own_names, columns = _columns_in_comments(extras, sizes, source)
    ids = bag_column(own_names or names, sizes)
    if has_ids:
        ids.name = about.pop(0).name
    labels = [spread(column, owner, per_bag=True) for column in about]
    table.columns = [ids, *table.columns, *labels, *columns]
    return table


def _could_number_bags(column: Column) -> bool:
    is_named = name_suggests(column.name, Role.BAG) or normalized(column.name).endswith("id")
    return is_named or (column.is_whole and column.n_distinct == len(column.values))


def _instances(bag: bytes) -> bytes:
    """A line for each, without comments and blank lines."""
    if b"\r" in bag:
        bag = bag.replace(b"\r", b"\n")
    if b"%" in bag:
        bag = _COMMENT_LINES.sub(b"", bag)
    return _BLANK_LINES.sub(b"\n", bag.strip())


def _sparse_table(attributes: list[Attribute], rows: bytes, lines: Ints) -> Table:
    def pairs() -> Iterator[tuple[int, list[Any], list[Any]]]:
        for number, row in _with_line_numbers(rows, lines):
            entries = sparse_entries(row, len(attributes), number)
            yield number, list(entries), [value or b"nan" for value in entries.values()]

    block = sparse_rows(pairs(), len(attributes))
    names = real_names([attribute.name for attribute in attributes])
    return Table([], block=block, block_names=names, structured=True)


def _columns(attributes: list[Attribute], rows: bytes, lines: Ints, source: Input) -> list[Column]:
    width = len(attributes)
    as_words = {j for j, attribute in enumerate(attributes) if attribute.kind != "numeric"}
    try:
        if any(mark in rows for mark in b"'\"{%\\<\r\0"):
            raise IrregularRows
        body = TableBody(rows, width, ",", ".", _MISSING, _bare_word)
        columns = parse(body, as_words, source.monitor)
        if columns[-1].missing.any():  # perhaps a short row, which pandas pads
            raise IrregularRows
    except IrregularRows:
        check_free_memory(rows.count(b"\n{") * width * _DENSE_CELL_BYTES, _STAYS_SPARSE)
        check_free_memory(2 * len(rows))
        tidy = _as_plain_rows(attributes, rows, lines, source)
        body = TableBody(tidy, width, ",", ".", _MISSING, _tidy_word, tidy=True)
        try:
            columns = parse(body, as_words, source.monitor)
        except IrregularRows as error:
            raise DataError("The rows of data cannot be read.") from error
    return [
        _with_declared_type(column, attribute, lines)
        for column, attribute in zip(columns, attributes, strict=True)
    ]


def _bare_word(cell: str) -> str | None:
    return None if cell.strip() in _MISSING else cell.strip()


def _tidy_word(cell: str) -> str:
    return bytes.fromhex(cell[1:]).decode(errors="replace") if cell.startswith("#") else cell


def _as_plain_rows(attributes: list[Attribute], rows: bytes, lines: Ints, source: Input) -> bytes:
    """Plain comma-separated rows. Text travels as hex digits, which need no quoting."""
    numeric = [attribute.kind == "numeric" for attribute in attributes]
    plain = re.compile(rb"[\w.+-]+").fullmatch

    def cell(value: bytes | None, bare: bool) -> bytes:
        if value is None:
            return b"?"
        return value if bare and plain(value) else b"#" + value.hex().encode()

    zeros = [cell(found.default, bare) for found, bare in zip(attributes, numeric, strict=True)]
    tidy = io.BytesIO()
    for number, line in _with_line_numbers(rows, lines):
        source.monitor.report(f"Checking line {number:,}")
        if line.startswith(b"{"):
            cells = zeros.copy()
            for j, value in sparse_entries(line, len(attributes), number).items():
                cells[j] = cell(value, numeric[j])
        else:
            cells = list(map(cell, split_row(line, len(attributes), number), numeric))
        tidy.write(b",".join(cells) + b"\n")
    return tidy.getvalue()


def _with_declared_type(column: Column, attribute: Attribute, lines: Ints) -> Column:
    column.name, column.declared = attribute.name, True
    if attribute.kind != "nominal":
        return column
    words, categories = column.words or [], attribute.categories
    if set(words) & set(attribute.with_blanks) - set(categories):
        categories = attribute.with_blanks
    index = {category: code for code, category in enumerate(categories)}
    values = column.by_word([index.get(w, index.get(w.removesuffix(".0"), -2)) for w in words], -1)
    if (values == -2).any():
        row = int(np.argmax(values == -2))
        raise DataError(
            f"line {lines[row]}: {shown(column.cell(row))} is not "
            f"among the values declared for {shown(attribute.name)}."
        )
    return replace(column, values=values, words=categories, nominal=True)


def _columns_in_comments(
    comments: list[bytes], sizes: list[int], source: Input
) -> tuple[list[str], list[Column]]:
    """The bags' own names, if the comments have them, and the other columns in them."""
    columns = []
    try:
        extras = [json.loads(comment) for comment in comments]
        for role in (Role.GROUP, Role.INSTANCE, Role.INSTANCE_LABEL, Role.COORDINATE):
            if not any(role in extra for extra in extras):
                continue
            parts = [extra[role] for extra in extras]
            if role == Role.GROUP:
                parts = [[part] * size for part, size in zip(parts, sizes, strict=True)]
            if [len(part) for part in parts] != sizes:
                raise ValueError
            values = [value for part in parts for value in part]
            if role == Role.COORDINATE:
                points = np.array(values).reshape(len(values), -1)
                columns += [Column.of(axis, name="coordinate", role=role) for axis in points.T]
            else:
                columns.append(Column.of(values, name=role.value, role=role, exact=True))
        names = [str(each[Role.BAG]) for each in extras if Role.BAG in each]
        for name in extras[0].get(Role.CARRY, ()):
            values = [value for extra in extras for value in extra[Role.CARRY][name]]
            columns.append(Column.of(values, name=name, role=Role.CARRY))
        if len(names) not in (0, len(sizes)) or any(
            c.values.shape != (sum(sizes),) for c in columns
        ):
            raise ValueError
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        source.notices.append("The `% milgui` comments no longer fit the bags and were not used.")
        return [], []
    return names, columns
