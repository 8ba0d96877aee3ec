"""`milgui evaluate` and `milgui classify`."""

from argparse import ArgumentParser, Namespace
from typing import Any

from engine.bags import BagSet
from engine.errors import SettingsError
from engine.evaluation.protocols import FOLDS, HoldOut, KFold, LeaveOneOut, NewBags, Protocol

from .load_options import add_load_options, load_from
from .method_options import add_method_options, job_from
from .report import as_json, print_predictions, print_summary
from .terminal import print_json, say, with_progress


def add_commands(commands: Any) -> None:
    evaluate = commands.add_parser("evaluate", help="score a method by cross-validation")
    evaluate.add_argument("file", metavar="FILE")
    evaluate.add_argument(
        "--cv",
        default=str(FOLDS.default),
        metavar="loo|K",
        help="leave-one-out, or K stratified folds (default: %(default)s)",
    )
    evaluate.add_argument("--repeats", type=int, default=1, metavar="N", help="of the K folds")
    _add_common_options(evaluate)
    evaluate.set_defaults(handler=_evaluate)

    classify = commands.add_parser("classify", help="classify new bags, or one held-out bag")
    classify.add_argument("file", metavar="TRAIN")
    classify.add_argument("new", metavar="NEW", nargs="?", help="may be unlabelled")
    classify.add_argument(
        "--hold-out", type=int, metavar="INDEX", help="one bag, counted from 0, against the rest"
    )
    _add_common_options(classify)
    classify.set_defaults(handler=_classify)


def _add_common_options(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    add_method_options(parser)
    add_load_options(parser)


def _evaluate(arguments: Namespace) -> int:
    protocol: Protocol
    if arguments.cv.lower() == "loo":
        if arguments.repeats != 1:
            raise SettingsError("--repeats needs --cv K: leave-one-out has nothing to shuffle.")
        protocol = LeaveOneOut()
    elif arguments.cv.isdecimal():
        protocol = KFold(int(arguments.cv), arguments.repeats)
    else:
        raise SettingsError(f"--cv must be loo or a number of folds, not {arguments.cv!r}.")
    return _run(arguments, _read(arguments, arguments.file), protocol)


def _classify(arguments: Namespace) -> int:
    if (arguments.new is None) == (arguments.hold_out is None):
        raise SettingsError("classify needs either a file of new bags or --hold-out INDEX.")
    data = _read(arguments, arguments.file)
    if arguments.new is None:
        return _run(arguments, data, HoldOut(arguments.hold_out))
    return _run(arguments, data, NewBags(_read(arguments, arguments.new, second=True)))


def _read(arguments: Namespace, path: str, *, second: bool = False) -> BagSet:
    data = load_from(arguments, path, second=second)
    for warning in data.warnings:
        say(f"Warning: {path}: {warning}")
    return data


def _run(arguments: Namespace, data: BagSet, protocol: Protocol) -> int:
    job = job_from(arguments, data, protocol)
    from engine.evaluation.running import run

    result = with_progress(lambda monitor: run(job, monitor))
    for warning in result.warnings:
        say(f"Warning: {warning}")
    if arguments.json:
        print_json(as_json(result))
        return 0
    if isinstance(protocol, HoldOut | NewBags):
        print_predictions(result)
        print()
    print_summary(result)
    return 0
