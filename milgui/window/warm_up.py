"""Loads the libraries and compiles the usual kernels while the user is still choosing."""

from importlib import import_module

from engine.evaluation.job import Job
from engine.evaluation.protocols import HoldOut, LeaveOneOut
from engine.methods import METHODS
from engine.monitor import Monitor

from ..samples import load_sample
from .background import importing
from .job_form import FIRST_METHOD, WHOLE_SET_METHOD

_LIBRARIES = ("engine.evaluation.running", "sklearn.model_selection", "scipy.linalg")


def warm_up(monitor: Monitor) -> None:
    with importing():
        monitor.report("Loading the numerical libraries")
        for name in _LIBRARIES:
            import_module(name)
    from engine.evaluation.running import run

    data = load_sample("musk1")
    for method, protocol in ((FIRST_METHOD, HoldOut()), (WHOLE_SET_METHOD, LeaveOneOut())):
        if method in METHODS:
            monitor.report(f"Preparing {METHODS[method].label} in the background")
            monitor.compiling = True
            run(Job(data, method, protocol=protocol))
