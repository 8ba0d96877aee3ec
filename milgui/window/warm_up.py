"""Loads the libraries and compiles the first run's kernels while the user is still choosing."""

import gc
from importlib import import_module

from engine.evaluation.job import Job
from engine.evaluation.protocols import HoldOut
from engine.monitor import Monitor

from ..samples import load_sample
from .background import importing
from .job_form import FIRST_METHOD

_LIBRARIES = (
    "engine.evaluation.running",
    "engine.tuning.nested",
    "sklearn.model_selection",
    "scipy.linalg",
)


def warm_up(monitor: Monitor) -> None:
    with importing():
        monitor.report("Loading the numerical libraries")
        for name in _LIBRARIES:
            import_module(name)
    # A full garbage collection would otherwise walk all of this, and stall the window each time.
    gc.freeze()
    from engine.evaluation.running import run

    # Only the first run's method: a run that wants another would have to wait for the compiler.
    monitor.report("Warming up in the background")
    monitor.compiling = True
    run(Job(load_sample("musk1"), FIRST_METHOD, protocol=HoldOut()))
