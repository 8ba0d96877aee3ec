"""`milgui convert IN OUT`."""

from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path

from engine.data.bags import BagSet
from engine.formats import save
from engine.formats.errors import listed
from engine.storage.origin import Origin
from .load_options import add_load_options, load_origin, origin_from
from .outputs import check_target
from .terminal import plain, say, with_progress


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("source", metavar="IN", help="any file or folder that milgui reads")
    parser.add_argument("target", metavar="OUT", help="a name ending in .arff, .csv or .npz")
    parser.add_argument(
        "--like",
        metavar="TRAIN",
        help="IN holds test bags for the bags in this file: give them its features and classes",
    )
    add_load_options(parser)
    parser.set_defaults(handler=_convert)


def _only_in_npz(data: BagSet) -> list[str]:
    """The bag columns that are neither carried text nor the groups."""
    groups = None if data.groups is None else data.groups.tolist()
    return [
        name
        for name, values in data.bag_columns.items()
        if name not in data.carried
        and ["" if value is None else str(value) for value in values.tolist()] != groups
    ]


def _convert(arguments: Namespace) -> int:
    check_target(
        arguments.target, [arguments.source, arguments.like, *(arguments.load_labels or ())]
    )
    like = load_origin(Origin(Path(arguments.like))) if arguments.like else None
    origin = origin_from(arguments, arguments.source)
    data = load_origin(replace(origin, options={**origin.options, "like": like}))
    for notice in data.warnings:
        say(f"Note: {notice}")
    with_progress(lambda monitor: save(data, arguments.target, monitor=monitor, like=like))
    if ".npz" not in Path(arguments.target.lower()).suffixes and (lost := _only_in_npz(data)):
        say(f"Note: Did not write {listed(lost)}. Only .npz keeps such information about bags.")
    print(
        f"Wrote {len(data):,} bags, {data.n_instances:,} instances and "
        f"{data.n_features:,} features to {plain(arguments.target)}"
    )
    return 0
