"""Reads and writes bags.

    file -> Input -> readers -> Table -> guessing -> Schema -> applying -> BagSet

A reader only turns its format into columns. Roles, labels and missing values are then handled
once for all formats, and what is left over is named: see `inventory`.
What a reader has to guess goes through `Input.decide`, and so into the `Schema` too.
Importing this package loads neither pandas nor SciPy.
"""

import inspect
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from engine.data.bags import BagSet, as_bags
from engine.data.schema import Schema
from engine.runtime.monitor import Monitor
from .errors import Question
from .options import Options, documented_options

__all__ = ["Question", "load", "save"]


def load(data: Any, /, *, monitor: Monitor | None = None, **options: Any) -> BagSet:
    """Read bags from a file, a folder or a pandas DataFrame.

    The format and the columns' roles are recognised by content, so every option may be left out.
    A column is given by its name, or by its number counted from 1. Several may also be written
    as "3,5-8".

    Parameters
    ----------
    data : str, path or pandas.DataFrame
        ARFF, CSV and other text tables, .xlsx, C4.5, sparse text, MATLAB, .npy, .npz, .pt, HDF5,
        AnnData, Parquet or R, each perhaps packed with gzip, bzip2, xz or zip; or a folder with a
        file per bag; or raw material for an installed `Source`.
        A table or DataFrame has a row per instance.
    monitor : Monitor, optional
        Shows the progress, and lets another thread stop the reading.
    {options}

    Returns
    -------
    BagSet
        The bags in the order of the file. Its `warnings` tell what was guessed or left out.

    Raises
    ------
    DataError
        If the file is missing, damaged or too large, or if its content leaves doubt. The message
        then names the option to pass.
    SettingsError
        If an option is unknown or has an impossible value.

    Examples
    --------
    >>> import milgui, pandas
    >>> table = pandas.DataFrame(
    ...     {"drug": ["a", "a", "b"], "active": [1, 1, 0], "mass": [1.5, 2.5, 4.0]}
    ... )
    >>> bags = milgui.load(table, bag="drug", label="active")
    >>> bags.sizes.tolist(), bags.labels.tolist(), bags.feature_names
    ([2, 1], [1, 0], ('mass',))
    """
    from .draft import Draft

    checked, monitor = Options.checked(options), monitor or Monitor(traced=False)
    draft = Draft.read(data, checked, monitor)
    return draft.bags(draft.guess(checked), checked, monitor)


load.__doc__ = inspect.cleandoc(load.__doc__ or "").replace("{options}", documented_options())


def reload(path: Path, schema: Schema, options: Mapping[str, Any], monitor: Monitor) -> BagSet:
    """Read a file exactly as when `load` gave this schema for these options."""
    from .draft import Draft

    checked = Options.checked(options).following(schema)
    return Draft.read(path, checked, monitor, schema).bags_by(schema, checked, monitor)


def save(
    data: BagSet,
    path: str | os.PathLike[str],
    *,
    monitor: Monitor | None = None,
    like: BagSet | None = None,
) -> None:
    """Write bags to a file, from which `load` reads the same values to the last bit.

    Parameters
    ----------
    data : BagSet or list of arrays
        The bags. Names, labels, groups, instance labels and coordinates are written too.
    path : str or path
        Its suffix chooses the format: .arff (relational), .csv or .npz. Add .gz to compress.
        An existing file is replaced only once the new one is complete.
    monitor : Monitor, optional
        Shows the progress, and lets another thread stop the writing.
    like : BagSet, optional
        The training bags, if these are test bags. ARFF then declares their classes, as Weka needs.

    Raises
    ------
    DataError
        If the suffix is unknown, the file cannot be written, or the format cannot hold the bags:
        CSV needs distinct bag names, and ARFF distinct feature names.

    Examples
    --------
    >>> import milgui, tempfile
    >>> bags = milgui.BagSet.from_bags([[[1.5], [2.5]], [[4.0]]], ["yes", "no"])
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     milgui.save(bags, f"{folder}/bags.arff")
    ...     milgui.load(f"{folder}/bags.arff").labels.tolist()
    ['yes', 'no']
    """
    from .writers.registry import write

    write(as_bags(data), Path(path), monitor or Monitor(traced=False), like)
