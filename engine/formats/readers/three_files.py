"""Features, bag ids and labels in three files side by side."""

import re
from pathlib import Path

import numpy as np

from engine.data.matrices import densified
from engine.formats.applying.features import numbers_of, side_by_side
from engine.formats.arrays.streaming import table_around
from engine.formats.arrays.variables import is_matrix, is_vector, oriented, per_instance, vector
from engine.formats.errors import naming_file
from engine.formats.guessing.roles import guess_roles
from engine.formats.inputs import Input, is_hidden, stem_of, suffix_of
from engine.formats.inventory import Part, only_fit
from engine.formats.options import Options, Role
from engine.formats.text.column_names import name_suggests, normalized
from engine.formats.text.table import Column, Table
from engine.runtime.arrays import Matrix
from engine.runtime.errors import DataError
from . import delimited, matlab, numpy_files
from .folders.listing import files_under
from .label_tables.joining import label_columns

_SUFFIXES = (".csv", ".tsv", ".txt", ".dat", ".data", ".npy", ".mat")
_PARTS = {
    "labels": r"(?:bag|instance)?(?:labels?|classes|targets?)|^y|y$",
    "ids": r"bag(?:ids?|s|index|names?)?|ids?",
    "data": r"data|features?|instances|^x|x$",
}
# MILpy's names. Its bagI holds the labels, and what follows the names differs from file to file.
_MILPY = {"labels": r"bagi(?![a-z])", "ids": r"bag2?(?![a-z])", "data": r"x(?![a-z])"}


def _parts_of(path: Path) -> list[tuple[str, str]]:
    """Each part that a file's name could mean, with the rest of the name."""
    name = normalized(stem_of(path))
    if suffix_of(path) not in _SUFFIXES or is_hidden(path.name):
        return []
    return [
        (part, name[: match.start()] + name[match.end() :])
        for part, pattern in _PARTS.items()
        for match in re.finditer(pattern, name)
    ]


def _find_files(source: Input) -> dict[str, Path] | None:
    if not source.is_folder and not _parts_of(source.path):
        return None
    sets: dict[str, dict[str, Path]] = {}
    try:
        paths = sorted((source.path if source.is_folder else source.path.parent).iterdir())
    except OSError:
        return None
    milpy = {
        part: [p for p in paths if suffix_of(p) == ".mat" and re.match(start, stem_of(p), re.I)]
        for part, start in _MILPY.items()
    }
    is_among = source.is_folder or [source.path] in milpy.values()
    if is_among and all(len(found) == 1 for found in milpy.values()):
        return {part: found[0] for part, found in milpy.items()}
    for path in sorted(paths, key=lambda path: path.name != source.path.name):
        for part, rest in _parts_of(path):
            sets.setdefault(rest, {}).setdefault(part, path)
    found = [
        files
        for files in sets.values()
        if {"data", "ids"} <= set(files)
        and len(set(files.values())) == len(files)
        and (source.is_folder or source.path.name in [path.name for path in files.values()])
    ]
    return found[0] if len(found) == 1 else None


def recognises(source: Input) -> bool:
    """Names locate the files; a lone column of ids confirms them."""
    files = _find_files(source)
    if files is None or source.options.bag not in (None, "bag"):
        return False
    try:
        ids = _vector(files["ids"], source)
        if ids is None or not ids.is_discrete:
            return False
        if source.path.name != files["data"].name or numpy_files.recognises(source):
            return True
        if matlab.recognises(source):
            return len(matlab.arrays_in(source.aside(source.path))) == 1
        table = delimited.read(source.aside(source.path))
    except DataError:
        return False
    # A table that is complete in itself needs no neighbours.
    if any(name_suggests(c.name, Role.BAG) or c.is_text for c in table.columns[:3]):
        return False
    fits = len(ids.values) in (table.n_rows, len(table.columns))
    return fits or guess_roles(table, Options()).question is not None


def read(source: Input) -> Table:
    files = _find_files(source)
    assert files is not None
    bag = _vector(files["ids"], source)
    assert bag is not None
    bag.name, bag.role = "bag", Role.BAG
    if source.is_folder:
        source.inventory.holds_files(list(files_under(source.path, source)), source.path)
    source.inventory.uses(Part.FILE, *files.values())
    with naming_file(files["data"].name):
        matrix, names = _matrix(source.beside(files["data"]))
    if len(bag.values) not in matrix.shape:
        raise DataError(
            f"{files['ids'].name} has {len(bag.values):,} bag ids, but {files['data'].name} has "
            f"{matrix.shape[0]:,} rows and {matrix.shape[1]:,} columns."
        )
    features = oriented(matrix, len(bag.values), source)
    table = table_around(features, [bag, *_labels(files.get("labels"), bag, source)], source)
    if features is matrix:
        table.name_features(names)
    source.notices.append(f"Read {', '.join(path.name for path in files.values())} together.")
    return table


def _labels(path: Path | None, bag: Column, source: Input) -> list[Column]:
    if path is None:
        return []
    labels = _vector(path, source, (len(bag.values), bag.n_distinct))
    if labels is None:
        return _several_labels(path, bag, source) or label_columns([path], bag, source)
    if len(labels.values) not in (len(bag.values), bag.n_distinct):
        raise DataError(
            f"{path.name} has {len(labels.values):,} labels for {bag.n_distinct:,} bags "
            f"of {len(bag.values):,} instances."
        )
    return [per_instance(labels, bag, source, name="label", role=Role.LABEL)]


def _several_labels(path: Path, bag: Column, source: Input) -> list[Column]:
    """A matrix of marks, with a column for each label and none for the bags' names."""
    try:
        matrix, names = _matrix(source.aside(path, Options(encoding=source.options.encoding)))
    except DataError:
        return []
    lengths = (len(bag.values), bag.n_distinct)
    marks = densified(matrix[:]) if matrix.shape[0] in lengths else densified(matrix[:]).T
    if len(marks) not in lengths or not np.isin(marks, (-1, 0, 1)).all():
        return []
    names = names if len(names) == marks.shape[1] else [None] * marks.shape[1]
    return [
        per_instance(Column.of(values), bag, source, name=name or f"label_{j}", per_bag=True)
        for j, (name, values) in enumerate(zip(names, marks.T, strict=True), 1)
    ]


def _vector(path: Path, source: Input, lengths: tuple[int, ...] = ()) -> Column | None:
    """The file's only row or column."""
    file = source.aside(path, Options(encoding=source.options.encoding))
    with naming_file(path.name):
        if numpy_files.recognises(file):
            array = numpy_files.read_npy(file)
            return vector(array) if array.size == max(array.shape, default=0) else None
        if matlab.recognises(file):
            values = list(matlab.arrays_in(file).values())
            return vector(values[0]) if len(values) == 1 and is_vector(values[0]) else None
        if b"\n" not in file.text.strip():
            file.options = Options(header=False)
        table = delimited.read(file)
    columns = [column for column in table.columns if column.name != ""]
    if len(columns) == 1:
        column = columns[0].as_text()
        one_more = len(column.values) not in lengths and len(column.values) - 1 in lengths
        if one_more and np.count_nonzero(column.codes == 0) == 1:  # a header, though it is text
            return Column(column.values[1:], column.words)
        return column
    return Column.of([column.cell(0) for column in columns]) if table.n_rows == 1 else None


def _matrix(source: Input) -> tuple[Matrix, list[str | None]]:
    if numpy_files.recognises(source):
        array = numpy_files.locate_npy(source)
        if array.ndim != 2:
            raise DataError(f"The features must be 2-D, but are {array.ndim}-D.")
        return array, []
    if matlab.recognises(source):
        variables = matlab.arrays_in(source)
        if not (fits := [name for name, value in variables.items() if is_matrix(value)]):
            raise DataError("There are no features.")
        source.used_options.add("variable")
        wanted = source.options.variable or ("X" if "X" in fits else None)
        name = only_fit(fits, "variable", "Any of {} could hold the features.", wanted)
        source.inventory.uses(Part.VARIABLE, name)
        return variables[name], []
    table = delimited.read(source)
    kept = [j for j, column in enumerate(table.columns) if j or column.name != ""]
    if not kept:
        raise DataError("There are no features.")
    return side_by_side([numbers_of(table, j) for j in kept]), [table.columns[j].name for j in kept]
