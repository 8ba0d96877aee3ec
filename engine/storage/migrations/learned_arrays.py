"""Completes what a model of version 1 or 2 learned.

Those files left out all that could be worked out again from the training bags, which they held.
"""

from typing import Any

import numpy as np

from engine.data.bags import BagSet
from engine.evaluation.job import Job
from engine.methods.auto.estimator import AutoMIL, scaled_for
from engine.methods.auto.members import MEMBERS
from engine.methods.auto.model import Sample
from engine.methods.citation.base import ClassifierByVotes
from engine.methods.classic.mibox import MIBox
from engine.methods.compute.eight_bit.rounding import Grid
from engine.methods.contract.saved_arrays import (
    FOR_EXAMPLES,
    SUPPORT_VECTORS,
    Instances,
    Learned,
    SavedArrays,
    State,
    scaler_arrays,
    state_of,
)
from engine.methods.contract.training import Training
from engine.methods.famer.estimator import FAMER
from engine.methods.nsk import NSK
from engine.methods.shared.frames import restored_frame
from engine.methods.shared.grids import grid_arrays
from engine.methods.shared.instance_svm.classifier import InstanceSvm
from engine.methods.shared.kernel_classifier import KernelClassifier
from engine.methods.shared.svm import n_rows
from engine.methods.shared.vectors.classifier import VectorClassifier
from engine.methods.shared.vectors.kernels import Vectors
from engine.methods.shared.vectors.summaries import MAXIMUM, MEAN, MINIMUM, Summary
from engine.methods.stk import STK
from engine.runtime.arrays import Floats, Ints
from engine.runtime.monitor import Monitor
from engine.runtime.threads import Workers


def completed(state: State, job: Job, monitor: Monitor) -> State:
    """Today's state, from an older one and the job that has its training bags.

    The version cannot tell them apart, since a project carries over runs that it could not open.
    """
    if "scaler_fill" in state:
        return state
    estimator, bags = job.estimator(), job.data
    scaler = estimator._scaler_for(bags, monitor, will_fill=True)
    target = job.prediction_task.target(bags, np.arange(len(bags)))
    workers = Workers.of(job.n_jobs, monitor)
    training = Training(scaler.apply(bags), target, scaler, job.seed, workers)
    learned = _learned(estimator, SavedArrays(state), training)
    return state_of(learned | scaler_arrays(scaler, "scaler"))


def _learned(estimator: Any, saved: SavedArrays, training: Training) -> Learned:
    kept: Learned = {name: each for name, each in saved.items() if not isinstance(each, BagSet)}
    return kept | _left_out(estimator, saved, training)


def _left_out(estimator: Any, saved: SavedArrays, training: Training) -> Learned:
    """What today's files hold for this kind of method, and the older ones did not."""
    if isinstance(estimator, AutoMIL):
        return _of_members(saved, training)
    if isinstance(estimator, ClassifierByVotes):
        return estimator._learned_arrays(training)
    if isinstance(estimator, FAMER):
        return _of_famer(saved, training)
    if isinstance(estimator, MIBox):
        return _support_vectors(saved) | _landmarks(saved, training.bags)
    if isinstance(estimator, VectorClassifier):
        return _support_vectors(saved) | _prototypes(saved, training.bags)
    if isinstance(estimator, STK):
        return _summaries((MINIMUM, MAXIMUM), saved, training)
    if isinstance(estimator, NSK) and estimator.kernel == "linear":
        return _summaries((MEAN,), saved, training)
    if isinstance(estimator, KernelClassifier):
        return _support_bags(saved, training.bags)
    if isinstance(estimator, InstanceSvm):
        return _support_instances(saved, training.bags)
    return {}


def _of_famer(saved: SavedArrays, training: Training) -> Learned:
    """Predicting needs only the sum of the bags' coefficients."""
    per_bag = saved.take("coefficients", n_rows(training.target), len(training.bags))
    summed = per_bag.sum(axis=1, keepdims=True)
    return {"coefficients": summed, f"coefficients{FOR_EXAMPLES}": per_bag}


def _support_vectors(saved: SavedArrays) -> Learned:
    support = Vectors.of(saved.take("support", None, None))
    return _support(support, np.zeros(support.values.shape[1]))


def _support_bags(saved: SavedArrays, bags: BagSet) -> Learned:
    """Every training bag had a coefficient."""
    learned: Learned = {"support_bags": Instances.of_bags(bags, np.arange(len(bags)))}
    if "rounded" not in saved:
        return learned
    return learned | grid_arrays(Grid.of(bags.dense(), saved.take("scale", bags.n_features)))


def _support_instances(saved: SavedArrays, bags: BagSet) -> Learned:
    if "support" not in saved:  # a linear kernel has weights instead
        return {}
    rows = _rows(saved, "support", bags)
    return {"support_instances": Instances(bags, rows, np.array([0, len(rows)]))}


def _of_members(saved: SavedArrays, training: Training) -> Learned:
    learned: Learned = {}
    sample = Sample.of(training)
    for key, member in MEMBERS.items():
        if f"{key}/blend_factor" not in saved:
            continue
        prefix, scaled = f"{key}/", scaled_for(key, training)
        old = {name.removeprefix(prefix): saved[name] for name in saved if name.startswith(prefix)}
        estimator = member.estimator_for(type(training.target))
        own = _learned(estimator, SavedArrays(old), scaled)
        model = estimator._restore(SavedArrays(state_of(own)), scaled)
        own["usual_scores"] = sample.usual_scores(model, scaled.scaler, training.workers)
        learned |= {prefix + name: value for name, value in own.items()}
        if member.clips:
            learned |= scaler_arrays(scaled.scaler, "clipping")
    return learned


def _support(vectors: Vectors, average: Floats) -> Learned:
    return {SUPPORT_VECTORS: vectors.values, "support_squares": vectors.squares, "average": average}


def _summaries(statistics: tuple[int, ...], saved: SavedArrays, training: Training) -> Learned:
    summary = Summary.restored(statistics, saved, training.bags.n_features)
    vectors = summary.vectors(training.bags, training.workers)
    return _support(vectors, vectors.values.mean(axis=0))


def _prototypes(saved: SavedArrays, bags: BagSet) -> Learned:
    if "prototypes" not in saved:
        return {}
    rows = _rows(saved, "prototypes", bags)
    owners = bags.offsets.searchsorted(rows, "right")
    offsets = np.append(np.flatnonzero(np.diff(owners, prepend=-1)), len(rows))
    prototypes: Learned = {"prototypes": Instances(bags, rows, offsets)}
    if "rounded" not in saved:
        return prototypes
    scale = restored_frame(saved, bags.n_features).scale_of_all(bags.n_features)
    return prototypes | grid_arrays(Grid.of(bags.dense(), scale))


def _landmarks(saved: SavedArrays, bags: BagSet) -> Learned:
    rows = _rows(saved, "rows", bags)
    offsets = saved.take("offsets", None, kind=np.int64, below=len(rows) + 1)
    if offsets[0] != 0 or offsets[-1] != len(rows) or (np.diff(offsets) < 1).any():
        raise ValueError("offsets do not rise")
    return {"landmarks": Instances(bags, rows, offsets)}


def _rows(saved: SavedArrays, name: str, bags: BagSet) -> Ints:
    rows = saved.take(name, None, kind=np.int64, below=bags.n_instances)
    if not 0 < len(rows) <= bags.n_instances:
        raise ValueError(f"{name} has the wrong length")
    return rows
