"""Writes a table as CSV or xlsx, so that no cell is a formula and names can be read back."""

import csv
import io
import math
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import IO, Any

import numpy as np

from engine.formats.text.cell_values import (
    MISSING_WORDS,
    as_literal,
    escape_formula,
    is_literal,
    means_unknown,
)
from engine.runtime.errors import DataError
from engine.runtime.safe_write import PathLike, replacing

TABLE_SUFFIXES = (".csv", ".xlsx")
_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_MOST_ROWS, _MOST_COLUMNS = 1_048_576, 16_384
_TOO_LARGE = "This table is too large for a worksheet. Save it as .csv."


def write_table(path: PathLike, rows: Iterable[Sequence[Any]], *, title: str = "Table") -> None:
    """The suffix chooses the format. The first row is the header; None and NaN are left empty."""
    suffix = require_suffix(path, TABLE_SUFFIXES)
    cells = ([plain_cell(value) for value in row] for row in rows)
    with replacing(path) as file:
        if suffix == ".csv":
            _write_csv(file, cells)
        else:
            _write_xlsx(file, cells, title)


def require_room(path: PathLike, n_rows: int) -> None:
    """Ask before long work on the rows."""
    if require_suffix(path, TABLE_SUFFIXES) == ".xlsx" and n_rows > _MOST_ROWS:
        raise DataError(_TOO_LARGE)


def require_suffix(path: PathLike, allowed: Sequence[str]) -> str:
    if (suffix := Path(path).suffix.lower()) not in allowed:
        raise DataError(f"{Path(path).name}: The name must end in {' or '.join(allowed)}.")
    return suffix


def plain_cell(value: Any) -> Any:
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    return value if isinstance(value, int | float | None) else str(value)


def _readable(text: str) -> str:
    """A name such as NA, 'a' or one with spaces around it is quoted, so that it reads back."""
    is_changed = (
        text in MISSING_WORDS or means_unknown(text) or text != text.strip() or is_literal(text)
    )
    return as_literal(text) if text and is_changed else text


def _write_csv(file: IO[bytes], rows: Iterable[list[Any]]) -> None:
    def defused(value: Any) -> Any:
        return _readable(escape_formula(value)) if isinstance(value, str) else value

    # The mark tells Excel the encoding; the quotes keep a semicolon from starting a cell.
    text = io.TextIOWrapper(file, "utf-8-sig", "backslashreplace", newline="")
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows([defused(value) for value in row] for row in rows)
    text.detach()


def _write_xlsx(file: IO[bytes], rows: Iterable[list[Any]], title: str) -> None:
    from xlsxwriter import Workbook

    content = io.BytesIO()
    book = Workbook(content, {"in_memory": True})  # leaves no temporary files
    sheet = book.add_worksheet(re.sub(r"[^\w -]", " ", title)[:31] or "Table")
    sheet.freeze_panes("A2")
    for number, row in enumerate(rows):
        if number >= _MOST_ROWS or len(row) > _MOST_COLUMNS:
            raise DataError(_TOO_LARGE)
        for column, value in enumerate(row):
            if isinstance(value, str):
                _write_text(sheet, number, column, value)
            elif value is not None:
                sheet.write(number, column, value)
    book.close()
    file.write(content.getvalue())


def _write_text(sheet: Any, row: int, column: int, value: str) -> None:
    text = _NOT_XML.sub(lambda found: ascii(found[0])[1:-1], _readable(value))
    if text.startswith("<r>"):  # which `write_string` would take for the XML of rich text
        sheet.write_rich_string(row, column, text[0], text[1], text[2:])
    elif text:
        sheet.write_string(row, column, text)
