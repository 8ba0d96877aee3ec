"""A folder with one file per bag, labelled by tables, by files of labels or by sub-folders."""

from collections.abc import Collection
from pathlib import Path

from engine.formats.arrays.one_bag import Bag, table_of_bags
from engine.formats.arrays.variables import last_part
from engine.formats.errors import counted, naming_file, shown
from engine.formats.guessing.spellings import respelled
from engine.formats.inputs import Input, stem_of, suffix_of
from engine.formats.inventory import Part
from engine.formats.options import ALL_FOLDERS, Role
from engine.formats.readers.label_tables.joining import UnclearName, label_columns
from engine.formats.readers.label_tables.matching import BagNames
from engine.formats.text.table import Column, Table, bag_column, spread
from engine.runtime.errors import DataError
from engine.runtime.messages import message_of, parts_of
from . import subfolders
from .bag_file import companion_arrays, read_bag
from .listing import TABLES, files_under
from .survey import Survey, are_copies, by_kind, holds_centres
from .table_search import label_tables_among, listings_inside


def recognises(source: Input) -> bool:
    return source.is_folder


def read(source: Input) -> Table:
    given = {path.resolve() for path in source.options.label_tables}
    files = [path for path in files_under(source.path, source) if path.resolve() not in given]
    source.inventory.holds_files(files, source.path)
    survey = Survey.of(files, source)
    paths = _bag_files(subfolders.chosen_files(survey.features, source), files, source)
    paths, tables = _bag_files_and_label_tables(paths, files, source)
    choices = subfolders.rivals(paths, source)
    may_ask = _may_ask_for_subfolder(source)
    bags = []
    for count, path in enumerate(paths):
        source.monitor.report(f"Reading {path.name}", count / len(paths))
        bags.append(_read_with_companions(path, survey, source))
    if choices and may_ask and not tables:
        if subfolders.look_like_the_same_bags(paths, bags, choices):
            raise subfolders.which_folder(choices)
        fact = "Files of the same name in different folders were taken as different bags."
        source.advise(fact, "subfolder", "If they are the same, choose a folder with --subfolder.")
    titles = [path.relative_to(source.path).as_posix() for path in paths]
    ids = bag_names(paths, source)
    every_bag = bag_column(ids, 1)
    try:
        listed = label_columns(tables, every_bag, source, BagNames(ids, paths)) if tables else []
    except UnclearName as question:
        if len(choices) < 2:
            raise
        fact = f"{parts_of(message_of(question))[0]} If they differ, add their folders to it."
        raise subfolders.which_folder(choices, fact, or_all=False) from question
    table = table_of_bags(bags, ids, titles.__getitem__, source)
    add_labels(table, listed, paths, source)
    return table


def _may_ask_for_subfolder(source: Input) -> bool:
    return source.options.subfolder != ALL_FOLDERS and source.stored is None


def _bag_files_and_label_tables(
    candidates: list[Path], files: list[Path], source: Input
) -> tuple[list[Path], list[Path]]:
    """Tables that list the bags are no bags themselves, and some of them hold the labels."""
    given = source.options.label_tables

    def without(lists: Collection[Path]) -> list[Path]:
        return [path for path in candidates if path not in lists] or candidates

    def search() -> dict[str, list[str]]:
        are_tables = suffix_of(candidates[0]) in TABLES
        listings = listings_inside(files, candidates, source) if are_tables or not given else []
        lists = [each.path for each in listings]
        paths = without(lists)
        choices = subfolders.rivals(paths, source)
        if _may_ask_for_subfolder(source) and subfolders.named_like_processing(choices):
            raise subfolders.which_folder(choices)
        tables = [] if given else label_tables_among(listings, files, paths, source)
        return {
            "lists": [name_within(path, source) for path in lists],
            "labels": [name_within(path, source) for path in tables],
        }

    found = source.decide("tables", search)
    paths = without({source.path / name for name in found["lists"]})
    return paths, given or [source.path / name for name in found["labels"]]


def name_within(path: Path, source: Input) -> str:
    """The way from the folder to a file inside it or beside it."""
    is_inside = source.path in path.parents
    return path.relative_to(source.path).as_posix() if is_inside else f"../{path.name}"


def bag_names(paths: list[Path], source: Input) -> list[str]:
    """The files' names without their endings. If two are the same, all get their folders."""
    names = [stem_of(path) for path in paths]
    if len(set(names)) == len(names):
        return names
    return [(path.parent / stem_of(path)).relative_to(source.path).as_posix() for path in paths]


def _bag_files(candidates: list[Path], files: list[Path], source: Input) -> list[Path]:
    if not (kinds := by_kind(candidates)):
        if any(suffix_of(path) in (".pkl", ".pickle") for path in files):
            raise DataError(
                "Its files are pickles, which could run code and are never loaded. "
                "Save each bag as .h5, .pt or .npy."
            )
        raise DataError("The folder has no .h5, .h5ad, .pt, .npy or .csv files to read as bags.")
    for others in kinds[1:]:
        if are_copies(kinds[0], others, source) is False:
            raise subfolders.which_folder(
                subfolders.rivals(kinds[0] + others, source), or_all=False
            )
    return kinds[0]


def _read_with_companions(path: Path, survey: Survey, source: Input) -> Bag:
    with naming_file(path.relative_to(source.path).as_posix()):
        bag = read_bag(source.beside(path))
    source.inventory.uses(Part.FILE, path)
    companions = source.beside(path).decide(
        "companions",
        lambda: {
            what: name_within(other, source) for what, other in survey.beside(path, source.path)
        },
    )
    for content, name in companions.items():
        other = source.path / name
        if content == "adjacency" or not other.is_file():
            continue
        file = source.aside(other)
        with naming_file(other.relative_to(source.path).as_posix()):
            arrays = companion_arrays(file, content)
            taken = [name for name, value in arrays.items() if bag.take(last_part(name), value)]
        source.found.centred |= bool(taken) and content == "coords" and holds_centres(other)
        if taken or not arrays:
            source.inventory.uses(Part.FILE, other)
            source.inventory.holds(Part.VARIABLE, arrays.keys() - taken)
    return bag


def add_labels(table: Table, listed: list[Column], paths: list[Path], source: Input) -> None:
    """Tables come first. Sub-folders and the bags' own labels are a question if they differ."""
    owner = next(column for column in table.columns if column.role == Role.BAG).values
    table.columns = respelled(table.columns, source, source.notices)
    own = [column for column in table.columns if column.per_bag]
    levels = subfolders.folder_columns(paths, source)
    classes, others = (
        [spread(c, owner, role=c.role, per_bag=True) for c in each] for each in levels
    )
    # Class folders that repeat a table's column add nothing, and would seem to give the label away.
    listed_texts = [column.texts()[owner] for column in listed] if classes else []
    classes = [c for c in classes if not any((c.texts() == each).all() for each in listed_texts)]
    names = {column.name for column in listed}
    if listed or (len(own) == len(classes) == 1 and (own[0].codes == classes[0].codes).all()):
        for column in own + (classes + others) * bool(listed):
            column.role = Role.IGNORE
            column.name = f"{column.name}_of_files" if column.name in names else column.name
    elif own and classes and own[0].name == "label":
        own[0].name, own[0].aliases = "in_files", ("label",)
    if len(classes) == 1 and classes[0].role is None and all(c.role for c in own):
        classes[0].role = Role.LABEL
        source.notices.append("The labels are the names of the sub-folders.")
    table.columns += [*(spread(c, owner, per_bag=True) for c in listed), *classes, *others]
    table.has_label_table = True
    has_marks = any(column.role == Role.INSTANCE_LABEL for column in table.columns)
    if not (listed or own or classes or has_marks or source.options.like):
        bags = f"{counted(len(paths), 'bag')} in {shown(source.path.name)}"
        source.advise(
            f"Found no labels for the {bags}.", "labels", "Pass a table of them with --labels."
        )
