"""`milgui train`."""

from argparse import ArgumentParser, Namespace
from dataclasses import replace
from typing import Any

from engine.evaluation.protocols import (
    GivenSplits,
    LeaveOneOut,
    NewBags,
)
from engine.exports.report import settings_text
from engine.runtime.errors import SettingsError
from engine.runtime.monitor import Monitor
from engine.storage.model import Model, train
from engine.storage.model_file import MODEL_SUFFIX, require_saveable, save_model
from .fold_options import read_for_folds
from .load_options import add_load_options
from .method_options import add_method_options, job_from
from .outputs import (
    check_target,
)
from .terminal import plain, print_forecast, print_json, print_rows, say, with_progress


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE")
    parser.add_argument(
        "-o",
        "--output",
        required=True,
        metavar="MODEL",
        help=f"the file to save it in, usually ending in {MODEL_SUFFIX}",
    )
    parser.add_argument(
        "--splits",
        action="append",
        metavar="FILE|COLUMN",
        help="save the model that this split validates, as `evaluate --splits` scores it",
    )
    parser.add_argument(
        "--with-test-bags",
        action="store_true",
        help="also learn from the bags that a split column marks as test",
    )
    parser.add_argument(
        "--with-examples",
        action="store_true",
        help="keep the training bags and their names in the model, for explanations",
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    add_method_options(parser)
    add_load_options(parser)
    parser.set_defaults(handler=_train, test_on=None)


def _train(arguments: Namespace) -> int:
    if arguments.scheduler is not None and not (arguments.tune or arguments.grid):
        raise SettingsError("train needs --tune for --scheduler: a cluster does only its tuning.")
    inputs = [arguments.file, *(arguments.load_labels or ()), *(arguments.splits or ())]
    check_target(arguments.output, inputs)
    origin, data = read_for_folds(arguments, arguments.file)
    protocol = GivenSplits(arguments.splits) if arguments.splits else LeaveOneOut()
    job = job_from(arguments, data, protocol)
    require_saveable(job)
    print_forecast(replace(job, protocol=NewBags(job.data[:1])))  # which is one fit

    def train_and_save(monitor: Monitor) -> tuple[Model, tuple[str, ...]]:
        model = train(job, monitor, options=origin.options, with_test_bags=arguments.with_test_bags)
        save_model(model, arguments.output, with_examples=arguments.with_examples, monitor=monitor)
        return model, monitor.notes

    model, notes = with_progress(train_and_save)
    warnings = [*job.task_notices, *notes]
    if unlabelled := int((~job.data.labelled).sum()):
        warnings.append(f"Bags without a label were left out: {unlabelled}.")
    for warning in warnings:
        say(f"Warning: {warning}")
    settings, count = dict(model.job.settings), len(model.job.data)
    threshold: Any = model.rule.threshold
    if isinstance(threshold, tuple):  # one for each of several labels
        threshold = dict(zip(model.estimator.classes_.tolist(), threshold, strict=True))
    if arguments.json:
        print_json(
            {"model": arguments.output, "method": job.method, "settings": settings, "bags": count}
            | ({} if threshold is None else {"threshold": threshold})
            | {"warnings": warnings}
        )
    else:
        label = job.declaration.title
        print(f"Saved {label}, trained on {count:,} bags, as {plain(arguments.output)}")
        print(f"Settings: {settings_text(settings)}")
        if isinstance(threshold, dict):
            print_rows([("Label", "Threshold"), *((n, f"{t:.3g}") for n, t in threshold.items())])
        elif threshold is not None:
            print(f"Threshold: {threshold:.3g}")
    return 0
