"""Which row of a table names which bag, by as much of its path as the row gives."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from engine.data.split_columns import is_split_word
from engine.formats.inputs import stem_of
from engine.formats.options import Role
from engine.formats.text.column_names import mentions_label, name_suggests, names_group
from engine.formats.text.table import Column, Table

_KNOWN_SUFFIXES = re.compile(
    r"(?:\.(?:h5|hdf5|np[yz]|pth?|[ct]sv|txt|parquet|gz|h5ad|svs|tiff?|ome|ndpi|mrxs|png|jpe?g|czi|scn|"
    r"dcm|vms|vmu|vsi|bif|qptiff|i2?syntax|svslide|zarr|nii))+$",
    re.I,
)
_ANY_SUFFIX = re.compile(r"\.(?=\d*[a-z])[a-z\d]{1,8}$", re.I)
_FEATURES_TAG = re.compile(r"[._-](?:features?|feats|embeddings?)$", re.I)
_NUMBER = re.compile(r"0*(\d+?)(?:\.0+)?")
_SEPARATOR = re.compile(r"[-_. ]")
_MOST_KEY_COLUMNS = 50


class Match(NamedTuple):
    rows: dict[int, list[int]]  # by bag: the rows that name it most closely
    unclear: dict[str, list[int]]  # the names that fit several bags, with those bags
    absent: list[str]  # the names that fit none
    by_prefix: bool = False  # the rows name patients, with whose names the bags' names start

    @property
    def n_found(self) -> int:
        return len({*self.rows, *(bag for bags in self.unclear.values() for bag in bags)})


def loosely(name: str) -> str:
    """As a spreadsheet or another hand may spell it: 7 or 7.0 for 007, and in any case."""
    number = _NUMBER.fullmatch(name)
    return number[1] if number else name.casefold()


def _parts(text: str) -> list[str]:
    parts = unicodedata.normalize("NFC", text).replace("\\", "/").split("/")
    parts = [part for part in parts if part not in ("", ".")] or [text]
    return [part.lower() if is_split_word(part) else part for part in parts[:-1]] + parts[-1:]


def rows_by_text(column: Column) -> dict[str, list[int]]:
    rows = defaultdict(list)
    for row, text in enumerate(column.texts().tolist()):
        if text:
            rows[text].append(row)
    return dict(rows)


class BagNames:
    """`paths` are the bags' files, if each has its own."""

    def __init__(self, names: Sequence[str], paths: Sequence[Path] | None = None) -> None:
        self.names, self._are_files = names, paths is not None
        texts = (
            names
            if paths is None
            else [(p.absolute().parent / stem_of(p)).as_posix() for p in paths]
        )
        self._places = [_parts(text) for text in texts]
        # Where each bag's folder has a file of the same name, the folder names the bag.
        ends = {place[-1] for place in self._places}
        self._common = ends.pop() if paths and len(paths) > 1 and len(ends) == 1 else None
        if self._common:
            self._places = [place[:-1] or place for place in self._places]
        self._parents = {place[-2] for place in self._places if place[1:]}
        self._whole: dict[str, list[int]] = defaultdict(list)
        self._by_parent: dict[tuple[str, ...], list[int]] = defaultdict(list)
        self._by_name: list[dict[str, list[int]]] = [defaultdict(list) for _ in range(3)]
        for bag, place in enumerate(self._places):
            if paths is None:
                self._whole[names[bag]].append(bag)
            self._by_parent[tuple(place[-2:])].append(bag)
            bare = _KNOWN_SUFFIXES.sub("", _FEATURES_TAG.sub("", place[-1]))
            for index, key in zip(self._by_name, (place[-1], bare, loosely(bare)), strict=True):
                index[key].append(bag)

    def match_prefixes(self, column: Column) -> Match:
        """For each bag, the longest name that its own starts with: P1 for P1-a, but not P10-a."""
        rows_of, loose = rows_by_text(column), defaultdict(list)
        for text in rows_of:
            loose[loosely(text)].append(text)
        rows, used = {}, set()
        for bag, (*_, name) in enumerate(self._places):
            ends = [len(name), *reversed([mark.start() for mark in _SEPARATOR.finditer(name)])]
            for start in (name[:end] for end in ends):
                if texts := [start] if start in rows_of else loose.get(loosely(start)):
                    rows[bag] = [row for text in texts for row in rows_of[text]]
                    used.update(texts)
                    break
        return Match(rows, {}, [text for text in rows_of if text not in used], by_prefix=True)

    def match(self, column: Column) -> Match:
        rows_of = rows_by_text(column)
        fits = {text: self._closest(text) for text in rows_of}
        last_parts = Counter(_parts(text)[-1] for text in rows_of)
        if max(last_parts.values(), default=0) > 1 and any(f[0][0] for f in fits.values() if f[1]):
            # The table tells its bags apart by folder, so a row with another folder is another bag.
            fits = {t: (f if f[0][0] or not _parts(t)[1:] else (f[0], [])) for t, f in fits.items()}
        best: dict[int, tuple[int, ...]] = {}
        for closeness, bags in fits.values():
            for bag in bags:
                best[bag] = max(best.get(bag, closeness), closeness)
        match = Match(defaultdict(list), {}, [])
        for text, (closeness, bags) in fits.items():
            if all(best[bag] > closeness for bag in bags):
                match.absent.append(text)
            elif len(bags) > 1:
                match.unclear[text] = bags
            else:
                match.rows[bags[0]] += rows_of[text]
        return match

    def _closest(self, text: str) -> tuple[tuple[int, ...], list[int]]:
        """The bags that a name fits best, and how well: by folders in common, then by spelling."""
        *folders, name = _parts(text)
        if text in self._whole:
            return (len(folders), len(folders), 0), self._whole[text]
        if folders and _KNOWN_SUFFIXES.sub("", name) == self._common:
            *folders, name = folders
        for doubt, index, key in self._spellings(name):
            bags = index.get(key)
            if bags and folders and index is self._by_name[0]:
                bags = self._by_parent.get((folders[-1], key), bags)
            scores = {bag: self._in_common(folders, bag, name) for bag in bags or ()}
            if scores := {bag: score for bag, score in scores.items() if score is not None}:
                top = max(score for score in scores.values() if score is not None)
                return (*top, -doubt), [bag for bag, score in scores.items() if score == top]
        return (0, 0, 0), []

    def _spellings(self, name: str) -> Iterator[tuple[int, dict[str, list[int]], str]]:
        exact, bare, loose = self._by_name
        stems = [name]
        while len(stems) < 4 and (stem := _ANY_SUFFIX.sub("", stems[-1])) != stems[-1]:
            stems.append(stem)
        plain = _KNOWN_SUFFIXES.sub("", name)
        for stem in stems:
            doubt = 2 * (len(stem) < len(plain))  # the suffix may have been part of the name
            yield doubt, exact, stem
            yield doubt, bare, stem
        for stem in stems:
            yield 1 + 2 * (len(stem) < len(plain)), loose, loosely(stem)

    def _in_common(self, folders: list[str], bag: int, name: str) -> tuple[int, int] | None:
        """The folders shared at the end of both paths, and anywhere. None if they contradict."""
        own = self._places[bag][:-1]
        if folders and folders[-1] in self._parents and folders[-1] not in own:
            return None
        pairs = list(zip(reversed(folders), reversed(own), strict=False))
        at_end = next((n for n, (one, other) in enumerate(pairs) if one != other), len(pairs))
        if at_end < len(pairs) and not self._are_files and not _ANY_SUFFIX.search(name):
            return None  # perhaps no paths at all, but SMILES
        return at_end, len(set(folders) & set(own))


def best_match(table: Table, bags: BagNames) -> tuple[int, Match]:
    """The column that names the most bags."""
    matches = {
        position: bags.match(column)
        for position, column in enumerate(table.columns[:_MOST_KEY_COLUMNS])
        if position == 0 or column.is_discrete
    }

    def score(position: int) -> tuple[int, ...]:
        name, match = table.columns[position].name, matches[position]
        return (
            match.n_found * (not mentions_label(name) or table.columns[position].is_text),
            not mentions_label(name),
            len(match.rows),
            name_suggests(name, Role.BAG),
            name != "",
            not name_suggests(name, Role.GROUP),
        )

    position = max(matches, key=score)
    return position, matches[position]


def best_match_or_prefix(table: Table, bags: BagNames) -> tuple[int, Match]:
    """As `best_match`, unless far more bags start with the names in some column, as patients'."""
    position, match = best_match(table, bags)
    if 2 * match.n_found >= len(bags.names):
        return position, match
    prefixes = {
        j: bags.match_prefixes(column)
        for j, column in enumerate(table.columns[:_MOST_KEY_COLUMNS])
        if _could_name_patients(column, j)
    }
    best = max(prefixes, key=lambda j: prefixes[j].n_found, default=None)
    if best is None or prefixes[best].n_found <= 2 * match.n_found:
        return position, match
    return best, prefixes[best]


def _could_name_patients(column: Column, position: int) -> bool:
    """Not the classes that tumor_1 and normal_1 start with, and not the numbers of the rows."""
    if mentions_label(column.name) or column.name == "" or not column.is_discrete:
        return False
    if names_group(column.name):
        return True
    is_distinct = 2 * column.n_distinct > len(column.values) and column.n_distinct > 2
    return is_distinct and (column.is_text or position == 0)
