"""`milgui train`."""

from argparse import ArgumentParser, Namespace
from dataclasses import replace
from typing import Any

from engine.data.targets import AS_NUMBERS
from engine.evaluation.protocols import (
    LeaveOneOut,
    NewBags,
)
from engine.exports.report import settings_text
from engine.methods.registry import METHODS
from engine.runtime.errors import SettingsError
from engine.runtime.limits import check_memory
from engine.storage.model import MODEL_SUFFIX, require_saveable, save_model, train
from .forecasting import look_ahead
from .load_options import origin_from, read_aloud
from .method_options import job_from
from .outputs import (
    check_target,
)
from .terminal import plain, print_json, say, with_progress


def add_command(commands: Any) -> ArgumentParser:
    parser: ArgumentParser = commands.add_parser(
        "train", help="learn from all labelled bags, and save the model"
    )
    parser.add_argument("file", metavar="FILE")
    parser.add_argument(
        "-o", "--output", required=True, metavar="MODEL", help=f"usually ending in {MODEL_SUFFIX}"
    )
    parser.set_defaults(handler=_train)
    return parser


def _train(arguments: Namespace) -> int:
    if arguments.scheduler is not None and not arguments.tune:
        raise SettingsError("train needs --tune for --scheduler: a cluster does only its tuning.")
    check_target(arguments.output, [arguments.file, *(arguments.load_labels or ())])
    origin = origin_from(arguments, arguments.file)
    job = job_from(arguments, read_aloud(origin), LeaveOneOut())
    require_saveable(job)
    check_memory(job.data.bytes_to_gather, "A model holds its training bags, so saving it")
    look_ahead(replace(job, protocol=NewBags(job.data[:1])))  # which is one fit
    model, notes = with_progress(
        lambda monitor: (train(job, monitor, options=origin.options), monitor.notes)
    )
    for note in [AS_NUMBERS] * (job.is_regression and job.task is None) + list(notes):
        say(f"Warning: {note}")
    with_progress(lambda monitor: save_model(model, arguments.output, monitor=monitor))
    settings, count = dict(model.job.settings), len(model.job.data)
    threshold = model.rule.threshold
    if left_out := len(job.data) - count:
        say(f"Warning: Bags without a label were left out: {left_out}.")
    if arguments.json:
        print_json(
            {"model": arguments.output, "method": job.method, "settings": settings, "bags": count}
            | ({} if threshold is None else {"threshold": threshold})
        )
    else:
        label = METHODS[job.method].title
        print(f"Saved {label}, trained on {count:,} bags, as {plain(arguments.output)}")
        print(f"Settings: {settings_text(settings)}")
        if threshold is not None:
            print(f"Threshold: {threshold:.3g}")
    return 0
