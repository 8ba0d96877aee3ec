"""Turns text in any common encoding into UTF-8 whose lines end in LF or CRLF."""

import codecs
import re

import numpy as np

from ..errors import DataError
from .problems import Question

# UTF-32 comes first: its little-endian mark starts like UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
)
_CONTROL = re.compile(rb"[\x02-\x08\x0e-\x19]")

_PADDING = re.compile(rb"\x00+(?![\x00\w.])")


def as_utf8(content: bytes, encoding: str | None, notices: list[str]) -> bytes:
    encoding = encoding or _evident_encoding(content[:4096])
    if encoding:
        content = _decoded(content, encoding).encode(errors="replace")
    elif len(_CONTROL.findall(content[:4096])) > 4:
        raise DataError("This is neither text nor a binary format that milgui knows.")
    elif not content.isascii():
        content = _from_unknown(content, notices)
    content = content.removeprefix(codecs.BOM_UTF8).removesuffix(b"\x1a")
    if b"\r" in content:
        content = _plain_line_ends(content)
    if b"\0" in content:
        content = _PADDING.sub(b"", re.sub(rb"\x00+", b"\0", content))
        if b"\0" in content:
            line = content.count(b"\n", 0, content.index(b"\0")) + 1
            raise DataError(f"line {line}: There is a zero byte, which text never holds.")
    return content


def _plain_line_ends(content: bytes) -> bytes:
    text = np.frombuffer(content, np.uint8)
    if (text.take(np.flatnonzero(text == ord("\r")) + 1, mode="clip") != ord("\n")).any():
        return content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return content  # every reader takes Windows line ends as they are


def _evident_encoding(head: bytes) -> str | None:
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding
    even, odd = head[::2].count(0), head[1::2].count(0)
    if max(even, odd) > len(head) // 4 > 4 * min(even, odd):
        return "utf-16-be" if even > odd else "utf-16-le"
    return None


def _decoded(content: bytes, encoding: str) -> str:
    try:
        return content.decode(encoding)
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise Question(
            f"line {line}: This is not {encoding} text. Name its encoding with --encoding.",
            "encoding",
        ) from error
    except (LookupError, ValueError) as error:
        raise Question(f"--encoding {encoding} is no known text encoding.", "encoding") from error


def _from_unknown(content: bytes, notices: list[str]) -> bytes:
    try:
        content.decode()
    except UnicodeDecodeError:
        notices.append(
            "The text is not UTF-8 and was read as Western European (cp1252). "
            "If names look wrong, pass --encoding, such as cp1251, cp932 or gbk."
        )
    else:
        return content
    try:
        return content.decode("cp1252").encode()
    except UnicodeDecodeError:  # one of five unassigned bytes; distinct names must stay distinct
        return content.decode("latin-1").encode()
