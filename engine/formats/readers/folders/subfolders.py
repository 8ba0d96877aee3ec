"""What sub-folders mean: classes, splits, patients, or several readings of the same slides."""

import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any

from engine.data.split_columns import is_split_word, names_split
from engine.formats.arrays.one_bag import Bag
from engine.formats.columns.grouping import positive_code
from engine.formats.errors import Question, listed, not_among
from engine.formats.inputs import Input, stem_of, suffix_of
from engine.formats.inventory import Part
from engine.formats.options import ALL_FOLDERS, Role
from engine.formats.text.column_names import name_suggests, normalized, series_of
from engine.formats.text.table import Column
from .listing import content_of

_PROCESSING = re.compile(
    r"feat|embed|encod|extract|resnet|densenet|ctranspath|virchow|gigapath|optimus|phikon|dino|"
    r"(?<![a-z])(?:uni|conch|vit|titan|plip|h5|pt)(?![a-z])|\d(?:px|um|x)(?![a-z])|^(?:level|mag)",
    re.I,
)
_NUMBERED_CLASS = re.compile(r"(?:class|label|grade|c)?[ _]?-?\d+(?:$|[_-])", re.I)
_PORTIONS = ("batch", "part", "chunk", "shard")
_WORDED_PART = re.compile(
    r"([a-z]+?)[ _-]?(?:images?|imgs?|slides?|wsis?|data|features?|feats|files|bags|samples|cases)",
    re.I,
)
_UNSORTED = re.compile(
    r"(?:un(?:label+ed|sorted|classified|annotated|known)|no[ _-]?labels?|(?:to[ _-]?)?predict"
    r"|inference)(?:[ _-].*)?",
    re.I,
)


def _folders(path: Path, source: Input) -> tuple[str, ...]:
    return path.parent.relative_to(source.path).parts


def chosen_files(paths: list[Path], source: Input) -> list[Path]:
    """Those under the option `subfolder`, which may also be a kind of file, such as `*.pt`."""
    wanted = source.options.subfolder
    if wanted is None:
        return paths
    source.used_options.add("subfolder")
    inside = "/" + wanted.replace("\\", "/").strip("/") + "/"
    chosen = [
        path
        for path in paths
        if inside in "/".join(("", *_folders(path, source), "")) or wanted == f"*{suffix_of(path)}"
    ]
    if chosen:
        source.inventory.uses(Part.FILE, *set(paths).difference(chosen))
    elif wanted != ALL_FOLDERS and source.options.like is None:
        names = sorted({"/".join(_folders(path, source)) for path in paths} - {""})
        raise not_among("subfolder", wanted, names or ["."], names)
    return chosen or paths


def rivals(paths: list[Path], source: Input) -> list[str]:
    """The values of `subfolder` that tell files of the same name apart."""
    namesakes = defaultdict(list)
    for path in paths:
        namesakes[content_of(path, source.path)[1]].append(path)
    found: dict[str, None] = {}
    for files in namesakes.values() if len(namesakes) > 1 or len(paths) <= 2 else ():
        trails = [_folders(path, source) for path in files]
        if len(set(trails)) == 1:
            found |= dict.fromkeys(f"*{suffix_of(path)}" for path in files if len(files) > 1)
            continue
        for end, rest in ((0, slice(1, None)), (-1, slice(-1))):
            while all(trails) and len({trail[end] for trail in trails}) == 1:
                trails = [trail[rest] for trail in trails]
        for trail, path in zip(trails, files, strict=True):
            found["/".join(trail) or f"*{suffix_of(path)}"] = None
    return list(found)


def named_like_processing(choices: list[str]) -> bool:
    return len(choices) > 1 and all(c.startswith("*") or _PROCESSING.search(c) for c in choices)


def look_like_the_same_bags(paths: list[Path], bags: list[Bag], choices: list[str]) -> bool:
    """Files of one name agree in height or differ in width, in folders that are no classes."""
    are_numbered = all(_NUMBERED_CLASS.match(choice) for choice in choices)
    if are_numbered or positive_code([*choices]) is not None or any(map(is_split_word, choices)):
        return False
    namesakes = defaultdict(list)
    for path, bag in zip(paths, bags, strict=True):
        if 0 not in bag.features.shape:
            namesakes[stem_of(path)].append(bag)
    groups = [group for group in namesakes.values() if len(group) > 1]
    if groups and all(len({bag.features.shape[1] for bag in group}) > 1 for group in groups):
        return True
    sizes = [{bag.features.shape[0] for bag in group} for group in groups]
    return len(sizes) > 1 and all(len(each) == 1 for each in sizes)


def which_folder(choices: list[str], fact: str = "", *, or_all: bool = True) -> Question:
    places = listed(choices, 12, 80)
    fact = f"{fact} Files of the same names are in {places}, and may be the same bags.".lstrip()
    advice = "Choose one with --subfolder"
    advice += f", or pass --subfolder {ALL_FOLDERS} if they are different bags." if or_all else "."
    return Question(fact, "subfolder", choices + [ALL_FOLDERS] * or_all, advice=advice)


def folder_columns(paths: list[Path], source: Input) -> tuple[list[Column], list[Column]]:
    """With a value for each bag: the levels of folders that could be classes, and the others."""
    folders = [_folders(path, source) for path in paths]
    names = sorted({name for trail in folders for name in trail})
    parts = source.decide("split_folders", lambda: {n: n for n in names if _names_a_part(n)})
    parts = parts | source.decide("worded_split_folders", lambda: _worded_parts(names))
    splits = ["/".join(parts[name] for name in each if name in parts) or None for each in folders]
    trails = [[name for name in each if name not in parts] for each in folders]
    unsorted = source.decide("unsorted_folders", lambda: _unsorted(trails, splits, source))
    if unsorted:
        source.notices.append(f"The bags in {listed(unsorted)} are not sorted into a class.")
    levels = [
        Column.of([_class_at(depth, trail, unsorted) for trail in trails], exact=True)
        for depth in range(max(map(len, trails)))
    ]
    classes: list[Column] = []
    others = [Column.of(splits, name="split", role=Role.IGNORE)] * any(splits)
    for depth, name, aliases, meaning in source.decide(
        "folder_levels",
        lambda: _guess_levels(levels, source),
        lambda stored: all(depth < len(levels) for depth, *_ in stored),
    ):
        level = replace(levels[depth], name=name, aliases=tuple(aliases))
        level.role = Role.IGNORE if meaning == Role.IGNORE else None
        (classes if meaning == Role.LABEL else others).append(level)
    return classes, others


def _names_a_part(name: str) -> bool:
    return is_split_word(name) or bool(series_of(name) and names_split(name))


def _worded_parts(names: list[str]) -> dict[str, str]:
    """The part that each folder such as `test_images` stands for."""
    found = {name: _WORDED_PART.fullmatch(name) for name in names}
    return {
        name: each[1].lower() for name, each in found.items() if each and is_split_word(each[1])
    }


def _unsorted(trails: list[list[str]], splits: list[str | None], source: Input) -> list[str]:
    """The folders that stand where classes do, but are none.

    They are named so, or hold test bags and occur nowhere among the training bags' classes.
    """
    like = source.options.like
    found = {name for trail in trails for name in trail if _UNSORTED.fullmatch(name)}
    for depth in range(max(map(len, trails))):
        by_part = defaultdict(set)
        for trail, split in zip(trails, splits, strict=True):
            is_held_out = (
                split is not None and is_split_word(split) and "train" not in split.lower()
            )
            by_part[split if is_held_out else None].update(trail[depth : depth + 1])
        classes = by_part.pop(None, set())
        if len(classes) > 1 and not any(map(_is_numbered_thing, classes)):
            found.update(*(names for names in by_part.values() if names.isdisjoint(classes)))
    return sorted(found - (set() if like is None else set(map(str, like.class_counts()))))


def _is_numbered_thing(name: str) -> bool:
    """Such as patient_3 or slide 12, but not class_1."""
    return any(map(str.isdigit, name)) and not _NUMBERED_CLASS.match(name)


def _class_at(depth: int, trail: list[str], unsorted: list[str]) -> str | None:
    return trail[depth] if trail[depth:] and trail[depth] not in unsorted else None


def _guess_levels(all_levels: list[Column], source: Input) -> list[list[Any]]:
    """For each level that says something: its depth, name, other names and role."""
    like = source.options.like
    known = set() if like is None else set(map(str, like.class_counts()))
    familiar = [level for level in all_levels if level.words and set(level.words) <= known]
    levels = [c for c in all_levels if c in familiar or 1 < c.n_distinct < max(len(c.values), 3)]
    classes, others = [], []
    for number, level in enumerate(levels, 1):
        level.name = "folder" if number == 1 else f"folder_{number}"
        stems = {normalized(series_of(word)) for word in level.words or []}
        if len(stems) == 1 and name_suggests(stem := min(stems), Role.GROUP) and stem != "group":
            level.name, level.aliases = stem, (level.name,)
            others.append(level)
        elif stems <= set(_PORTIONS):
            others.append(level)
        else:
            classes.append(level)
    # A level that only subdivides the one above it, as patients do a class, is no rival to it.
    top = [c for c in classes if c is classes[0] or not _subdivides(c, classes[0])]
    evident = [level for level in classes if positive_code(level.classes[1]) is not None]
    roles = dict.fromkeys(familiar[:1] or (evident if len(evident) == 1 else top), Role.LABEL)
    for level in (*others, *classes):
        roles.setdefault(
            level, Role.GROUP if name_suggests(level.name, Role.GROUP) else Role.IGNORE
        )
    return [[all_levels.index(c), c.name, list(c.aliases), role.value] for c, role in roles.items()]


def _subdivides(level: Column, above: Column) -> bool:
    pairs = zip(level.codes.tolist(), above.codes.tolist(), strict=True)
    return len({pair for pair in pairs if pair[0] >= 0}) == level.n_distinct
