"""Excel workbooks."""

import re
import zipfile
from collections.abc import Iterator
from typing import Any

from ..errors import DataError
from .delimited import sample_of, tidied_table
from .framing import Row, find_frame
from .problems import Question, damaged, decimal_question, listed, shown
from .source import Source
from .spelling import evident_decimals, is_ambiguous, is_number, number_in
from .table import Table

_MERGED = re.compile(rb'<(?:\w+:)?mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')
_ZERO_PADDED = re.compile(r"0{2,}")


class _Stored(str):
    """A number that the workbook stores as a number, so its decimal mark is beyond doubt."""


def recognises(source: Source) -> bool:
    return "xl/workbook.xml" in source.members


def read(source: Source) -> Table:
    from openpyxl import load_workbook

    with source.open() as file, damaged("workbook"):
        book = load_workbook(file, read_only=True, data_only=True, keep_links=False)
        sheet = _chosen_sheet(book.worksheets, source)
        rows = list(_rows(sheet, source))
        with zipfile.ZipFile(file) as archive:
            # openpyxl reports merged cells only if it may first build every cell they declare.
            _fill_merged(rows, _MERGED.findall(archive.read(sheet._worksheet_path)))
    rows = [row for row in rows if row.filled]
    width = max((len(row.cells) for row in rows), default=0)
    for row in rows:
        row.cells.extend([""] * (width - len(row.cells)))
    frame = find_frame(sample_of(rows), source.options, source.notices)
    _respell_typed_numbers([row for row in rows if row.line >= frame.rows[0].line], source)
    table = tidied_table(source, lambda: iter(rows), frame, ".", "row")
    if len(book.worksheets) > 1:
        table.choices["sheet"] = tuple(sheet.title for sheet in book.worksheets)
    return table


def _chosen_sheet(sheets: list[Any], source: Source) -> Any:
    names, wanted = [sheet.title for sheet in sheets], source.options.sheet
    if wanted in names:
        return sheets[names.index(wanted)]
    if wanted is not None and source.options.like is None:
        raise Question(f"--sheet {shown(wanted)} is not among {listed(names)}.", "sheet", names)
    if len(sheets) == 1:
        return sheets[0]
    merits = [_merit(sample_of(row for row in _rows(s, source) if row.filled)) for s in sheets]
    if not any(merits):
        raise DataError("No sheet holds a table.")
    best = [name for name, merit in zip(names, merits, strict=True) if merit == max(merits)]
    if len(best) > 1:
        raise Question(
            f"Several sheets hold tables: {listed(best)}. Choose one with --sheet.", "sheet", best
        )
    source.notices.append(f"Read the sheet {shown(best[0])}. Pass --sheet for another.")
    return sheets[names.index(best[0])]


def _merit(rows: list[Row]) -> int:
    """2 for a table with numbers, 1 for any table, 0 for notes."""
    if sum(len(row.filled) > 2 and any(map(is_number, row.filled)) for row in rows) > 1:
        return 2
    return int(sum(len(row.filled) > 1 for row in rows) > 1)


def _rows(sheet: Any, source: Source) -> Iterator[Row]:
    sheet.reset_dimensions()  # the declared size is often wrong
    for line, cells in enumerate(sheet.iter_rows(), 1):
        if line % 128 == 0:
            source.monitor.report(f"Reading row {line:,}")
        if cells and line > (source.options.skip_rows or 0):
            row = Row(line, [_text(cell) for cell in cells])
            yield Row(line, row.cells[: row.extent])


def _text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, bool) or not isinstance(value, int | float):
        return "" if value is None else str(value).replace("\r", "")
    if isinstance(value, int) and _ZERO_PADDED.fullmatch(cell.number_format or ""):
        return _Stored(str(value).zfill(len(cell.number_format)))
    return _Stored(value)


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


def _respell_typed_numbers(rows: list[Row], source: Source) -> None:
    """Give numbers stored as text the decimal point of the others."""
    typed = [
        (row, position)
        for row in rows
        for position, cell in enumerate(row.cells)
        if not isinstance(cell, _Stored) and ("," in cell or "." in cell)
    ]
    given = source.options.decimal
    marks = {given} if given else evident_decimals(row.cells[j] for row, j in typed)
    for row, position in typed:
        cell = row.cells[position]
        if len(marks) != 1 and "," in cell and is_ambiguous(cell):
            raise decimal_question(f"row {row.line}", cell)
        if marks == {","} and is_number(cell) and (value := number_in(cell, ",")) is not None:
            row.cells[position] = repr(value)
