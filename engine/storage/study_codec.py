"""A study in a project. Its bags and its results are referred to by number."""

from collections.abc import Callable, Mapping
from dataclasses import asdict

from engine.data.bags import BagSet
from engine.evaluation.given.sources import ColumnValue
from engine.evaluation.protocols import GivenSplits, KFold, LeaveOneOut
from engine.evaluation.result import Result
from engine.evaluation.study.design import Cell, Folding, Study, StudyData
from engine.evaluation.study.entries import Entry
from engine.methods.resolving import package_of, stored_method
from .archive import Json

_CHOICES = ("settings", "tune", "calibrate", "threshold")


def put_study(study: Study, number_of: Callable[[BagSet], int], results: list[Result]) -> Json:
    protocol = study.protocol
    return {
        "data": [vars(each) | {"bags": number_of(each.bags)} for each in study.data],
        "entries": [_put_entry(each) for each in study.entries],
        "protocol": _put_protocol(protocol),
        "seed": study.seed,
        "threads": study.n_jobs,
        "time_limit": study.time_limit,
        "cells": [
            vars(cell) | {"place": place, "result": cell.result and results.index(cell.result)}
            for place, cell in study.cells.items()
        ],
    }


def get_study(stored: Json, data: Mapping[int, BagSet], results: Mapping[int, Result]) -> Study:
    return Study(
        tuple(StudyData(**each | {"bags": data[each["bags"]]}) for each in stored["data"]),
        tuple(_get_entry(each) for each in stored["entries"]),
        _get_protocol(stored["protocol"]),
        stored["seed"],
        stored["threads"],
        time_limit=stored["time_limit"],
        cells={
            tuple(each["place"]): Cell(
                None if each["result"] is None else results[each["result"]],
                str(each["error"]),
                bool(each["out_of_time"]),
            )
            for each in stored["cells"]
        },
    )


def _put_entry(entry: Entry) -> Json:
    stored = {name: getattr(entry, name) for name in ("method", "label", *_CHOICES)}
    return stored | {"package": package_of(entry.declaration)}


def _get_entry(stored: Json) -> Entry:
    method = stored_method(stored["method"], stored["settings"], stored["package"])
    return Entry(method, *(stored[name] for name in _CHOICES), label=stored["label"])


def _put_protocol(protocol: Folding) -> Json:
    if not isinstance(protocol, GivenSplits):
        return asdict(protocol)
    if isinstance(protocol.sources, list | tuple) and isinstance(protocol.sources[0], ColumnValue):
        return {"test_on": [asdict(each) for each in protocol.sources]}
    return {"sources": protocol.sources}


def _get_protocol(stored: Json) -> Folding:
    if "test_on" in stored:
        return GivenSplits([ColumnValue(**each) for each in stored["test_on"]])
    if "sources" in stored:
        return GivenSplits(**stored)
    return KFold(**stored) if "folds" in stored else LeaveOneOut(**stored)
