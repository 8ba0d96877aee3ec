"""A fitted estimator in an archive: that of a model, or of a run that a model made."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from engine.data.bags import BagSet
from engine.evaluation.job import Job
from engine.methods.contract.saved_arrays import State
from engine.runtime.monitor import ChildMonitor
from .archive import Json, Reader, Writer
from .bag_codec import get_matrix, put_matrix

if TYPE_CHECKING:
    from engine.methods.contract.estimator import BagClassifier


def put_state(state: State, data: BagSet | None, writer: Writer) -> Json:
    """If the file holds the job's `data`, their instances are not written twice."""
    stored: Json = {}
    for name, value in state.items():
        if isinstance(value, BagSet):
            is_data = data is not None and value.store is data.store
            matrix = None if is_data else put_matrix(value.store, writer)
            stored[name] = {"features": matrix, "offsets": writer.put(value.offsets)}
        else:
            stored[name] = writer.put(value)
    return stored


def get_estimator(stored: Json, job: Job, reader: Reader) -> BagClassifier[Any]:
    from .migrations.learned_arrays import completed  # which loads the methods

    state: State = {}
    for name, place in stored.items():
        if not isinstance(place, dict):
            state[name] = reader.get(place)
            continue
        features = place["features"]
        matrix = job.data.store if features is None else get_matrix(features, reader)
        state[name] = BagSet.from_arrays(matrix, reader.get(place["offsets"]))
    with ChildMonitor(reader.monitor) as child:
        return job.estimator()._load_state(job.data, completed(state, job, child), child)
