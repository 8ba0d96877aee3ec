"""A model's file. By default it holds only what predicting needs, and no names."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from engine.data.bags import BagSet
from engine.data.stand_in import NO_EXAMPLES, Totals, is_stand_in, totals_behind
from engine.evaluation.decisions.rule import Rule, read_threshold
from engine.evaluation.job import Job
from engine.evaluation.new_bags.checks import NewBagChecks
from engine.evaluation.new_bags.familiarity import Familiarity
from engine.evaluation.protocols import LeaveOneOut
from engine.methods.contract.capabilities import SavesState
from engine.methods.contract.parameters import check_jobs
from engine.methods.contract.saved_arrays import (
    FOR_EXAMPLES,
    N_INSTANCES_HELD,
    SUPPORT_VECTORS,
    SavedArrays,
    State,
)
from engine.runtime.errors import MilError, SettingsError
from engine.runtime.monitor import ChildMonitor, Monitor
from engine.runtime.notices import NoticeKind
from engine.runtime.safe_write import PathLike
from engine.targets.target import Outputs
from engine.targets.task import PredictionTask
from .archive import Json, Reader, Refusal, Writer, reading
from .bag_codec import get_bags, put_bags
from .estimator_codec import get_estimator, put_state
from .model import Model, tell_user
from .result_codec import get_method, put_method

MODEL_SUFFIX = ".milmodel"
HOLDS_EXAMPLES = NoticeKind(
    "model_holds_examples",
    "The model holds its {bags:,} training bags ({count:,} instances), with their names and "
    "labels. Share it only with those who may see them.",
)
HOLDS_INSTANCES = NoticeKind(
    "model_holds_instances",
    "{method} compares new bags with training instances, so the model holds {count:,} of the "
    "{total:,}, without names. Share it only with those who may see their values and labels.",
)
HOLDS_SUMMARIES = NoticeKind(
    "model_holds_summaries",
    "The model keeps a summary of each bag that it compares new bags with, without names. "
    "The summary of a very small bag can show its values.",
)


def require_saveable(job: Job) -> None:
    """Ask before training, so that no work is lost."""
    if not (method := job.declaration).is_available:
        raise Refusal(method.help)
    if not method.offers(SavesState):
        raise SettingsError(f"Models of {method.title} cannot be saved or opened.", "method")


def save_model(
    model: Model, path: PathLike, *, with_examples: bool = False, monitor: Monitor | None = None
) -> None:
    """Write a model to a file that runs no code when it is opened.

    It holds only what predicting needs, and no names. Where that includes training instances, as
    in Citation KNN, a warning says how many.

    Parameters
    ----------
    model : Model
        From `train` or `load_model`.
    path : str or Path
        By custom it ends in .milmodel.
    with_examples : bool, default=False
        Also keeps the training bags and their names, so that explanations can show them.
    monitor : Monitor, optional
        Lets another thread watch or stop the work. It gets the warnings, as its `notes`.

    Raises
    ------
    MilError
        If the model could not be restored from the file. Nothing is written then.
    """
    job, watcher, writer = model.job, monitor or Monitor(traced=False), Writer()
    require_saveable(job)
    if with_examples and is_stand_in(job.data):
        raise SettingsError(NO_EXAMPLES, "with_examples")
    data = _without_other_columns(job.data)
    with ChildMonitor(watcher) as child:
        state = model.estimator._saved_state(child)
        if not with_examples:
            data = _stand_in(data, job.prediction_task)
            state = {name: each for name, each in state.items() if not name.endswith(FOR_EXAMPLES)}
        _require_restorable(job, data, state, child)
    document = {
        **put_method(job),
        "options": dict(model.options),
        "bags": put_bags(data, writer),
        "learned": put_state(state, data, writer),
        "rule": {"sigmoids": writer.put(model.rule.sigmoids), "threshold": model.rule.threshold},
        "checks": _put_checks(model.checks, writer),
    }
    writer.write(path, "model", document, watcher)
    tell_user(_privacy_notices(job, state, with_examples), monitor)


def _stand_in(bags: BagSet, task: PredictionTask) -> BagSet:
    assert bags.labels is not None
    return Totals.of(bags, task.name, *task.label_totals(bags.labels)).stand_in()


def _without_other_columns(bags: BagSet) -> BagSet:
    """The reader's warnings go too, since they quote names and cells, and so do all paths."""
    schema = bags.schema and bags.schema.for_new_bags()
    return replace(bags, carried={}, bag_columns={}, warnings=(), files=None, schema=schema)


def _require_restorable(job: Job, data: BagSet, state: State, monitor: Monitor) -> None:
    held = [each for each in state.values() if isinstance(each, BagSet)]
    if any(each.is_streamed or each.n_instances == data.n_instances for each in held):
        return  # the trial would load the data, or index it all again
    try:
        job.estimator()._load_state(data, state, monitor)
    except (KeyError, ValueError) as error:
        message = f"This model was not saved, since it could not be opened again: {error!r}"
        raise MilError(message) from error


def _privacy_notices(job: Job, state: State, with_examples: bool) -> list[str]:
    total = job.data.n_instances
    if with_examples:
        return [HOLDS_EXAMPLES(bags=len(job.data), count=total)]
    if count := int(state[N_INSTANCES_HELD][0]):
        return [HOLDS_INSTANCES(method=job.declaration.title, count=count, total=total)]
    if any(name.endswith(SUPPORT_VECTORS) for name in state):
        return [HOLDS_SUMMARIES()]
    return []


def load_model(path: PathLike, *, monitor: Monitor | None = None, n_jobs: int = -1) -> Model:
    """Open a saved model. It predicts exactly as it did, and is never trained again.

    Parameters
    ----------
    path : str or Path
    monitor : Monitor, optional
        Lets another thread watch or stop the work.
    n_jobs : int, default=-1
        The number of threads that the model will use; -1 is every core.

    Returns
    -------
    Model
        As from `train`. Unless it was saved with its examples, `job.data` holds no values or
        names: it has the true totals, and serves as `like` for `load`.
    """
    check_jobs(n_jobs)  # inside `reading`, its error would be blamed on the file
    with reading(path, "model", monitor or Monitor(traced=False)) as reader:
        document = reader.document
        data = get_bags(document["bags"], reader)
        if totals := totals_behind(data):
            data = totals.stand_in(Path(path).stem)
        job = get_method(document, data, LeaveOneOut(), n_jobs=n_jobs)
        require_saveable(job)
        estimator = get_estimator(document["learned"] or {}, job, reader)
        rule = _get_rule(document["rule"], job, estimator._outputs, reader)
        return Model(
            job, estimator, document["options"], rule, _get_checks(document["checks"], job, reader)
        )


def _put_checks(checks: NewBagChecks, writer: Writer) -> Json:
    arrays = checks.familiarity.arrays() if checks.familiarity else {}
    return {
        "familiarity": {name: writer.put(array) for name, array in arrays.items()},
        "margin": checks.margin,
    }


def _get_checks(stored: Json, job: Job, reader: Reader) -> NewBagChecks:
    arrays = SavedArrays({name: reader.get(each) for name, each in stored["familiarity"].items()})
    return NewBagChecks(
        Familiarity.restored(arrays, job.data.n_features) if arrays else None,
        None if stored["margin"] is None else float(stored["margin"]),
    )


def _get_rule(stored: Json, job: Job, outputs: Outputs, reader: Reader) -> Rule:
    sigmoids, threshold = reader.get(stored["sigmoids"]), stored["threshold"]
    if (sigmoids is not None, threshold is None) != (job.calibrate, job.threshold is None):
        raise ValueError("the calibration or the threshold is missing")
    count = outputs.n_decisions
    if sigmoids is not None and (sigmoids.shape != (count, 2) or not np.isfinite(sigmoids).all()):
        raise ValueError("the calibration does not fit the classes")
    if isinstance(threshold, list) and not (outputs.are_independent and len(threshold) == count):
        raise ValueError("the thresholds do not fit the labels")
    return Rule(sigmoids, None if threshold is None else read_threshold(threshold))
