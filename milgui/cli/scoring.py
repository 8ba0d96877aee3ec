"""`milgui evaluate` and `milgui classify`."""

from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path

from engine.data.bags import BagSet
from engine.evaluation.protocols import (
    HoldOut,
    NewBags,
    Protocol,
)
from engine.evaluation.result import Result
from engine.runtime.errors import SettingsError
from engine.storage.archive import kind_of
from engine.storage.model_file import load_model
from engine.storage.origin import Origin
from .fold_options import (
    add_by_option,
    add_fold_options,
    add_grouped_option,
    folds_from,
    read_for_folds,
    with_bag_columns,
)
from .load_options import add_load_options, load_and_print_warnings, origin_from, second_origin_from
from .method_options import add_method_options, job_from, method_flags_given
from .outputs import (
    add_output_options,
    check_bags,
    check_outputs,
    top_instances_to_print,
    write_outputs,
)
from .report import as_json, print_predictions, print_summary
from .terminal import print_forecast, print_json, say, with_progress


def add_evaluate_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE")
    add_fold_options(parser)
    _add_common_options(parser)
    parser.set_defaults(handler=_evaluate)


def add_classify_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="TRAIN", help="labelled bags, or a saved model")
    parser.add_argument("new", metavar="NEW", nargs="?", help="may be unlabelled")
    parser.add_argument(
        "--hold-out",
        type=int,
        metavar="INDEX",
        help="in place of NEW, classify this bag of TRAIN, counted from 0, from the others",
    )
    add_grouped_option(parser)
    _add_common_options(parser, two_files=True)
    parser.set_defaults(handler=_classify)


def _add_common_options(parser: ArgumentParser, *, two_files: bool = False) -> None:
    add_by_option(parser)
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    add_method_options(parser)
    add_load_options(parser, two_files=two_files)
    add_output_options(parser)


def _evaluate(arguments: Namespace) -> int:
    protocol = folds_from(arguments)
    inputs = [arguments.file, *(arguments.load_labels or ()), *(arguments.splits or ())]
    check_outputs(arguments, inputs)
    origin, data = read_for_folds(arguments, arguments.file)
    return _show(arguments, _run(arguments, data, protocol), origin)


def _classify(arguments: Namespace) -> int:
    if (arguments.new is None) == (arguments.hold_out is None):
        raise SettingsError("classify needs either a file of new bags or --hold-out INDEX.")
    check_outputs(arguments, [arguments.file, arguments.new, *(arguments.load_labels or ())])
    if kind_of(arguments.file) == "model":
        return _classify_by_model(arguments)
    origin = origin_from(arguments, arguments.file)
    data = load_and_print_warnings(origin)
    if arguments.new is None:
        protocol = HoldOut(arguments.hold_out, arguments.grouped)
        return _show(arguments, _run(arguments, data, protocol), origin)
    # Even if NEW has options of its own, such as its labels, its gaps are treated like TRAIN's.
    usual = {"missing": arguments.load_missing} if arguments.load_missing else {}
    usual = {"missing": "refuse"} if arguments.new_guessed else usual
    new = with_bag_columns(second_origin_from(arguments, arguments.new, data, usual), arguments.by)
    return _show(
        arguments, _run(arguments, data, NewBags(load_and_print_warnings(new))), origin, new
    )


def _classify_by_model(arguments: Namespace) -> int:
    if arguments.new is None:
        raise SettingsError("A model has seen all its bags, so none can be held out of it.")
    if flags := method_flags_given(arguments):
        raise SettingsError(f"A model's settings are fixed, so {flags[0]} cannot be given.")
    if arguments.scheduler is not None:
        raise SettingsError("A model classifies on this computer, so --scheduler cannot be given.")
    model = with_progress(
        lambda monitor: load_model(arguments.file, monitor=monitor, n_jobs=arguments.jobs)
    )
    new = second_origin_from(arguments, arguments.new, model.job.data, model.options)
    new = with_bag_columns(new, arguments.by)
    check_bags(arguments, bags := load_and_print_warnings(new))
    choices = {"threshold": arguments.threshold, "by": arguments.by or ()}
    result = with_progress(partial(model.classify, bags, **choices))
    return _show(arguments, result, Origin(Path(arguments.file)), new)


def _run(arguments: Namespace, data: BagSet, protocol: Protocol) -> Result:
    job = job_from(arguments, data, protocol, arguments.by or ())
    check_bags(arguments, protocol.new if isinstance(protocol, NewBags) else data)
    from engine.evaluation.running import run

    print_forecast(job)
    return with_progress(partial(run, job))


def _show(arguments: Namespace, result: Result, origin: Origin, new: Origin | None = None) -> int:
    for warning in result.warnings:
        say(f"Warning: {warning}")
    # The files first, since a closed pipe would end the program; but a refused one loses nothing.
    tops = []
    try:
        write_outputs(arguments, result, origin, new)
        tops = top_instances_to_print(arguments, result)
    finally:
        if arguments.json:
            print_json(as_json(result, tops))
        else:
            if isinstance(result.job.protocol, HoldOut | NewBags):
                print_predictions(result, tops)
                print()
            print_summary(result)
    return 0
