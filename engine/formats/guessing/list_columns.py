"""Whether a table lists raw material, such as SMILES, and what its other columns are."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from engine.data.schema import Schema
from engine.formats.columns import grouping
from engine.formats.columns.column_keys import chosen_roles
from engine.formats.errors import Question, not_among, shown, which_one
from engine.formats.options import (
    LABELLING_ROLES,
    NO_SOURCE,
    Options,
    Role,
    training_schema,
)
from engine.formats.text.column_names import (
    mentions_label,
    name_suggests,
    names_description,
    names_group,
    names_id,
    normalized,
    role_by_name,
    series_of,
)
from engine.formats.text.survival_names import survival_name
from engine.formats.text.table import Column, Table
from engine.runtime.messages import flag
from engine.sources.entries import list_reader
from engine.sources.registry import SOURCES
from engine.sources.source import ListReader, Source
from .non_features import REMARKS
from .other_labels import MOST_CLASSES
from .roles import guess_roles

_SAMPLED_WORDS = 200
_SHORTEST_USUAL_ENTRY = 5  # N, P and NO are labels, though they are SMILES too
_MOSTLY_DISTINCT = 0.8  # values per row
_FEWEST_FEATURES = 5  # such as f1 to f5, for a table with one row in each bag
_NAMES = re.compile(r"title|compound|drug|ligand|chemical|substance|c?id|cas(?:no|rn|number)?")


def listed_column(table: Table, options: Options) -> tuple[Source, int] | None:
    """The source that reads one of the columns, unless the table has bags and features already."""
    if table.structured or options.source == NO_SOURCE:
        return None
    trained = training_schema(options).source
    for source in (each for each in SOURCES.all() if each.lists is not None):
        reader = list_reader(source)
        is_asked = options.source == source.name or any(
            each.name in options.source_settings for each in source.parameters
        )
        if options.like is not None:
            is_asked = trained is not None and trained.name == source.name
            if not is_asked or _has_training_features(table, options):
                continue
        found = _chosen(table, reader, options) or _recognised(table, reader)
        if is_asked and not found:
            fact = f"No column seems to hold {reader.noun}s."
            keys = [table.key(j) for j, column in enumerate(table.columns) if column.is_text]
            advice = f"Name it with {flag(reader.setting)} COLUMN."
            raise Question(fact, reader.setting, keys, advice=advice)
        if not is_asked and (options.source or not found or _has_bags(table, found, options)):
            continue
        if len(found) > 1:
            keys = [table.key(j) for j in found]
            raise which_one(f"Several columns hold {reader.noun}s: {{}}.", reader.setting, keys)
        return source, found[0]
    return None


def starts_with_header(table: Table, source: Source, position: int) -> bool:
    """In a table of nothing but text, only the entries show that the first row is none of them."""
    column, is_entry = table.columns[position], list_reader(source).is_entry
    first = column.cell(0)
    is_word = re.fullmatch(r"[^\W\d][\w .-]*", first) is not None and not is_entry(first)
    if any(each.name for each in table.columns) or table.n_rows < 2 or not is_word:
        return False
    return all(np.count_nonzero(each.codes == each.codes[0]) == 1 for each in table.columns)


def name_column(table: Table, positions: Sequence[int], trained: Schema) -> int | None:
    """The column that names the rows of a list."""
    for position in positions:
        if table.columns[position].role == Role.BAG:
            return position
    fits = [j for j in positions if _identifies_rows(table.columns[j], trained)]
    named = [j for j in fits if _is_called_a_name(table.columns[j].name)]
    texts = [j for j in fits if table.columns[j].is_text]
    return next(iter([j for j in named if j in texts] or named or texts or fits), None)


def roles_without_use(table: Table, positions: Sequence[int], trained: Schema) -> dict[int, Role]:
    """For the columns that must not be taken for the label. An option can still choose them."""
    as_trained = {column.name: column.role for column in trained.columns}
    roles = {}
    for position in positions:
        column = table.columns[position]
        if column.role is not None or names_description(column.name):
            continue
        if as_trained.get(column.name) == Role.FEATURE and column.name:
            roles[position] = Role.FEATURE
        elif (
            REMARKS.fullmatch(column.name or "")
            or not column.n_distinct
            or _identifies_rows(column, trained)
        ):
            roles[position] = Role.IGNORE
        elif trained.columns and not _could_be_label(column, trained):
            roles[position] = Role.GROUP if as_trained.get(column.name) == "group" else Role.IGNORE
    return roles


def text_among_numbers(table: Table, position: int) -> str:
    """A cell such as >10 would turn measurements into as many classes. Empty if there is none."""
    column = table.columns[position]
    if column.is_text or column.n_distinct <= MOST_CLASSES:
        return ""
    if column.numbers is None:
        is_bad = column.by_word([value is None for value in column.word_values], False)
    else:
        is_bad = np.isinf(column.numbers)
    if not is_bad.any():
        return ""
    row = int(np.argmax(is_bad))
    return (
        f"{table.place(row)}: {shown(column.cell(row))} in {table.title(position)} is not a "
        "finite number. Mend that cell, or empty it."
    )


def _could_be_label(column: Column, trained: Schema) -> bool:
    labels = [each.name for each in trained.columns if each.role in LABELLING_ROLES]
    if mentions_label(column.name) or (trained.event_codes and survival_name(column.name)):
        return True
    return normalized(column.name) in map(normalized, labels)


def _is_called_a_name(name: str | None) -> bool:
    plain = normalized(name)
    return name_suggests(name, Role.BAG) or names_id(name) or bool(_NAMES.fullmatch(plain))


def _identifies_rows(column: Column, trained: Schema) -> bool:
    n_filled = np.count_nonzero(~column.missing)
    if not column.is_discrete or names_group(column.name) or names_description(column.name):
        return False
    if column.name and _could_be_label(column, trained):
        return False
    if _is_called_a_name(column.name):
        return bool(2 * column.n_distinct > n_filled > 0)
    is_unnamed = column.name in (None, "", "Unnamed: 0")
    is_distinct = column.n_distinct > max(_MOSTLY_DISTINCT * n_filled, 0 if trained.columns else 2)
    return bool(is_distinct and (column.is_text or is_unnamed))


def _chosen(table: Table, reader: ListReader, options: Options) -> list[int]:
    """New bags may have another name for the column than their training bags."""
    trained = training_schema(options).source
    key = options.source_settings.get(reader.setting)
    if key is None:
        name = trained and trained.settings.get(reader.setting)
        return [j for j, column in enumerate(table.columns) if name and column.name == name][:1]
    try:
        return [j for _, j in chosen_roles(table, Options(bag=key)) if j is not None]
    except Question as error:
        if options.like is not None:
            return []
        keys = [table.key(j) for j in range(len(table.columns))]
        raise not_among(reader.setting, key, keys, keys) from error


def _recognised(table: Table, reader: ListReader) -> list[int]:
    """Those with the surest name, or else those whose content leaves no doubt."""
    by_name, by_content = [], []
    for position, column in enumerate(table.columns):
        if not column.words or column.role is not None or names_group(column.name):
            continue
        words = column.words[:: 1 + len(column.words) // _SAMPLED_WORDS]
        entries = [word for word in words if reader.is_entry(word.strip())]
        if column.name and reader.names_entries(column.name) and entries:
            by_name.append(position)
        elif 2 * len(entries) > len(words) and max(map(len, entries)) >= _SHORTEST_USUAL_ENTRY:
            by_content.append(position)
    exact = [j for j in by_name if normalized(table.columns[j].name) == reader.setting]
    return exact or by_name or by_content


def _has_training_features(table: Table, options: Options) -> bool:
    wanted = options.like.feature_names if options.like is not None else None
    return bool(wanted) and {column.name for column in table.columns} >= set(wanted or ())


def _has_bags(table: Table, listed: list[int], options: Options) -> bool:
    """Whether its rows are instances, with features, that merely carry such a column."""
    guess = guess_roles(table, Options(bag=options.bag, label=options.label))
    if guess.column_of(Role.BAG) is None:  # the options may name a label table's columns
        guess = guess_roles(table, Options())
    features = [table.columns[j] for j in guess.columns_of(Role.FEATURE)]
    features = [column for column in features if not column.is_text]
    series = Counter(series_of(each.name) for each in features if not each.missing.any())
    if any(count >= _FEWEST_FEATURES for stem, count in series.items() if stem):
        return True
    position = guess.column_of(Role.BAG)
    if position is None:  # the question that remains is which column is the bag
        return any(_groups_rows(table, j, listed, features) for j in range(len(table.columns)))
    is_called_bag = role_by_name(table.columns[position].name) == (Role.BAG, 0)
    if is_called_bag or _options_describe_instances(table, listed, options):
        return bool(features)
    return _groups_rows(table, position, listed, features)


def _options_describe_instances(table: Table, listed: list[int], options: Options) -> bool:
    """They name the bag or set the entries aside, and name no column that only a source adds."""
    try:
        chosen = list(chosen_roles(table, options))
    except Question:
        return False
    return any(role == Role.BAG or j in listed for role, j in chosen)


def _groups_rows(table: Table, position: int, listed: list[int], features: list[Column]) -> bool:
    """Whether the column names bags of several rows, rather than a class or a series."""
    bag = table.columns[position]
    features = [each for each in features if each is not bag]
    if not features or not bag.is_discrete or bag.n_distinct == table.n_rows:
        return False
    if all(grouping.is_constant_within(bag, each) for each in features):
        return False
    repeats_often = bag.n_distinct <= _MOSTLY_DISTINCT * table.n_rows
    if name_suggests(bag.name, Role.BAG):
        return repeats_often or not grouping.is_constant_within(bag, table.columns[listed[0]])
    labels = [each for each in table.columns if each is not bag and each.n_distinct > 1]
    has_label = any(grouping.is_constant_within(bag, each) for each in labels)
    is_name = position in listed or _is_called_a_name(bag.name) or bag.n_distinct > MOST_CLASSES
    is_named_or_first = bag.is_text or position < 2 or _is_called_a_name(bag.name)
    return repeats_often and is_named_or_first and (has_label or (is_name and len(features) > 1))
