"""Finds words that are no values of their own: `--` for unknown, or `High` beside `high`."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from engine.data.split_columns import is_split_word
from engine.formats.errors import listed, shown
from engine.formats.inputs import Input
from engine.formats.options import Options, Role
from engine.formats.text.cell_values import is_missing, may_mean_unknown, means_unknown
from engine.formats.text.column_names import mentions_label, names_description, names_group
from engine.formats.text.table import Column
from engine.runtime.notices import NoticeKind

UNKNOWN_WORDS = NoticeKind(
    "unknown_words",
    "Took {words} for an unknown value.",
    option="unknown",
    advice="To keep such words as values, pass --unknown none.",
)
_NO_WORDS = "none"


def respelled(
    columns: Sequence[Column], file: Input, notices: list[str], *, about_bags: bool = False
) -> list[Column]:
    """`about_bags` says that all the columns describe whole bags, as a label table's do."""
    keys = {j: c.name or str(j + 1) for j, c in enumerate(columns) if _can_be_respelled(c)}

    def guess() -> dict[str, dict[str, str | None]]:
        found = {key: _changes(columns[j], file.options, about_bags) for j, key in keys.items()}
        return {key: changes for key, changes in found.items() if changes}

    by_column, result = file.decide("spellings", guess), list(columns)
    for position, key in keys.items():
        if changes := by_column.get(key):
            words = [changes.get(word, word) for word in columns[position].words or []]
            result[position] = replace(columns[position].reworded(words), as_written=None)
    unknown = {word for each in by_column.values() for word, new in each.items() if new is None}
    if unknown and file.options.unknown is None:
        notices.append(UNKNOWN_WORDS(words=listed(sorted(unknown))))
    for word, new in [pair for each in by_column.values() for pair in each.items()]:
        if new is not None and not is_split_word(new):
            notices.append(f"Took {shown(word)} for {shown(new)}.")
    return result


def _can_be_respelled(column: Column) -> bool:
    """Not names, and not what the file declares or quotes."""
    if column.role in (Role.BAG, Role.INSTANCE, Role.CARRY):
        return False
    is_declared = column.declared or (column.nominal and not column.aside)
    return bool(column.words) and not (column.exact or is_declared)


def _changes(column: Column, options: Options, about_bags: bool) -> dict[str, str | None]:
    """The new spelling of each word that gets one. None is a missing value."""
    unknown = _unknown_words(column, options, about_bags)
    changes: dict[str, str | None] = dict.fromkeys(unknown)
    words = [word for word in column.words or [] if word not in changes]
    if all(map(is_split_word, words)) and len(set(map(str.lower, words))) < len(words):
        changes |= {word: word.lower() for word in words}
    elif about_bags and not names_description(column.name) and options.unknown != _NO_WORDS:
        changes |= _usual_spellings(column, words, _training_words(options))
    return changes


def _usual_spellings(column: Column, words: list[str], trained: set[str]) -> dict[str, str]:
    """`High` and `high.` beside many a `high` are slips. `AA` beside `aa` is a genotype."""
    counts = Counter(column.texts().tolist())
    usual: dict[str, str] = {}
    changes = {}
    for word in sorted(words, key=lambda word: (word not in trained, -counts[word])):
        plain = unicodedata.normalize("NFKC", word).casefold().removesuffix(".")
        is_word = plain.replace(" ", "").isalpha() and (len(set(plain)) > 2 or plain == "no")
        if is_word and usual.setdefault(plain, word) != word and word not in trained:
            changes[word] = usual[plain]
    return changes


def _unknown_words(column: Column, options: Options, about_bags: bool) -> list[str]:
    words = column.words or []
    if options.unknown is not None:
        given = {word.strip() for word in options.unknown.split(",")}
        return [] if options.unknown == _NO_WORDS else [word for word in words if word in given]
    if not (about_bags or _describes_bags(column)):  # among numbers, `--` is missing already
        found = [] if column.numbers is not None else list(filter(means_unknown, words))
    elif column.numbers is not None:
        found = list(filter(is_missing, words))
    elif sum(not may_mean_unknown(word) for word in words) >= 2:
        found = list(filter(may_mean_unknown, words))
    else:  # beside one other word, `unknown` is the second class
        found = list(filter(means_unknown, words))
    if any(set(word) == {"+"} for word in words):  # grades from -- to ++
        found = [word for word in found if not set(word) <= set("-–—")]
    return [word for word in found if word not in _training_words(options)]


def _describes_bags(column: Column) -> bool:
    is_named_so = mentions_label(column.name) or names_group(column.name)
    return column.per_bag or column.aside or column.role == Role.LABEL or is_named_so


def _training_words(options: Options) -> set[str]:
    """A class or a category of the training bags is one for new bags too."""
    if (like := options.like) is None:
        return set()
    categories = {name.partition("=")[2] for name in like.feature_names or ()}
    return categories | set(map(str, like.class_counts()))
