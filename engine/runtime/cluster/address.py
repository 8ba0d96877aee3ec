"""What can be checked before a cluster is reached. The window imports this at its start."""

import re
import sys
from importlib import import_module
from typing import Any

from engine.runtime.errors import SettingsError

_ADDRESS = re.compile(r"(?:(?:tcp|tls)://)?(?:\w[\w.-]*|\[[\da-fA-F:.]+\]):(\d{1,5})", re.ASCII)


class ClusterError(SettingsError):
    """The cluster cannot do the job."""

    def __init__(self, message: str) -> None:
        super().__init__(message, "scheduler")


class JobFailed(ClusterError):
    """This job was too much for the workers. The cluster may still do others."""


def check_address(address: Any) -> None:
    match = _ADDRESS.fullmatch(address) if isinstance(address, str) else None
    if match is None or not 0 < int(match[1]) < 2**16:
        raise ClusterError(
            f"The scheduler's address must look like tcp://host:8786, not {address!r}."
        )


def require_dask(scheduler: str | None) -> None:
    """Import Dask if it is needed, which is best done before a clock starts."""
    if scheduler is None:
        return
    try:
        import_module("distributed")
    except ImportError as error:
        advice = 'In a clone of milgui, run: pip install ".[dask]"'
        if getattr(sys, "frozen", False):
            advice = f"The standalone build does not include it. {advice}"
        raise ClusterError(f"A cluster needs Dask, which is not installed. {advice}") from error
