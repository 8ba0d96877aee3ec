"""Keeps a study's finished cells as files, so that no cell is run twice."""

import hashlib
import json
import os
import re
from contextlib import suppress
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from platformdirs import user_cache_path

from engine.data.fingerprint import fingerprint
from engine.evaluation.job import Job
from engine.evaluation.result import Result
from engine.methods.registry import METHODS
from engine.runtime.errors import DataError
from engine.runtime.monitor import ChildMonitor, Monitor
from engine.runtime.safe_write import PathLike
from engine.runtime.source_digest import source_digest
from engine.runtime.user_folders import long_unused, writable_folder
from .archive import Writer, reading
from .result_codec import get_result, put_job, put_result

_KIND = "cell"
_NAME = re.compile(r"[0-9a-f]{64}\.cell")
_LIBRARIES = ("numpy", "scipy", "sklearn", "numba")
_NOT_SAVED = "Finished cells cannot be saved, so this study cannot resume."


class CellFolder:
    """A file is named after all that decides its cell, so studies can share the folder."""

    def __init__(self, path: PathLike | None = None, *, resume: bool = True) -> None:
        """Without `resume` it finds nothing, and replaces what is there."""
        self._resume = resume
        self.path = _usual_folder() if path is None else Path(path)
        if path is not None:
            try:
                Path(path).mkdir(parents=True, exist_ok=True)
            except OSError as error:
                raise DataError(f"{path} cannot hold the cells: {error.strerror}.") from error

    def find(self, job: Job, time_limit: float | None, monitor: Monitor) -> Result | float | None:
        if self.path is None or not self._resume or not METHODS.is_ours(job.method):
            return None
        file = self.path / _name_of(job, monitor)
        # A cell that is missing or damaged is run again.
        with suppress(DataError), reading(file, _KIND, ChildMonitor(monitor)) as reader:
            with suppress(OSError):
                os.utime(file)
            if "result" in reader.document:
                result = get_result(reader.document["result"], {0: job.data}, reader)
                return replace(result, job=job).with_scores()
            if time_limit is not None and time_limit <= reader.document["time_limit"]:
                return time_limit
        return None

    def keep(self, job: Job, outcome: Result | float, monitor: Monitor) -> None:
        if not METHODS.is_ours(job.method):  # a change to its code would go unnoticed
            return
        if self.path is None:
            monitor.note([_NOT_SAVED])
            return
        writer = Writer()
        document = (
            {"result": put_result(outcome, lambda _: 0, writer)}
            if isinstance(outcome, Result)
            else {"time_limit": outcome}
        )
        try:
            # On a monitor of its own, so that Stop cannot lose a finished cell.
            writer.write(self.path / _name_of(job, monitor), _KIND, document, Monitor(traced=False))
        except DataError as error:
            monitor.note([f"{_NOT_SAVED} In {self.path}: {error.__cause__ or error}"])


def _name_of(job: Job, monitor: Monitor) -> str:
    deciding = (
        put_job(job, lambda _: 0),
        fingerprint(job.data, ChildMonitor(monitor)),
        {name: values.tolist() for name, values in job.data.bag_columns.items()},
        job.data.warnings,
        job.scheduler is None,  # which changes the time
        source_digest(),
        [import_module(name).__version__ for name in _LIBRARIES],
    )
    return f"{hashlib.sha256(json.dumps(deciding, default=str).encode()).hexdigest()}.cell"


def _usual_folder() -> Path | None:
    """Cells there that have long been unused are removed."""

    def usual() -> Path:
        return Path(
            os.environ.get("MILGUI_STUDY_DIR") or user_cache_path("milgui", False) / "cells"
        )

    folder = writable_folder(usual, "cells")
    for file in long_unused(folder, _NAME) if folder else ():
        with suppress(OSError):
            file.unlink()
    return folder
