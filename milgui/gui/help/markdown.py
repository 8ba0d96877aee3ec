"""The little that the help must know of Markdown: headings, code blocks and plain text."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

_FENCE = re.compile(r"(\s*)(`{3,}|~{3,})[^`]*")
_HEADING = re.compile(r"#{1,6} +(.*)")
_COMMENT = re.compile(r"^ *<!--.*?--> *$", re.DOTALL | re.MULTILINE)
_LINK = re.compile(r"!?\[([^\]]*)\]\([^)]*\)")
_DOCSTRING_REQUEST = re.compile(r"^::: +(\S+)(?:\n +.*)*", re.MULTILINE)  # of mkdocstrings
_LINE_BREAK = " \u2028"  # within a paragraph or a cell; the space lets bold text end before it


class Section(NamedTuple):
    heading: str
    anchor: str
    text: str  # as Markdown, up to the next heading


def sections(markdown: str) -> list[Section]:
    headings, bodies = [], []
    for line, is_code in _lines(_COMMENT.sub("", markdown)):
        if not is_code and (heading := _HEADING.fullmatch(line)):
            headings.append(plain(heading[1]))
            bodies.append("")
        elif bodies:
            bodies[-1] += f"{line}\n"
    return list(map(Section, headings, anchors(headings), bodies))


def anchors(headings: Iterable[str]) -> list[str]:
    """As GitHub names them. A heading that comes again gets a number."""
    names = [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]
    repeats = (names[:place].count(name) for place, name in enumerate(names))
    return [f"{name}-{n}" if n else name for name, n in zip(names, repeats, strict=True)]


def plain(markdown: str) -> str:
    """Roughly the words that a reader sees, on one line."""
    text = re.sub(r"^\s*(```.*|\|[-:| ]+)$", "", markdown, flags=re.MULTILINE)
    text = re.sub(r"\\(\W)|[`*]", r"\1", _LINK.sub(r"\1", text).replace("|", " "))
    return " ".join(text.split())


def escaped(text: str) -> str:
    """Markdown that shows exactly this text, on one line."""
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", " ".join(text.split()))


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """The cells are plain text."""
    lines = [" | ".join(map(escaped, row)) for row in (header, *rows)]
    lines.insert(1, " | ".join("---" for _ in header))
    return "".join(f"| {line} |\n" for line in lines)


def for_qt(markdown: str) -> str:
    """Without what only the site can show, and with a number as each code block's language.

    Qt has no other way to tell where one code block ends and the next begins.
    """
    markdown = _DOCSTRING_REQUEST.sub(r"- `help(\1)`", _COMMENT.sub("", markdown))
    lines = []
    for number, (line, is_code) in enumerate(_lines(markdown)):
        if not is_code and (fence := _FENCE.fullmatch(line)):
            line = f"{fence[1]}{fence[2]}{number}"
        lines.append(line if is_code else re.sub(r"<br ?/?>", _LINE_BREAK, line))
    return "\n".join(lines)


def _lines(markdown: str) -> Iterator[tuple[str, bool]]:
    """Each with whether it is in a code block. The closing fence is, and the opening one is not."""
    opened_by = ""
    for line in markdown.split("\n"):
        yield line, bool(opened_by)
        if opened_by and line.strip() == opened_by:
            opened_by = ""
        elif not opened_by and (fence := _FENCE.fullmatch(line)):
            opened_by = fence[2]
