"""Has a source encode a list with a bag in each row, such as SMILES: in cached batches."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from engine.runtime.arrays import Array, Ints
from engine.runtime.errors import DataError
from engine.runtime.monitor import Monitor
from engine.runtime.notices import NoticeKind
from engine.runtime.threads import thread_count
from . import cache
from .registry import blaming
from .source import FileInstances, ListReader, Source

_BATCH = 100
_REPORT_SECONDS = 0.1
# A batch keeps these among its warnings, with the entry's position in it.
_REMARK = NoticeKind("entry_remark", "{text}")
_FAILURE = NoticeKind("entry_failure", "{text}")


class Encoded(NamedTuple):
    """The instances of all the entries. Entries are known by their positions in the list."""

    features: Array
    feature_names: Sequence[str]
    entries: Ints  # of each instance
    names: list[str]
    carried: dict[str, list[str]]
    bag_columns: dict[str, list[Any]]
    remarks: dict[str, list[int]]  # a warning, and the entries that it is about
    failures: dict[int, str]  # why an entry was left out


def encode_entries(
    source: Source, entries: Sequence[str], settings: Mapping[str, Any], monitor: Monitor
) -> Encoded:
    starts = range(0, len(entries), _BATCH)
    stop, done = Monitor(traced=False), [0] * len(starts)

    def encode(number: int) -> FileInstances:
        def count() -> None:
            stop.check()
            done[number] += 1

        batch = list(entries[starts[number] : starts[number] + _BATCH])
        make = partial(_encode_batch, source, batch, settings, count)
        made = cache.cached(_key(source, batch, settings), make) if source.version else make()
        done[number] = len(batch)
        return made

    pool = ThreadPoolExecutor(thread_count(-1), "milgui-source")
    try:
        futures = [pool.submit(encode, number) for number in range(len(starts))]
        for future in futures:
            while True:
                stage = f"Encoding row {sum(done):,} of {len(entries):,}"
                monitor.report(stage, sum(done) / len(entries))
                if wait([future], _REPORT_SECONDS).done:
                    break
            future.result()
    finally:
        stop.cancel()
        pool.shutdown(cancel_futures=True)
    cache.trim()
    return _joined(dict(zip(starts, (future.result() for future in futures), strict=True)))


def list_reader(source: Source) -> ListReader:
    assert source.lists is not None
    return source.lists


def _key(source: Source, batch: list[str], settings: Mapping[str, Any]) -> Any:
    idle = {each.name for each in source.parameters if not each.changes_answers}
    deciding = {name: value for name, value in settings.items() if name not in idle}
    return [source.name, source.version, deciding, batch]


def _encode_batch(
    source: Source, batch: list[str], settings: Mapping[str, Any], count: Callable[[], None]
) -> FileInstances:
    """Its `bags` are the entries' positions."""
    parts: dict[int, FileInstances] = {}
    warnings: list[str] = []
    for position, entry in enumerate(batch):
        count()
        try:
            with blaming(source):
                parts[position] = list_reader(source).encode(entry, settings)
            warnings += [_REMARK(text=text, entry=position) for text in parts[position].warnings]
        except DataError as error:
            warnings.append(_FAILURE(text=str(error), entry=position))
    if not parts:
        return FileInstances(np.zeros((0, 0)), warnings=warnings)
    made = list(parts.values())
    return FileInstances(
        np.concatenate([part.features for part in made]),
        made[0].feature_names,
        names=[name for part in made for name in part.names or ()],
        carried=_chained([part.carried for part in made]),
        bags=[str(position) for position, part in parts.items() for _ in part.features],
        bag_columns=_chained([part.bag_columns for part in made]),
        warnings=warnings,
    )


def _chained(columns: Sequence[Mapping[str, Sequence[Any]]]) -> dict[str, list[Any]]:
    names = columns[0] if columns else ()
    return {name: [value for each in columns for value in each[name]] for name in names}


def _joined(batches: dict[int, FileInstances]) -> Encoded:
    """`batches` is by the position of each one's first entry."""
    remarks: dict[str, list[int]] = {}
    failures = {}
    for start, batch in batches.items():
        for warning in batch.warnings:
            entry = start + warning.values["entry"]  # type: ignore[attr-defined]
            if _FAILURE.matches(warning):
                failures[entry] = str(warning)
            else:
                remarks.setdefault(str(warning), []).append(entry)
    full = [batch for batch in batches.values() if batch.bags]
    entries = [start + int(each) for start, batch in batches.items() for each in batch.bags or ()]
    return Encoded(
        np.concatenate([batch.features for batch in full] or [np.zeros((0, 0))]),
        (full[0].feature_names or ()) if full else (),
        np.array(entries, np.int64),
        [name for batch in full for name in batch.names or ()],
        _chained([batch.carried for batch in full]),
        _chained([batch.bag_columns for batch in full]),
        remarks,
        failures,
    )
