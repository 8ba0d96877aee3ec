"""The flags that choose the folds, which `evaluate` and `study` share."""

from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from engine.data.bags import BagSet
from engine.data.split_columns import split_columns
from engine.evaluation.given.sources import ColumnValue
from engine.evaluation.protocols import FOLDS, GivenSplits, KFold, LeaveOneOut
from engine.evaluation.study.design import Folding
from engine.runtime.errors import SettingsError
from engine.storage.origin import Origin
from .load_options import load_and_print_warnings, origin_from
from .terminal import say


def add_fold_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--cv",
        metavar="K|loo",
        help=f"split the bags into K folds and test on each in turn, or leave one bag out at a "
        f"time (default: {FOLDS.default})",
    )
    parser.add_argument(
        "--repeats", type=int, default=1, metavar="N", help="draw the K folds N times (default: 1)"
    )
    add_grouped_option(parser)
    parser.add_argument(
        "--splits",
        action="append",
        metavar="FILE|COLUMN",
        help="use a given split: train, val and test, or the numbers of folds. Repeat it for a "
        "file per fold or per part, or name their folder",
    )
    parser.add_argument(
        "--test-on",
        action="append",
        metavar="COLUMN=VALUE",
        help="test on the bags with this value, such as site=north, and train on the others",
    )


def add_grouped_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--grouped",
        action=BooleanOptionalAction,
        help="hold out a group's bags, and a bag's copies, all at once (default: yes)",
    )


def add_by_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--by",
        action="append",
        metavar="COLUMN",
        help="also give the scores for each value of this column, such as site; may be repeated",
    )


def folds_from(arguments: Namespace, *, for_all_files: bool = False) -> Folding:
    """In a study, each file has its own --grouped, so the folds `for_all_files` leave that open."""
    draws_folds = arguments.cv is not None or arguments.repeats != 1
    if arguments.splits:
        if draws_folds or arguments.test_on or arguments.grouped is not None:
            raise SettingsError(
                "--splits gives the folds, so it excludes --cv, --repeats, --test-on and --grouped."
            )
        return GivenSplits(arguments.splits)
    if arguments.test_on:
        if draws_folds:
            raise SettingsError("--test-on gives the test bags, so it excludes --cv and --repeats.")
        return GivenSplits(
            [ColumnValue(*pair, arguments.grouped) for pair in _tested_on(arguments)]
        )
    grouped = None if for_all_files else arguments.grouped
    folds = str(FOLDS.default) if arguments.cv is None else arguments.cv
    if folds.lower() == "loo":
        if arguments.repeats != 1:
            raise SettingsError("--repeats needs --cv K: leave-one-out has nothing to shuffle.")
        return LeaveOneOut(grouped)
    if not folds.isdecimal():
        raise SettingsError(f"--cv must be loo or a number of folds, not {folds!r}.")
    return KFold(int(folds), arguments.repeats, grouped)


def _tested_on(arguments: Namespace) -> list[tuple[str, str]]:
    pairs = []
    for text in arguments.test_on or ():
        column, _, value = text.partition("=")
        if not (column and value):
            raise SettingsError(f"--test-on takes COLUMN=VALUE, such as site=north, not {text!r}.")
        pairs.append((column, value))
    return pairs


def with_bag_columns(origin: Origin, columns: Sequence[str] | None) -> Origin:
    """Reads these columns as facts about the bags, so that they never become features."""
    if not columns or origin.path is None:
        return origin
    return replace(origin, options={**origin.options, "splits": list(dict.fromkeys(columns))})


def read_for_folds(arguments: Namespace, path: str) -> tuple[Origin, BagSet]:
    columns = [each for each in arguments.splits or () if not Path(each).expanduser().exists()]
    columns += [column for column, _ in _tested_on(arguments)]
    columns += getattr(arguments, "by", None) or ()
    origin = with_bag_columns(origin_from(arguments, path), columns)
    data = load_and_print_warnings(origin)
    if not (arguments.splits or arguments.test_on) and (names := split_columns(data)):
        say(f"The column {names[0]!r} looks like a given split. To use it, name it with --splits.")
    return origin, data
