"""Finds the tables, in a folder or beside it, that list its bags."""

import re
from pathlib import Path
from typing import NamedTuple

from engine.formats.errors import which_one
from engine.formats.inputs import Input, stem_of, suffix_of
from engine.formats.options import Role
from engine.formats.readers.label_tables.matching import BagNames, best_match_or_prefix
from engine.formats.readers.label_tables.reading import read_label_table
from engine.formats.text.column_names import mentions_label, name_suggests, normalized
from engine.runtime.errors import DataError
from .listing import TABLES

_FEW = 6
_MOST_ABOVE_FOLDERS = 100
_LOG = "process_list"  # CLAM's record of its work, which lists the slides without any label


class Listing(NamedTuple):
    path: Path
    bags: frozenset[Path]
    facts: frozenset[str]  # the names of its other columns


def listings_inside(files: list[Path], bags: list[Path], source: Input) -> list[Listing]:
    """`bags` are the files that may be bags, which in a folder of tables include these."""
    tables = [path for path in files if suffix_of(path) in TABLES]
    top = [path for path in tables if path.parent == source.path]
    likely = [path for path in tables if _is_named_like_labels(path, source)]
    above = {folder for parent in {path.parent for path in bags} for folder in parent.parents}
    over = [path for path in tables if path.parent in above]
    unlike = top if len(top) <= _FEW else [p for p in top if _is_named_unlike(p, top)][:_FEW]
    candidates = [
        *likely * (len(likely) <= _FEW),
        *unlike,
        *over * (len(over) <= _MOST_ABOVE_FOLDERS),
    ]
    return _listings(list(dict.fromkeys(candidates)), bags, source, 0.0)


def label_tables_among(
    inside: list[Listing], files: list[Path], bags: list[Path], source: Input
) -> list[Path]:
    found = [each for each in inside if each.facts and not each.path.name.startswith(_LOG)]
    if not any(each.facts - {"split"} for each in found):
        found = _listings(_beside(source), bags, source, 0.5) or found
    found = [each for each in found if each.facts != {"split"}]
    found = [each for each in found if "label" in each.path.name.lower()] or found
    found = [each for each in found if any(map(mentions_label, each.facts))] or found
    if len(found) == 1 and all(name_suggests(fact, Role.GROUP) for fact in found[0].facts):
        return [found[0].path, *_about_groups(found[0], files, bags, source)]
    # Parts of one list, such as a table for each class, are joined. They must then agree.
    are_parts = len({each.facts for each in found}) == 1 and len({e.bags for e in found}) == len(
        found
    )
    if len(found) > 1 and not are_parts:
        names = [_title(each.path, source) for each in found]
        raise which_one("Several tables list these bags: {}.", "labels", names)
    whole = [each for each in found if all(each.bags >= other.bags for other in found)]
    return [each.path for each in whole + [each for each in found if each not in whole]]


def _title(path: Path, source: Input) -> str:
    return path.relative_to(source.path).as_posix() if source.path in path.parents else path.name


def _about_groups(
    slides: Listing, files: list[Path], bags: list[Path], source: Input
) -> list[Path]:
    """The one table beside a list of slides and patients that has those patients."""
    found, names = [], BagNames([stem_of(path) for path in bags], bags)
    others = [p for p in files if p.parent == slides.path.parent and suffix_of(p) in TABLES]
    for path in [path for path in others if path != slides.path and path not in bags][:_FEW]:
        try:
            columns = read_label_table(path, names, source).columns
        except DataError:
            continue
        found += [path] * (slides.facts <= {normalized(column.name) for column in columns})
    return found if len(found) == 1 else []


def _beside(source: Input) -> list[Path]:
    try:
        paths = sorted(source.path.resolve().parent.iterdir())
    except OSError:
        return []
    return [p for p in paths if suffix_of(p) in TABLES and _is_named_like_labels(p, source)][:_FEW]


def _is_named_like_labels(path: Path, source: Input) -> bool:
    hint = rf"label|class|meta|clinical|annotation|^{re.escape(source.path.name)}$"
    return re.search(hint, stem_of(path), re.I) is not None


def _is_named_unlike(path: Path, others: list[Path]) -> bool:
    """Named unlike the numbered files around it."""
    pattern = re.sub(r"\d+", "", path.name)
    sample = others[:: max(len(others) // 20, 1)]
    return not any(other != path and re.sub(r"\d+", "", other.name) == pattern for other in sample)


def _listings(
    candidates: list[Path], bags: list[Path], source: Input, share: float
) -> list[Listing]:
    """Those that name more than this share of the bags."""
    found = []
    for path in candidates:
        others, is_evident = [bag for bag in bags if bag != path], "label" in path.name.lower()
        names = BagNames([stem_of(other) for other in others], others)
        try:
            table = read_label_table(path, names, source)
        except DataError:
            if is_evident and not share and not source.options.labels:
                raise
            continue
        position, match = best_match_or_prefix(table, names)
        key = table.columns[position]
        if match.by_prefix and not (key.is_text or is_evident):
            continue
        # Numbers in a bag's own file can match numbered files by chance.
        if match.n_found > (share if key.is_text or is_evident else 0.8) * len(others):
            facts = [c for c in table.columns if c is not key and c.name != "" and c.n_distinct]
            listed = frozenset(others[bag] for bag in match.rows)
            found.append(Listing(path, listed, frozenset(normalized(c.name) for c in facts)))
    return found
