"""Turns text in any common encoding into UTF-8 whose lines end in LF or CRLF."""

import codecs
import re

from engine.formats.errors import Question, check_free_memory
from engine.runtime.errors import DataError
from engine.runtime.messages import Message, Option, advised

# A table has too few letters to tell code pages apart: with more of them on offer, detectors take
# Müller for Cyrillic or Thai. Latin-1 has the five bytes that cp1252 leaves undefined.
_ENCODINGS = [
    "utf-8",
    "utf-8-sig",
    "utf-16",
    "utf-16-le",
    "utf-16-be",
    "utf-32",
    "cp1252",
    "latin-1",
]
_NOT_TEXT = advised(
    "This is neither text nor a binary format that milgui knows.",
    "encoding",
    "If it is text, name its encoding with --encoding.",
)
# Control codes that are no delimiter, line end or colour code, and zeros that are no padding.
_CONTROL_CODE = re.compile(r"[\x02-\x08\x0e-\x19\x1c-\x1e\x7f]|\x00[^\x00\s,;|]")
_ZERO_BEFORE_VALUE = re.compile(rb"\x00[\w.]")
_HEAD_BYTES = 4096
_NOT_UTF8 = advised(
    "The text is not UTF-8 and was read as Western European (cp1252).",
    "encoding",
    "If names look wrong, pass --encoding, such as cp1251, cp932 or gbk.",
)


def detect_encoding(content: bytes, code_page: str | None, notices: list[str]) -> str:
    """`code_page` is the one that the user named for the training bags, if any."""
    import chardet

    is_ascii = content.isascii() and not _ZERO_BEFORE_VALUE.search(content, 0, _HEAD_BYTES)
    if is_ascii or content.startswith(codecs.BOM_UTF8):  # which leaves nothing to detect
        return "utf-8"
    found = chardet.detect(
        content,
        max_bytes=len(content),
        include_encodings=_ENCODINGS,
        prefer_superset=True,
        compat_names=False,
    )
    encoding = found["encoding"]
    if encoding is None:
        raise DataError(_NOT_TEXT)
    if encoding.startswith("utf"):
        return encoding
    if code_page and not code_page.lower().startswith("utf"):
        return code_page
    notices.append(_NOT_UTF8)
    return encoding


def as_utf8(content: bytes, encoding: str) -> bytes:
    if not (encoding == "utf-8" and content.isascii()):
        check_free_memory(3 * len(content))
        content = _recoded(content, encoding)
    if not _could_be_table(content):
        raise DataError(_NOT_TEXT)
    content = content.removeprefix(codecs.BOM_UTF8).removesuffix(b"\x1a")
    if b"\r" in content and re.search(rb"\r(?!\n)", content):  # every reader takes CRLF as it is
        check_free_memory(len(content))
        content = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if b"\0" in content and (zero := _ZERO_BEFORE_VALUE.search(content)):
        line = content.count(b"\n", 0, zero.start()) + 1
        raise DataError(f"line {line}: There is a zero byte, which text never holds.")
    return content.replace(b"\0", b"")  # padding


def _could_be_table(content: bytes) -> bool:
    """Binary data can decode without an error, but has control codes or nothing between cells."""
    head = content[:_HEAD_BYTES]
    text = head.decode(errors="ignore")
    mostly_ascii = 2 * len(text.encode("ascii", "ignore")) >= len(text)
    has_cells = mostly_ascii or re.search(r"[\t\n\r ,;|]", text) is not None
    return has_cells and len(_CONTROL_CODE.findall(text)) <= min(4, len(head) // 50)


def _recoded(content: bytes, encoding: str) -> bytes:
    try:
        return content.decode(encoding).encode(errors="replace")
    except UnicodeDecodeError as error:
        if not _could_be_table(content.decode(encoding, "replace").encode(errors="replace")):
            raise DataError(_NOT_TEXT) from error
        line = error.object.count(b"\n", 0, error.start) + 1
        fact = f"line {line}: This is not {error.encoding} text."
        raise Question(fact, "encoding", advice="Name its encoding with --encoding.") from error
    except (LookupError, ValueError) as error:
        message = Message(Option("encoding"), f" {encoding} is no known text encoding.")
        raise Question(message, "encoding") from error
