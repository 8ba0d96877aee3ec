"""The words of ARFF: quoted values, attribute declarations and rows."""

from __future__ import annotations

import io
import re
from dataclasses import dataclass, field

from engine.formats.errors import check_columns, shown
from engine.runtime import limits
from engine.runtime.errors import DataError

_ESCAPES = dict(zip(b"abfnrtv", b"\a\b\f\n\r\t\v", strict=True))
_ESCAPE = re.compile(rb"\\(?:([0-3][0-7]{2}|[0-7]{1,2})|(.))")
_WEIGHT = rb"\{\s*[-+]?[\d.]+(?:[eE][-+]?\d+)?\s*\}"
_LAST_WEIGHT = re.compile(_WEIGHT + rb"[\s,]*(?:%|$)")
ANY_WEIGHT = re.compile(_WEIGHT + rb"[ \t\r,]*(?:[%\n]|$|\\n|['\"])")
_CLOSING = rb"\}[\s,]*(?:[%{]|$)"  # the brace that ends a list
_IS_CLOSING = re.compile(_CLOSING)
# A value without quotes, by whether blanks end it and whether it stands in braces.
_BARE = {
    (at_blanks, in_braces): re.compile(
        rb"(?:[^,\t%%{}%s]++|(?!%s)[{}])*+"
        % (b" " * at_blanks, _CLOSING if in_braces else _LAST_WEIGHT.pattern)
    )
    for at_blanks in (False, True)
    for in_braces in (False, True)
}
_BLANKS = re.compile(rb"[ \t]*")
_NAME = re.compile(rb"[^\s{]+")
_COUNTED_SURPLUS = 1000  # values in a row; an endless one is not read to its end
_NUMERIC = (b"numeric", b"real", b"integer")


@dataclass
class Attribute:
    name: str
    kind: str  # numeric, nominal, string or relational
    categories: list[str] = field(default_factory=list)
    # Weka parts categories at blanks too. Other programs write `non musk` as one, without quotes.
    with_blanks: list[str] = field(default_factory=list)
    inner: list[Attribute] = field(default_factory=list)

    @property
    def default(self) -> bytes | None:
        return None if self.kind == "relational" else (self.categories or ["0"])[0].encode()


@dataclass
class Header:
    attributes: list[Attribute] = field(default_factory=list)
    outputs: list[str] = field(default_factory=list)  # KEEL's label columns
    inputs: list[str] = field(default_factory=list)
    n_lines: int = 0


def unescaped(value: bytes) -> bytes:
    if b"\\" not in (plain := value.replace(b"\\n", b"\n")):  # the usual case: only line breaks
        return plain
    return _ESCAPE.sub(_character_of_escape, value)


def _character_of_escape(escape: re.Match[bytes]) -> bytes:
    if escape[1]:
        return chr(int(escape[1], 8)).encode()
    return bytes([_ESCAPES.get(escape[2][0], escape[2][0])])


def quoted(text: str) -> str:
    """`text` as one ARFF value."""
    if re.fullmatch(r"[\w.+=-]+", text, re.A):
        return text
    for plain, escape in zip("\\'\"%\n\r\t\0", [*"\\'\"%nrt", "000"], strict=True):
        text = text.replace(plain, "\\" + escape)
    return f"'{text}'"


def _closing_quote(line: bytes, start: int, number: int) -> int:
    end = start
    while (end := line.find(line[start], end + 1)) >= 0:
        before = end
        while line[before - 1] == ord("\\"):
            before -= 1
        if (end - before) % 2 == 0:
            return end
    raise DataError(f"line {number}: A quote is never closed; the file may be cut short.")


def _skip(pattern: re.Pattern[bytes], line: bytes, position: int) -> int:
    match = pattern.match(line, position)
    return match.end() if match else position


def split_values(
    line: bytes, number: int, most: int, *, at_blanks: bool = False, in_braces: bool = False
) -> list[bytes | None]:
    """The values of a row, unquoted; None where one is missing. A weight such as {6} is dropped.

    `in_braces` is for a list that starts with a brace, and ends at the one that closes it.
    """
    values: list[bytes | None] = []
    position, last = _skip(_BLANKS, line, in_braces), _IS_CLOSING if in_braces else _LAST_WEIGHT
    while position < len(line) and line[position] != ord("%"):
        if last.match(line, position):
            return values
        if len(values) == most:
            raise DataError(f"line {number}: There are more than {most:,} values, far too many.")
        if line[position] in b"'\"":
            end = _closing_quote(line, position, number)
            values.append(unescaped(line[position + 1 : end]))
            end += 1
        else:
            end = _skip(_BARE[at_blanks, in_braces], line, position)
            value = line[position:end].strip()
            values.append(None if value in (b"?", b"", b"<null>") else value)
        position = _skip(_BLANKS, line, end)
        if line[position : position + 1] == b",":
            position = _skip(_BLANKS, line, position + 1)
    if in_braces:
        raise DataError(f"line {number}: A sparse row or a list of values lacks its closing brace.")
    return values


def split_row(line: bytes, width: int, number: int) -> list[bytes | None]:
    """Exactly `width` values."""
    found = []
    for at_blanks in (False, True):
        values = split_values(line, number, width + _COUNTED_SURPLUS, at_blanks=at_blanks)
        if len(values) == width:
            return values
        found.append(len(values))
    raise DataError(
        f"line {number}: There are {found[0]:,} values where {width:,} attributes are declared."
    )


def sparse_entries(line: bytes, width: int, number: int) -> dict[int, bytes | None]:
    """The values of a row like {0 1.5, 7 red}, by attribute."""
    most = 2 * width + _COUNTED_SURPLUS
    values = split_values(line, number, most, at_blanks=True, in_braces=True)
    indices = [int(i) if i and i.isdigit() and len(i) < 10 else width for i in values[::2]]
    if not line.startswith(b"{") or len(values) % 2 or max(indices, default=0) >= width:
        raise DataError(f"line {number}: A sparse row must list `index value` pairs in braces.")
    return dict(zip(indices, values[1::2], strict=True))


def values_of(line: bytes, attributes: list[Attribute], number: int) -> list[bytes | None]:
    """Of a full or a sparse row. What a sparse one leaves out is 0, or the first category."""
    if not line.startswith(b"{"):
        return split_row(line, len(attributes), number)
    entries = sparse_entries(line, len(attributes), number)
    return [entries.get(j, found.default) for j, found in enumerate(attributes)]


def read_header(text: bytes) -> Header:
    header = Header()
    level = header.attributes
    for number, raw in enumerate(io.BytesIO(text), 1):
        first, rest = [*raw.strip().split(None, 1), b"", b""][:2]
        keyword = first.lower() if first[:1] == b"%" else first.lower().partition(b"%")[0]
        if keyword == b"@attribute":
            level = _add_attribute(_attribute(rest, number), level, header, number)
        elif keyword == b"@end":
            level = header.attributes
        elif keyword in (b"@input", b"@inputs", b"@output", b"@outputs"):
            names = header.inputs if keyword.startswith(b"@in") else header.outputs
            names += _words(rest, number)
        elif keyword == b"@data":
            if level is not header.attributes or not level:
                raise DataError(f"line {number}: An @attribute or @end must come before @data.")
            check_columns(len(level) + sum(len(found.inner) for found in level))
            header.n_lines = number
            return header
        elif keyword and keyword != b"@relation" and not keyword.startswith(b"%"):
            raise DataError(
                f"line {number}: Expected @attribute or @data, not {shown(first.decode())}."
            )
    raise DataError("There is no @data line; the file may be cut short.")


def _add_attribute(
    attribute: Attribute, level: list[Attribute], header: Header, number: int
) -> list[Attribute]:
    """Gives the list that the next attribute goes into: a relational one opens its own."""
    level.append(attribute)
    if len(level) % 4096 == 0:
        check_columns(len(level))
    if attribute.kind != "relational":
        return level
    if level is not header.attributes:
        raise DataError(f"line {number}: Bags inside bags cannot be read.")
    return attribute.inner


def _words(text: bytes, number: int, **how: bool) -> list[str]:
    values = split_values(text, number, limits.MAX_FEATURES, **how)
    return list(dict.fromkeys(value.decode() for value in values if value is not None))


def _attribute(text: bytes, number: int) -> Attribute:
    if text[:1] in (b"'", b'"'):
        end = _closing_quote(text, 0, number) + 1
        name = unescaped(text[1 : end - 1]).decode()
    else:
        end = _skip(_NAME, text, 0)
        name = text[:end].decode()
    kind = text[end:].strip()
    if kind.startswith(b"{") and b"}" in kind:
        categories = _words(kind, number, at_blanks=True, in_braces=True)
        return Attribute(name, "nominal", categories, _words(kind, number, in_braces=True))
    if kind.lower().startswith(_NUMERIC):
        return Attribute(name, "numeric")
    if kind.lower().startswith((b"string", b"date")):
        return Attribute(name, "string")
    if kind.lower().startswith(b"relational"):
        return Attribute(name, "relational")
    raise DataError(
        f"line {number}: The attribute {shown(name)} has the unknown type {shown(kind.decode())}."
    )
