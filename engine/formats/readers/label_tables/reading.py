"""Reads a label table into one shape: a row per bag, and a column per fact."""

import re
from bisect import bisect
from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import numpy as np

from engine.data.split_columns import is_split_word
from engine.formats.errors import Question, naming_file
from engine.formats.guessing.other_labels import listed_labels
from engine.formats.inputs import Input
from engine.formats.options import Options
from engine.formats.readers import data_frame, delimited, workbook
from engine.formats.readers.unreadable import refuse_unreadable
from engine.formats.text.cell_values import is_plain_number, is_word, unescape_formula, word_in
from engine.formats.text.column_names import mentions_label
from engine.formats.text.table import Column, Table, indicator_columns
from engine.formats.text.table_bounds import is_open_ended
from engine.runtime.errors import DataError
from .matching import BagNames, best_match_or_prefix

_WORDS = re.compile(r"[\W_]+")
_REPEATED = re.compile(r"[._ ]?\d+$")  # as pandas renames a second column `label`
_TRUE = ("true", "1", "1.0", "yes")


def read_label_table(path: Path, bags: BagNames, source: Input) -> Table:
    source.used_options.add("encoding")
    with naming_file(path.name):
        file = source.aside(path, Options(encoding=source.options.encoding)).only_member()
        refuse_unreadable(file)
        file.bag_names = bags.names
        table = _as_written(file, bags)
        if not workbook.recognises(file):
            table = without_formula_escapes(table, bags.names)
        table = _with_one_split_column(_stacked(table, bags))
    table.columns += [each for column in table.columns for each in listed_labels(column)]
    return table


def without_formula_escapes(table: Table, names: Collection[str]) -> Table:
    """In CSV, our exports put an apostrophe before a name such as =A1.

    A column whose apostrophes are all part of the bags' own `names` stays as it is.
    """
    columns = []
    for column in table.columns:
        words = column.words or []
        plain = [unescape_formula(word) for word in words]
        escaped = {word for word, text in zip(words, plain, strict=True) if word != text}
        columns.append(column.reworded(plain) if escaped and escaped.difference(names) else column)
    return replace(table, columns=columns)


def _as_written(file: Input, bags: BagNames) -> Table:
    """Text alone cannot show whether the first row is a header, but the bags' names can."""
    if data_frame.recognises(file):
        return data_frame.read(file)
    read = workbook.read if workbook.recognises(file) else delimited.read
    if read is delimited.read and (lists := _ragged_lists(file, bags)) is not None:
        return lists
    try:
        table = read(file)
    except Question as question:
        if question.option != "header":
            raise
        table = read(replace(file, options=replace(file.options, header=False)))
    if any(column.name for column in table.columns) or table.n_rows < 2:
        return table
    position, match = best_match_or_prefix(table, bags)
    alone = all(np.count_nonzero(c.codes == 0) == 1 for c in table.columns if c.is_text)
    first = table.columns[position].cell(0)
    if (alone and first in match.absent and is_word(first)) or (not first and match.rows):
        return read(replace(file, options=replace(file.options, header=True)))
    return table


def _ragged_lists(file: Input, bags: BagNames) -> Table | None:
    """Each row has a bag's name, and then however many labels it has."""
    rows = [[cell.strip() for cell in row.cells[: row.extent]] for row in delimited.rows_of(file)]
    if len(rows) < 2 or not bags.match(Column.of([row[0] for row in rows])).n_found:
        return None
    has_header = not bags.match(Column.of([rows[0][0]])).n_found
    header, rows = (rows[0], rows[1:]) if has_header else (["bag"], rows)
    widths = Counter(map(len, rows))
    is_plural = len(header) == 2 and header[1].lower().endswith(("labels", "classes", "tags"))
    declared = (is_open_ended(header) and len(header) == 2) or is_plural
    uneven = len(rows) - max(widths.values()) > 1 and len(header) <= 2
    if max(widths) <= 2 or not (declared or uneven):
        return None
    lists = [None if "?" in row[1:] else _labels_in(row[1:]) for row in rows]
    return Table([Column.of([row[0] for row in rows], name=header[0]), *indicator_columns(lists)])


def _labels_in(cells: list[str]) -> list[str]:
    """1.0 is the label 1."""
    words = filter(None, map(word_in, cells))
    return [f"{float(word):.15g}" if is_plain_number(word) else word for word in words]


def _split_in(name: str | None) -> str | None:
    return next(filter(is_split_word, _WORDS.split(name or "")), None)


def _stacked(table: Table, bags: BagNames) -> Table:
    """Lists of bags that stand side by side, each with its own labels, become one list."""
    starts = _list_starts(table, bags)
    if len(starts) < 2:
        return table
    lists = _columns_of_lists(table, starts)
    names: list[str] = []
    headings: list[str | None] = []
    facts: dict[str, dict[int, str]] = {}
    aliases: dict[str, list[str]] = {}
    for start, own in lists.items():
        key = table.columns[start]
        rows = np.flatnonzero(~key.missing)
        for number, column in enumerate(own, 1):
            words = [word for word in _WORDS.split(column.name or "") if not is_split_word(word)]
            title = "_".join(filter(None, words)) or f"column_{number}"
            if max(map(len, lists.values())) == 1:  # such as label and label.1
                title = next(iter(facts), title)
            facts.setdefault(title, {}).update(enumerate(column.texts()[rows].tolist(), len(names)))
            aliases.setdefault(title, []).append(column.name or "")
        names += key.texts()[rows].tolist()
        headings += [_split_in(key.name) or (None if any(lists.values()) else key.name)] * len(rows)
    columns = [Column.of(names, name="bag")]
    headings = _with_one_part_each(names, headings)
    for title, cells in facts.items():
        values = [cells.get(row) or None for row in range(len(names))]
        columns.append(Column.of(values, name=title, aliases=tuple(aliases[title])))
    are_splits = all(is_split_word(heading) for heading in headings if heading)
    return Table([*columns, Column.of(headings, name="split" if are_splits else "label")])


def _with_one_part_each(names: list[str], headings: list[str | None]) -> list[str | None]:
    """A bag that the test list repeats from another list is a test bag."""
    pairs = list(zip(names, headings, strict=True))
    tested = {name: each for name, each in pairs if each and each.lower().startswith("test")}
    return [tested.get(name, heading) for name, heading in pairs]


def _columns_of_lists(table: Table, starts: list[int]) -> dict[int, list[Column]]:
    """A column belongs to the list that its name mentions, or else to the one that it stands by."""
    by_word = {word: j for j in starts if (word := _split_in(table.columns[j].name))}
    others = [j for j, c in enumerate(table.columns) if j not in starts and c.name != ""]
    others = [j for j in others if table.columns[j].n_distinct or table.columns[j].name]
    # Labels stand before their names only if none follows the last list.
    are_before = bool(others) and others[0] < starts[0] and others[-1] < starts[-1]
    lists: dict[int, list[Column]] = {start: [] for start in starts}
    for position in others:
        column, place = table.columns[position], bisect(starts, position) - (not are_before)
        if (owner := by_word.get(_split_in(column.name) or "")) is None and place < 0:
            if column.n_distinct == table.n_rows and column.is_whole:
                continue  # it numbers the rows
            raise _unclear_lists()
        lists[starts[place] if owner is None else owner].append(column)
    is_by_name = all(_split_in(table.columns[j].name) in by_word for j in others if j > starts[0])
    if not is_by_name and len(set(map(len, lists.values()))) > 1:
        raise _unclear_lists()
    return lists


def _unclear_lists() -> DataError:
    return DataError(
        "Several columns name the bags, and it is unclear which labels belong to which. "
        "Put all the names in one column."
    )


def _list_starts(table: Table, bags: BagNames) -> list[int]:
    """The columns that each name other bags. A heading such as `val` tells too."""
    columns = table.columns[:50]
    plain = [j for j, c in enumerate(columns) if c.name != "" and not mentions_label(c.name)]
    distinct = [j for j in plain if columns[j].n_distinct == np.count_nonzero(~columns[j].missing)]
    found = {j: set(bags.match(columns[j]).rows) for j in distinct if columns[j].is_discrete}
    starts: list[int] = []
    for j, own in found.items():
        name = columns[j].name
        is_headed = _split_in(name) is not None
        # The lists of a split may overlap, as where the test list repeats val.
        rivals = [k for k in starts if not (is_headed and _split_in(columns[k].name))]
        is_new = all(own.isdisjoint(found[k]) for k in rivals)
        if is_headed and _split_in(name) in [_split_in(columns[k].name) for k in starts]:
            continue
        alike = bool(starts) and _REPEATED.sub("", name or "") == _REPEATED.sub(
            "", columns[starts[0]].name or ""
        )
        is_names = columns[j].is_text or is_headed or not starts or (alike and name is not None)
        is_flag = set(columns[j].texts().tolist()) <= {"True", "False", "0", "1"} and not own
        repeats = any(not own.isdisjoint(found[k]) for k in starts)
        if repeats and len(own) < columns[j].n_distinct / 2:
            continue  # numbers that match numbered bags by chance
        if is_new and is_names and (own or (is_headed and not is_flag)):
            starts.append(j)
    headed = [_split_in(columns[j].name) is not None for j in starts]
    # Beside a column that names the bags, one such as `test_score` starts no list.
    return starts if all(headed) else [j for j in starts if found[j]]


def _with_one_split_column(table: Table) -> Table:
    """From true or false under train, val and test."""
    flags = [c for c in table.columns if is_split_word(c.name or "") and c.n_distinct <= 2]
    marks = np.array([np.isin(np.strings.lower(column.texts()), _TRUE) for column in flags])
    if len(flags) < 2 or not marks.any() or marks.sum(axis=0).max() > 1:
        return table
    names = [str(column.name) for column in flags]
    split = Column(np.where(marks.any(axis=0), marks.argmax(axis=0), -1), names, "split")
    return replace(table, columns=[*(c for c in table.columns if c not in flags), split])
