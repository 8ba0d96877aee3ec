"""Data frames with a row per instance: from pandas, or in Parquet and R files.

The libraries for those files are large, so they are installed on request.
"""

import importlib
import warnings
from typing import Any

import numpy as np
import pandas as pd

from engine.formats.errors import NoRows, check_columns, check_free_memory, damaged
from engine.formats.inputs import Input, suffix_of
from engine.formats.inventory import Part, only_fit
from engine.formats.text.table import Column, Table
from engine.runtime import limits
from engine.runtime.errors import DataError

_R_DATA = (b"RDX2\n", b"RDX3\n", b"RDA2\n", b"RDA3\n")
_R_OBJECT = (b"X\n\0\0\0\2", b"X\n\0\0\0\3")
_VALUE_BYTES = 24  # in the library's own form, in pandas and in the bags


def recognises(source: Input) -> bool:
    if suffix_of(source.path) == ".rds" and source.head.startswith((b"A\n2\n", b"A\n3\n")):
        return True
    return source.head.startswith((b"PAR1\x15", *_R_DATA, *_R_OBJECT))


def read(source: Input) -> Table:
    source.monitor.report(f"Reading {source.path.name}")
    frame = _parquet(source) if source.head.startswith(b"PAR1") else _r_frame(source)
    if frame.empty:
        raise NoRows("There are no rows of data.")
    return table_of(frame)


def _library(module: str, kind: str, extra: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise DataError(
            f"This is {kind}, which needs the library {module.partition('.')[0]}. Install it with "
            f'pip install ".[{extra}]" in milgui\'s folder, or save the table as CSV.'
        ) from error


def _parquet(source: Input) -> Any:
    parquet = _library("pyarrow.parquet", "a Parquet file", "parquet")
    with source.open() as file, damaged("Parquet file"):
        stored = parquet.ParquetFile(file)
        about = stored.metadata
        limits.check_rows(about.num_rows)
        check_columns(about.num_columns)
        groups = [about.row_group(number) for number in range(about.num_row_groups)]
        count = sum(
            group.column(j).num_values for group in groups for j in range(group.num_columns)
        )
        source.unpack_limit.add(max(count, sum(group.total_byte_size for group in groups)))
        check_free_memory(_VALUE_BYTES * count)
        return _with_vectors_spread(stored.read(use_threads=False).to_pandas())


def _with_vectors_spread(frame: Any) -> Any:
    """A column that holds each row's embedding becomes a column for each of its numbers."""
    parts = []
    for name, values in frame.items():
        cells: list[Any] = values.tolist() if values.dtype == object else [None]
        is_vector = all(isinstance(c, np.ndarray) and c.dtype.kind in "biuf" for c in cells)
        if is_vector and len({cell.shape for cell in cells}) == 1:
            names = [f"{name}_{number}" for number in range(1, len(cells[0]) + 1)]
            values = pd.DataFrame(np.stack(cells), frame.index, names)
        parts.append(values)
    return pd.concat(parts, axis=1) if any(part.ndim == 2 for part in parts) else frame


def _r_frame(source: Input) -> Any:
    rdata = _library("rdata", "a file of R", "r")
    is_single = not source.head.startswith(_R_DATA)
    check_free_memory(4 * len(source.content))
    # It warns of classes that it does not know, such as a tibble's, and reads what they extend.
    with damaged("R file"), warnings.catch_warnings(action="ignore"):
        parsed = rdata.parser.parse_data(source.content, extension=".rds" if is_single else ".rda")
        found = rdata.conversion.convert(parsed, default_encoding="utf-8")
    objects = {str(k): v for k, v in found.items()} if isinstance(found, dict) else {"data": found}
    frames = [name for name, value in objects.items() if isinstance(value, pd.DataFrame)]
    if not frames:
        raise DataError("It holds no data frame. In R, convert it with as.data.frame(...).")
    source.used_options.add("variable")
    wanted = source.options.variable if len(objects) > 1 else None
    name = only_fit(frames, "variable", "There are several data frames: {}.", wanted)
    source.inventory.holds(Part.VARIABLE, objects)
    source.inventory.uses(Part.VARIABLE, name)
    return objects[name]


def table_of(frame: Any) -> Table:
    if frame.empty:
        raise DataError("The DataFrame is empty.")
    index = frame.index
    levels = [
        (name, index.get_level_values(level))
        for level, name in enumerate(index.names)
        if name not in frame.columns
        and (name is not None or index.nlevels > 1 or _could_name_bags(index))
    ]
    numbered = list(frame.columns) == list(range(frame.shape[1]))
    series = [(None if numbered else name, values) for name, values in frame.items()]
    return Table([_column(name, values) for name, values in levels + series])


def _could_name_bags(index: Any) -> bool:
    # Whole numbers repeat in the index of any frames that were concatenated.
    return not index.is_unique and not pd.api.types.is_numeric_dtype(index)


def _column(name: Any, values: Any) -> Column:
    title = None if name is None else str(name)
    if isinstance(values.dtype, np.dtype) and values.dtype.kind in "biuf":
        return Column.of(values.to_numpy(), name=title)
    items = values.to_numpy(dtype=object, na_value=None).tolist()
    if any(isinstance(item, np.ndarray | list) for item in items):
        raise DataError(
            f"Column {title!r} holds arrays. Give a row per instance and a column per feature, "
            "or use BagSet.from_bags."
        )
    known = [None if isinstance(item, str) and item in ("", "?") else item for item in items]
    return Column.of(known, name=title, decimal=".")
