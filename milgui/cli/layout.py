"""Wraps help to the width of the terminal."""

import shutil
import textwrap
from collections.abc import Iterable

_NARROWEST, _WIDEST = 50, 100
_SECOND_COLUMN = 27


def paragraph(text: str, indent: int = 0) -> str:
    width = min(max(shutil.get_terminal_size().columns, _NARROWEST), _WIDEST) - 1
    lines = textwrap.wrap(text, width - indent, break_long_words=False, break_on_hyphens=False)
    return textwrap.indent("\n".join(lines), " " * indent)


def section(heading: str, rows: Iterable[tuple[str, str]], column: int = _SECOND_COLUMN) -> str:
    """Terms, with their explanations from `column` on. A long term gets a line of its own."""
    lines = [heading if ":" in heading else f"{heading}:"]
    for term, text in rows:
        start, wrapped = f"  {term}  ".ljust(column), paragraph(text, column)
        fits = len(start) == column
        lines.append((start + wrapped[column:] if fits else f"  {term}\n{wrapped}").rstrip())
    return "\n".join(lines)
