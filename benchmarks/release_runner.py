"""Runs jobs for `release`, with whichever milgui is first on the path, by its public names only.

Each line of standard input is a case in JSON. Its outcome is pickled to standard output.
"""

import json
import pickle
import sys
from functools import lru_cache
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np

import milgui

ANSWERS = ("votes", "predictions", "probabilities", "scores")
SCORES = ("accuracy", "balanced_accuracy", "auc", "precision", "recall", "f1", "confusion")
ESTIMATOR = "CitationKNN.leave_one_out"  # a protocol: that call, with no job around it
_ORIGINALS_INSTANCES = 30_000  # it computes every pair, so it gets only a part of a larger set


@lru_cache(maxsize=1)
def _arrays(path: str) -> tuple[Any, Any, Any]:
    with np.load(path) as file:
        return file["X"], file["offsets"], file["y"]


def job_for(
    path: str, method: str, settings: dict[str, Any], protocol: str, threads: int
) -> milgui.Job:
    data = milgui.BagSet.from_arrays(*_arrays(path))
    if method == "original":
        data = data[:: 1 + data.n_instances // _ORIGINALS_INSTANCES]
    if protocol == "three new bags":
        new = np.array([0, len(data) // 2, len(data) - 1])
        training = data[np.setdiff1d(np.arange(len(data)), new)]
        return milgui.Job(training, method, settings, milgui.NewBags(data[new]), n_jobs=threads)
    if protocol in ("leave-one-out", ESTIMATOR):
        return milgui.Job(data, method, settings, milgui.LeaveOneOut(), n_jobs=threads)
    return milgui.Job(data, method, settings, milgui.KFold(10), n_jobs=threads)


def outcome(job: milgui.Job) -> dict[str, Any]:
    start = perf_counter()
    result = milgui.run(job)
    seconds, work = perf_counter() - start, result.work
    counts = {counter.name: work[counter] for counter in milgui.Counter}
    return {
        "seconds": (result.seconds, seconds),
        "answers": {name: getattr(result.answers, name) for name in ANSWERS},
        "scores": {name: getattr(result.scores, name) for name in SCORES},
        "counts": {**counts, "all_pairs": work.all_pairs, "stop_depths": work.stop_depths},
    }


def estimators_outcome(job: milgui.Job) -> dict[str, Any]:
    """The best of three calls, since the first finds the processor's caches cold."""
    seconds = []
    for _ in range(3):
        start = perf_counter()
        answers = milgui.CitationKNN(**job.settings, n_jobs=job.n_jobs).leave_one_out(job.data)
        seconds.append(perf_counter() - start)
    found = {name: getattr(answers, name) for name in ANSWERS}
    return {"seconds": (min(seconds),) * 2, "answers": found, "scores": {}, "counts": {}}


def main() -> None:
    if not Path(milgui.__file__).resolve().is_relative_to(Path.cwd().resolve()):
        sys.exit(f"Python imports {milgui.__file__}, not the milgui in {Path.cwd()}.")
    for request in sys.stdin:
        case = json.loads(request)
        measure = estimators_outcome if case[3] == ESTIMATOR else outcome
        pickle.dump(measure(job_for(*case)), sys.stdout.buffer)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()
