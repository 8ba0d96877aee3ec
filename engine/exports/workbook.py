"""Packs an xlsx workbook without touching the disk.

When a write fails, openpyxl leaves its files open, and they print tracebacks as they are collected.
"""

from io import BytesIO
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

from openpyxl.drawing.spreadsheet_drawing import SpreadsheetDrawing
from openpyxl.worksheet._writer import WorksheetWriter
from openpyxl.writer.excel import ExcelWriter


class _InMemory(ExcelWriter):  # type: ignore[misc]
    def write_worksheet(self, sheet: Any) -> None:
        """The original goes through a temporary file."""
        writer = WorksheetWriter(sheet, BytesIO())
        writer.write()
        sheet._drawing, sheet._rels = SpreadsheetDrawing(), writer._rels
        self._archive.writestr(sheet.path[1:], writer.read())
        self.manifest.append(sheet)


def packed(book: Any) -> bytes:
    content = BytesIO()
    with ZipFile(content, "w", ZIP_DEFLATED) as archive:
        _InMemory(book, archive).write_data()
    return content.getvalue()
