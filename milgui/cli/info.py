"""`milgui info`."""

from argparse import ArgumentParser, Namespace

from engine.data.label_counts import label_counts
from engine.inspection.diagnostics import diagnose
from engine.targets.registry import task_for
from .load_options import add_load_options, load_from
from .terminal import plain, print_json, print_rows


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    add_load_options(parser)
    parser.set_defaults(handler=_info)


def _info(arguments: Namespace) -> int:
    data = load_from(arguments, arguments.file)
    counts = {"bags": len(data), "instances": data.n_instances, "features": data.n_features}
    warnings = [*data.warnings, *diagnose(data)]
    if arguments.json:
        print_json({**counts, **label_counts(data), "warnings": warnings})
        return 0
    rows = [(name.capitalize(), f"{count:,}") for name, count in counts.items()]
    rows.append(task_for(data).reporter.describe_labels(data))
    if data.groups is not None:
        rows.append(("Groups", f"{len(set(data.groups.tolist()) - {''}):,}"))
    if data.bag_columns:
        rows.append(("Bag columns", plain(", ".join(data.bag_columns))))
    print_rows(rows)
    for warning in warnings:
        print(f"Warning: {plain(warning)}")
    return 0
