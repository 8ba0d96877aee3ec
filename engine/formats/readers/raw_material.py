"""Raw material, such as text or pictures, which a source turns into instances."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from engine.data.matrices import as_matrix, stack_rows
from engine.data.schema import UsedSource
from engine.formats.errors import (
    NeedsDownload,
    Question,
    empty_bags_notice,
    listed,
    naming_file,
    which_one,
)
from engine.formats.inputs import Input, stem_of, suffix_of, unpacked_name
from engine.formats.inventory import Part
from engine.formats.options import ALL_FOLDERS, LOAD_OPTIONS, NO_SOURCE, Role
from engine.formats.text.table import Column, Table, bag_column, coordinate_columns
from engine.runtime.errors import DataError, SettingsError
from engine.runtime.messages import Message, Option
from engine.runtime.notices import NoticeKind
from engine.sources.reading import needed_download, read_files, settled
from engine.sources.registry import SOURCES, blaming, require_libraries, source_named
from engine.sources.source import FileInstances, Source
from .folders import folder, subfolders
from .folders.listing import TABLES, content_of, files_under
from .folders.table_search import label_tables_among, listings_inside
from .label_tables.joining import label_columns
from .label_tables.matching import BagNames

# Beside such files, pictures and the like are thumbnails or notes.
_FEATURE_FILES = (".h5", ".hdf5", ".npy", ".npz", ".pt", ".pth", ".mat", ".arff", ".h5ad")
_MOST_LABEL_TABLES = 5
_STAND_INS = 2  # for each file of a sketch; with one, a bag would look like a row
_MOST_EXPLAINED = 10  # bad files; any further ones are only named

BAD_FILE = NoticeKind("bad_file", "Left out {file}: {cause}")
MORE_BAD_FILES = NoticeKind("more_bad_files", "Also left out, as unreadable: {files}.")


def source_for(opened: Input) -> Source | None:
    """The one that the user chose, that made the training bags, or that recognises the files."""
    name, like = opened.options.source, opened.options.like
    if name == NO_SOURCE:
        return None
    trained = opened.training_schema.source
    if name is not None and opened.members:  # a zip archive, whose content is read next
        return None
    if name is not None:
        return source_named(name, trained.package if trained and trained.name == name else "")
    if trained is not None:
        return None if opened.members else _same_source(trained, _files(opened))
    if like is not None or not SOURCES:
        return None
    files = _files(opened)
    found = [each.name for each in SOURCES.all() if _is_material_of(each, files)]
    if len(found) > 1:
        raise which_one("Several sources read such files: {}.", "source", found)
    return SOURCES[found[0]] if found else None


def read(source: Source, opened: Input) -> Table:
    require_libraries(source)
    settings = settings_for(source, opened)
    paths, tables = files_to_read(source, opened)
    settings = settled(source, settings, paths, opened.monitor)
    is_sketch = opened.options.sketch and source.sketch is not None
    if is_sketch:
        parts = _stand_ins(paths, opened)
    elif not opened.options.may_download and (download := needed_download(source, settings)):
        raise NeedsDownload(download)
    else:
        parts = _read_each(source, settings, paths, opened)
    table, bag_files = _table_of(parts, opened)
    table.stand_ins = _STAND_INS * is_sketch
    if opened.is_folder:
        ids = next(column for column in table.columns if column.role == Role.BAG).words or []
        is_one_per_file = all(part.bags is None for part in parts.values())
        names = BagNames(ids, bag_files if is_one_per_file else None)
        labels = label_columns(tables, bag_column(ids, 1), opened, names) if tables else []
        folder.add_labels(table, labels, bag_files, opened)
    opened.found.source = UsedSource(source.name, settings, SOURCES.package_of(source.name))
    opened.found.unit = source.unit
    return table


def files_to_read(source: Source, opened: Input) -> tuple[list[Path], list[Path]]:
    """The material, and the label tables of a folder."""
    if not opened.is_folder:
        return [opened.path], []
    files = _files(opened)
    opened.inventory.holds_files(files, opened.path)
    return _material_and_label_tables(source, files, opened)


def is_own_material(source: Source, opened: Input) -> bool:
    """As opposed to a table that has its material in a column."""
    return opened.is_folder or _has_suffix(source, opened.path)


def _files(opened: Input) -> list[Path]:
    if not opened.is_folder:
        return [opened.path]
    given = {path.resolve() for path in opened.options.label_tables}
    return [path for path in files_under(opened.path, opened) if path.resolve() not in given]


def _same_source(trained: UsedSource, files: list[Path]) -> Source | None:
    """New bags may also come as features that were made earlier."""
    suffixes = set(map(suffix_of, files))
    if not suffixes.isdisjoint(_FEATURE_FILES):
        return None
    if trained.name not in SOURCES and suffixes <= {".csv"}:
        return None
    source = source_named(trained.name, trained.package)
    return source if any(_has_suffix(source, path) for path in files) else None


def _has_suffix(source: Source, path: Path) -> bool:
    name = unpacked_name(path).name if source.lists else path.name  # we unpack lists for it
    return name.lower().endswith(tuple(source.suffixes))


def _recognises(source: Source, path: Path) -> bool:
    if not _has_suffix(source, path):
        return False
    with blaming(source):
        return source.recognises is None or source.recognises(path)


def _is_material_of(source: Source, files: list[Path]) -> bool:
    """Whether its files outnumber the tables, and there are no files of features."""
    others = [suffix_of(path) for path in files if not _has_suffix(source, path)]
    if not set(others).isdisjoint(_FEATURE_FILES):
        return False
    n_own = sum(_recognises(source, path) for path in files)
    n_doubtful = len(files) - len(others) - n_own
    n_tables = sum(suffix in TABLES for suffix in others)
    # Many tables are bags, unless there is far more material than a few thumbnails for each.
    return n_own > n_doubtful + n_tables * (1 if n_tables <= _MOST_LABEL_TABLES else 10)


def settings_for(source: Source, opened: Input) -> dict[str, Any]:
    """All of the source's settings: as given, as for the training bags, or else the defaults."""
    if opened.stored and opened.stored.source:  # a reopened project's, with what was settled then
        defaults = {each.name: each.default for each in source.parameters}
        return defaults | dict(opened.stored.source.settings)
    given, trained = opened.options.source_settings, opened.training_schema.source
    inherited = trained.settings if trained and trained.name == source.name else {}
    for name in given.keys() - {each.name for each in source.parameters}:
        fact = f" is no setting of the source {source.name!r}."
        raise SettingsError(Message(Option(name), fact), name)
    settings = dict(inherited)
    # A setting may also be an option of `load` in its own right.
    for name in LOAD_OPTIONS.keys() & {each.name for each in source.parameters}:
        if (value := getattr(opened.options, name)) is not None:
            given = {**given, name: value}
    for parameter in source.parameters:
        name, usual = parameter.name, inherited.get(parameter.name, parameter.default)
        settings[name] = parameter.check(given.get(name, usual))
        if name in inherited and parameter.changes_answers and settings[name] != usual:
            fact = f" was {usual!r} for the training bags, and new bags need the same features."
            raise SettingsError(Message(Option(name), fact), name)
    return settings


def _material_and_label_tables(
    source: Source, files: list[Path], opened: Input
) -> tuple[list[Path], list[Path]]:
    paths = subfolders.chosen_files([p for p in files if _has_suffix(source, p)], opened)
    if not paths:
        fact = f"The folder has no {' or '.join(source.suffixes)} files for {source.name!r}."
        raise Question(fact, "source")
    others = [path for path in files if not _recognises(source, path)]
    listings = listings_inside(others, paths, opened)
    lists = {each.path for each in listings}
    paths = _without_companions([path for path in paths if path not in lists], opened)
    if given := opened.options.label_tables:
        return paths, given
    names = opened.decide(
        "label_tables",
        lambda: [
            folder.name_within(path, opened)
            for path in label_tables_among(listings, others, paths, opened)
        ],
    )
    return paths, [opened.path / name for name in names]


def _without_companions(paths: list[Path], opened: Input) -> list[Path]:
    """Files such as `leaf_mask.png` and `slide_label.jpg` describe another one, and are no bags."""
    contents = {path: content_of(path, opened.path) for path in paths}
    plain = {(path.parent, stem_of(path)) for path in paths}
    paths = [
        path
        for path, (_, name) in contents.items()
        if name == stem_of(path) or (path.parent, name) not in plain
    ]
    # A folder of masks may just as well be a class.
    has_masks = 0 < sum(contents[path][0] == "mask" for path in paths) < len(paths)
    may_ask = has_masks and opened.options.subfolder != ALL_FOLDERS
    if may_ask and len(choices := subfolders.rivals(paths, opened)) > 1:
        tops = list(dict.fromkeys(choice.partition("/")[0] for choice in choices))
        raise subfolders.which_folder(tops if len(tops) > 1 else choices)
    return paths


def _stand_ins(paths: list[Path], opened: Input) -> dict[Path, FileInstances]:
    """Enough to find the files' labels and groups. Noise gives rise to no warning."""
    opened.inventory.uses(Part.FILE, *paths)
    random = np.random.default_rng(0)
    return {path: FileInstances(random.random((_STAND_INS, 1))) for path in paths}


def _read_each(
    source: Source, settings: dict[str, Any], paths: list[Path], opened: Input
) -> dict[Path, FileInstances]:
    """Those of the files that have instances."""
    outcomes = read_files(source, settings, paths, opened.monitor)
    opened.inventory.uses(Part.FILE, *paths)
    bad = {path: each for path, each in outcomes.items() if isinstance(each, DataError)}
    sound = {path: each for path, each in outcomes.items() if isinstance(each, FileInstances)}
    parts = {path: part for path, part in sound.items() if np.shape(part.features)[0]}
    if not parts:
        for path, error in bad.items():
            with naming_file(_title(path, opened)):
                raise error
        said = " ".join(dict.fromkeys(each for part in sound.values() for each in part.warnings))
        raise DataError(f"The source {source.name!r} found no instances. {said}".strip())
    if empty := [_title(path, opened) for path in sound if path not in parts]:
        opened.notices.append(empty_bags_notice(empty))
    usual = Counter(map(_features_of, parts.values())).most_common(1)[0][0]
    for path in [path for path, part in parts.items() if _features_of(part) != usual]:
        bad[path] = DataError("It has other features than most of the files.")
        del parts[path]
    opened.notices += _bad_file_notices(bad, opened) + _merged_warnings(sound, opened)
    return parts


def _bad_file_notices(bad: dict[Path, DataError], opened: Input) -> list[str]:
    causes = [(_title(path, opened), str(error)) for path, error in bad.items()]
    notices: list[str] = [BAD_FILE(file=f, cause=cause) for f, cause in causes[:_MOST_EXPLAINED]]
    if others := [name for name, _ in causes[_MOST_EXPLAINED:]]:
        notices.append(MORE_BAD_FILES(files=listed(others, 50, 80)))
    return notices


def _merged_warnings(parts: dict[Path, FileInstances], opened: Input) -> list[str]:
    """Each once, and with the names of its files unless it holds for all."""
    files = defaultdict(list)
    for path, part in parts.items():
        for warning in dict.fromkeys(part.warnings):
            files[warning].append(_title(path, opened))
    return [
        warning if len(names) == len(parts) else f"{listed(names, longest=80)}: {warning}"
        for warning, names in files.items()
    ]


def _title(path: Path, opened: Input) -> str:
    return path.relative_to(opened.path).as_posix() if opened.is_folder else ""


def _features_of(part: FileInstances) -> tuple[int, tuple[str, ...]]:
    return np.shape(part.features)[1], tuple(_feature_names(part))


def _feature_names(part: FileInstances) -> list[str]:
    return [] if part.feature_names is None else list(part.feature_names)


def _table_of(by_file: dict[Path, FileInstances], opened: Input) -> tuple[Table, list[Path]]:
    """Also gives the file of each bag."""
    parts = list(by_file.values())
    matrices = [as_matrix(part.features) for part in parts]
    sizes = [matrix.shape[0] for matrix in matrices]
    ids = folder.bag_names(list(by_file), opened) if opened.is_folder else [stem_of(opened.path)]
    bags: dict[tuple[Path, str], int] = {}  # the number of each, by its file and name
    owners = [
        bags.setdefault((path, str(name)), len(bags))
        for (path, part), own, size in zip(by_file.items(), ids, sizes, strict=True)
        for name in ([own] * size if part.bags is None else part.bags)
    ]
    bag = Column(np.array(owners), [name for _, name in bags], "bag", Role.BAG, exact=True)
    table = Table.around(stack_rows(matrices), [bag, *_other_columns(parts, sizes)], declared=True)
    table.name_features(_feature_names(parts[0]))
    if any(part.tile_size for part in parts):
        table.tile_size = np.repeat([part.tile_size or np.nan for part in parts], sizes)
    if not opened.archives:  # whose files are gone once they have been read
        table.files = np.array([str(path.absolute()) for path, _ in bags], object)[owners]
    return table, [path for path, _ in bags]


def _other_columns(parts: list[FileInstances], sizes: list[int]) -> list[Column]:
    def joined(lists: Sequence[Sequence[Any] | None], **details: Any) -> Column:
        values: list[Any] = []
        for each, size in zip(lists, sizes, strict=True):
            values += [None] * size if each is None else list(each)
        return Column.of(values, **details)

    columns = []
    if any(part.names is not None for part in parts):
        columns.append(joined([part.names for part in parts], name="instance", role=Role.INSTANCE))
    points = [part.coordinates for part in parts if part.coordinates is not None]
    if len(points) == len(parts):
        columns += coordinate_columns(np.concatenate(points))
    for name in dict.fromkeys(name for part in parts for name in part.carried):
        columns.append(joined([p.carried.get(name) for p in parts], name=name, role=Role.CARRY))
    for name in dict.fromkeys(name for part in parts for name in part.bag_columns):
        columns.append(joined([p.bag_columns.get(name) for p in parts], name=name, per_bag=True))
    return columns
