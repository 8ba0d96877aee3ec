"""What the tests run on workers, which import it by name."""

import os
import sys
import time

import numpy as np
from distributed import Status, get_worker
from sklearn.base import BaseEstimator, ClassifierMixin

from engine.runtime.cluster import worker
from engine.runtime.counters import Counter
from engine.runtime.errors import SettingsError
from engine.runtime.threads import thread_count


def arrivals(dask_worker):
    """How often a job's data has come here since this was last asked."""
    log = list(dask_worker.state.log)
    dask_worker.state.log.clear()
    return sum("milgui-data" in str(key) and what == "put-in-memory" for key, what, *_ in log)


def tasks_running():
    inside = 0
    for frame in sys._current_frames().values():
        while frame and frame.f_globals["__name__"] != worker.__name__:
            frame = frame.f_back
        inside += frame is not None
    return inside


def busy(dask_worker):
    """The values that are kept here, and the threads that are inside the engine."""
    return len(dask_worker.data) + tasks_running()


def hold_folds(gate):
    """Here, make each fold after the first wait for a file once its work is done and counted."""
    from engine.methods.contract.plain import PlainClassifier

    answer_fold, calls = PlainClassifier._answer_fold, []

    def held(*arguments):
        answers = answer_fold(*arguments)
        calls.append(1)
        while len(calls) > 1 and not gate.exists():
            (gate.parent / f"held-{os.getpid()}").touch()
            time.sleep(0.02)
        if gate.exists():
            PlainClassifier._answer_fold = answer_fold
        return answers

    PlainClassifier._answer_fold = held


def hide_milgui(hidden):
    sys.modules[worker.__name__] = None if hidden else worker


def noting(item, monitor, advance):
    monitor.note([f"Note {item % 2}."])
    monitor.add(Counter.HASHES, item)
    return thread_count(-1)


def failing(error, monitor, advance):
    raise SettingsError("Too large.", "cost") if error is None else error


def dying(item, monitor, advance):
    os._exit(1)


def dying_once(marker, monitor, advance):
    if not marker.exists():
        marker.touch()
        os._exit(1)
    return "survived"


def waiting(item, monitor, advance):
    monitor.post("picture", item)
    while True:
        advance(0.5)
        time.sleep(0.01)


HOARD = []


def hoarding(n_bytes, monitor, advance):
    """The first to run takes memory and keeps it, and ends once Dask has paused its worker."""
    if not HOARD:
        HOARD.append(b"x" * n_bytes)
        while get_worker().status != Status.paused:
            time.sleep(0.01)
    return n_bytes


def hoarding_for_a_while(n_bytes, monitor, advance):
    hoarding(n_bytes, monitor, advance)
    time.sleep(4)
    HOARD.clear()
    return n_bytes


class Greedy(ClassifierMixin, BaseEstimator):
    def fit(self, bags, labels):
        np.empty(2**60, np.uint8)

    def predict(self, bags):
        return np.zeros(len(bags))
