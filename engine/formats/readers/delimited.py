"""Tables as text: CSV, TSV and blank-separated."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice

from engine.formats.errors import NoRows, check_columns, check_free_memory, decimal_question
from engine.formats.inputs import Input
from engine.formats.options import Role
from engine.formats.text.cell_values import (
    evident_decimals,
    is_ambiguous,
    is_literal,
    is_number,
    is_word,
    word_in,
)
from engine.formats.text.column_names import CARRIED_MARK, role_by_name
from engine.formats.text.parsing import BLANKS, IrregularRows, TableBody, count_fields, parse
from engine.formats.text.table import Column, Table
from engine.formats.text.table_bounds import (
    COMMENT_MARKS,
    Extent,
    Row,
    TableBounds,
    bounds_at,
    data_rows,
    guess_extent,
    is_total,
)
from engine.runtime.errors import DataError

_DELIMITERS = (",", "\t", ";", "|", BLANKS, ":", "^", "~", "\x1f", "\x01")
_SAMPLE_ROWS = 100
_SAMPLE_CELLS = 3000
_LONG_LINE_BYTES = 1 << 16
_EXCEL_HINT = re.compile(rb'"?sep=([^\r\n"])"?[^\w\n]*\n', re.I)


def recognises(source: Input) -> bool:
    return bool(source.text)


def read(source: Input) -> Table:
    text, options = source.text, source.options
    source.used_options |= {"header", "delimiter", "decimal", "skip_rows"}
    delimiter, skip = _delimiter_and_skip(source)
    rows = partial(_rows, text, delimiter, skip)
    bounds = find_bounds(rows(), source)
    decimal = source.decide("decimal", lambda: options.decimal or _decimal_mark(bounds, delimiter))
    try:
        columns = _parse_directly(source, bounds, delimiter, decimal)
    except IrregularRows:
        check_free_memory(len(text))
        return tidied_table(source, rows, bounds, decimal, "line")
    return _table(columns, bounds, rows, "line")


def find_bounds(rows: Iterable[Row], source: Input) -> TableBounds:
    sample = sample_of(rows)
    extent = source.decide(
        "extent", lambda: [*guess_extent(sample, source.options, source.notices)]
    )
    return replace(bounds_at(sample, Extent._make(extent)), bag_names=source.bag_names)


def rows_of(source: Input) -> Iterator[Row]:
    """As they stand, however long each is."""
    return _rows(source.text, *_delimiter_and_skip(source))


def _delimiter_and_skip(source: Input) -> tuple[str, int]:
    """The delimiter, and the number of lines to skip."""
    hint, options = _EXCEL_HINT.match(source.text), source.options
    skip = max(options.skip_rows or 0, bool(hint))
    given = options.delimiter or (hint and hint[1].decode("latin-1"))
    return source.decide("delimiter", lambda: given or _guess_delimiter(source.text, skip)), skip


def sample_of(rows: Iterable[Row]) -> list[Row]:
    sample, cells = [], 0
    for row in islice(rows, _SAMPLE_ROWS):
        sample.append(row)
        cells += len(row.cells)
        if cells > _SAMPLE_CELLS and len(sample) >= 20:
            break
    return sample


def tidied_table(
    source: Input,
    rows: Callable[[], Iterator[Row]],
    bounds: TableBounds,
    decimal: str | None,
    unit: str,
) -> Table:
    """The careful way: check every row, and hand pandas only the rows of data."""
    tidy = io.BytesIO()
    sink = io.TextIOWrapper(tidy, "utf-8", "replace", newline="", write_through=True)
    writer = csv.writer(sink, delimiter=";", lineterminator="\n")
    for count, row in enumerate(data_rows(rows(), bounds, source.notices, unit)):
        writer.writerow(row.cells)
        if count % 512 == 0:
            source.monitor.report(f"Checking {unit} {row.line:,}")
    body = replace(_body(source, tidy.getvalue(), bounds, ";", decimal), tidy=True)
    try:
        return _table(parse(body, _text_columns(bounds), source.monitor), bounds, rows, unit)
    except IrregularRows as error:
        raise NoRows("There are no rows of data.") from error


def _body(
    source: Input, text: bytes, bounds: TableBounds, delimiter: str, decimal: str | None
) -> TableBody:
    missing = source.missing_words
    word = partial(word_in, missing=missing)
    return TableBody(text, bounds.width, delimiter, decimal, missing, word)


def _parse_directly(
    source: Input, bounds: TableBounds, delimiter: str, decimal: str | None
) -> list[Column]:
    text = source.text
    end = len(text)
    while not (tail := text[(start := max(end - _LONG_LINE_BYTES, 0)) : end].rstrip()):
        end = start
    end = start + len(tail)
    last_line = text[text.rfind(b"\n", 0, end) + 1 : end]
    if any(map(is_total, _rows(last_line, delimiter, 0, strict=False))):
        raise IrregularRows
    start = 0
    for _ in range(bounds.rows[0].line - 1):
        start = text.index(b"\n", start) + 1
    body = replace(_body(source, text, bounds, delimiter, decimal), start=start)
    columns = parse(body, _text_columns(bounds), source.monitor)
    # pandas pads short rows, which shows as a missing value in the last column.
    if columns[-1].missing.any() or any(
        word.startswith(COMMENT_MARKS) or [word] == (bounds.header or [])[:1]
        for word in columns[0].words or []
    ):
        raise IrregularRows
    return columns


def _table(
    columns: list[Column], bounds: TableBounds, rows: Callable[[], Iterator[Row]], unit: str
) -> Table:
    header = [cell.strip() for cell in bounds.header or []]
    numbered = [cell for cell in header if cell]
    if numbered != [str(j) for j in range(len(numbered))]:
        all_quoted = all(map(is_literal, numbered))
        for column, cell in zip(columns, header, strict=True):
            column.name = cell if (name := word_in(cell)) is None else name
            if is_literal(cell) and not all_quoted:
                column.role = Role.FEATURE
            elif column.name.startswith(CARRIED_MARK):
                column.name, column.role = column.name.removeprefix(CARRIED_MARK), Role.CARRY
    elif header and not header[0]:
        columns[0].name = ""
    last = columns[len(columns) - bounds.n_labels :]
    if all(column.n_distinct <= 2 and column.is_discrete for column in last):
        for column in last:
            column.per_bag = True

    lines: list[int] = []
    remaining = data_rows(rows(), bounds, [], unit)

    def place(index: int) -> str:
        lines.extend(row.line for row in islice(remaining, max(index + 1 - len(lines), 0)))
        return f"{unit} {lines[index]}" if index < len(lines) else f"row {index + 1}"

    return Table(columns, place)


def _text_columns(bounds: TableBounds) -> set[int]:
    """Columns of text, and those likely to hold names, in which 007 is not 7."""
    as_words = set()
    for position in range(bounds.width):
        cells = [row.cells[position] for row in bounds.rows[:4] if position < len(row.cells)]
        named = bounds.header is not None and role_by_name(bounds.header[position]) is not None
        likely_name = (position < 2 or named) and all(cell.strip().isdigit() for cell in cells)
        if likely_name or any(map(is_word, cells)):
            as_words.add(position)
    return as_words


def _rows(text: bytes, delimiter: str, skip: int, *, strict: bool = True) -> Iterator[Row]:
    """The rows that hold anything, with the line on which each starts."""
    lines = _lines(text, delimiter, skip)
    if delimiter == BLANKS:
        lines = (line.replace("\t", " ").strip(" \r\n") + "\n" for line in lines)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    line = skip + 1
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                yield Row(line, cells)
            line = skip + reader.line_num + 1
    except csv.Error as error:
        if strict:
            raise DataError(
                f"line {line}: A value is far too long; a quote may be left open."
            ) from error


def _lines(text: bytes, delimiter: str, skip: int) -> Iterator[str]:
    for line in islice(io.BytesIO(text), skip, None):
        if len(line) > _LONG_LINE_BYTES:
            check_columns(count_fields(line, delimiter))
        yield line.decode()


def _guess_delimiter(text: bytes, skip: int) -> str:
    """The delimiter that cuts the first lines most evenly, and into the most numbers."""
    head = b"".join(islice(io.BytesIO(text), skip, skip + _SAMPLE_ROWS))

    def fitness(delimiter: str) -> float:
        if delimiter != BLANKS and delimiter.encode() not in head:
            return 0.0
        rows = sample_of(_rows(head, delimiter, 0, strict=False))
        rows = [row for row in rows if not row.cells[0].startswith(COMMENT_MARKS)] or rows
        widths = Counter(len(row.cells) for row in rows if len(row.cells) > 1)
        if not widths:
            return 0.0
        if delimiter == BLANKS and len(rows[0].cells) == 1 and _has_even_marks(head):
            return 0.0  # the blanks are inside cells, such as `patient 7`
        width, count = widths.most_common(1)[0]
        even = [row for row in rows if len(row.cells) == width]
        cells = [cell for row in even[-8:] for cell in row.filled[:100]]
        score = count / len(rows) * (0.1 + sum(map(is_number, cells)) / len(cells))
        # Blanks and rare marks also occur inside names and dates.
        return score if delimiter in ",\t;|" else 0.55 * score * (2 * count > len(rows))

    best = max(_DELIMITERS, key=fitness)
    if best == ",":
        return next((other for other in ";\t" if _has_only_decimal_commas(head, other)), best)
    return best


def _has_only_decimal_commas(head: bytes, delimiter: str) -> bool:
    """Cut at its commas, `ethanol;CCO;4,67` would seem to have more numbers."""
    rows = sample_of(_rows(head, delimiter, 0, strict=False))
    rows = rows[len(rows) // 3 :]
    is_even = len({len(row.cells) for row in rows}) == 1 and len(rows[0].cells) > 1
    return is_even and all(is_number(cell) for row in rows for cell in row.cells if "," in cell)


def _has_even_marks(head: bytes) -> bool:
    """Whether every line has the same number of commas, or of semicolons."""
    lines = [line for line in head.splitlines() if line.strip()]
    counts = ({line.count(mark) for line in lines} for mark in (b",", b";"))
    return any(len(each) == 1 and 0 not in each for each in counts)


def _decimal_mark(bounds: TableBounds, delimiter: str) -> str | None:
    """None leaves it to each column."""
    marks = evident_decimals(cell for row in bounds.rows for cell in row.cells)
    if not marks and delimiter == ";":  # where semicolons are usual, 1.234 is often 1234
        for row in bounds.rows:
            for cell in filter(is_ambiguous, row.cells):
                raise decimal_question(f"line {row.line}", cell)
    return marks.pop() if len(marks) == 1 else None
