"""The formats that can be read, in the order in which they are tried."""

from dataclasses import replace
from typing import Protocol

from engine.formats.errors import Question
from engine.formats.guessing.list_columns import listed_column, starts_with_header
from engine.formats.inputs import Input
from engine.formats.text.table import Table
from engine.runtime.errors import DataError
from . import (
    anndata,
    archive,
    arff,
    c45,
    data_frame,
    delimited,
    hdf5,
    listed_material,
    matlab,
    numpy_files,
    raw_material,
    sparse_text,
    tensors,
    three_files,
    workbook,
)
from .folders import folder
from .unreadable import refuse_unreadable


class Reader(Protocol):
    """A module that reads one format."""

    def recognises(self, source: Input) -> bool: ...
    def read(self, source: Input) -> Table: ...


# Schemas store these names.
BINARY_READERS: dict[str, Reader] = {
    "three files": three_files,
    "folder": folder,
    "matlab": matlab,
    "anndata": anndata,
    "hdf5": hdf5,
    "tensors": tensors,
    "numpy": numpy_files,
    "workbook": workbook,
    "data frame": data_frame,
}
TEXT_READERS: dict[str, Reader] = {
    "arff": arff,
    "sparse text": sparse_text,
    "c45": c45,
    "delimited": delimited,
}
READERS = BINARY_READERS | TEXT_READERS
_ARCHIVE = "archive"


def read_table(source: Input) -> Table:
    plugin = raw_material.source_for(source)
    if plugin and plugin.lists is None:
        return raw_material.read(plugin, source)
    if plugin and raw_material.is_own_material(plugin, source) and not source.members:
        return listed_material.from_files(plugin, source)
    table = _read_format(source)
    if found := listed_column(table, source.options):
        if source.options.header is None and starts_with_header(table, *found):
            table = _read_format(source.beside(source.path, replace(source.options, header=True)))
        return listed_material.from_column(found[0], table, found[1], source)
    is_delimited = "delimiter" in source.used_options and not table.structured
    if is_delimited and len(table.columns) == 1:  # do not ask which column is the bag
        raise Question(
            "This is no table: it has one column, where bags need a name and a feature.",
            "delimiter",
            advice="If it has more, name what separates them with --delimiter.",
        )
    return table


def read_frame(frame: object, source: Input) -> Table:
    table = data_frame.table_of(frame)
    if found := listed_column(table, source.options):
        return listed_material.from_column(found[0], table, found[1], source)
    return table


def _read_format(source: Input) -> Table:
    refuse_unreadable(source)
    name = source.decide(
        "format",
        lambda: _format_of(source),
        lambda stored: stored in READERS and READERS[stored].recognises(source),
    )
    if name == _ARCHIVE:
        return archive.read_unpacked(source, read_table)
    return READERS[name].read(source)


def _format_of(source: Input) -> str:
    for name, reader in BINARY_READERS.items():
        if reader.recognises(source):
            return name
    if any(name.endswith("data.pkl") for name in source.members):
        raise DataError(f"This is {tensors.OTHER_PICKLE}.")
    if "content.xml" in source.members:
        raise DataError("This is an OpenDocument file. Save it as .xlsx or CSV.")
    if source.members:
        return _ARCHIVE
    return next(name for name, reader in TEXT_READERS.items() if reader.recognises(source))
