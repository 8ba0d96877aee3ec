"""Excel workbooks."""

import re
import zipfile
from collections.abc import Iterator
from typing import Any

import numpy as np

from engine.formats.errors import (
    check_free_memory,
    damaged,
    decimal_question,
    not_among,
    shown,
    which_one,
)
from engine.formats.inputs import Input
from engine.formats.text.cell_values import evident_decimals, is_ambiguous, is_number, number_in
from engine.formats.text.table import Table
from engine.formats.text.table_bounds import Row
from engine.formats.unpack_limit import BLOCK_BYTES
from engine.runtime import limits
from engine.runtime.errors import DataError
from engine.runtime.limits import OverLimit
from .delimited import find_bounds, sample_of, tidied_table

_MERGED = re.compile(rb'<(?:\w+:)?mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')
_ZERO_PADDED = re.compile(r"0{2,255}")
_LAST_ROW = 1 << 20  # in any workbook
_ELEMENT_BYTES = 100  # a cell has two
# Cells between the filled ones cost the file nothing. So many are no table with a few gaps.
_EMPTY_PER_FILLED = 100
_ELEMENTS_PER_VALUE = 10  # that any value may bring with it, such as its row, cell and format
_STYLES = "xl/styles.xml"


class _StoredNumber(str):
    """A number that the workbook stores as a number, so its decimal mark is beyond doubt."""


def recognises(source: Input) -> bool:
    return "xl/workbook.xml" in source.members


def read(source: Input) -> Table:
    from openpyxl.reader.excel import ExcelReader

    source.used_options |= {"header", "decimal", "skip_rows", "sheet"}
    with source.open() as file, damaged("workbook"), zipfile.ZipFile(file) as archive:
        merged = _check_sizes_and_find_merged(archive, source)
        reader = ExcelReader(file, read_only=True, data_only=True, keep_links=False)
        reader.read()
        members = {sheet.name: link.target for sheet, link in reader.parser.find_sheets()}
        sheets = {sheet.title: sheet for sheet in reader.wb.worksheets}
        title = source.decide("sheet", lambda: _choose_sheet(sheets, source), sheets.__contains__)
        sheet = sheets[title]
        rows = list(_rows(sheet, source))
        _fill_merged(rows, merged[members[sheet.title]])
    rows = [row for row in rows if row.filled]
    width = max((len(row.cells) for row in rows), default=0)
    for row in rows:
        row.cells.extend([""] * (width - len(row.cells)))
    bounds = find_bounds(rows, source)
    _respell_typed_numbers([row for row in rows if row.line >= bounds.rows[0].line], source)
    table = tidied_table(source, lambda: iter(rows), bounds, ".", "row")
    if len(sheets) > 1:
        table.choices["sheet"] = tuple(sheets)
    return table


def _check_sizes_and_find_merged(archive: zipfile.ZipFile, source: Input) -> dict[str, list[bytes]]:
    """Each member's merged ranges, once it is known that its elements fit in memory.

    openpyxl reports merged cells only if it may first build every cell that they declare.
    """
    merged: dict[str, list[bytes]] = {}
    for name in archive.namelist():
        merged[name], size, tail, idle = [], 0, b"", 0
        is_xml = True  # and not a picture, by its first bytes
        with archive.open(name) as member:
            while block := member.read(BLOCK_BYTES):
                source.monitor.report("Checking the sheets")
                elements, values = _elements_and_values(block)
                size += len(block) + _ELEMENT_BYTES * elements
                idle += elements - _ELEMENTS_PER_VALUE * values
                if is_xml := is_xml and (bool(tail) or b"<" in block[:8] or not block[:8].strip()):
                    _check_empty_elements(idle, name)
                check_free_memory(size, "Save the sheet as CSV, which takes far less.")
                text = tail + block
                merged[name] += [m[1] for m in _MERGED.finditer(text) if m.end() > len(tail)]
                tail = text[-100:]
    return merged


def _elements_and_values(xml: bytes) -> tuple[int, int]:
    """How many elements start, and how many end after some text."""
    codes = np.frombuffer(xml, np.uint8)
    opens, closes = codes[1:-1] == ord("<"), codes[2:] == ord("/")
    after_text = (codes[:-2] != ord(">")) & (codes[:-2] > ord(" "))
    return int((opens & ~closes).sum()), int((opens & closes & after_text).sum())


def _check_empty_elements(count: int, member: str) -> None:
    """openpyxl builds an object for each element, though it holds no value."""
    most = limits.MAX_WORKBOOK_STYLES if member == _STYLES else limits.MAX_EMPTY_CELLS
    if count > most:
        what = (
            "elements of style" if member == _STYLES else "cells or other elements without a value"
        )
        raise OverLimit(
            f"It has more than {most:,} {what}, the limit. Save the sheet as CSV, or copy its "
            "values to a new workbook."
        )


def _choose_sheet(sheets: dict[str, Any], source: Input) -> str:
    names, wanted = list(sheets), source.options.sheet
    if wanted is not None and wanted in names:
        return wanted
    if wanted is not None and source.options.like is None:
        raise not_among("sheet", wanted, names, names)
    if len(sheets) == 1:
        return names[0]
    scores = [
        _table_likeness(sample_of(row for row in _rows(s, source) if row.filled))
        for s in sheets.values()
    ]
    if not any(scores):
        raise DataError("No sheet holds a table.")
    best = [name for name, score in zip(names, scores, strict=True) if score == max(scores)]
    if len(best) > 1:
        raise which_one("Several sheets hold tables: {}.", "sheet", best)
    source.advise(f"Read the sheet {shown(best[0])}.", "sheet", "Pass --sheet for another.")
    return best[0]


def _table_likeness(rows: list[Row]) -> int:
    """2 for a table with numbers, 1 for any table, 0 for notes."""
    if sum(len(row.filled) > 2 and any(map(is_number, row.filled)) for row in rows) > 1:
        return 2
    return int(sum(len(row.filled) > 1 for row in rows) > 1)


def _rows(sheet: Any, source: Input) -> Iterator[Row]:
    sheet.reset_dimensions()  # the declared size is often wrong
    n_rows, n_filled, widest = 0, 0, Row(0, [])
    for line, cells in enumerate(sheet.iter_rows(), 1):
        if line % 128 == 0:
            source.monitor.report(f"Reading row {line:,}")
        if line > _LAST_ROW:
            raise OverLimit(f"It declares a row beyond {_LAST_ROW:,}, the limit of any workbook.")
        if not cells or line <= (source.options.skip_rows or 0):
            continue
        row = Row(line, [_text(cell) for cell in cells])
        row = Row(line, row.cells[: row.extent])
        n_rows, n_filled = n_rows + bool(row.cells), n_filled + len(row.filled)
        widest = row if len(row.cells) > len(widest.cells) else widest
        if n_rows * len(widest.cells) > max(limits.MAX_EMPTY_CELLS, _EMPTY_PER_FILLED * n_filled):
            raise OverLimit(
                f"row {widest.line}: There is a value in column {len(widest.cells):,}, far from "
                "all others. Delete it, or copy the table to a sheet of its own."
            )
        yield row
    check_free_memory(3 * 8 * n_rows * len(widest.cells))  # once the rows are padded and parsed


def _text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, bool) or not isinstance(value, int | float):
        return "" if value is None else str(value).replace("\r", "")
    if isinstance(value, int) and _ZERO_PADDED.fullmatch(cell.number_format or ""):
        return _StoredNumber(str(value).zfill(len(cell.number_format)))
    return _StoredNumber(value)


def _fill_merged(rows: list[Row], ranges: list[bytes]) -> None:
    """A bag's name or label, merged down its rows, belongs to each of them."""
    from openpyxl.utils import range_boundaries

    index_of = {row.line: index for index, row in enumerate(rows)}
    for cell_range in ranges:
        left, top, right, bottom = range_boundaries(cell_range.decode())
        if left != right or top not in index_of or len(rows[index_of[top]].cells) < left:
            continue
        value = rows[index_of[top]].cells[left - 1]
        for row in rows[index_of[top] + 1 : index_of[top] + 1 + bottom - top]:
            if row.line <= bottom and row.filled:
                row.cells.extend([""] * (left - len(row.cells)))
                row.cells[left - 1] = value


def _respell_typed_numbers(rows: list[Row], source: Input) -> None:
    """Give numbers stored as text the decimal point of the others."""
    typed = [
        (row, position)
        for row in rows
        for position, cell in enumerate(row.cells)
        if not isinstance(cell, _StoredNumber) and ("," in cell or "." in cell)
    ]
    given = source.options.decimal
    marks = {given} if given else evident_decimals(row.cells[j] for row, j in typed)
    for row, position in typed:
        cell = row.cells[position]
        if len(marks) != 1 and "," in cell and is_ambiguous(cell):
            raise decimal_question(f"row {row.line}", cell)
        if marks == {","} and is_number(cell) and (value := number_in(cell, ",")) is not None:
            row.cells[position] = repr(value)
