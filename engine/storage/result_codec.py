"""Jobs, results and grids in an archive. Their bags are referred to by number."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from engine.data.bags import BagSet
from engine.data.balanced_splits import BalancedSplits, LabelBalancedSplits
from engine.data.folds import group_numbers
from engine.data.splits import Splits
from engine.evaluation.decisions.rule import read_threshold
from engine.evaluation.job import Job
from engine.evaluation.protocols import GivenSplits, HoldOut, KFold, LeaveOneOut, NewBags, Protocol
from engine.evaluation.result import Result
from engine.evaluation.tuning.grid import Grid
from engine.evaluation.units import Units
from engine.methods.contract.live import (
    BIN_WEIGHTS,
    FOLDS,
    KERNEL,
    SAMPLING_ERROR,
    KernelPicture,
    SamplingError,
    WeightDistribution,
)
from engine.methods.resolving import package_of, stored_method
from engine.runtime.arrays import Array, Ints
from engine.runtime.counters import N_COUNTERS, Counter, Work
from engine.targets.answers import Answers
from engine.targets.blend import Blend, Standing
from engine.targets.registry import TASKS, name_if_needed
from .archive import Json, Reader, Writer
from .estimator_codec import get_estimator, put_state
from .notice_codec import get_warnings, put_warnings
from .split_codec import get_given, put_given

_PROTOCOLS: dict[str, Callable[..., Protocol]] = {
    "hold-out": HoldOut,
    "leave-one-out": LeaveOneOut,
    "k-fold": KFold,
}
# By name, so that adding a counter does not shift the columns of older files.
_COUNTERS = [counter.name.lower() for counter in Counter if counter < Counter.STOP_DEPTHS] + [
    f"stop_depth_{index}" for index in range(N_COUNTERS - Counter.STOP_DEPTHS)
]
_METHOD = ("method", "settings", "positive_label", "seed", "calibrate", "threshold")
_ANSWERS = ("codes", "probabilities", "scores", "votes")


def put_method(job: Job) -> Json:
    """What a model keeps of its job, and so without the data and the protocol."""
    stored = {name: getattr(job, name) for name in (*_METHOD, "task")}
    stored["package"] = package_of(job.declaration)
    stored["resolved_task"] = job.prediction_task.name
    return stored | job.prediction_task.choices_to_store(job.data)


def get_method(stored: Json, data: BagSet, protocol: Protocol, **others: Any) -> Job:
    """The inverse of `put_method`. `others` are the job's remaining fields."""
    fields = {name: stored[name] for name in _METHOD}
    fields["method"] = stored_method(stored["method"], stored["settings"], stored["package"])
    task = TASKS[stored["resolved_task"]]
    fields["positive_label"] = positive = task.stored_positive_label(stored, data)
    fields["task"] = name_if_needed(task.name, data, stored["task"], positive)
    return Job(data, protocol=protocol, **fields, **others)


def put_job(job: Job, number_of: Callable[[BagSet], int]) -> Json:
    protocol: Json
    if isinstance(job.protocol, NewBags):
        protocol = {"kind": "new-bags", "data": number_of(job.protocol.new)}
    elif isinstance(job.protocol, GivenSplits):
        protocol = {"kind": "given", **put_given(job.protocol)}
    else:
        kind = next(name for name, each in _PROTOCOLS.items() if each is type(job.protocol))
        protocol = {"kind": kind, **asdict(job.protocol)}
    return {
        "data": number_of(job.data),
        **put_method(job),
        "threads": job.n_jobs,
        "tune": job.tune,
        "by": job.by,
        "protocol": protocol,
    }


def get_job(stored: Json, data: Mapping[int, BagSet]) -> Job:
    protocol = _get_protocol(stored["protocol"], data[stored["data"]], data)
    others = {"n_jobs": stored["threads"], "tune": stored["tune"], "by": stored["by"]}
    return get_method(stored, data[stored["data"]], protocol, **others)


def _get_protocol(stored: Json, bags: BagSet, data: Mapping[int, BagSet]) -> Protocol:
    details = dict(stored)
    kind = details.pop("kind")
    if kind == "given":
        return get_given(details, bags)
    return NewBags(data[details["data"]]) if kind == "new-bags" else _PROTOCOLS[kind](**details)


def put_grid(grid: Grid, number_of: Callable[[BagSet], int], writer: Writer) -> Json:
    return {
        **put_job(grid.job, number_of),
        "axes": list(grid.axes.items()),
        "accuracy": writer.put(grid.accuracy),
        "seconds": grid.seconds,
    }


def get_grid(stored: Json, data: Mapping[int, BagSet], reader: Reader) -> Grid:
    axes = {name: tuple(values) for name, values in stored["axes"]}
    return Grid(get_job(stored, data), axes, reader.get(stored["accuracy"]), stored["seconds"])


def put_result(result: Result, number_of: Callable[[BagSet], int], writer: Writer) -> Json:
    put, learned = writer.put, result.estimator._saved_state() if result.estimator else {}
    return {
        **put_job(result.job, number_of),
        "bags": put(result.bags),
        "classes": put(result.outputs.values),
        "positive": result.outputs.positive,
        "unscored": result.outputs.unscored,
        "truth": put(result.truth),
        "answers": {
            name: put(np.array([getattr(answers, name) for answers in result.repeats]))
            for name in _ANSWERS
            if getattr(result.answers, name) is not None
        },
        "blends": [answers.blend for answers in result.repeats] if result.blend else [],
        "folds": put(result.splits.folds),
        "queries": put(result.splits.queries),
        "balance": _put_balance(result.splits, writer),
        "units": put(result.units),
        "unfamiliar": put(result.unfamiliar),
        "margin": result.margin,
        "chosen": result.chosen,
        "thresholds": result.thresholds,
        "all_pairs": result.work.all_pairs,
        "counters": _COUNTERS,
        "trace": put(result.work.trace),
        "seconds": result.seconds,
        "compile_seconds": result.compile_seconds,
        "shown": _put_posted(result.posted, writer),
        "notices": put_warnings(result.warnings),
        "learned": put_state(learned, result.job.data, writer),
    }


def get_result(stored: Json, data: Mapping[int, BagSet], reader: Reader) -> Result:
    get, job = reader.get, get_job(stored, data)
    queried = job.protocol.new if isinstance(job.protocol, NewBags) else job.data
    is_arbitrary = bool(stored.get("positive_is_arbitrary"))  # not every kind has this key
    unscored = tuple(map(int, stored.get("unscored", ())))
    outputs_type = job.prediction_task.target_type.outputs_type
    classes = outputs_type(get(stored["classes"]), stored["positive"], is_arbitrary, unscored)
    stacks = [get(stored["answers"][name]) for name in _ANSWERS if name in stored["answers"]]
    repeats = tuple(
        classes.answers_type(classes.values, *parts) for parts in zip(*stacks, strict=True)
    )
    if blends := stored["blends"]:
        pairs = zip(repeats, map(_get_blend, blends), strict=True)
        repeats = tuple(replace(answers, blend=blend) for answers, blend in pairs)
    bags, truth = get(stored["bags"]), get(stored["truth"])
    splits, units = _get_splits(stored, job, reader), get(stored["units"])
    if units is None:  # the bags' groups were not known when it was saved
        units = Units.joining(group_numbers(queried, bags), bags, truth).numbers
    if not queried.ids[bags].shape == truth.shape == splits.queries.shape == units.shape:
        raise ValueError("a run does not fit its bags")
    for codes, lowest in [(truth, -1), *((answers.codes, 0) for answers in repeats)]:
        if not ((lowest <= codes) & (codes < len(classes.values))).all():
            raise ValueError("a run names classes that it lacks")
    result = Result(
        job,
        queried,
        bags,
        classes,
        truth,
        repeats,
        splits,
        units,
        Work(stored["all_pairs"], _get_trace(stored["counters"], get(stored["trace"]))),
        stored["seconds"],
        stored["compile_seconds"],
        _get_posted(stored["shown"], repeats, splits, reader),
        get_warnings(stored["notices"]),
        tuple(stored["chosen"]),
        tuple(map(read_threshold, stored["thresholds"])),
        estimator=get_estimator(stored["learned"], job, reader)
        if stored["learned"] and job.declaration.is_available
        else None,
        unfamiliar=get(stored["unfamiliar"]),
        margin=None if stored["margin"] is None else float(stored["margin"]),
    )
    return result.with_scores()  # so that damage shows now


def _get_splits(stored: Json, job: Job, reader: Reader) -> Splits:
    splits = Splits(reader.get(stored["folds"]), reader.get(stored["queries"]))
    if isinstance(job.protocol, GivenSplits):
        splits = job.protocol.folds()
    if not (balance := stored["balance"]):
        return splits
    units, dropped = reader.get(balance["units"]), reader.get(balance["dropped"])
    kind = LabelBalancedSplits if balance.get("by_label") else BalancedSplits
    return kind(splits.folds, splits.queries, units, dropped)


def _put_balance(splits: Splits, writer: Writer) -> Json | None:
    if not isinstance(splits, BalancedSplits):
        return None
    return {
        "units": writer.put(splits.units),
        "dropped": writer.put(splits.dropped),
        "by_label": splits.withholds_labels,
    }


def _get_blend(stored: list[Any]) -> Blend:
    return Blend(
        Standing(str(title), None if auc is None else float(auc), float(weight))
        for title, auc, weight in stored
    )


def _get_trace(names: list[str], stored: Array) -> Ints:
    trace = np.zeros((len(stored), N_COUNTERS), np.int64)
    for name, column in zip(names, stored.T, strict=True):
        trace[:, _COUNTERS.index(name)] = column
    return trace


def _put_posted(posted: Mapping[str, Any], writer: Writer) -> Json:
    """What the run posted for the window's live views."""
    stored: Json = {"folds": FOLDS in posted}
    if picture := posted.get(KERNEL):
        arrays = {name: writer.put(getattr(picture, name)) for name in ("matrix", "ids", "labels")}
        stored["kernel"] = {**arrays, "training_bags": picture.n_training}
    if weights := posted.get(BIN_WEIGHTS):
        stored["weights"] = {"edges": writer.put(weights.edges), "bins": writer.put(weights.bins)}
    if error := posted.get(SAMPLING_ERROR):
        stored["sampling_error"] = [writer.put(error.hashes), writer.put(error.errors)]
    return stored


def _get_posted(stored: Json, repeats: Sequence[Answers], splits: Splits, reader: Reader) -> Json:
    posted: Json = {}
    if picture := stored.get("kernel"):
        matrix, ids, labels = (reader.get(picture[name]) for name in ("matrix", "ids", "labels"))
        posted[KERNEL] = KernelPicture(matrix, ids, labels, picture["training_bags"])
    if weights := stored.get("weights"):
        edges, bins = reader.get(weights["edges"]), reader.get(weights["bins"])
        posted[BIN_WEIGHTS] = WeightDistribution(edges, bins)
    if error := stored.get("sampling_error"):
        posted[SAMPLING_ERROR] = SamplingError(*map(reader.get, error))
    if stored["folds"]:
        posted[FOLDS] = [
            (repeat, held_out, repeats[repeat].rows(np.searchsorted(splits.queries, held_out)))
            for repeat, _, held_out in splits.each_fold()
        ]
    return posted
