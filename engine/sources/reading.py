"""Has a source read many files: on all cores, through the cache, and past any bad file."""

from collections.abc import Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from itertools import islice
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from engine.runtime.errors import DataError
from engine.runtime.monitor import Monitor
from engine.runtime.threads import thread_count, threads_limited_to
from . import cache
from .registry import blaming
from .source import Download, FileInstances, Source

Outcome: TypeAlias = FileInstances | DataError

_REPORT_SECONDS = 0.1


def settled(
    source: Source, settings: Mapping[str, Any], paths: Sequence[Path], monitor: Monitor
) -> dict[str, Any]:
    """The settings, with those that the source chooses from all the files."""
    if source.settle is None:
        return dict(settings)
    with blaming(source):
        return {**settings, **source.settle(paths, dict(settings), monitor)}


def needed_download(source: Source, settings: Mapping[str, Any]) -> Download | None:
    with blaming(source):
        return source.download and source.download(dict(settings))


def read_files(
    source: Source, settings: Mapping[str, Any], paths: Sequence[Path], monitor: Monitor
) -> dict[Path, Outcome]:
    """The instances of each file, or what is wrong with it."""
    if download := needed_download(source, settings):
        download.fetch(monitor)
    cores = thread_count(-1)
    at_once = min(cores, len(paths))
    waiting = iter(paths)
    running: dict[Future[Outcome], tuple[Path, Monitor]] = {}
    outcomes: dict[Path, Outcome] = {}
    monitor.check()
    with ThreadPoolExecutor(at_once, "milgui-source") as pool:
        try:
            while len(outcomes) < len(paths):
                for path in islice(waiting, at_once - len(running)):
                    own = Monitor(traced=False)
                    future = pool.submit(_outcome, source, settings, path, own, cores // at_once)
                    running[future] = path, own
                _report(monitor, list(running.values()), len(outcomes), len(paths))
                for future in wait(running, _REPORT_SECONDS, FIRST_COMPLETED).done:
                    outcomes[running.pop(future)[0]] = future.result()
        finally:
            for _, own in running.values():
                own.cancel()
    if source.version:
        cache.trim()
    return {path: outcomes[path] for path in paths}


def _report(monitor: Monitor, running: list[tuple[Path, Monitor]], done: int, total: int) -> None:
    path, own = running[0]
    stage = own.stage or f"Reading {path.name}"
    count = f" (file {done + 1:,} of {total:,})" if total > 1 else ""
    begun = sum(each.fraction or 0 for _, each in running)
    monitor.report(stage + count, (done + begun) / total)


def _outcome(
    source: Source, settings: Mapping[str, Any], path: Path, monitor: Monitor, threads: int
) -> Outcome:
    def read() -> FileInstances:
        assert source.read is not None
        with blaming(source), threads_limited_to(threads):
            return _checked(source.read(path, dict(settings), monitor))

    try:
        if not source.version:
            return read()
        content = cache.content_digest(path, monitor)
        return cache.cached([source.name, source.version, settings, path.suffix, content], read)
    except OSError as error:
        return DataError(f"{error.strerror or error}.")
    except DataError as error:
        return error


def _checked(part: FileInstances) -> FileInstances:
    height, _ = np.shape(part.features)
    columns = (part.names, part.coordinates, part.bags, *part.carried.values())
    for values in (*columns, *part.bag_columns.values()):
        if values is not None and len(values) != height:
            raise DataError(f"The source gave {len(values):,} values for {height:,} instances.")
    return part
