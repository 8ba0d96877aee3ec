"""The options of `load` as command-line flags."""

from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from typing import Any

from engine.bags import BagSet
from engine.formats import load
from engine.formats.options import MISSING_CHOICES, flag

_COLUMN: dict[str, Any] = {"metavar": "COLUMN"}
_COLUMNS: dict[str, Any] = {"metavar": "COLUMN", "action": "append"}
_EITHER: dict[str, Any] = {"action": BooleanOptionalAction}
_FLAGS: dict[str, tuple[str, dict[str, Any]]] = {
    "bag": ("the column that groups rows into bags", _COLUMN),
    "label": ("the column of labels, or `none`", _COLUMN),
    "instance": ("the column that names instances, or `none`", _COLUMN),
    "instance_label": ("the column of instance labels, or `none`", _COLUMN),
    "group": ("the column that groups bags, such as the patient, or `none`", _COLUMN),
    "coordinates": ("columns that say where an instance lies", _COLUMNS),
    "keep": ("columns that are features, whatever they look like", _COLUMNS),
    "ignore": ("columns to leave out", _COLUMNS),
    "instance_positive": ("the instance label that decides a bag", {"metavar": "LABEL"}),
    "missing": ("what to do about missing values (default: refuse)", {"choices": MISSING_CHOICES}),
    "header": ("whether the first row names the columns", _EITHER),
    "delimiter": ("one character, `tab` or `blank`", {"metavar": "CHARACTER"}),
    "decimal": ("the decimal mark: a point or a comma", {"metavar": "MARK"}),
    "encoding": ("the text encoding, such as cp1251", {"metavar": "NAME"}),
    "skip_rows": ("lines to skip above the table", {"metavar": "N", "type": int}),
    "sheet": ("the worksheet, or the file inside a zip archive", {"metavar": "NAME"}),
    "variable": ("the MATLAB or HDF5 variable that holds the features", {"metavar": "NAME"}),
    "transposed": ("whether instances are stored as columns", _EITHER),
    "labels": ("a table of bag names and labels", {"metavar": "FILE"}),
}


def add_load_options(parser: ArgumentParser) -> None:
    group = parser.add_argument_group(
        "reading files",
        "Each is guessed when left out. A COLUMN is a name or a number counted from 1; "
        "several are written 3,5-8 or by repeating the option.",
    )
    for option, (explanation, details) in _FLAGS.items():
        group.add_argument(flag(option), dest=f"load_{option}", help=explanation, **details)


def load_from(
    arguments: Namespace, path: str, *, second: bool = False, like: BagSet | None = None
) -> BagSet:
    """Read `path` as the flags say.

    `second` marks the new bags of `classify`. They are read like the training bags: `like`,
    or else the file last read with these `arguments`.
    """
    options = {option: getattr(arguments, f"load_{option}") for option in _FLAGS}
    if second:
        training = getattr(arguments, "training_bags", None) if like is None else like
        return load(path, like=training, **options)
    data = arguments.training_bags = load(path, **options)
    return data
