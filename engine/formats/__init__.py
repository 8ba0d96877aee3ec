"""Reads and writes bags.

    file -> Source -> readers -> Table -> columns (roles) -> assembly -> BagSet

A reader only turns its format into columns. Roles, labels and missing values are then handled
once for all formats, and what is left over is named: see `inventory`.
Importing this package loads neither pandas nor SciPy.
"""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from engine.data.bags import BagSet, as_bags
from engine.runtime.monitor import Monitor
from .errors import Question
from .options import Options

__all__ = ["Question", "load", "save"]

# What was done about each loaded set's missing values, which carries over to its new bags.
_MISSING_OF: WeakKeyDictionary[BagSet, str] = WeakKeyDictionary()


def load(source: Any, *, monitor: Monitor | None = None, **options: Any) -> BagSet:
    """Read bags from a file, a folder or a pandas DataFrame.

    The format and the columns' roles are recognised by content, so every option may be left out.
    A column is given by its name, or by its number counted from 1.

    Parameters
    ----------
    source : str, path or pandas.DataFrame
        ARFF, CSV and other text tables, .xlsx, C4.5, sparse text, MATLAB, .npy, .npz, .pt, HDF5,
        AnnData, Parquet or R, each perhaps packed with gzip, bzip2, xz or zip; or a folder with a
        file per bag.
        A table or DataFrame has a row per instance.
    monitor : Monitor, optional
        Shows the progress, and lets another thread stop the reading.
    bag : str or int, optional
        The column that groups the rows into bags.
    label, instance, instance_label, group : str or int, optional
        The column of bag labels, instance names, instance labels, or groups such as patients.
        "none" says that there is no such column.
    coordinates, keep, carry, ignore : str, int or list of them, optional
        Columns that say where an instance lies, that are features whatever they look like, that
        are taken along to the exports as text, or that are left out.
        Several may also be written as "3,5-8".
    splits : str, int or list of them, optional
        Columns to split the bags by, such as folds or sites. They go to `bag_columns`, and are
        never features.
    label_above : float, optional
        Makes a numeric label 1 above this value, and 0 otherwise.
    text_labels : bool, default=False
        Leaves measured labels, such as 7.50, as the text that the file has.
    instance_positive : str or int, optional
        If the labels are per instance, the one that decides its bag.
    missing : {"refuse", "drop-rows", "drop-features", "fill"}, default "refuse"
        What to do about missing values. With "fill" they stay NaN, and each model fills them
        from its own training instances. Infinite values, and text among numbers, count as missing.
    padding : {"keep", "drop"}, optional
        Whether rows of zeros that end a bag are instances. By default a mask or lengths decide.
    header : bool, optional
        Whether the first row names the columns.
    delimiter : str, optional
        One character, "tab" or "blank".
    decimal : {".", ","}, optional
        The decimal mark.
    encoding : str, optional
        The text's encoding, such as "cp1251", if it is not UTF-8, -16, -32 or cp1252.
    skip_rows : int, optional
        The number of lines above the table.
    sheet : str, optional
        The worksheet, or the file inside a zip archive.
    variable : str, optional
        The MATLAB, HDF5 or .npz variable that holds the features.
    transposed : bool, optional
        Whether arrays hold an instance in each column.
    bag_axis : {1, 2, 3}, optional
        The axis of a 3-D array that holds the bags.
    subfolder : str, optional
        The sub-folder with the features, where several hold the same bags; or "all".
    labels : str, path or list of them, optional
        A table of bag names and labels. Several are joined on the columns that they share.
    stream : bool, optional
        Whether .npy, .npz, .pt and .h5 features stay on disk. By default they do if they are large.
    like : BagSet, optional
        The training bags, if these are new bags to classify. Features are matched to theirs, and
        `missing` is by default what it was for them.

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

    checked = Options.checked(options)
    if (like := checked.like) is not None and options.get("missing") is None:
        usual = "fill" if like.has_missing else checked.missing
        checked = replace(checked, missing=_MISSING_OF.get(like, usual))
    monitor = monitor or Monitor(traced=False)
    draft = Draft.read(source, checked, monitor)
    bags = draft.bags(draft.guess(checked), checked, monitor)
    _MISSING_OF[bags] = checked.missing
    return bags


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
