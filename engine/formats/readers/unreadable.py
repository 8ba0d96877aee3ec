"""Says what a file is, if it is of a known kind that cannot be read."""

from engine.formats.inputs import Input
from engine.runtime.errors import DataError
from . import tensors

_OTHER_PACKING = "packed with neither zip, gzip, bzip2 nor xz. Unpack it first"
_WEB_PAGE = "a web page, not data. Download the raw file"
_BY_FIRST_BYTES = {
    **dict.fromkeys((b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05"), tensors.OTHER_PICKLE),
    b"\xd0\xcf\x11\xe0": "an old or encrypted Excel workbook. Save it as plain .xlsx or CSV",
    b"%PDF-": "a PDF document, not data",
    b"SQLite format 3\0": "an SQLite database. Export the table as CSV",
    b"7z\xbc\xaf": _OTHER_PACKING,
    b"Rar!\x1a": _OTHER_PACKING,
    b"\x28\xb5\x2f\xfd": _OTHER_PACKING,  # Zstandard
    b"\x04\x22\x4d\x18": _OTHER_PACKING,  # LZ4
    b"<!DOCTYPE html": _WEB_PAGE,
    b"<!doctype html": _WEB_PAGE,
}


def refuse_unreadable(source: Input) -> None:
    for start, what in _BY_FIRST_BYTES.items():
        if source.head.startswith(start) and not tensors.recognises(source):
            raise DataError(f"This is {what}.")
    if source.head[257:263] in (b"ustar\0", b"ustar "):
        raise DataError("This is a tar archive. Unpack it first.")
