"""Finds the table among rows of cells: titles above it, its header, and totals below."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from engine.formats.errors import NoRows, Question, counted, shown
from engine.formats.options import Options
from .cell_values import is_missing, is_number, is_plain_number, is_word, number_in
from .column_names import names_description, normalized, role_by_name

COMMENT_MARKS = ("#", "%", "//", "|", "```")
TOTALS = frozenset({"total", "totals", "grand total", "sum", "mean", "average", "summe", "gesamt"})
_DEEPEST_HEADER = 40
_TELLING_COLUMNS = 2000


class Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell.strip()]

    @property
    def extent(self) -> int:
        """The number of cells up to the last one that holds something."""
        extent = len(self.cells)
        while extent and not self.cells[extent - 1].strip():
            extent -= 1
        return extent


class Extent(NamedTuple):
    """Where the table lies in its file."""

    header_line: int | None
    first_line: int  # of the data
    width: int
    n_labels: int = 0  # if the first line counts the columns of labels, which come last


@dataclass(frozen=True)
class TableBounds:
    header: list[str] | None
    rows: list[Row]  # the first rows of data
    width: int
    n_labels: int
    bag_names: Collection[str] = ()  # a row that starts with one of these holds no totals


def bounds_at(sample: Sequence[Row], extent: Extent) -> TableBounds:
    """`sample` is the first rows that hold anything."""
    rows = [r for r in sample if r.line >= extent.first_line and not is_comment(r, extent.width)]
    if not rows:
        raise NoRows("There are no rows of data.")
    top = next((row for row in sample if row.line == extent.header_line), None)
    if top is None:
        return TableBounds(None, rows, extent.width, extent.n_labels)
    top = _with_open_end_named(top, extent.width)
    header = top.cells[: top.extent]
    header[0] = header[0].lstrip("#% ") or header[0]  # NumPy writes its header as a comment
    if len(header) == extent.width - 1:
        header.insert(0, "")  # R leaves the column of row names unnamed
    return TableBounds(header, rows, len(header), extent.n_labels)


def guess_extent(sample: Sequence[Row], options: Options, notices: list[str]) -> Extent:
    plain = [row for row in sample if not row.cells[0].lstrip().startswith(COMMENT_MARKS)] or sample
    if not plain:
        raise NoRows("There are no rows of data.")
    usual = Counter(row.extent for row in plain[len(plain) // 3 :]).most_common(1)[0][0]
    rows = [row for row in sample if not is_comment(row, usual)]
    if len(rows) > 2 and options.skip_rows is None and (count := _label_count(rows[0], usual)):
        notices.append(f"Line {rows[0].line} has only the number {count}, and is no row of data.")
        return guess_extent(rows[1:], options, notices)._replace(n_labels=count)
    if rows and options.header is not False:
        rows[0] = _with_open_end_named(rows[0], usual)
    top, start = _header_and_start(rows, usual, options)
    if start >= len(rows):
        raise NoRows("There are no rows of data.")
    if skipped := [row for index, row in enumerate(rows[:start]) if index != top]:
        notices.append(
            f"Skipped {counted(len(skipped), 'line')} of titles or units, "
            f"from line {skipped[0].line}: {shown(skipped[0].filled[0])}."
        )
    data = rows[start:]
    if top is None:
        return Extent(None, data[0].line, _headless_width(data, usual))
    header = rows[top]
    is_one_short = header.extent == len(header.cells) == usual - 1
    has_row_names = is_one_short and len({row.cells[0] for row in data}) == len(data)
    return Extent(header.line, data[0].line, usual if has_row_names else header.extent)


def _header_and_start(rows: list[Row], width: int, options: Options) -> tuple[int | None, int]:
    """The positions of the header and of the first row of data."""
    numeric = _numeric_columns(rows[len(rows) // 3 :][-20:], width)
    top = _header_index(rows, numeric, width, options)
    if top is not None:
        has_units = top + 2 < len(rows) and _is_units(rows[top + 1], numeric)
        return top, top + 1 + has_units
    start = 0
    while options.skip_rows is None and _is_title(rows[start:], width):
        start += 1
    return None, start


def _with_open_end_named(header: Row, width: int) -> Row:
    """`bag, [features]` becomes `bag, features_1, features_2` and so on."""
    count = width - len(header.cells) + 1
    if count <= 1 or not is_open_ended(header.cells):
        return header
    stem = normalized(header.cells[-1]) or "feature"
    return Row(header.line, header.cells[:-1] + [f"{stem}_{j + 1}" for j in range(count)])


def _label_count(row: Row, width: int) -> int:
    text = row.cells[0].strip()
    is_count = row.extent == 1 and text.isdecimal() and len(text) < 9 and int(text) < width - 1
    return int(text) if is_count else 0


def is_open_ended(header: list[str]) -> bool:
    """Like `bag, [features]`, where the last title stands for any number of values."""
    last = header[-1].strip()
    return len(header) > 1 and (last[:1] + last[-1:] == "[]" or last.endswith(("...", "…")))


def _headless_width(rows: Sequence[Row], usual: int) -> int:
    """A last column with many gaps still counts, if the rows have room for it."""
    length = Counter(len(row.cells) for row in rows).most_common(1)[0][0]
    return min(max(row.extent for row in rows), max(length, usual))


def is_comment(row: Row, width: int) -> bool:
    first = row.cells[0].lstrip()
    if not first.startswith(COMMENT_MARKS) or is_missing(first):
        return False
    if first in COMMENT_MARKS and row.extent != width:
        return True
    # A bag may be called #1, and a header may start with a comment mark.
    return (row.extent != width and 2 * sum(map(is_number, row.cells)) < width) or width == 1


def is_total(row: Row) -> bool:
    words = [cell for cell in row.filled if is_word(cell)]
    return len(words) == 1 and words[0].strip(" :").casefold() in TOTALS


def data_rows(
    rows: Iterable[Row], bounds: TableBounds, notices: list[str], unit: str
) -> Iterator[Row]:
    """Every row of data, checked and cut to the table's width."""
    held: Row | None = None
    totals_seen = 0
    for row in rows:
        if row.line < bounds.rows[0].line or is_comment(row, bounds.width):
            continue
        if bounds.header and row.cells[: bounds.width] == bounds.header:
            continue  # files that were joined end to end
        if len(row.cells) < bounds.width or row.extent > bounds.width:
            found = row.extent if row.extent > bounds.width else len(row.cells)
            options = "--delimiter or --skip-rows" if unit == "line" else "--skip-rows"
            raise Question(
                f"{unit} {row.line}: There are {counted(found, 'value')} where the table has "
                f"{counted(bounds.width, 'column')}.",
                "delimiter" if unit == "line" else "skip_rows",
                advice=f"Mend that {unit}, or pass {options} if the table was misjudged.",
            )
        if held:
            totals_seen += held.cells[0].strip(" :").casefold() in TOTALS
            yield held
        held = Row(row.line, row.cells[: bounds.width])
    if held and is_total(held) and not totals_seen and held.cells[0] not in bounds.bag_names:
        notices.append(f"Skipped the totals in {unit} {held.line}.")
    elif held:
        yield held


def _numeric_columns(rows: Sequence[Row], width: int) -> list[int]:
    def mostly_numbers(position: int) -> bool:
        cells = [row.cells[position] for row in rows if position < len(row.cells)]
        numbers = sum(map(is_number, cells))
        return numbers > 0 and (numbers == len(cells) or numbers >= sum(map(is_word, cells)))

    # The two ends of a very wide table tell enough.
    positions = {*range(min(width, _TELLING_COLUMNS)), *range(width)[-_TELLING_COLUMNS:]}
    return [position for position in sorted(positions) if mostly_numbers(position)]


def _cells_at(row: Row, positions: Sequence[int]) -> list[str]:
    return [row.cells[position] for position in positions if position < len(row.cells)]


def _header_index(rows: list[Row], numeric: list[int], width: int, options: Options) -> int | None:
    if options.header is False or not rows:
        return None
    if options.header and options.skip_rows is not None:
        return 0
    best, best_score = None, (0, 0)
    for index, row in enumerate(rows[:_DEEPEST_HEADER]):
        if 2 * len(row.filled) <= width and (row.extent < width or len(row.filled) < 2):
            continue
        below = rows[index + 1 :]
        roles = sum(
            (role_by_name(cell) is not None or names_description(cell))
            and all(_cells_at(other, [j]) != [cell] for other in below[:20])
            and not (len(cell.strip()) == 1 and j not in numeric)
            for j, cell in enumerate(row.cells)
            if not is_plain_number(cell)
        )
        cells = _cells_at(row, numeric)
        words = sum(map(is_word, cells))
        if roles or (words and 2 * words >= len(cells)) or _is_numbered(row, below, numeric):
            score = (roles + 2 * (row.extent >= width - 1), len(row.filled))
            if score > best_score:
                best, best_score = index, score
        elif best is None and (options.header or words):
            if options.header:
                return index
            raise Question(
                f"line {row.line}: This is either a header or a row with text "
                f"({shown(next(filter(is_word, cells)))}) among its numbers.",
                "header",
                advice="Pass --header or --no-header.",
            )
        elif row.extent >= width:
            break
    return 0 if best is None and options.header else best


def _is_numbered(row: Row, below: Sequence[Row], numeric: list[int]) -> bool:
    """A header of numbers: pandas' 0, 1, 2, ..., or wavelengths after some names."""
    row = Row(row.line, row.cells[:_TELLING_COLUMNS])
    if row.filled == [str(j) for j in range(len(row.filled))] and (
        len(row.filled) > 3 or (bool(below) and all("." in other.cells[0] for other in below))
    ):
        return True
    names = [(j, cell) for j, cell in enumerate(row.cells) if is_word(cell)]
    if not names:
        return False
    values = [number_in(cell, ".") for cell in row.filled if is_number(cell)]
    steps = [b - a for a, b in pairwise(values) if a is not None and b is not None]
    if len(steps) < 2 or not (min(steps) > 0 or max(steps) < 0):
        return False
    if any(_cells_at(other, [j]) == [cell] for j, cell in names for other in below):
        return False
    return any(j in numeric for j, _ in names) or (len(steps) > 3 and len(names) > 1)


def _is_title(rows: Sequence[Row], width: int) -> bool:
    if len(rows) < 2 or 2 * len(rows[0].filled) > width or not is_word(rows[0].filled[0]):
        return False
    return all(row.cells[0] != rows[0].cells[0] or not row.cells[0] for row in rows[1:])


def _is_units(row: Row, numeric: list[int]) -> bool:
    cells = _cells_at(row, numeric)
    if any(map(is_number, cells)) or len(cells) < 2:
        return False
    return any(map(is_word, cells)) or all(map(is_missing, row.cells))
